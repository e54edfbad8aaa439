import type { DeviceAttribute } from './devices.js';
import type { PricesByOption } from './group.js';
import type { Taint } from './taint.js';
import type { Resources } from './resources.js';
import type { Labels } from './selector.js';

/** A label or taint that a group's tags or its managed node group name. */
export interface Declaration {
  readonly kind: 'label' | 'taint';
  readonly key: string;
  readonly value: string;
  /** When it was first seen. */
  readonly sinceMs: number;
  /** What the nodes that joined since have shown. */
  readonly standing?: 'proved' | 'disproved';
}

/** An undeclared taint that the group's nodes have, or a declared label that they lack. */
export interface TemplateFinding {
  readonly kind: Declaration['kind'];
  readonly key: string;
  /** When it was first seen. */
  readonly sinceMs: number;
  /** When the newest node to show it started. */
  readonly shownAtMs: number;
  /** A taint that pods have named to run there, or that the group had from the first. No broken agent left it. */
  readonly isIntended?: true;
}

/** What a group's own nodes have shown of its next one. */
export interface LearnedTemplate {
  readonly launchKey: string;
  readonly typeName: string;
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly capacity: Resources;
  readonly allocatable: Resources;
  readonly attachLimits: Readonly<Record<string, number>>;
  /** Absent where an earlier release learned the template. */
  readonly features?: readonly string[];
  /** The requests of each pod that comes with the node and has no DaemonSet. */
  readonly staticPodRequests: readonly Resources[];
  /** Not from settled nodes of this size and these launch settings, so the next node may have more than it names. */
  readonly isPartial?: true;
  /** What the type alone would give. It tells which amounts follow the type. */
  readonly ofType?: {
    readonly vcpus?: number;
    readonly memoryMib?: number;
    readonly podSlots: number;
    readonly accelerators: number;
  };
  /** By zone name. */
  readonly zoneIds?: Labels;
  /** When the first node was learned from. */
  readonly sinceMs?: number;
  readonly findings?: readonly TemplateFinding[];
}

/** A value for each device, or one for all. A device that lacks it has null. */
export type DeviceColumn<Value> = readonly (Value | null)[];

/** The devices that one driver publishes on a node. Most of what they say is the same, so it is kept by column. */
export interface DeviceTable {
  readonly names: readonly string[];
  readonly attributes: Readonly<Record<string, DeviceColumn<DeviceAttribute>>>;
  readonly capacity: Readonly<Record<string, DeviceColumn<string>>>;
  /** Those that every device has. */
  readonly taints?: readonly Taint[];
  readonly unmodelled?: string;
  /** Carried over from another instance family. */
  readonly isOfUnseenModel?: true;
}

/** By driver. */
export type DeviceTables = Readonly<Record<string, DeviceTable>>;

/** What a group's own nodes have shown of its next one's DRA devices. It changes only while those are read. */
export interface LearnedDevices {
  readonly launchKey: string;
  readonly typeName: string;
  /** How many that type has. */
  readonly accelerators: number;
  readonly tables: DeviceTables;
  /** Not from settled nodes of these launch settings. */
  readonly isPartial?: true;
  /** To the hour: when the group last had a node to show them. */
  readonly seenAtMs?: number;
  /** Since when its nodes have published none of their accelerators, and when the newest such node started. */
  readonly lack?: Pick<TemplateFinding, 'sinceMs' | 'shownAtMs'>;
}

export interface Backoff {
  readonly failedAtMs: number;
  readonly untilMs: number;
  readonly durationMs: number;
  readonly reason: 'LaunchFailed' | 'LaunchTimedOut' | 'NeverRegistered';
  readonly message: string;
}

/** When something last happened, and how many times in a row. */
export interface Streak {
  readonly atMs: number;
  readonly count: number;
}

/** A group was raised for a pod that needs one of its zones, and no instance landed there. */
export interface ZoneMiss {
  readonly atMs: number;
  /** Where a limit ended the search: how many more launches would have been sure to reach the zone. */
  readonly lackedLaunches?: number;
  /** And how many it allowed. */
  readonly allowedLaunches?: number;
  /** Where the zone did not launch: why, and when it is tried again. */
  readonly cause?: string;
  readonly untilMs?: number;
}

/** The hourly price of the most expensive type that a group launches, for each purchase option. */
export interface LaunchPrices {
  readonly key: string;
  readonly isSpot: boolean;
  readonly leastWeight: number;
  readonly spot?: number;
  readonly onDemand?: number;
}

/** The last prices of the types that a group runs, and of what it launches. */
export interface RememberedPrices extends PricesByOption {
  readonly launch?: LaunchPrices;
}

export interface GroupMemory {
  readonly firstSeenAtMs: number;
  readonly desiredCapacity: number;
  readonly scaledUpAtMs?: number;
  /** When it last grew for a replacement. */
  readonly replacedAtMs?: number;
  /** Since when desired capacity has been unmet with no new instance. */
  readonly unmetSinceMs?: number;
  /** When a plan last saw it met. Launches that failed before that were not for what is unmet now. */
  readonly metAtMs?: number;
  readonly backoff?: Backoff;
  /** By zone, in a group of several: launches failed there for a shortage. The other zones still launch. */
  readonly zoneBackoffs?: Readonly<Record<string, Backoff>>;
  /** By zone. */
  readonly zoneMisses?: Readonly<Record<string, ZoneMiss>>;
  /** Drains whose pods took up headroom that then had to be bought again. */
  readonly headroomLoss?: Streak;
  /** Swaps whose evicted pods needed one more node after all. */
  readonly swapLoss?: Streak;
  readonly repairs?: Streak;
  readonly template?: LearnedTemplate;
  readonly declarations?: readonly Declaration[];
  readonly devices?: LearnedDevices;
  /** Only under `--max-hourly-cost`. */
  readonly prices?: RememberedPrices;
}

export interface InstanceMemory {
  readonly firstSeenAtMs: number;
  readonly hadNode?: true;
  /** Its earlier entry may have been lost. It is awaited like a new instance, but never taken for one that failed to join. */
  readonly mayHaveHadNode?: true;
  /** Kept once it has a Node, so that a spot warning needs no call to Auto Scaling. */
  readonly group?: string;
  readonly timedOut?: true;
  /** Pods have kept coming for it, so it is worth keeping for a while when it is empty. */
  readonly hasRecurringDemand?: true;
}

export interface PodScaleUp {
  readonly group: string;
  readonly atMs: number;
  /** This scale-up is already counted below. */
  readonly isCounted?: true;
  /** By group: scale-ups that brought a node the pod could not use. */
  readonly futileCounts: Readonly<Record<string, number>>;
}

export interface ClusterMemory {
  readonly firstContactAtMs: number;
  /** The `kube-system` UID, kept once an instance has been matched to a Node there. */
  readonly uid?: string;
}

/** What Cluster Autoscaler keeps in RAM. Each section is a map of independent entries, so it can be split freely. */
export interface Memory {
  /** One entry, `identity`. */
  readonly cluster: Readonly<Record<string, ClusterMemory>>;
  readonly groups: Readonly<Record<string, GroupMemory>>;
  readonly instances: Readonly<Record<string, InstanceMemory>>;
  /** By instance id. */
  readonly unneededSinceMs: Readonly<Record<string, number>>;
  readonly underUsedSinceMs: Readonly<Record<string, number>>;
  /** Queued drains that cannot start. */
  readonly blockedSinceMs: Readonly<Record<string, number>>;
  /** By workload name: kept while a drain has one of its pods, or a pod created since is not Ready. */
  readonly drainedSinceMs: Readonly<Record<string, number>>;
  /** By pod UID. */
  readonly purchases: Readonly<Record<string, PodScaleUp>>;
  /** By the name of a queue that was too long for one plan: the position of the first item that it left. */
  readonly resumeAt: Readonly<Record<string, number>>;
  /** What was last said of each subject, so that log lines and Events go out only on change. */
  readonly reported: Readonly<Record<string, { readonly digest: string; readonly atMs: number }>>;
}

export const EMPTY_MEMORY: Memory = {
  cluster: {},
  groups: {},
  instances: {},
  unneededSinceMs: {},
  underUsedSinceMs: {},
  blockedSinceMs: {},
  drainedSinceMs: {},
  purchases: {},
  resumeAt: {},
  reported: {},
};

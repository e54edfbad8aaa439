import { finding, type Finding } from './finding.js';
import type { Taint } from './taint.js';
import type { Labels } from './selector.js';

export interface InstanceType {
  readonly name: string;
  readonly vcpus: number;
  readonly memoryMib: number;
  readonly architecture: 'amd64' | 'arm64';
  /** Devices by the resource name that their plugin advertises, such as `nvidia.com/gpu`. */
  readonly accelerators: Readonly<Record<string, number>>;
  /** On the default network card, which is the one that the VPC CNI uses. */
  readonly networkInterfaces: number;
  readonly addressesPerInterface: number;
  /** Those that the launch template attaches, if it lists its interfaces. Otherwise the most that the type takes. */
  readonly efaInterfaces?: number;
  /** The EBS volumes that are left for pods, where EC2 says how many the type can attach. */
  readonly attachLimit?: number;
  /** Of the generations before Nitro, which have neither prefixes nor branch interfaces. */
  readonly isXen?: boolean;
}

/** What EC2, rather than Auto Scaling, says of an instance. */
export interface Machine {
  readonly launchedAtMs: number;
  readonly state: 'pending' | 'running' | 'shutting-down' | 'terminated' | 'stopping' | 'stopped';
}

export interface Instance {
  readonly id: string;
  readonly zone: string;
  readonly typeName: string;
  /** Auto Scaling's own word: `Pending:Wait`, `InService`, `Warmed:Stopped`... */
  readonly lifecycleState: string;
  /** Capacity units: its weight, or its vCPUs or MiB where the group counts those. Otherwise 1. */
  readonly weight: number;
  readonly isProtected: boolean;
  /** Launched from another launch template, version or configuration than the group would use now. */
  readonly isOutdated: boolean;
  /** Read only in a group with an on-demand base. Absent where EC2 has not said. */
  readonly isOnDemand?: boolean;
}

/** What one DescribeAutoScalingGroups entry says. */
export interface GroupState {
  readonly name: string;
  /** The ASG's own bounds. `boundsOf` applies `--nodes`. */
  readonly minSize: number;
  readonly maxSize: number;
  readonly desiredCapacity: number;
  readonly zones: readonly string[];
  readonly tags: Labels;
  readonly suspendedProcesses: readonly string[];
  readonly hasWarmPool: boolean;
  /** `instances` has every instance of the warm pool. */
  readonly isWarmPoolListed?: boolean;
  /** On scale-in, an instance returns to the warm pool and keeps its Node. */
  readonly reusesInstances?: boolean;
  /** It counts vCPUs or memory, and the type of an instance is not described. Desired capacity is then taken as met. */
  readonly hasUnknownWeights?: boolean;
  /** The group launches a replacement by itself for a spot instance that is at risk. */
  readonly hasCapacityRebalancing?: boolean;
  /** The capacity that must be on-demand, in a group that launches spot above it. */
  readonly onDemandBaseUnits?: number;
  readonly instances: readonly Instance[];
}

export interface LaunchOption {
  readonly type: InstanceType;
  readonly weight: number;
}

export interface LaunchSettings {
  /** Changes whenever new instances would differ: template and version, or configuration, and the types. */
  readonly key: string;
  /** Every type that the group may launch, in its own order. Never empty. */
  readonly options: readonly LaunchOption[];
  readonly rootVolumeGib?: number;
  readonly isWindows?: boolean;
  /** New capacity is wholly spot. */
  readonly isSpot: boolean;
}

/** The EKS managed node group that owns an ASG. */
export interface ManagedNodeGroup {
  readonly name: string;
  /** Its own, and those that EKS adds to its nodes. */
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly tags: Labels;
}

export interface Activity {
  readonly kind: 'launch' | 'terminate' | 'other';
  readonly outcome: 'succeeded' | 'failed' | 'in-progress';
  readonly startedAtMs: number;
  readonly instanceId?: string;
  /** Where a launch was made or tried, if AWS says. */
  readonly zone?: string;
  /** The launch failed for something that only its zone lacks, so AWS goes on to the group's other zones. */
  readonly isZonalFailure?: true;
  /** AWS began the launch by itself, to even out zones or to replace a spot instance at risk. */
  readonly isRebalancing?: true;
  /** AWS's own status message. */
  readonly message: string;
}

/** Hourly prices by instance type. */
export interface PricesByOption {
  readonly spot: Readonly<Record<string, number>>;
  readonly onDemand: Readonly<Record<string, number>>;
}

export interface Group extends GroupState {
  /** Undefined when a piece could not be read, or is missing. `missing` names that, with the command that fetches it. */
  readonly launch?: LaunchSettings;
  readonly missing?: string;
  /** The types of its instances that it no longer launches, where they are known. */
  readonly formerTypes?: readonly InstanceType[];
  /** By zone name, as far as AWS gives them. */
  readonly zoneIds?: Labels;
  readonly managed?: ManagedNodeGroup;
  /** Newest first. Read only while desired capacity is unmet, and when a group of several zones has a new instance. */
  readonly activities: readonly Activity[];
  /** Who is rolling the group, in words: "an instance refresh", "a managed node group update". */
  readonly rollout?: string;
  /** The reads about this group that failed. It still grows from their last good values, but nothing is taken from it. */
  readonly readError?: string;
  /** Why a price is old or missing. An old price chooses among groups, but justifies no swap. */
  readonly priceError?: string;
  /** List or spot price by instance type, averaged over the group's zones. The price tag is not applied here. */
  readonly dollarsPerHourByType: Readonly<Record<string, number>>;
  /** What those averages can understate in a spot group: the price in its most expensive zone, and of its on-demand base. */
  readonly spotGroupPrices?: PricesByOption;
}

export function typesOf({ launch, formerTypes = [] }: Group): InstanceType[] {
  return [...(launch?.options.map(({ type }) => type) ?? []), ...formerTypes];
}

/** The instance's last launch or termination that did not fail. One that a warm pool reuses has several. */
export function latestActivityOf(activities: readonly Activity[], instanceId: string): Activity | undefined {
  return activities.find(
    (each) => each.instanceId === instanceId && each.kind !== 'other' && each.outcome !== 'failed',
  );
}

/** Only the group's nodes, outdated or not, and the memory of them can then tell what it launches. */
export function isLaunchUnread({ launch, readError }: Group): boolean {
  return launch === undefined && readError !== undefined;
}

type Standing = 'active' | 'aside' | 'leaving';

/** By the lifecycle state, or else by its part before any colon. */
const STANDINGS = new Map<string, Standing>([
  ['Pending', 'active'],
  ['InService', 'active'],
  ['Quarantined', 'active'],
  ['ReplacingRootVolume', 'active'],
  ['RootVolumeReplaced', 'active'],
  ['EnteringStandby', 'aside'],
  ['Standby', 'aside'],
  ['Detaching', 'aside'],
  ['Detached', 'aside'],
  ['Warmed', 'aside'],
  // A hook holds an instance in these on its way into the warm pool, from service or from its launch.
  ['Warmed:Pending:Wait', 'leaving'],
  ['Warmed:Pending:Proceed', 'leaving'],
  ['Warmed:Pending:Retained', 'leaving'],
  ['Terminating', 'leaving'],
  ['Terminated', 'leaving'],
]);

function standingOf({ lifecycleState: state }: Instance): Standing | undefined {
  return STANDINGS.get(state) ?? STANDINGS.get(state.slice(0, Math.max(0, state.indexOf(':'))));
}

export function isStateKnown(instance: Instance): boolean {
  return standingOf(instance) !== undefined;
}

export const UNKNOWN_STATE = 'UnknownLifecycleState';

export function unknownState({ id, lifecycleState }: Instance): Finding {
  const message = `${id} is in the lifecycle state "${lifecycleState}", which this release does not know. It counts as capacity, and is not removed.`;
  return finding(UNKNOWN_STATE, message, 'Wait for the state to pass, or upgrade Ebbtide.');
}

/** Counts towards desired capacity. An unknown state does, since withdrawing its capacity would have AWS pick a victim. */
export function isActive(instance: Instance): boolean {
  return (standingOf(instance) ?? 'active') === 'active';
}

export function isInService(instance: Instance): boolean {
  return instance.lifecycleState === 'InService';
}

export function isWarm(instance: Instance): boolean {
  return instance.lifecycleState.startsWith('Warmed');
}

export function isLeaving(instance: Instance): boolean {
  return standingOf(instance) === 'leaving';
}

/** A lifecycle hook holds the instance, on its way in or out. */
export function isUnderHook(instance: Instance): boolean {
  return instance.lifecycleState.endsWith(':Wait');
}

export function launchedUnits(group: GroupState): number {
  return group.instances.reduce((units, instance) => units + (isActive(instance) ? instance.weight : 0), 0);
}

/** Desired capacity that has no instance yet. */
export function unmetUnits(group: GroupState): number {
  return Math.max(0, group.desiredCapacity - launchedUnits(group));
}

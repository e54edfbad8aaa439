import type { Activity } from '@aws-sdk/client-auto-scaling';
import type { Taint } from '@aws-sdk/client-eks';
import type { Machine } from '../../lambda/model/group.js';
import type { Labels } from '../../lambda/model/selector.js';
import type { CatalogType } from './catalog.js';

export const REGION = 'us-east-1';
export const ACCOUNT_ID = '123456789012';

export interface Timings {
  /** From a change of desired capacity to the group acting on it. */
  readonly launchDelayMs: number;
  /** From `Pending` to `InService`. */
  readonly bootDelayMs: number;
  readonly terminateDelayMs: number;
  /** For this long after an instance is taken out of service, its group is still described with it in service. */
  readonly describeLagMs: number;
  readonly launchRetryMs: number;
  /** From a launch that failed for a shortage in its zone to the try in another. AWS does not document it. */
  readonly zoneRetryMs: number;
  readonly healthCheckDelayMs: number;
  readonly rebalanceDelayMs: number;
}

export interface GroupSpec {
  readonly name: string;
  readonly instanceType?: string;
  /** Makes a mixed instances policy. The group launches its types in turn. */
  readonly overrides?: readonly { readonly instanceType: string; readonly weight?: number }[];
  /** The sizes count this. The group then has instance requirements for its `overrides`, and shows no weights. */
  readonly capacityType?: 'vcpu' | 'memory-mib';
  /** Its warm pool takes back the instances by which it shrinks. AWS does not say that of a decrement, so here it does. */
  readonly reusesInstances?: boolean;
  readonly minSize?: number;
  readonly maxSize?: number;
  readonly desiredCapacity?: number;
  readonly zones?: readonly string[];
  readonly tags?: Labels;
  readonly isSpot?: boolean;
  /** In a spot group with `overrides`, this much capacity is on-demand. */
  readonly onDemandBaseUnits?: number;
  readonly hasCapacityRebalancing?: boolean;
  readonly rootVolumeGib?: number;
  readonly suspendedProcesses?: readonly string[];
  /** A termination lifecycle hook. */
  readonly hook?: { readonly name: string; readonly heartbeatTimeoutSeconds: number };
  /** `$Latest` unless given. Version 1 stays the default version. */
  readonly templateVersion?: string;
  readonly usesLaunchConfiguration?: boolean;
  readonly managed?: {
    readonly clusterName: string;
    readonly name: string;
    readonly labels?: Labels;
    readonly taints?: readonly Taint[];
  };
  /** What its user data gives a node, and no tag announces. */
  readonly userData?: { readonly labels?: Labels; readonly taintKey?: string };
  /** An agent that starts this long after a node joins. It then sets its labels, and lifts the taint that the node came with. */
  readonly agent?: {
    readonly startSeconds: number;
    readonly labels?: Labels;
    /** The values that its labels have until then. */
    readonly firstLabels?: Labels;
    readonly taintKey?: string;
  };
  /** A DRA driver publishes one device for each GPU, and the Node lists no `nvidia.com/gpu`. */
  readonly devices?: {
    /** Default `gpu.nvidia.com`. */
    readonly driver?: string;
    /** From the node being Ready to its ResourceSlice. Default 20. */
    readonly startSeconds?: number;
    /** Default `Tesla T4`. */
    readonly productName?: string;
  };
  /** How long ago the first instances were launched. */
  readonly initialAgeMs?: number;
}

export type GroupChange = Pick<
  GroupSpec,
  'minSize' | 'maxSize' | 'desiredCapacity' | 'tags' | 'suspendedProcesses' | 'hasCapacityRebalancing'
>;

export interface TemplateVersion {
  readonly number: number;
  readonly instanceType: string;
  readonly rootVolumeGib: number;
}

export type Shortage = 'capacity' | 'addresses';

export type LaunchCause = 'desired-capacity' | 'az-rebalance' | 'on-demand-base' | 'capacity-rebalance';

export type LeavingCause =
  | 'terminate-call'
  | 'scale-in'
  | 'az-rebalance'
  | 'on-demand-base'
  | 'capacity-rebalance'
  | 'max-lifetime'
  | 'health-check'
  | 'spot-interruption'
  | 'maintenance';

export interface PendingHook {
  readonly token: string;
  readonly cause: LeavingCause;
  readonly startedAtMs: number;
  expiresAtMs: number;
}

export interface SimInstance {
  readonly id: string;
  readonly group: string;
  readonly zone: string;
  readonly type: CatalogType;
  readonly weight: number;
  readonly isSpot: boolean;
  readonly templateVersion: number;
  launchedAtMs: number;
  lifecycleState:
    | 'Warmed:Pending:Wait'
    | 'Warmed:Pending'
    | 'Warmed:Stopped'
    | 'Pending'
    | 'InService'
    | 'Terminating:Wait'
    | 'Terminating'
    | 'Terminated';
  /** What reads say while they lag behind `lifecycleState`. */
  staleLifecycleState?: SimInstance['lifecycleState'];
  machineState: Machine['state'];
  isProtected: boolean;
  /** When health checks notice that the machine is down. */
  unhealthyAtMs?: number;
  hook?: PendingHook;
  /** It has left service for the warm pool. */
  isReturning?: boolean;
  /** Capacity Rebalancing has set out to replace it. */
  isAtRisk?: boolean;
  /** When EC2 takes the machine, by notice: `spot`, or the ARN of a Health event. */
  readonly deadlines: Map<string, number>;
}

export interface SimGroup {
  readonly name: string;
  readonly spec: GroupSpec;
  readonly templateId: string;
  readonly zones: readonly string[];
  readonly versions: TemplateVersion[];
  minSize: number;
  maxSize: number;
  desiredCapacity: number;
  tags: Labels;
  suspendedProcesses: ReadonlySet<string>;
  /** Oldest first, without the terminated and the warm. */
  instances: SimInstance[];
  warmPool: SimInstance[];
  /** Newest first. */
  readonly activities: Activity[];
  launchFailure?: string;
  /** Launches fail while the group has this many instances, as under a vCPU quota. */
  instanceQuota?: number;
  /** What each zone lacks, if anything. */
  readonly shortages: Map<string, Shortage>;
  /** The zones that have failed since desired capacity was last met. The group tries the others first. */
  readonly triedZones: Set<string>;
  /** How long an increase of desired capacity shows no activity. */
  startDelayMs: number;
  /** The group launches nothing for its desired capacity before this. */
  launchesFromMs: number;
  launchCount: number;
  isRolling: boolean;
  /** An instance has been launched to even out the zones or to restore the on-demand base. */
  isRebalancing: boolean;
  hasCapacityRebalancing: boolean;
  /** When the group next compares its instances with its desired capacity. */
  nextLookAtMs?: number;
}

export interface DesiredChange {
  readonly group: string;
  readonly from: number;
  readonly to: number;
  readonly cause: 'set-call' | 'terminate-call' | 'person';
  readonly instanceId?: string;
}

export interface BridgeEvent {
  readonly version: '0';
  readonly id: string;
  readonly 'detail-type': string;
  readonly source: string;
  readonly account: string;
  readonly time: string;
  readonly region: string;
  readonly resources: readonly string[];
  readonly detail: Readonly<Record<string, unknown>>;
}

export interface AccountEvents {
  'instance-launched': [SimInstance];
  'instance-started': [SimInstance];
  'instance-stopped': [SimInstance];
  /** The instance has left service, and may now wait on a hook. */
  'instance-chosen': [SimInstance, LeavingCause];
  /** The machine shuts down. */
  'instance-terminating': [SimInstance, LeavingCause];
  'instance-terminated': [SimInstance];
  'desired-changed': [DesiredChange];
  'rollout-changed': [SimGroup];
  event: [BridgeEvent];
  notification: [{ readonly subject: string | undefined; readonly message: string }];
}

/** One service's operations, in the SDK's input and output shapes. */
export type Operations = Readonly<Record<string, (input: never) => object>>;

export function discoveryTags(clusterName: string): Labels {
  return { 'k8s.io/cluster-autoscaler/enabled': 'true', [`k8s.io/cluster-autoscaler/${clusterName}`]: 'owned' };
}

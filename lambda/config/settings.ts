import type { Resources } from '../model/resources.js';

export type ExpanderName = 'least-waste' | 'most-pods' | 'least-nodes' | 'random' | 'priority' | 'price';

export interface Range {
  readonly min: number;
  readonly max: number;
}

/** Open for `durationMs` from each time that `cron` fires. */
export interface TimeWindow {
  readonly cron: string;
  readonly durationMs: number;
  readonly timeZone: string;
}

/** Either `nodes` spare nodes, or room for `pods` pods of `requests`. */
export interface Headroom {
  readonly group: string;
  readonly nodes: number;
  readonly pods: number;
  readonly requests: Resources;
  readonly window?: TimeWindow;
}

export interface ScheduledMinimum {
  readonly group: string;
  readonly minSize: number;
  readonly window: TimeWindow;
}

/** Resolved and validated. Plain JSON, because the table keeps a copy for the CLI. */
export interface Settings {
  readonly clusterName: string;
  /** Decides how a group at zero is modelled. When absent, the planner infers it. */
  readonly clusterKind?: 'eks' | 'other';
  readonly dryRun: boolean;
  /** A group must match every tag of at least one set. A tag with no value takes any value but `false`. */
  readonly discovery: readonly (readonly { readonly key: string; readonly value?: string }[])[];
  readonly explicitGroups: readonly ({ readonly name: string } & Range)[];
  readonly namespace: string;
  readonly scanIntervalMs: number;
  readonly writeStatusConfigMap: boolean;
  readonly statusConfigMapName: string;
  /** The name of Cluster Autoscaler's leader lease, in `namespace`. */
  readonly leaderLeaseName: string;
  readonly pendingAlarmAfterMs: number;
  readonly emitPerNodeGroupMetrics: boolean;

  /** 0 for no limit. */
  readonly maxNodesTotal: number;
  readonly coresTotal: Range;
  readonly memoryTotalGib: Range;
  readonly gpuTotal: readonly (Range & { readonly type: string })[];
  /** For the managed groups together, in the partition's currency. */
  readonly maxHourlyCost?: number;
  readonly enforceNodeGroupMinSize: boolean;

  readonly expanders: readonly ExpanderName[];
  readonly newPodScaleUpDelayMs: number;
  readonly expendablePodsPriorityCutoff: number;
  readonly scaleUpFromZero: boolean;
  readonly enableDynamicResourceAllocation: boolean;
  readonly maxNodesPerScaleUp: number;
  readonly balanceSimilarNodeGroups: boolean;
  readonly balancingIgnoreLabels: readonly string[];
  readonly balancingLabels: readonly string[];
  readonly memoryDifferenceRatio: number;
  readonly maxAllocatableDifferenceRatio: number;
  readonly maxFreeDifferenceRatio: number;
  readonly startupTaints: readonly string[];
  readonly startupTaintPrefixes: readonly string[];
  readonly statusTaints: readonly string[];
  readonly bypassedSchedulerNames: readonly string[];
  readonly allowedSchedulerNames: readonly string[];

  readonly scaleDownEnabled: boolean;
  readonly scaleDownUtilizationThreshold: number;
  readonly scaleDownGpuUtilizationThreshold: number;
  readonly ignoreDaemonSetsUtilization: boolean;
  readonly ignoreMirrorPodsUtilization: boolean;
  readonly scaleDownUnneededTimeMs: number;
  readonly scaleDownUnreadyTimeMs: number;
  readonly scaleDownUnreadyEnabled: boolean;
  readonly scaleDownDelayAfterAddMs: number;
  readonly scaleDownDelayAfterDeleteMs: number;
  readonly scaleDownDelayAfterFailureMs: number;
  readonly scaleDownDelayTypeLocal: boolean;
  readonly maxScaleDownParallelism: number;
  readonly maxDrainParallelism: number;
  readonly maxBulkSoftTaintCount: number;

  readonly skipNodesWithSystemPods: boolean;
  readonly blockingSystemPodDisruptionTimeoutMs: number;
  readonly skipNodesWithLocalStorage: boolean;
  readonly skipNodesWithCustomControllerPods: boolean;
  readonly minReplicaCount: number;
  readonly restartSingleReplicas: boolean;
  readonly cordonNodeBeforeTerminating: boolean;
  readonly nodeDeleteDelayAfterTaintMs: number;
  /** Absent by default: grace is not capped. */
  readonly maxGracefulTerminationSeconds?: number;
  readonly maxPodEvictionTimeMs: number;
  readonly daemonSetEvictionForEmptyNodes: boolean;
  readonly daemonSetEvictionForOccupiedNodes: boolean;
  readonly nodeDeletionDelayTimeoutMs: number;
  /** The longest wait for volumes to detach. */
  readonly volumeDetachTimeoutMs: number;
  /** The least time from leaving the load balancers to termination. */
  readonly loadBalancerDrainTimeMs: number;

  readonly maxNodeProvisionTimeMs: number;
  readonly maxNodeStartupTimeMs: number;
  readonly okTotalUnreadyCount: number;
  readonly maxTotalUnreadyPercentage: number;
  readonly initialNodeGroupBackoffDurationMs: number;
  readonly maxNodeGroupBackoffDurationMs: number;
  readonly nodeGroupBackoffResetTimeoutMs: number;

  readonly consolidation: 'remove' | 'replace';
  /** A replacement must save this share of what the old nodes cost. */
  readonly minSavingPercentage: number;
  readonly maxNodeAgeMs?: number;
  readonly replaceDriftedNodes: boolean;
  /** Drain on spot warnings and scheduled maintenance. */
  readonly handleInterruptions: boolean;
  readonly handleRebalanceRecommendations: boolean;
  readonly lifecycleHookNames: readonly string[];
  readonly headroom: readonly Headroom[];
  readonly scheduledMinimums: readonly ScheduledMinimum[];
  readonly noDisruptionWindows: readonly TimeWindow[];
  readonly disruptionBudget?: { readonly amount: number; readonly unit: 'nodes' | 'percent' };

  /** Those that the user has set, if only to their default. No flag of its own. */
  readonly setTimers?: readonly AdaptiveTimer[];
}

/** With `--consolidation=replace`, these adapt unless they are set. */
export const ADAPTIVE_TIMERS = ['scaleDownUnneededTimeMs', 'scaleDownDelayAfterAddMs'] as const;
export type AdaptiveTimer = (typeof ADAPTIVE_TIMERS)[number];

export const METRIC_NAMESPACE = 'Ebbtide';
/** Powertools always writes this dimension, so it carries the cluster's name. */
export const METRIC_DIMENSION = 'service';

/**
 * What the alarms watch. CloudWatch bills a metric for each hour in which it has data, so the optional ones are left
 * out while they are zero.
 */
export interface IterationMetrics {
  /** 0 for a failed action or read, a table item that needs a person, or the wrong cluster. Otherwise 1. */
  readonly SuccessfulIterations: number;
  readonly LongestPendingSeconds: number;
  /** Drains that failed in the last five minutes, are overdue or are blocked, and dead nodes under repair. */
  readonly TroubledDrains: number;
  readonly LaunchFailures: number;
  /** Workloads that got stuck in the last five minutes, when the alarm on pending pods had already fired. */
  readonly NewlyStuckWorkloads?: number;
  readonly UnreadyNodes?: number;
  /** For how long a pause with no end, or another autoscaler, has kept Ebbtide from acting. */
  readonly PausedSeconds?: number;
}

/** Plain fields of the metrics' log line, which the dashboard queries. They are not billed as metrics. */
export interface ClusterFigures {
  readonly Nodes: number;
  readonly PendingPods: number;
  readonly BlockedNodes: number;
  readonly DollarsPerHour: number;
  readonly BlockedDollarsPerHour: number;
}

/** The five that Cluster Autoscaler has for each node group. */
export interface GroupMetrics {
  readonly GroupMinSize: number;
  readonly GroupMaxSize: number;
  readonly GroupDesiredCapacity: number;
  readonly GroupHealthy: number;
  readonly GroupBackedOff: number;
}

export interface MetricsReport {
  readonly metrics: IterationMetrics;
  readonly figures: ClusterFigures;
  /** By the group's name. Empty without `--emit-per-nodegroup-metrics`. */
  readonly groups: ReadonlyMap<string, GroupMetrics>;
}

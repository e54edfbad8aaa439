import type { DrainCause } from '../../lambda/model/causes.js';
import type { Plan } from '../../lambda/model/plan.js';

/** `story` is what the demo did to the cluster. The other kinds are what Ebbtide logged in response. */
export type TimelineKind = 'story' | 'scale-up' | 'drain' | 'removal' | 'cancel' | 'blocked' | 'recovery';

export interface TimelineEntry {
  readonly atMs: number;
  readonly kind: TimelineKind;
  readonly message: string;
}

/** Demand against capacity at one moment, in CPU cores. */
export interface Sample {
  readonly atMs: number;
  /** Requests of every pod that is not finished, pending ones included. */
  readonly demandCores: number;
  /** Allocatable of every node. */
  readonly capacityCores: number;
  readonly nodes: number;
  readonly pendingPods: number;
}

export interface DrainSpan {
  readonly node: string;
  readonly group: string;
  readonly cause: DrainCause;
  readonly startedAtMs: number;
  /** The end of the run for a drain that is still `running`. */
  readonly endedAtMs: number;
  readonly outcome: 'terminated' | 'cancelled' | 'running';
}

export interface DemoSummary {
  readonly iterations: number;
  readonly nodesLaunched: number;
  readonly nodesRemoved: number;
  readonly peakNodes: number;
  readonly drainsCancelled: number;
  readonly longestDrainMs: number;
  readonly podsEvicted: number;
  readonly longestPendingMs: number;
  readonly crashes: number;
  /** Found by the embedded world's own checks. Empty when every promise held. */
  readonly violations: readonly string[];
}

export interface DemoResult {
  readonly startedAtMs: number;
  readonly endedAtMs: number;
  readonly scanIntervalMs: number;
  readonly timeline: readonly TimelineEntry[];
  readonly summary: DemoSummary;
  readonly samples: readonly Sample[];
  readonly drains: readonly DrainSpan[];
  /** The plan at `plan.plannedAt`, while the long drain runs and the undrainable node is there. */
  readonly plan: Plan;
}

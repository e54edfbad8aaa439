import type { Settings } from '../../config/settings.js';
import type { Pdb, Controller } from '../../model/cluster.js';
import type { DrainCause } from '../../model/causes.js';
import type { Finding } from '../../model/finding.js';
import type { Memory } from '../../model/memory.js';
import type { Owner, Pod } from '../../model/pod.js';
import type { Consent } from '../../model/record.js';
import type { SetAside } from '../../model/set-aside.js';
import type { Availability } from '../availability.js';
import type { Workload, WorkloadLookup } from '../workloads.js';

/** Absent in a drain, which reads each workload just before it evicts from it. */
export interface WorkloadContext {
  readonly workloadOf: WorkloadLookup;
  readonly availabilityOf: (workload: Workload) => Availability;
}

export interface RuleContext extends Partial<WorkloadContext> {
  readonly settings: Settings;
  readonly nowMs: number;
  /** Leaves out the budgets that are set aside, which must not stand in for a workload's own pacing. */
  readonly pdbsOf: (pod: Pod) => readonly Pdb[];
  readonly setAsidePdbOf: (pod: Pod) => SetAside | undefined;
  /** Absent when controllers were not read. */
  readonly controllerOf?: (namespace: string, owner: Owner) => Controller | undefined;
  readonly drainedSinceMs?: Memory['drainedSinceMs'];
}

/** The kind of drain that the rules are asked about. */
export interface DrainTerms {
  readonly cause: DrainCause;
  readonly consent?: Consent;
  /** The node's pods neither serve nor make progress. */
  readonly isDead?: boolean;
}

/** Says why the pod may not be evicted, or has no objection. */
export type Rule = (pod: Pod, context: RuleContext) => Finding | undefined;

export function isExpendable(pod: Pod, settings: Settings): boolean {
  return pod.priority < settings.expendablePodsPriorityCutoff;
}

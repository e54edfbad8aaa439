import { finding, WAIT, type Finding } from '../model/finding.js';
import { isPastDeadline, isTerminating, ordinalOf, type Pod } from '../model/pod.js';
import { SAFE_TO_EVICT } from '../model/well-known.js';
import type { Workload } from './workloads.js';

/** How many of its replicas may be unavailable after an eviction. */
export function allowanceOf({ desired }: Pick<Workload, 'desired'>): number {
  return Math.max(1, Math.floor(desired / 4));
}

export function isAvailable(pod: Pod): boolean {
  return pod.isReady && !isTerminating(pod);
}

export interface Availability {
  /** Desired replicas that are not Ready, for whatever reason. Negative during a surge. */
  readonly missing: number;
  /** Those of them that waiting is not expected to bring back. */
  readonly stuck: number;
  /** Those of the stuck ones that exist. */
  readonly late: number;
}

/** A pod has `startupTimeMs` from its creation to get Ready, and a terminating one has its grace period to make way. */
export function availabilityOf(
  { desired, pods, unready }: Workload,
  nowMs: number,
  startupTimeMs: number,
): Availability {
  const missing = desired - pods.filter(isAvailable).length;
  if (missing <= 0) return { missing, stuck: 0, late: 0 };
  const overdue = unready.filter(({ createdAtMs }) => nowMs - createdAtMs > startupTimeMs).length;
  // A StatefulSet creates its next pod only after one has ended or started, so absent pods may be waiting for these.
  const isChanging = overdue < unready.length || pods.some((pod) => isTerminating(pod) && !isPastDeadline(pod, nowMs));
  const late = Math.min(overdue, missing);
  return { missing, stuck: isChanging ? late : missing, late };
}

export function isRecovering({ missing, stuck }: Availability): boolean {
  return missing > stuck;
}

export const WORKLOAD_UNAVAILABLE = 'WorkloadUnavailable';
export const WORKLOAD_RECOVERING = 'WorkloadRecovering';

/**
 * How many stuck replicas `safe-to-evict: "true"` on the pod would leave out of the count. None where there is a sign that
 * the pod's own successor would not come up: the annotation would then cost the workload one replica after another.
 */
export function excusableReplicas(
  pod: Pod,
  workload: Workload,
  { late }: Availability,
  drainedSinceMs = Infinity,
): number {
  if (late === 0 || workload.latestUnreadyAtMs >= drainedSinceMs) return 0;
  return workload.startsInOrder && workload.unready.some((other) => ordinalOf(other) < ordinalOf(pod)) ? 0 : late;
}

/** Why the Ready pod may not be evicted yet, where no budget covers it. */
export function shortageOf(
  pod: Pod,
  workload: Workload,
  { missing, stuck }: Availability,
  excusable: number,
): Finding | undefined {
  const allowance = allowanceOf(workload);
  const excused = pod.safeToEvict === 'true' ? excusable : 0;
  if (missing - excused < allowance) return undefined;
  const { name, desired } = workload;
  const state = `${name} has ${desired - missing} of ${desired} replicas Ready, and may have only ${allowance} unavailable.`;
  if (stuck - excused < allowance) return finding(WORKLOAD_RECOVERING, state, WAIT);
  const lifting = `, or annotate the pod ${SAFE_TO_EVICT}: "true"`;
  return finding(
    WORKLOAD_UNAVAILABLE,
    state,
    `Repair its other replicas${stuck - excusable < allowance ? lifting : ''}.`,
  );
}

/** The newer pod that is taking over from a workload's only replica, as in a rolling update, and still has time to. */
export function successorOf(
  pod: Pod,
  { desired, pods }: Workload,
  nowMs: number,
  startupTimeMs: number,
): Pod | undefined {
  if (desired !== 1) return undefined;
  return pods.find(
    (other) =>
      other.uid !== pod.uid &&
      !isTerminating(other) &&
      other.createdAtMs >= pod.createdAtMs &&
      nowMs - other.createdAtMs <= startupTimeMs,
  );
}

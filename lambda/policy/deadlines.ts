import { needsEviction, type Pod } from '../model/pod.js';
import type { DeletionRecord } from '../model/record.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../model/time.js';

type Deadline = Pick<DeletionRecord, 'cause' | 'reclaimAtMs' | 'hookTimeoutAtMs'>;

/** Time for a step that fails to be repeated. A spot warning leaves only enough for the first retries. */
const DEADLINE_MARGIN_MS = 2 * MINUTE_MS;
const SPOT_MARGIN_MS = 25 * SECOND_MS;
/** Before maintenance every node that is left may be drained at once, and its instance has yet to be terminated. */
const LAST_DRAINS_MS = 8 * MINUTE_MS;

/** The kubelet needs a moment between the end of the grace period and the end of the machine. */
export const RECLAIM_MARGIN_MS = 5 * SECOND_MS;

type Grace = Pick<Pod, 'gracePeriodSeconds'>;

/** When the pod's grace period only just fits into the time that AWS leaves. A pod that is best not evicted stays until then. */
export function latestEvictionMs({ gracePeriodSeconds }: Grace, deadline: Deadline): number {
  const { cause, reclaimAtMs = Infinity, hookTimeoutAtMs = Infinity } = deadline;
  const marginMs = cause === 'spot-interruption' ? SPOT_MARGIN_MS : DEADLINE_MARGIN_MS;
  return Math.min(reclaimAtMs, hookTimeoutAtMs) - gracePeriodSeconds * SECOND_MS - marginMs;
}

/** From this time on the pod waits neither for room nor for its workload's turn. */
export function unpacedFromMs(pod: Grace, deadline: Deadline): number {
  return latestEvictionMs(pod, deadline) - (deadline.cause === 'maintenance' ? LAST_DRAINS_MS : 0);
}

/**
 * How near maintenance is, for a node with these pods.
 * - `pressing`: the longest grace period plus an hour is left. Only what is on its way is still waited for.
 * - `due`: some pod must be evicted now.
 */
export type Urgency = 'distant' | 'pressing' | 'due';

export function urgencyOf(pods: readonly Pod[], deadline: Deadline, nowMs: number): Urgency {
  const gracePeriodSeconds = Math.max(0, ...pods.filter(needsEviction).map((pod) => pod.gracePeriodSeconds));
  if (nowMs >= unpacedFromMs({ gracePeriodSeconds }, deadline)) return 'due';
  const { cause, reclaimAtMs = Infinity } = deadline;
  const isPressing = cause === 'maintenance' && nowMs >= reclaimAtMs - gracePeriodSeconds * SECOND_MS - HOUR_MS;
  return isPressing ? 'pressing' : 'distant';
}

/**
 * When a spot instance is terminated whatever still runs on it. Left to AWS a moment later, it would be replaced by its
 * group, although the room for its pods has been bought already.
 */
export function spotEndMs({ cause, hooks, reclaimAtMs = Infinity }: DeletionRecord): number {
  return cause === 'spot-interruption' && !hooks ? reclaimAtMs - RECLAIM_MARGIN_MS : Infinity;
}

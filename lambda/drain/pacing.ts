import { counted } from '../model/finding.js';
import { podKey, type Pod } from '../model/pod.js';
import { formatDuration, isoTime, MINUTE_MS, SECOND_MS } from '../model/time.js';
import type { Drain, Progress, Wait } from './drain.js';

export const SHORTEST_POLL_MS = 5 * SECOND_MS;
export const LONGEST_POLL_MS = 2 * MINUTE_MS;

/**
 * Every poll costs state transitions. Most pods end long before their deadline, so the first polls come soon; after
 * that the wait is a share of the time left.
 */
export function pollMs({ record, nowMs }: Drain, deadlineMs: number): number {
  const waitMs = Math.min(nowMs - record.stageStartedAtMs, (deadlineMs - nowMs) / 2, LONGEST_POLL_MS);
  return Math.max(SHORTEST_POLL_MS, waitMs);
}

export function latestDeadlineMs(pods: readonly Pod[], nowMs: number): number {
  return Math.max(...pods.map((pod) => pod.deletionDeadlineMs ?? nowMs + pod.gracePeriodSeconds * SECOND_MS));
}

export function waitForPods(drain: Drain, pods: readonly Pod[]): Wait {
  const deadlineMs = latestDeadlineMs(pods, drain.nowMs);
  const names = pods.slice(0, 3).map(podKey).join(', ');
  const message = `${counted(pods.length, 'pod')} to end by ${isoTime(deadlineMs)}: ${names}.`;
  return { waitMs: pollMs(drain, deadlineMs), reason: 'PodsEnding', message };
}

/** As often as Cluster Autoscaler tries. */
export const RETRY_INTERVAL_MS = 10 * SECOND_MS;

/** Why a pod cannot be evicted just now. */
export interface Refusal {
  readonly reason: string;
  readonly pod: string;
  readonly message: string;
  /** Something is under way that should end it, so waiting is no failure. */
  readonly isPassing: boolean;
  /** Nothing could be tried, so the time that evictions have been refused runs on, and the drain is not given up yet. */
  readonly isUntried?: boolean;
  readonly retryAfterMs?: number;
}

/** Waits for a refused eviction to be allowed, and ends the drain when nothing has moved for too long. */
export async function waitOutRefusal(drain: Drain, refusal: Refusal): Promise<Progress> {
  const { maxPodEvictionTimeMs } = drain.context.settings;
  const { reason, pod, isPassing, isUntried, retryAfterMs = 0 } = refusal;
  const earlierMs = drain.record.refusedSinceMs;
  const refusedSinceMs = isUntried ? earlierMs : isPassing ? undefined : (earlierMs ?? drain.nowMs);
  const refusedForMs = drain.nowMs - (refusedSinceMs ?? drain.nowMs);
  if (!drain.isForced && !isUntried && refusedForMs > maxPodEvictionTimeMs) {
    const message = `${pod} could not be evicted for ${formatDuration(maxPodEvictionTimeMs)}. ${refusal.message}`;
    return drain.cancel({ reason, message, pod, isFailure: true });
  }
  drain.note({ refusedSinceMs });
  // A turn may take hours to come, and an interruption may be refused for days.
  const idleMs = isPassing ? drain.nowMs - (drain.record.evictedAtMs ?? drain.record.stageStartedAtMs) : refusedForMs;
  const intervalMs = drain.record.cause === 'spot-interruption' ? SHORTEST_POLL_MS : RETRY_INTERVAL_MS;
  const waitMs = Math.min(Math.max(intervalMs, idleMs / 20, retryAfterMs), LONGEST_POLL_MS);
  return { waitMs, reason, message: `${pod} cannot be evicted yet. ${refusal.message}` };
}

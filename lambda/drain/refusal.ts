import { formatDuration } from '../model/duration.js';
import { SECOND_MS } from '../model/time.js';
import type { Drain, Progress } from './drain.js';

/** As often as Cluster Autoscaler tries. */
const RETRY_INTERVAL_MS = 10 * SECOND_MS;

export interface Refusal {
  readonly reason: string;
  readonly pod: string;
  readonly message: string;
}

/** Waits for a refused eviction to be allowed, and ends the drain when nothing has moved for too long. */
export async function waitOutRefusal(drain: Drain, refusal: Refusal, isMoving: boolean): Promise<Progress> {
  const { maxPodEvictionTimeMs } = drain.context.settings;
  const { reason, pod } = refusal;
  const refusedSinceMs = isMoving ? undefined : (drain.record.refusedSinceMs ?? drain.nowMs);
  const refusedForMs = drain.nowMs - (refusedSinceMs ?? drain.nowMs);
  if (!drain.isForced && refusedForMs > maxPodEvictionTimeMs) {
    const message = `${pod} could not be evicted for ${formatDuration(maxPodEvictionTimeMs)}. ${refusal.message}`;
    return drain.cancel({ reason, message, pod, isFailure: true });
  }
  drain.note({ refusedSinceMs });
  // An interruption may be refused for days.
  const waitMs = Math.min(Math.max(RETRY_INTERVAL_MS, refusedForMs / 20), 12 * RETRY_INTERVAL_MS);
  return { waitMs, reason, message: `${pod} cannot be evicted yet. ${refusal.message}` };
}

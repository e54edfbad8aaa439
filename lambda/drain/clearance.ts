import { isVoluntary } from '../model/causes.js';
import { AWAITING_ROOM, NO_PLACE_TO_MOVE } from '../model/finding.js';
import { podKey, type Pod } from '../model/pod.js';
import { SECOND_MS } from '../model/time.js';
import type { Drain } from './drain.js';
import { SHORTEST_POLL_MS, type Refusal } from './pacing.js';

/** Time for the next iteration to finish. */
const STATUS_MARGIN_MS = 15 * SECOND_MS;

/**
 * Undefined when the drain's pods have room on Ready nodes. That takes a recent plan, which began after the drain's last
 * evictions. While iterations fail there is no such plan, and the pods keep running.
 */
export async function findLackOfRoom({ context, record, nowMs }: Drain, pod: Pod): Promise<Refusal | undefined> {
  const status = await context.store.control.readStatus();
  const isSpot = record.cause === 'spot-interruption';
  // Only a voluntary drain is given up for a pod that reached its node after the plan that started it.
  const changedAtMs = record.evictedAtMs ?? (isVoluntary(record.cause) ? 0 : (record.taintedAtMs ?? 0));
  const isCurrent =
    status !== undefined &&
    (isSpot || status.startedAtMs > changedAtMs) &&
    nowMs - status.finishedAtMs <= context.settings.scanIntervalMs + STATUS_MARGIN_MS;
  const clearance = isCurrent ? status.clearances?.find(({ removalId }) => removalId === record.removalId) : undefined;
  if (clearance?.room === 'ready') return undefined;
  // A spot drain waits only briefly for a plan, since a wave of warnings throttles the reads that a plan needs.
  if (!clearance && isSpot && nowMs - record.stageStartedAtMs >= SHORTEST_POLL_MS) return undefined;
  if (clearance?.room === 'none') {
    return { reason: NO_PLACE_TO_MOVE, pod: clearance.pod, message: clearance.message, isPassing: false };
  }
  return { reason: AWAITING_ROOM.reason, pod: podKey(pod), message: 'It runs on until it has room.', isPassing: true };
}

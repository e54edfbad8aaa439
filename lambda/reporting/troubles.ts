import { isOpen, type DeletionRecord } from '../model/record.js';
import { MINUTE_MS } from '../model/time.js';

/** Long enough for an alarm to catch a single failure, and for a drain's retries to succeed. */
const TROUBLE_WINDOW_MS = 5 * MINUTE_MS;

/** Why an open drain is overdue, if it is. */
export function overdueReason(record: DeletionRecord, nowMs: number): string | undefined {
  if (!isOpen(record) || record.phase === 'waiting') return undefined;
  const isLongPast = (atMs = Infinity): boolean => nowMs > atMs + TROUBLE_WINDOW_MS;
  if (isLongPast(record.stepDueAtMs ?? record.stageStartedAtMs)) return 'Its steps are not running, or keep failing.';
  if (isLongPast(record.podsDeadlineMs)) return 'It is past the deadline of its pods.';
  if (isLongPast(record.refusedSinceMs)) return 'Its evictions keep being refused.';
  if (isLongPast(record.reclaimAtMs)) return 'It is past the time that AWS gave.';
  return record.phase === 'terminating' && isLongPast(record.stageStartedAtMs)
    ? 'AWS has not terminated it.'
    : undefined;
}

export function isTroubled(record: DeletionRecord, nowMs: number): boolean {
  const happenedAtMs = record.cancellation?.isFailure ? record.closedAtMs : record.overdueAtMs;
  return nowMs < (happenedAtMs ?? 0) + TROUBLE_WINDOW_MS || overdueReason(record, nowMs) !== undefined;
}

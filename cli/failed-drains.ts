import type { DrainCause } from '../lambda/model/causes.js';
import { lastDrainOf, type DeletionRecord } from '../lambda/model/record.js';
import { DAY_MS, isoTime, SECOND_MS } from '../lambda/model/time.js';

export interface FailedDrain {
  readonly node?: string;
  readonly instanceId: string;
  readonly group: string;
  readonly removalId: string;
  readonly cause: DrainCause;
  readonly failedAt: string;
  readonly ageSeconds: number;
  readonly reason: string;
  readonly message: string;
  readonly pod?: string;
  /** Drains of this instance that failed, this one included. */
  readonly failures: number;
}

/** Those of the last day, the latest first. A failure is forgotten once its instance is drained again. */
export function failedDrainsOf(records: readonly DeletionRecord[], nowMs: number): FailedDrain[] {
  return records
    .flatMap((record) => {
      const { node, instanceId, group, removalId, cause } = record;
      const { cancellation, closedAtMs, failures = 0 } = lastDrainOf(record) ?? {};
      if (!cancellation?.isFailure || closedAtMs === undefined || nowMs - closedAtMs > DAY_MS) return [];
      const { reason, message, pod } = cancellation;
      const when = { failedAt: isoTime(closedAtMs), ageSeconds: Math.round((nowMs - closedAtMs) / SECOND_MS) };
      return { node: node?.name, instanceId, group, removalId, cause, ...when, reason, message, pod, failures };
    })
    .sort((left, right) => left.ageSeconds - right.ageSeconds);
}

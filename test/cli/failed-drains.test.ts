import { expect, it } from 'vitest';
import { failedDrainsOf } from '../../cli/failed-drains.js';
import { minutesFromNow, NOW_MS, record } from '../support/planning.js';

const failed = (minutesAgo: number) => ({
  cancellation: { reason: 'PodCameBack', message: '', isFailure: true, hasPodReturned: true },
  closedAtMs: minutesFromNow(-minutesAgo),
  failures: 1,
});

it("lists the last day's failed drains, also one that is queued again", () => {
  const records = [
    record('old', { phase: 'cancelled', ...failed(25 * 60) }),
    record('recent', { phase: 'cancelled', ...failed(60) }),
    record('again', { phase: 'queued', cause: 'maintenance', setback: failed(5) }),
  ];
  expect(failedDrainsOf(records, NOW_MS).map(({ node }) => node)).toEqual(['again', 'recent']);
});

import { describe, expect, it } from 'vitest';
import { standingNotice, withInterruption, type RecordSeed } from '../../lambda/drain/records.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { minutesFromNow, NOW_MS, record } from '../support/planning.js';

const [SOON, LATER, LAST] = [minutesFromNow(2), minutesFromNow(60), minutesFromNow(600)];
const hook = (name: string, token: string) => ({ name, token, heartbeatTimeoutMs: 60_000 });

const SPOT = { cause: 'spot-interruption', reclaimAtMs: SOON } as const;
const HOOK = { cause: 'lifecycle-hook', reclaimAtMs: LATER, hooks: [hook('drain', 'one')] } as const;
const maintenance = (healthEvents: Record<string, number>) =>
  ({ cause: 'maintenance', reclaimAtMs: Math.min(...Object.values(healthEvents)), healthEvents }) as const;
const notice = (healthEvents: Record<string, number>) => ({ ...maintenance(healthEvents), phase: 'queued' }) as const;

type Case = [string, Partial<DeletionRecord>, Partial<RecordSeed>];

function after(earlier: Partial<DeletionRecord>, event: Partial<RecordSeed>) {
  const { instanceId, group, clusterUid, node } = record('n1');
  return withInterruption(
    record('n1', earlier),
    { instanceId, group, clusterUid, node, ...event } as RecordSeed,
    NOW_MS,
  );
}

describe("AWS's notice for an instance that has a record", () => {
  it.each<Case>([
    ['the same spot warning', SPOT, SPOT],
    ['the same hook', HOOK, HOOK],
    ['the same hook, once it is completed', { ...HOOK, phase: 'done', stage: 'terminate' }, HOOK],
    ['the same maintenance', maintenance({ a: LATER }), notice({ a: LATER })],
    [
      'later maintenance, where the record names no event',
      { cause: 'maintenance', reclaimAtMs: LATER },
      notice({ a: LAST }),
    ],
    ['maintenance after a spot warning', SPOT, notice({ a: LATER })],
    ['a spot warning during the termination', { phase: 'terminating', stage: 'terminate' }, SPOT],
    ['a spot warning after the termination', { phase: 'done', stage: 'terminate' }, SPOT],
    ['a spot warning for a terminated instance with no Node', { phase: 'done', node: undefined }, SPOT],
    ['a spot warning for an instance that AWS has taken', { ...SPOT, phase: 'done' }, SPOT],
  ])('changes nothing: %s', (_what, earlier, event) => {
    expect(after(earlier, event)).toBeUndefined();
  });

  it.each<[...Case, Partial<DeletionRecord>]>([
    ['a spot warning makes a scale-down urgent', { podUids: ['a'] }, SPOT, { ...SPOT, podUids: ['a'], stage: 'evict' }],
    ['a spot warning for the same time changes the cause', { reclaimAtMs: SOON }, SPOT, SPOT],
    ['an earlier warning moves the deadline', { ...SPOT, reclaimAtMs: LATER }, SPOT, SPOT],
    ['a hook is added to a spot warning', SPOT, HOOK, { ...SPOT, hooks: HOOK.hooks }],
    ['a spot warning keeps a hook', HOOK, SPOT, { ...SPOT, hooks: HOOK.hooks }],
    [
      'a second hook joins the first',
      HOOK,
      { ...HOOK, hooks: [hook('backup', 'two')] },
      { hooks: [hook('drain', 'one'), hook('backup', 'two')] },
    ],
    [
      'maintenance begins to count for a scale-down',
      {},
      notice({ a: LATER }),
      { ...maintenance({ a: LATER }), phase: 'draining' },
    ],
    ['maintenance is put off', maintenance({ a: LATER }), notice({ a: LAST }), maintenance({ a: LAST })],
    [
      'maintenance is put off during a repair',
      { ...maintenance({ a: LATER }), cause: 'repair' },
      notice({ a: LAST }),
      maintenance({ a: LAST }),
    ],
    ['a later event is kept', maintenance({ a: LATER }), notice({ b: LAST }), maintenance({ a: LATER, b: LAST })],
    [
      'maintenance that is brought forward shortens a hook',
      { ...HOOK, healthEvents: { a: LATER } },
      notice({ a: SOON }),
      { cause: 'lifecycle-hook', reclaimAtMs: SOON, healthEvents: undefined },
    ],
    [
      'a spot warning starts a queued drain, which looks at the pods afresh',
      { ...notice({ a: LATER }), podUids: ['a'] },
      SPOT,
      { ...SPOT, phase: 'draining', podUids: undefined, healthEvents: undefined, stageStartedAtMs: NOW_MS },
    ],
    [
      'maintenance leaves a manual drain in the queue',
      { cause: 'manual', phase: 'queued' },
      notice({ a: LAST }),
      notice({ a: LAST }),
    ],
  ])('goes on under a new execution: %s', (_what, earlier, event, expected) => {
    const same = { removalId: 'removal-n1', generation: 2, stepDueAtMs: undefined };
    expect(after({ stepDueAtMs: LATER, ...earlier }, event)).toMatchObject({ ...same, ...expected });
  });

  it('does not put off a spot warning when maintenance is put off', () => {
    expect(after({ ...SPOT, healthEvents: { a: LATER } }, notice({ a: LAST }))).toBeUndefined();
  });

  const cancellation = (reason: string) => ({ reason, message: '', isFailure: false });

  it('waits for the node to be restored when it is maintenance', () => {
    const earlier = { phase: 'cancelling', cancellation: cancellation('PendingPod') } as const;
    expect(after(earlier, notice({ a: LATER }))).toMatchObject({ ...earlier, healthEvents: { a: LATER } });
  });

  it.each<[...Case, Partial<DeletionRecord>]>([
    ['a spot warning during a cancellation', { phase: 'cancelling', stage: 'terminate' }, SPOT, { stage: 'taint' }],
    ['a second spot warning after a cancellation', { ...SPOT, phase: 'cancelled' }, SPOT, { stage: 'taint' }],
    ['a spot warning after a drain that was closed early', { phase: 'done' }, SPOT, { stage: 'taint' }],
    ['maintenance after a cancellation', { phase: 'cancelled' }, notice({ a: LATER }), { phase: 'queued' }],
    [
      "maintenance during an operator's cancellation",
      { phase: 'cancelling', cancellation: cancellation('Operator') },
      notice({ a: LATER }),
      { phase: 'queued' },
    ],
    ['a hook on an instance that was not drained', { phase: 'done' }, HOOK, { stage: 'taint' }],
    [
      "a hook that Ebbtide's own termination set off",
      { phase: 'terminating', stage: 'terminate', podUids: ['a'] },
      HOOK,
      { stage: 'terminate', earlierDrain: { cause: 'unneeded', podUids: ['a'] } },
    ],
  ])('starts a new removal: %s', (_what, earlier, event, expected) => {
    const next = after({ failures: 2, ...earlier }, event);
    expect(next).toMatchObject({ cause: event.cause, phase: 'draining', generation: 2, failures: 2, ...expected });
    expect(next?.removalId).not.toBe('removal-n1');
  });

  it('gives that removal an id of its own within the same second', () => {
    expect(after({ phase: 'cancelled', createdAtMs: NOW_MS }, SPOT)?.removalId).toBe(`i-n1-${NOW_MS / 1000 + 1}`);
  });
});

it('takes only maintenance that has yet to begin for standing', () => {
  const healthEvents = { past: minutesFromNow(-1), next: LATER };
  expect(standingNotice(record('n1', { healthEvents }), NOW_MS)).toEqual({
    reclaimAtMs: LATER,
    healthEvents: { next: LATER },
  });
  expect(standingNotice(record('n1', { healthEvents }), LAST)).toBeUndefined();
});

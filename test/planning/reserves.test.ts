import { describe, expect, it } from 'vitest';
import type { Memory } from '../../lambda/model/memory.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { node, pod } from '../support/objects.js';
import {
  AT_ONCE,
  DRAIN_TAINT,
  group,
  minutesFromNow,
  planFor,
  record,
  TEMPLATE_TAG,
  usedNode,
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

const OPEN = 'cron=0 7 * * *,duration=2h,time-zone=America/New_York';
const SHUT = 'cron=0 7 * * *,duration=2h';

function planWith(flag: string, objects: Situation['objects'], options: GroupOptions = {}) {
  const instances = objects.flat().flatMap(({ kind, metadata }) => (kind === 'Node' ? [metadata.name] : []));
  return planFor({ objects, groups: [group('general', { instances, ...options })], flags: [...AT_ONCE, flag] });
}

describe('spare nodes', () => {
  const flag = '--headroom=group=general,nodes=2';

  it('are bought, counting empty and upcoming ones', () => {
    expect(planWith(flag, [usedNode('n1', '3')]).plan.scaleUps).toMatchObject([{ nodes: 2, reason: 'Headroom' }]);
    expect(planWith(flag, [node('n1')], { desiredCapacity: 2 }).added).toEqual({});
  });

  it('are kept, and no more than asked for', () => {
    const result = planWith(flag, [node('n1'), node('n2'), node('n3')]);
    expect([result.drained, result.node('n1').state]).toEqual([['n3'], 'spare']);
  });

  it('are bought again as soon as a pod is about to take one', () => {
    expect(planWith(flag, [node('n1'), node('n2'), pod('web')]).added).toEqual({ general: 1 });
  });

  it('are not where drained pods go', () => {
    expect(planWith(flag, [node('n1'), node('n2'), usedNode('n3', '1')]).drained).toEqual([]);
  });

  it.each([
    [{}, [], ['n4']],
    [{ tolerations: [{ operator: 'Exists' }] }, [], []],
    [{}, ['--max-bulk-soft-taint-count=0'], []],
  ])('with a pod of %j and %j let %j go, since a pod that takes one would start a loop', (spec, more, drained) => {
    const objects = [node('n1'), node('n2'), usedNode('n3', '3'), node('n4'), pod('web', { node: 'n4', spec })];
    const groups = [group('general', { instances: ['n1', 'n2', 'n3', 'n4'] })];
    expect(planFor({ objects, groups, flags: [...AT_ONCE, flag, ...more] }).drained).toEqual(drained);
  });

  it("stop at the group's maximum", () => {
    expect(planWith(flag, [], { maxSize: 1 }).added).toEqual({ general: 1 });
  });

  it('follow their window', () => {
    expect([planWith(`${flag},${OPEN}`, []).added, planWith(`${flag},${SHUT}`, []).added]).toEqual([
      { general: 2 },
      {},
    ]);
  });

  it('in a group that does not exist are reported', () => {
    expect(planWith('--headroom=group=typo,nodes=1', []).notices).toEqual(['UnknownGroup']);
  });
});

describe('room for pods', () => {
  const flag = '--headroom=group=general,pods=3,cpu=1500m';

  it('is bought only for what existing nodes lack', () => {
    expect(planWith(flag, [usedNode('n1', '4')]).added).toEqual({ general: 2 });
    expect(planWith(flag, [usedNode('n1', '2500m')]).added).toEqual({ general: 1 });
  });

  it('is kept in a tainted group too', () => {
    expect(planWith(flag, [], { tags: { [`${TEMPLATE_TAG}/taint/team`]: 'a:NoSchedule' } }).added).toEqual({
      general: 2,
    });
  });

  it.each([
    ['1', ['other']],
    ['2', []],
  ])('is where the scheduler would send a drained pod of %s CPU, so %j can go', (cpu, drained) => {
    const objects = [node('n1', { cpu: '6' }), usedNode('busy', '5', { cpu: '8' }), usedNode('other', cpu)];
    const groups = [group('general', { instances: ['n1'] }), group('second', { instances: ['busy', 'other'] })];
    expect(planFor({ objects, groups, flags: [...AT_ONCE, flag] }).drained).toEqual(drained);
  });

  it('is not given up to the expendable pods of a drained node', () => {
    const objects = [
      node('n1', { cpu: '5' }),
      node('other'),
      pod('filler', { node: 'other', cpu: '1', priority: -100 }),
    ];
    const groups = [group('general', { instances: ['n1'] }), group('second', { instances: ['other'] })];
    expect(planFor({ objects, groups, flags: [...AT_ONCE, flag] }).keeping('other')).toEqual(['Headroom']);
  });

  it('keeps the nodes that hold it, and lets the rest go', () => {
    const result = planWith(flag, [usedNode('n1', '2500m'), node('n2'), node('n3')]);
    expect(result.drained).toHaveLength(1);
    expect(result.plan.nodes.filter(({ state }) => state === 'spare')).toMatchObject([
      { holds: [{ reason: 'Headroom' }] },
    ]);
  });
});

describe('headroom that a drain used up', () => {
  const objects = [usedNode('busy', '3'), usedNode('n1', '1')];
  const flags = [...AT_ONCE, '--scale-down-delay-after-add=0s', '--headroom=group=general,nodes=1'];

  function buyBack(minute: number, memory?: Memory, drain: Partial<DeletionRecord> = { podUids: ['web'] }) {
    const records = [record('gone', { ...drain, phase: 'done', closedAtMs: minutesFromNow(minute - 1) })];
    const groups = [group('general', { instances: ['busy', 'n1'] })];
    return planFor({ objects, groups, flags, records, memory, nowMs: minutesFromNow(minute) }).memory;
  }

  function keepingAt(minute: number, memory: Memory) {
    const groups = [group('general', { instances: ['busy', 'n1', 'spare'] })];
    return planFor({
      objects: [...objects, node('spare')],
      groups,
      flags,
      memory,
      nowMs: minutesFromNow(minute),
    }).keeping('n1');
  }

  it('stops further drains, for longer each time', () => {
    const once = buyBack(0);
    expect([keepingAt(29, once), keepingAt(30, once)]).toEqual([['HeadroomLost'], []]);
    const twice = buyBack(40, once);
    expect([keepingAt(129, twice), keepingAt(130, twice)]).toEqual([['HeadroomLost'], []]);
  });

  it.each([
    ['an older drain', -30, 1],
    ['a newer one', 0, undefined],
  ])('is like the room that has to be bought for %s', (_, minute, count) => {
    const done = record('gone', {
      podUids: ['web'],
      phase: 'done',
      createdAtMs: minutesFromNow(-3),
      closedAtMs: minutesFromNow(-1),
    });
    const { added, memory } = planFor({
      objects: [usedNode('busy', '3'), usedNode('n1', '3', { taints: [DRAIN_TAINT] })],
      groups: [group('general', { instances: ['busy', 'n1'] })],
      records: [done, record('n1', { cause: 'manual', createdAtMs: minutesFromNow(minute) })],
    });
    expect([added, memory.groups.general!.headroomLoss?.count]).toEqual([{ general: 1 }, count]);
  });

  it('is put down to a drain whose termination set off a lifecycle hook', () => {
    const earlierDrain = { cause: 'unneeded', podUids: ['web'] } as const;
    expect(keepingAt(1, buyBack(0, undefined, { cause: 'lifecycle-hook', earlierDrain }))).toEqual(['HeadroomLost']);
  });

  it('is forgotten after a quiet time, and never put down to the removal of an empty node', () => {
    expect(keepingAt(630, buyBack(600, buyBack(0)))).toEqual([]);
    expect(keepingAt(1, buyBack(0, undefined, { podUids: [] }))).toEqual([]);
  });
});

describe('minimums', () => {
  const scheduled = '--scheduled-minimum=group=general,min-size=3';

  it('by schedule grow the group and keep it while the window is open', () => {
    const three = [node('n1'), node('n2'), node('n3')];
    expect(planWith(`${scheduled},${OPEN}`, [node('n1')]).plan.scaleUps).toMatchObject([{ to: 3, reason: 'Minimum' }]);
    expect(planWith(`${scheduled},${OPEN}`, three).keeping('n1')).toEqual(['ScheduledMinimum']);
    expect(planWith(`${scheduled},${SHUT}`, three).drained).toHaveLength(3);
  });

  it('of --nodes are grown to only on request', () => {
    const situation = { objects: [], groups: [group('general')] };
    expect(planFor({ ...situation, flags: ['--nodes=2:5:general'] }).added).toEqual({});
    expect(planFor({ ...situation, flags: ['--nodes=2:5:general', '--enforce-node-group-min-size'] }).added).toEqual({
      general: 2,
    });
  });
});

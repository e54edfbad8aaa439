import { describe, expect, it } from 'vitest';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { budget, node, pod } from '../support/objects.js';
import {
  AT_ONCE,
  DRAIN_TAINT,
  group,
  instanceType,
  minutesFromNow,
  planFor,
  pods,
  record,
  timestamp,
  usedNode,
  ZONE_A,
  ZONE_B,
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

const draining = (name: string, options = {}) => node(name, { taints: [DRAIN_TAINT], ...options });
const OPT_OUT = { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' } };
const waiting = { phase: 'waiting', giveUpAtMs: minutesFromNow(10) } as const;

describe.each(['--max-nodes-total=3', '--cores-total=0:14', '--memory-total=0:56'])('%s', (flag) => {
  const addedBeside = (
    objects: Situation['objects'],
    instances: GroupOptions['instances'],
    records: DeletionRecord[] = [],
  ) =>
    planFor({
      objects: [usedNode('n1', '4'), ...objects, pods('web', 3, { cpu: '3' })],
      groups: [group('general', { instances: ['n1', ...instances!] })],
      flags: [flag],
      records,
    }).added;
  const ending = pod('slow', { node: 'n2', cpu: '3', deletedAt: timestamp(60) });

  it.each<Partial<DeletionRecord>>([{}, { cause: 'manual' }, { cause: 'spot-interruption' }, { phase: 'terminating' }])(
    'counts a node that is on its way out: %j',
    (fields) => {
      expect(addedBeside([draining('n2'), ending], ['n2'], [record('n2', fields)])).toEqual({ general: 1 });
    },
  );

  it("counts a node that bears someone else's deletion taint", () => {
    expect(addedBeside([draining('n2'), ending], ['n2'])).toEqual({ general: 1 });
  });

  it('counts an instance that has no node yet', () => {
    expect(addedBeside([], ['n2'])).toEqual({ general: 1 });
  });

  it('does not count a node that is parked', () => {
    const parked = node('n2', { status: { conditions: [{ type: 'Suspended', status: 'True' }] } });
    expect(addedBeside([parked], [])).toEqual({ general: 2 });
  });
});

describe.each([
  ['--cores-total=8:100', {}],
  ['--memory-total=32:1000', {}],
  ['--scale-down-enabled=true', { minSize: 2 }],
])('a minimum of two nodes, by %s %j', (flag, options: GroupOptions) => {
  /** n1 is busy, and n2 and n3 are empty. */
  const planBeside = (other: Situation['objects'], fields?: Partial<DeletionRecord>, lifecycleState = 'InService') =>
    planFor({
      objects: [usedNode('n1', '3'), node('n2'), node('n3'), ...other],
      groups: [
        group('general', {
          instances: ['n1', 'n2', 'n3', { node: 'n4', lifecycleState }],
          desiredCapacity: lifecycleState === 'InService' ? 4 : 3,
          ...options,
        }),
      ],
      flags: [...AT_ONCE, flag],
      records: fields ? [record('n4', fields)] : [],
    });

  it('lets two of four go', () => {
    expect(planBeside([usedNode('n4', '3')]).drained).toHaveLength(2);
  });

  it.each<[string, Situation['objects'], Partial<DeletionRecord>?, string?]>([
    ['is draining', [draining('n4')], {}],
    ["bears someone else's deletion taint", [draining('n4')]],
    ['is being terminated', [draining('n4')], { phase: 'terminating' }],
    ['is terminated already', [draining('n4')], { phase: 'done' }, 'Terminating'],
    ['is on standby', [node('n4')], undefined, 'Standby'],
  ])('lets one go while the fourth %s', (_, other, fields, lifecycleState) => {
    expect(planBeside(other, fields, lifecycleState).drained).toHaveLength(1);
  });

  it('counts a node that waits for its replacement as gone, and only once', () => {
    expect(planBeside([node('n4')], { cause: 'cheaper', ...waiting }).drained).toEqual(['n2', 'n4']);
  });

  it('counts a node whose drain was cancelled as staying', () => {
    const cancellation = { reason: 'Operator', message: '', isFailure: false };
    const { drained } = planBeside([usedNode('n4', '3')], {
      phase: 'cancelled',
      closedAtMs: minutesFromNow(-5),
      cancellation,
    });
    expect(drained).toHaveLength(2);
  });
});

describe("a group's minimum", () => {
  const drainedOf = (options: GroupOptions, rest: Partial<Situation> = {}) =>
    planFor({
      objects: [usedNode('n1', '3'), node('n2'), node('n3')],
      groups: [group('general', { instances: ['n1', 'n2', 'n3'], minSize: 2, ...options })],
      flags: AT_ONCE,
      ...rest,
    }).drained;

  it('does not count an instance that never registered, and counts its removal once', () => {
    const instances = ['n1', 'n2', 'n3', 'lost'];
    const machines = { 'i-lost': { launchedAtMs: minutesFromNow(-60), state: 'running' as const } };
    const records = [record('lost', { node: undefined, cause: 'unregistered' })];
    expect(drainedOf({ instances }, { machines })).toHaveLength(1);
    expect(drainedOf({ instances }, { machines, records })).toHaveLength(1);
  });

  it('does not count instances beyond the desired capacity', () => {
    expect(drainedOf({ desiredCapacity: 2 })).toEqual([]);
  });

  it('counts capacity that is about to launch', () => {
    expect(drainedOf({ desiredCapacity: 4, minSize: 3 })).toHaveLength(1);
  });

  it('counts an instance that AWS will replace as staying', () => {
    const objects = [draining('n1'), node('n2'), node('n3')];
    expect(drainedOf({}, { objects, records: [record('n1', { cause: 'lifecycle-hook' })] })).toHaveLength(1);
  });

  it('counts a node whose drain is still queued as staying', () => {
    const objects = [usedNode('n1', '3'), pod('bare', { node: 'n1', owner: null }), node('n2'), node('n3')];
    expect(drainedOf({}, { objects, records: [record('n1', { cause: 'manual', phase: 'queued' })] })).toHaveLength(1);
  });
});

describe('drains that run at once', () => {
  /** n1 has room for everything. n2 is being drained, and n3 and n4 could go. */
  const planBeside = (onDraining: Situation['objects'], flags: string[], fields: Partial<DeletionRecord> = {}) =>
    planFor({
      objects: [usedNode('n1', '20', { cpu: '32' }), draining('n2'), ...onDraining, node('n3'), usedNode('n4', '1')],
      groups: [group('general', { instances: ['n1', 'n2', 'n3', 'n4'] })],
      flags: [...AT_ONCE, '--scale-down-delay-after-delete=0s', ...flags],
      records: [record('n2', fields)],
    });
  const running = pod('running', { node: 'n2' });
  const ending = pod('ending', { node: 'n2', deletedAt: timestamp(60) });

  it.each([
    ['has a pod to evict', [running], ['n3']],
    ['is empty', [], ['n3']],
    ['only waits for a pod to end', [ending], ['n3', 'n4']],
  ])('count one that %s against --max-scale-down-parallelism, or not', (_, onDraining, drained) => {
    expect(planBeside(onDraining, ['--max-scale-down-parallelism=2']).drained).toEqual(drained);
  });

  it('count one that this plan starts, even if it will only wait for a pod to end', () => {
    const names = ['n1', 'n2'];
    const { drained } = planFor({
      objects: names.map((name) => [node(name), pod(`on-${name}`, { node: name, deletedAt: timestamp(60) })]),
      groups: [group('general', { instances: names })],
      flags: [...AT_ONCE, '--max-scale-down-parallelism=1'],
    });
    expect(drained).toHaveLength(1);
  });

  it('leave --max-drain-parallelism to nodes with pods to evict', () => {
    const flags = ['--max-drain-parallelism=1'];
    expect(planBeside([running], flags).drained).toEqual(['n3']);
    expect(planBeside([pod('job', { node: 'n2', owner: 'Job/job' })], flags, { cause: 'manual' }).drained).toEqual([
      'n3',
      'n4',
    ]);
  });

  it.each([
    ['unneeded', []],
    ['manual', []],
    ['spot-interruption', ['n3']],
  ] as const)('count a drain for %s against --disruption-budget, unless nothing could delay it', (cause, drained) => {
    expect(planBeside([ending], ['--disruption-budget=1'], { cause }).drained).toEqual(drained);
  });

  it.each([
    [2, []],
    [3, ['n3']],
  ])("share a pod's budget of %i only if it covers the pods of both", (allowed, drained) => {
    const labels = { app: 'web' };
    const result = planFor({
      objects: [
        usedNode('n1', '20', { cpu: '32' }),
        [draining('n2'), pod('first', { node: 'n2', labels })],
        [node('n3'), pod('second', { node: 'n3', labels }), pod('third', { node: 'n3', labels })],
        pod('other', { node: 'n3', labels: { app: 'other' } }),
        pod('ending', { node: 'n3', labels, deletedAt: timestamp(1) }),
        [budget('web', labels, allowed), budget('other', { app: 'other' }, 1)],
      ],
      groups: [group('general', { instances: ['n1', 'n2', 'n3'] })],
      flags: AT_ONCE,
      records: [record('n2')],
    });
    expect(result.drained).toEqual(drained);
  });

  it.each([
    ['is empty', [], ['a1']],
    ['has pods, and may take long', [pod('slow', { node: 'b2', deletedAt: timestamp(60) })], []],
  ])('count on one in the fuller zone only if its node %s', (_, onDraining, drained) => {
    const inB = (name: string) => ({ node: name, zone: ZONE_B });
    const result = planFor({
      objects: [node('a1'), usedNode('b1', '3', { zone: ZONE_B }), draining('b2', { zone: ZONE_B }), onDraining],
      groups: [group('general', { zones: [ZONE_A, ZONE_B], instances: ['a1', inB('b1'), inB('b2')] })],
      flags: AT_ONCE,
      records: [record('b2')],
    });
    expect(result.drained).toEqual(drained);
  });
});

describe('an increase', () => {
  const planOf = (options: GroupOptions) =>
    planFor({
      objects: [usedNode('n1', '4'), usedNode('n2', '4'), pod('web', { cpu: '3' })],
      groups: [group('general', options)],
    });

  it('of a weighted group starts from what it has launched, which may be more than it desires', () => {
    const instances = ['n1', 'n2'].map((name) => ({ node: name, weight: 2 }));
    const { plan } = planOf({ types: [{ ...instanceType(4), weight: 2 }], instances, desiredCapacity: 3 });
    expect(plan.scaleUps).toMatchObject([{ from: 3, to: 6 }]);
  });

  it('of any other starts from what it desires', () => {
    expect(planOf({ instances: ['n1', 'n2'], desiredCapacity: 1 }).plan.scaleUps).toMatchObject([{ from: 1, to: 2 }]);
  });
});

it('counts an instance that never registered against --max-nodes-total until it is gone', () => {
  const { added } = planFor({
    objects: [usedNode('n1', '4'), pods('web', 3, { cpu: '3' })],
    groups: [group('broken', { instances: ['lost'] }), group('general', { instances: ['n1'] })],
    machines: { 'i-lost': { launchedAtMs: minutesFromNow(-60), state: 'running' } },
    flags: ['--max-nodes-total=3'],
  });
  expect(Object.values(added)).toEqual([1]);
});

it("counts a draining instance's whole weight against the minimum", () => {
  const instances = ['n1', 'n2', 'n3'].map((name) => ({ node: name, weight: 2 }));
  const { keeping } = planFor({
    objects: [usedNode('n1', '3'), draining('n2'), node('n3')],
    groups: [group('general', { types: [{ ...instanceType(4), weight: 2 }], instances, minSize: 3 })],
    flags: AT_ONCE,
    records: [record('n2')],
  });
  expect(keeping('n3')).toEqual(['MinSize']);
});

it.each(['--max-scale-down-parallelism=2', '--max-drain-parallelism=2', '--disruption-budget=2'])(
  'keeps a place within %s for each node of a roll that waits for its replacement',
  (flag) => {
    const names = ['n1', 'n2', 'n3'];
    const { replaced } = planFor({
      objects: names.map((name) => usedNode(name, '3')),
      groups: [group('general', { instances: names })],
      flags: ['--max-node-age=24h', ...(flag.includes('budget') ? [] : ['--disruption-budget=10']), flag],
    });
    expect(replaced).toHaveLength(2);
  },
);

describe('a roll', () => {
  const planOf = (options: GroupOptions, flags: string[], rest: Partial<Situation> = {}) =>
    planFor({
      objects: [usedNode('n1', '3'), node('spare', { cpu: '32' })],
      groups: [group('general', { instances: ['n1'], ...options })],
      flags,
      records: [record('n1', { cause: 'max-age', ...waiting })],
      ...rest,
    });
  const launched = { firstSeenAtMs: 0, desiredCapacity: 1, replacedAtMs: minutesFromNow(-0.5) };
  const memory = { ...EMPTY_MEMORY, groups: { general: launched } };

  it("goes below the cluster's minimum only if it has launched a node in its place", () => {
    expect(planOf({}, ['--cores-total=36:100']).keeping('n1')).toEqual(['ClusterMinimum']);
    expect(planOf({}, ['--cores-total=36:100'], { memory }).drained).toEqual(['n1']);
  });

  it("never goes below the group's own", () => {
    expect(planOf({ minSize: 1 }, [], { memory }).keeping('n1')).toEqual(['MinSize']);
  });

  it('at the minimum launches one node for each that it replaces', () => {
    const objects = [usedNode('n1', '3'), usedNode('n2', '3')];
    const flags = ['--max-node-age=24h', '--disruption-budget=2'];
    const result = planOf({ instances: ['n1', 'n2'], minSize: 2 }, flags, { objects, records: [] });
    expect([result.replaced, result.added]).toEqual([['n1', 'n2'], { general: 2 }]);
  });
});

it('counts each node of a swap against the minimum and the zones of its own group', () => {
  const small = (name: string) => group(name, { price: 0.2, instances: [`${name}1`, `${name}2`], minSize: 1 });
  const { replaced } = planFor({
    objects: [
      usedNode('a1', '2100m'),
      usedNode('b1', '2100m'),
      ...['a2', 'b2'].map((name) => usedNode(name, '4', OPT_OUT)),
    ],
    groups: [small('a'), small('b'), group('medium', { cores: 8, price: 0.25 })],
    flags: [...AT_ONCE, '--consolidation=replace', '--scale-down-utilization-threshold=0.6'],
  });
  expect(replaced).toEqual(['a1', 'b1']);
});

describe('an on-demand base of one, beside a busy spot node', () => {
  const drainedOf = (baseUnits: number, isSecondOnDemand: boolean) =>
    planFor({
      objects: [node('n1'), node('n2'), usedNode('n3', '3')],
      groups: [
        group('mixed', {
          onDemandBaseUnits: baseUnits,
          instances: [true, isSecondOnDemand, false].map((isOnDemand, index) => ({
            node: `n${index + 1}`,
            isOnDemand,
          })),
        }),
      ],
      flags: AT_ONCE,
    }).drained;

  it('lets one of two on-demand nodes go', () => {
    expect(drainedOf(1, true)).toHaveLength(1);
  });

  it('lets a spot node go, also while the base is short', () => {
    expect([drainedOf(1, false), drainedOf(2, false)]).toEqual([['n2'], ['n2']]);
  });
});

describe('zones of two and two', () => {
  const instances = ['a1', 'a2', { node: 'b1', zone: ZONE_B }, { node: 'b2', zone: ZONE_B }];
  const groups = [group('general', { zones: [ZONE_A, ZONE_B], instances })];
  const busy = ['b1', 'b2'].map((name) => usedNode(name, '3', { zone: ZONE_B }));

  it('lose only one node of one zone, which alone counts as unneeded', () => {
    const { drained, memory } = planFor({ objects: [node('a1'), node('a2'), ...busy], groups, flags: AT_ONCE });
    expect([drained, Object.keys(memory.unneededSinceMs)]).toEqual([['a1'], ['i-a1']]);
  });

  it('lose no second node of one zone while the drains in both have pods', () => {
    const slow = (name: string, zone: string) => [
      draining(name, { zone }),
      pod(`on-${name}`, { node: name, deletedAt: timestamp(60) }),
    ];
    const objects = [slow('a1', ZONE_A), node('a2'), slow('b1', ZONE_B), busy[1]!];
    const situation = { objects, groups, flags: AT_ONCE, records: [record('a1'), record('b1')] };
    expect(planFor(situation).keeping('a2')).toEqual(['ZoneBalance']);
    expect(planFor({ ...situation, pause: { scope: 'scale-down', sinceMs: 0, reason: '' } }).keeping('a2')).toEqual([
      'Paused',
    ]);
  });
});

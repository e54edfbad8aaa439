import { describe, expect, it } from 'vitest';
import { configMap, node, pod } from '../support/objects.js';
import {
  aged,
  AT_ONCE,
  group,
  minutesFromNow,
  planFor,
  record,
  usedNode,
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

const REPLACE = [...AT_ONCE, '--consolidation=replace'];
const hugeNode = usedNode('h1', '1', { cpu: '32', memory: '128Gi' });

function planWith(rest: Partial<Situation> = {}, small: GroupOptions = {}, huge: GroupOptions = {}) {
  const groups = [
    group('huge', { cores: 32, price: 1.6, instances: ['h1'], ...huge }),
    group('small', { price: 0.2, ...small }),
  ];
  return planFor({ objects: [hugeNode], groups, flags: REPLACE, ...rest });
}

describe('replacing for price', () => {
  it("names the saving in the partition's currency", () => {
    const inChina = { zones: ['cn-north-1a'] };
    expect(planWith({}, inChina, inChina).plan.replacements[0]!.message).toMatch(/at ¥0\.200.*at ¥1\.600/);
  });

  it('launches first, and names the saving', () => {
    const { added, drained, plan } = planWith();
    expect([added, drained]).toEqual([{ small: 1 }, []]);
    expect(plan.replacements).toMatchObject([
      { node: 'h1', cause: 'cheaper', message: expect.stringMatching(/\$0\.200.*\$1\.600/) },
    ]);
  });

  it.each<[string, Partial<Situation>, GroupOptions?, GroupOptions?]>([
    ['by default', { flags: AT_ONCE }],
    ['for too small a saving', {}, { price: 1.5 }],
    ['below a raised bar', { flags: [...REPLACE, '--min-saving-percentage=90'] }],
    ['with no price', {}, { price: undefined }],
    ['into a full group', {}, { maxSize: 0 }],
    ['below the minimum', {}, {}, { minSize: 1 }],
    ['under a pod that blocks', { objects: [hugeNode, pod('bare', { node: 'h1', owner: null })] }],
    ['before the node has been under-used for long', { flags: ['--consolidation=replace'] }],
    ['with no disruption budget left', { flags: [...REPLACE, '--disruption-budget=0'] }],
    ['when a node that can take the pods is already on its way', {}, { desiredCapacity: 1 }],
  ])('does nothing %s', (_, rest, small, huge) => {
    const { added, replaced, drained } = planWith(rest, small, huge);
    expect([added, replaced, drained]).toEqual([{}, [], []]);
  });

  it('merges several nodes into one', () => {
    const nodes = ['n1', 'n2', 'n3'];
    const objects = nodes.map((name) => usedNode(name, '2100m'));
    const groups = [group('small', { price: 0.2, instances: nodes }), group('medium', { cores: 8, price: 0.4 })];
    const { added, replaced } = planFor({
      objects,
      groups,
      flags: [...REPLACE, '--scale-down-utilization-threshold=0.6'],
    });
    expect([added, replaced]).toEqual([{ medium: 1 }, nodes]);
  });

  it('moves a busy node to spot, and not back', () => {
    const prices = { spot: { price: 0.07, isSpot: true }, 'on-demand': { price: 0.2 } };
    const from = (home: string) => {
      const groups = Object.entries(prices).map(([name, options]) =>
        group(name, { ...options, instances: name === home ? ['n1'] : [] }),
      );
      return planFor({ objects: [usedNode('n1', '3')], groups, flags: REPLACE }).plan.replacements;
    };
    expect(from('on-demand')).toMatchObject([{ cause: 'preferred-group' }]);
    expect(from('spot')).toEqual([]);
  });

  it('follows priorities whatever the price', () => {
    const prefer = (name: string) => ({
      objects: [
        hugeNode,
        configMap('kube-system/cluster-autoscaler-priority-expander', { priorities: `50: [${name}]` }),
      ],
      flags: [...REPLACE, '--expander=priority'],
    });
    expect(planWith(prefer('small'), { price: 5 }).added).toEqual({ small: 1 });
    expect(planWith(prefer('huge')).added).toEqual({});
  });
});

describe('a waiting replacement', () => {
  const waiting = (minutesLeft = 10) => [
    record('h1', { group: 'huge', cause: 'cheaper', phase: 'waiting', giveUpAtMs: minutesFromNow(minutesLeft) }),
  ];
  const starting = [hugeNode, node('s1', { ready: false, ...aged(1) })];

  it('waits while the new node starts, and buys nothing more', () => {
    const { added, drained, cancelled } = planWith({ objects: starting, records: waiting() }, { instances: ['s1'] });
    expect([added, drained, cancelled]).toEqual([{}, [], []]);
  });

  it('drains once the new node is Ready, and keeps that node', () => {
    const { plan } = planWith({ objects: [hugeNode, node('s1')], records: waiting() }, { instances: ['s1'] });
    expect(plan.drains).toMatchObject([{ node: 'h1', cause: 'cheaper', removalId: 'removal-h1' }]);
  });

  it('gives up when time runs out, or when nothing is coming', () => {
    expect(planWith({ objects: starting, records: waiting(-1) }, { instances: ['s1'] }).cancelled).toEqual(['h1']);
    expect(planWith({ records: waiting() }).plan.cancelledDrains).toMatchObject([
      { reason: 'ReplacementAbandoned', isFailure: true },
    ]);
  });

  it('buys the room that a rebalance recommendation needs', () => {
    const records = waiting().map((entry) => ({ ...entry, cause: 'rebalance' as const }));
    const { added, drained } = planWith({ records, flags: [] });
    expect([added, drained]).toEqual([{ small: 1 }, []]);
  });
});

describe('renewing nodes', () => {
  const objects = [
    usedNode('n1', '3', aged(25 * 60)),
    usedNode('n2', '3', aged(26 * 60)),
    usedNode('n3', '3', aged(60)),
  ];
  const instances = ['n1', 'n2', { node: 'n3', isOutdated: true }];

  it.each([
    [['--max-node-age=24h'], [{ node: 'n2', cause: 'max-age' }]],
    [['--replace-drifted-nodes'], [{ node: 'n3', cause: 'drift' }]],
    [['--max-node-age=48h'], []],
    [[], []],
  ])('%j replaces %j within its group, even at the minimum', (flags, replacements) => {
    const { plan, added } = planFor({ objects, groups: [group('general', { instances, minSize: 3 })], flags });
    expect(plan.replacements).toMatchObject(replacements);
    expect(added.general ?? 0).toBe(replacements.length);
  });
});

describe('a busy node that a method wants gone', () => {
  const busy = [node('h1', { cpu: '32', memory: '128Gi', ...aged(25 * 60) }), pod('web', { node: 'h1', cpu: '20' })];
  const bare = pod('bare', { node: 'h1', owner: null });
  const wants: [string, string[]][] = [
    ['drift', ['--replace-drifted-nodes']],
    ['expiry', ['--max-node-age=24h']],
    ['consolidation', REPLACE],
  ];
  const plan = (flags: string[], objects: Situation['objects'], huge: GroupOptions = {}) =>
    planWith(
      { objects, flags },
      { cores: 32, isSpot: true },
      { instances: [{ node: 'h1', isOutdated: true }], ...huge },
    );

  it.each(wants)('names its blockers and holds under %s', (_, flags) => {
    expect(plan(flags, busy).replaced).toEqual(['h1']);
    const { replaced, keeping, node: verdictOn } = plan(flags, [...busy, bare], { rollout: 'an instance refresh' });
    expect([replaced, keeping('h1')]).toEqual([[], ['NotReplicated', 'GroupRolling']]);
    expect(verdictOn('h1')).toMatchObject({ state: 'busy', message: expect.stringContaining('default/bare keeps it') });
  });

  it('names each once, however many methods want it', () => {
    expect(
      plan(
        wants.flatMap(([, flags]) => flags),
        [...busy, bare],
      ).keeping('h1'),
    ).toEqual(['NotReplicated']);
  });

  it('names none while no method wants it', () => {
    expect(plan([], [...busy, bare]).keeping('h1')).toEqual([]);
  });
});

describe('the gate for a waiting replacement', () => {
  const objects = [hugeNode, node('s1')];
  const waiting = (cause: 'cheaper' | 'rebalance') => [
    record('h1', { group: 'huge', cause, phase: 'waiting', giveUpAtMs: minutesFromNow(10) }),
  ];

  it.each<[string, Partial<Situation>, GroupOptions, boolean]>([
    ['GroupRolling', {}, { rollout: 'an instance refresh' }, true],
    ['GroupUnreadable', {}, { readError: 'throttled' }, true],
    ['TerminateSuspended', {}, { suspendedProcesses: ['Terminate'] }, true],
    ['Paused', { pause: { scope: 'scale-down', sinceMs: 0, reason: '' } }, {}, true],
    ['DisruptionBudget', { flags: ['--disruption-budget=0'] }, {}, true],
    ['NotReplicated', { objects: [...objects, pod('bare', { node: 'h1', owner: null })] }, {}, true],
    ['ScaleDownDisabled', { flags: ['--scale-down-enabled=false'] }, {}, false],
    ['MinSize', {}, { minSize: 1 }, false],
    ['ClusterMinimum', { flags: ['--cores-total=8:100'] }, {}, false],
  ])('holds it for %s, and an instance that has to go as well: $3', (reason, rest, huge, holdsRebalance) => {
    const planFor = (cause: 'cheaper' | 'rebalance') =>
      planWith({ objects, records: waiting(cause), ...rest }, { instances: ['s1'] }, huge);
    const { drained, cancelled, keeping } = planFor('cheaper');
    expect([drained, cancelled, keeping('h1')]).toEqual([[], [], [reason]]);
    expect(planFor('rebalance').drained).toEqual(holdsRebalance ? [] : ['h1']);
  });

  it('gives it the provision time of the group that launches', () => {
    const tags = { 'k8s.io/cluster-autoscaler/node-template/autoscaling-options/maxnodeprovisiontime': '1h' };
    expect(planWith({}, { tags }).plan.replacements).toMatchObject([{ giveUpAt: '2026-06-01T13:10:00Z' }]);
  });
});

describe('a swap whose evicted pod needs one more node', () => {
  const swapped = record('gone', {
    group: 'huge',
    cause: 'cheaper',
    phase: 'done',
    taintedAtMs: minutesFromNow(-2),
    evictedAtMs: minutesFromNow(-1),
  });
  const nextPlanAfter = (podMinutes: number, minutes: number) => {
    const pending = pod('late', { cpu: '31500m', ...aged(podMinutes) });
    const { memory, added } = planWith({ objects: [hugeNode, pending], records: [swapped] });
    expect(added).toEqual({ huge: 1 });
    return planWith({ memory, nowMs: minutesFromNow(minutes) });
  };

  it('rests the swaps of its group for half an hour', () => {
    expect(nextPlanAfter(1, 29).keeping('h1')).toContain('SwapUndone');
    expect(nextPlanAfter(1, 30).replaced).toEqual(['h1']);
  });

  it('also rests them when one of its old nodes has to stay after all', () => {
    const waiting = { group: 'huge', cause: 'cheaper', phase: 'waiting', giveUpAtMs: minutesFromNow(20) } as const;
    const lossWith = (cpu: string) =>
      planWith(
        {
          objects: [hugeNode, usedNode('h2', cpu, { cpu: '32' }), node('s1')],
          records: [record('h1', waiting), record('h2', waiting)],
        },
        { instances: ['s1'] },
        { instances: ['h1', 'h2'] },
      ).memory.groups.huge?.swapLoss?.count;
    expect([lossWith('2'), lossWith('3500m')]).toEqual([undefined, 1]);
  });

  it('is not blamed for a pod that was created after its evictions', () => {
    expect(nextPlanAfter(0, 29).replaced).toEqual(['h1']);
  });
});

it("launches nothing for a drifted node's headroom while a node with room for it is on its way", () => {
  const added = (desiredCapacity: number) =>
    planFor({
      objects: [node('n1')],
      groups: [group('general', { instances: [{ node: 'n1', isOutdated: true }], desiredCapacity })],
      flags: ['--replace-drifted-nodes', '--headroom=group=general,pods=1,cpu=1'],
    }).added;
  expect([added(1), added(2)]).toEqual([{ general: 1 }, {}]);
});

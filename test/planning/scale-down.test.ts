import { describe, expect, it } from 'vitest';
import { HOSTNAME, node, pod, spread, type PodOptions } from '../support/objects.js';
import {
  aged,
  AT_ONCE,
  DRAIN_TAINT,
  group,
  minutesFromNow,
  NOW_MS,
  planFor,
  pods,
  record,
  TEMPLATE_TAG,
  timestamp,
  usedNode,
  ZONE_A,
  ZONE_B,
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

const roomy = node('roomy', { cpu: '64', memory: '256Gi', resources: { 'nvidia.com/gpu': '8' } });
const names = (count: number) => Array.from({ length: count }, (_, index) => `n${index + 1}`);

function shrink(objects: Situation['objects'], options: GroupOptions, rest: Partial<Situation> = {}) {
  return planFor({ objects, groups: [group('general', options)], ...rest, flags: [...AT_ONCE, ...(rest.flags ?? [])] });
}

function shrinkEmpty(count: number, options: GroupOptions = {}, rest: Partial<Situation> = {}) {
  return shrink(
    names(count).map((name) => node(name)),
    { instances: names(count), ...options },
    rest,
  );
}

describe('utilization', () => {
  const daemon = { cpu: '3', owner: 'DaemonSet/logs' };
  const mirror = { cpu: '3', annotations: { 'kubernetes.io/config.mirror': 'x' } };

  it.each<[PodOptions, string[], string]>([
    [{ cpu: '2' }, [], 'under-utilized-drainable'],
    [{ cpu: '2001m' }, [], 'busy'],
    [{ memory: '9Gi' }, [], 'busy'],
    [{ cpu: '3' }, ['--scale-down-utilization-threshold=0.75'], 'under-utilized-drainable'],
    [{ cpu: '3', spec: { priority: -100 } }, [], 'under-utilized-drainable'],
    [{ cpu: '3', deletedAt: timestamp(5) }, [], 'busy'],
    [{ cpu: '3', deletedAt: timestamp(-5) }, [], 'under-utilized-drainable'],
    [daemon, [], 'idle'],
    [mirror, [], 'idle'],
  ])('%j with %j is %s', (options, flags, state) => {
    const result = shrink(
      [roomy, node('n1'), pod('web', { node: 'n1', ...options })],
      { instances: ['n1'] },
      { flags },
    );
    expect(result.node('n1').state).toBe(state);
    expect(result.drained).toEqual(state === 'busy' ? [] : ['n1']);
  });

  it.each<[PodOptions, string[], string]>([
    [daemon, [], 'busy'],
    [daemon, ['--ignore-daemonsets-utilization'], 'under-utilized-drainable'],
    [mirror, [], 'busy'],
    [mirror, ['--ignore-mirror-pods-utilization'], 'under-utilized-drainable'],
  ])('%j beside a small pod, with %j, is %s', (options, flags, state) => {
    const objects = [roomy, usedNode('n1', '100m'), pod('agent', { node: 'n1', ...options })];
    expect(shrink(objects, { instances: ['n1'] }, { flags }).node('n1').state).toBe(state);
  });

  it.each([
    ['4', '1', ['n1']],
    ['100m', '3', []],
  ])('on a GPU node counts only GPUs: %s CPU and %s of 4 GPUs', (cpu, gpus, drained) => {
    const objects = [
      roomy,
      node('n1', { resources: { 'nvidia.com/gpu': '4' } }),
      pod('train', { node: 'n1', cpu, requests: { 'nvidia.com/gpu': gpus } }),
    ];
    expect(shrink(objects, { instances: ['n1'] }).drained).toEqual(drained);
  });

  it("follows the group's tag", () => {
    const tags = { [`${TEMPLATE_TAG}/autoscaling-options/scaledownutilizationthreshold`]: '0.2' };
    expect(shrink([roomy, usedNode('n1', '1')], { instances: ['n1'], tags }).node('n1').state).toBe('busy');
  });
});

describe('choosing nodes', () => {
  it("never counts on one node's room twice", () => {
    const objects = [usedNode('busy', '2500m'), usedNode('n1', '1500m'), usedNode('n2', '1500m')];
    expect(shrink(objects, { instances: names(2) }).drained).toHaveLength(1);
  });

  it('removes an empty node rather than move pods onto it', () => {
    expect(shrink([usedNode('n1', '1'), node('n2')], { instances: names(2) }).drained).toEqual(['n2']);
  });

  it('removes the more expensive of two nodes', () => {
    const groups = [
      group('cheap', { instances: ['n1'], price: 0.1 }),
      group('expensive', { instances: ['n2'], price: 0.2 }),
    ];
    expect(shrink([usedNode('n1', '1'), usedNode('n2', '1')], {}, { groups }).drained).toEqual(['n2']);
  });

  it('keeps a node whose pod the scheduler would not let move while it is still a spread domain', () => {
    const web = (name: string) =>
      pod(`web-${name}`, { node: name, labels: { app: 'web' }, spec: spread(HOSTNAME, { app: 'web' }) });
    expect(shrink([node('n1'), node('n2'), web('n1'), web('n2')], { instances: names(2) }).drained).toEqual([]);
  });

  it('ignores a node that is opted out or unmanaged, and still moves pods there', () => {
    const annotations = { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' };
    const result = shrink([usedNode('n1', '1'), node('n2', { annotations }), node('other', { cordoned: true })], {
      instances: names(2),
    });
    expect([result.drained, result.node('n2').state, result.node('other').state]).toEqual([
      ['n1'],
      'ignored',
      'ignored',
    ]);
  });

  it('removes an unready node unless that is turned off', () => {
    const objects = [node('n1', { ready: false })];
    expect(shrink(objects, { instances: ['n1'] }).drained).toEqual(['n1']);
    expect(shrink(objects, { instances: ['n1'] }, { flags: ['--scale-down-unready-enabled=false'] }).drained).toEqual(
      [],
    );
  });
});

describe('minimums', () => {
  it.each<[GroupOptions, string[], string]>([
    [{ minSize: 2 }, [], 'MinSize'],
    [{}, ['--nodes=2:9:general'], 'MinSize'],
    [{ minSize: 2, desiredCapacity: 4, suspendedProcesses: ['Launch'] }, [], 'MinSize'],
    [{}, ['--cores-total=5:100'], 'ClusterMinimum'],
    [{}, ['--memory-total=32:100'], 'ClusterMinimum'],
  ])('%j %j keeps two of three', (options, flags, reason) => {
    const result = shrinkEmpty(3, options, { flags });
    expect([result.drained, result.node('n3').state, result.keeping('n3')]).toEqual([['n1'], 'spare', [reason]]);
  });

  it('count drains under way', () => {
    const objects = [node('n1', { taints: [DRAIN_TAINT] }), node('n2')];
    expect(shrink(objects, { instances: names(2), minSize: 1 }).drained).toEqual([]);
  });

  it('count weights, and let an instance go that outweighs desired capacity', () => {
    const instances = [{ node: 'n1', weight: 2 }];
    expect(shrinkEmpty(1, { instances, minSize: 1 }).drained).toEqual([]);
    expect(shrinkEmpty(1, { instances, desiredCapacity: 1 }).drained).toEqual(['n1']);
  });
});

describe('zone balance', () => {
  function spanning(cpuByNode: Record<string, string | null>, options: GroupOptions = {}) {
    const instances = Object.keys(cpuByNode).map((name) => ({
      node: name,
      zone: name.startsWith('a') ? ZONE_A : ZONE_B,
    }));
    const objects = instances.map(({ node: name, zone }) =>
      cpuByNode[name] ? usedNode(name, cpuByNode[name], { zone }) : node(name, { zone }),
    );
    return shrink(objects, { zones: [ZONE_A, ZONE_B], instances, ...options });
  }
  const lopsided = { a1: '4', a2: '4', a3: '4', b1: null, b2: null, b3: null };

  it('keeps zones within one, and names the way out', () => {
    const result = spanning(lopsided);
    expect(result.drained).toEqual(['b1']);
    expect(result.node('b2').remedy).toContain('AZRebalance');
    expect(spanning(lopsided, { suspendedProcesses: ['AZRebalance'] }).drained).toHaveLength(3);
  });

  it('empties zones in turn', () => {
    expect(spanning({ ...lopsided, a1: null, a2: null, a3: null }).drained).toHaveLength(6);
  });

  it('does not spend the room above the minimum on a node that cannot go', () => {
    expect(spanning({ a1: null, b1: null, b2: null, b3: null }, { minSize: 3 }).drained).toEqual(['b1']);
  });

  it('moves pods onto an empty node that has to stay', () => {
    expect(spanning({ a1: null, b1: '4', b2: '2' }).drained).toEqual(['b2']);
  });
});

describe('timers and cooldowns', () => {
  const situation = { objects: [node('n1')], groups: [group('general', { instances: ['n1'] })] };
  const first = planFor(situation);
  const later = (minute: number, rest: Partial<Situation> = {}) =>
    planFor({
      ...situation,
      memory: first.memory,
      nowMs: minutesFromNow(minute),
      lastPlannedAtMs: minutesFromNow(minute - 1),
      ...rest,
    });

  it('removes a node after ten unneeded minutes, under the id it had from the start', () => {
    expect(first.plan.softTaints.add).toEqual(['n1']);
    expect(later(9).keeping('n1')).toEqual(['UnneededTime']);
    expect(later(10).plan.drains).toMatchObject([{ node: 'n1', removalId: first.node('n1').removalId }]);
  });

  it('gives an unready node twenty, from when it stopped being Ready', () => {
    const conditions = [{ type: 'Ready', status: 'Unknown', lastTransitionTime: new Date(NOW_MS).toISOString() }];
    const dead = node('n1');
    const objects = [{ ...dead, status: { ...dead.status, conditions } }];
    expect([later(19, { objects }).drained, later(20, { objects }).drained]).toEqual([[], ['n1']]);
  });

  it('starts again after a gap with no iterations', () => {
    expect(later(60, { lastPlannedAtMs: NOW_MS }).drained).toEqual([]);
  });

  it('starts again, and lifts the soft taint, once the node was needed', () => {
    const busy = later(5, {
      objects: [usedNode('n1', '3', { taints: ['DeletionCandidateOfClusterAutoscaler=1:PreferNoSchedule'] })],
    });
    expect(busy.plan.softTaints.remove).toEqual(['n1']);
    expect(later(10, { memory: busy.memory }).drained).toEqual([]);
  });

  it.each([
    [[], ['n1']],
    [['--scale-down-delay-type-local=false'], []],
  ])('rests after a scale-up in another group only with %j', (flags, drained) => {
    const groups = [...situation.groups, group('large', { cores: 16 })];
    expect(later(10, { objects: [node('n1'), pod('big', { cpu: '8' })], groups, flags }).drained).toEqual(drained);
  });

  it('rests after its own group grew', () => {
    const groups = [group('general', { instances: ['n1'], desiredCapacity: 2 })];
    const { memory } = later(5, { groups });
    expect(later(14, { groups, memory }).keeping('n1')).toEqual(['Cooldown']);
    expect(later(15, { groups, memory }).drained).toEqual(['n1']);
  });

  it('leaves a node alone for a growing while after failed drains', () => {
    const cancellation = { reason: 'Refused', message: 'A budget refused.', isFailure: true };
    const after = (failures: number) =>
      shrinkEmpty(
        1,
        {},
        { records: [record('n1', { phase: 'cancelled', closedAtMs: minutesFromNow(-6), cancellation, failures })] },
      );
    expect([after(1).drained, after(2).keeping('n1')]).toEqual([['n1'], ['DrainBackoff']]);
  });
});

describe('holds', () => {
  const window = (cron: string) => ({
    flags: [`--no-disruption-window=cron=${cron},duration=1h,time-zone=Europe/Berlin`],
  });

  it.each<[string, GroupOptions, Partial<Situation>]>([
    ['ScaleDownDisabled', {}, { flags: ['--scale-down-enabled=false'] }],
    ['GroupRolling', { rollout: 'an instance refresh' }, {}],
    ['GroupRolling', {}, { objects: [node('n1', { taints: ['kops.k8s.io/scheduled-for-update:PreferNoSchedule'] })] }],
    ['TerminateSuspended', { suspendedProcesses: ['Terminate'] }, {}],
    ['GroupUnreadable', { readError: 'throttled' }, {}],
    ['NotInService', { instances: [{ node: 'n1', lifecycleState: 'Pending:Wait' }] }, {}],
    ['Paused', {}, { pause: { scope: 'scale-down', sinceMs: 0, reason: '' } }],
    ['NoDisruptionWindow', {}, window('0 14 * * *')],
    ['NoDisruptionWindow', {}, window('1 13 * * 1')],
    ['DisruptionBudget', {}, { flags: ['--disruption-budget=0'] }],
    ['Cooldown', {}, { flags: ['--scale-down-delay-after-delete=2m'], records: [record('gone', { phase: 'done' })] }],
  ])('%s (%#)', (reason, options, rest) => {
    const result = shrinkEmpty(1, options, rest);
    expect([result.drained, result.keeping('n1')]).toEqual([[], [reason]]);
  });

  it.each(['0 13 * * *', '1 14 * * *', '0 14 * * 2'])('the window %s is shut at 14:00 on a Monday', (cron) => {
    expect(shrinkEmpty(1, {}, window(cron)).drained).toEqual(['n1']);
  });

  it.each([
    [[], 10],
    [['--max-scale-down-parallelism=3'], 3],
    [['--max-drain-parallelism=2'], 2],
    [['--disruption-budget=4'], 4],
    [['--disruption-budget=20%'], 3],
  ])('%j starts %i of twelve drains', (flags, count) => {
    const objects = [roomy, ...names(12).map((name) => usedNode(name, '2'))];
    expect(
      shrink([...objects, pod('ballast', { node: 'roomy', cpu: '36' })], { instances: names(12) }, { flags }).drained,
    ).toHaveLength(count);
  });

  it.each([
    [timestamp(180), ['n2']],
    [undefined, []],
  ])('a drain takes a slot only while it has pods to evict (deleted at %s)', (deletedAt, drained) => {
    const objects = [
      usedNode('busy', '3'),
      node('n1', { taints: [DRAIN_TAINT] }),
      pods('slow', 1, { node: 'n1', deletedAt }),
      node('n2'),
    ];
    expect(shrink(objects, { instances: names(2) }, { flags: ['--max-scale-down-parallelism=1'] }).drained).toEqual(
      drained,
    );
  });
});

describe('a node that waits for a pod to finish', () => {
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'on-completion' };
  const waiting = [node('n1'), pod('batch', { node: 'n1', annotations })];

  it('does not take the room that its neighbour needs', () => {
    const objects = [
      ...waiting,
      pod('web', { node: 'n1', cpu: '1' }),
      usedNode('n2', '1500m'),
      usedNode('busy', '2500m'),
    ];
    expect(shrink(objects, { instances: names(2) }).drained).toEqual(['n2']);
  });

  it('is still unneeded, and soft-tainted, where there is room for both', () => {
    const { plan, drained } = shrink([...waiting, usedNode('n2', '1'), usedNode('busy', '2500m')], {
      instances: names(2),
    });
    expect([drained, plan.softTaints.add]).toEqual([['n2'], ['n1']]);
  });
});

it('takes a disruption budget in percent of the managed nodes that have started', () => {
  const starting = ['s1', 's2', 's3', 's4'];
  const objects = [
    ...[...names(4), 'other1', 'other2'].map((name) => node(name)),
    ...starting.map((name) => node(name, { ready: false, ...aged(1) })),
  ];
  const { drained } = shrink(
    objects,
    { instances: [...names(4), ...starting] },
    { flags: ['--disruption-budget=50%'] },
  );
  expect(drained).toHaveLength(2);
});

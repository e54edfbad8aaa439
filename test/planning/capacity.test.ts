import { describe, expect, it } from 'vitest';
import { EMPTY_MEMORY, type Memory } from '../../lambda/model/memory.js';
import { antiAffinity, HOSTNAME, node, nodeAffinity, pod, ZONE, type NodeOptions } from '../support/objects.js';
import {
  aged,
  AT_ONCE,
  group,
  instanceType,
  launchActivity,
  minutesFromNow,
  NOW_MS,
  planFor,
  pods,
  usedNode,
  ZONE_A,
  ZONE_B,
  ZONE_C,
  type GroupOptions,
} from '../support/planning.js';

const web = pod('web', { cpu: '3' });

describe('capacity on its way', () => {
  it.each<[string, GroupOptions, number | undefined]>([
    ['desired capacity with no instance', { desiredCapacity: 1 }, undefined],
    ['an instance with no Node', { instances: [{ node: 'n1', lifecycleState: 'Pending' }] }, undefined],
    [
      'a terminating instance',
      { instances: [{ node: 'n1', lifecycleState: 'Terminating:Wait' }], desiredCapacity: 0 },
      1,
    ],
    ['a warm instance', { instances: [{ node: 'n1', lifecycleState: 'Warmed:Stopped' }], desiredCapacity: 0 }, 1],
  ])('%s', (_, options, added) => {
    expect(planFor({ objects: [web], groups: [group('general', options)] }).added.general).toBe(added);
  });

  const starting: NodeOptions[] = [
    { ready: false, taints: ['node.kubernetes.io/not-ready:NoSchedule'] },
    { taints: ['startup-taint.cluster-autoscaler.kubernetes.io/cni:NoSchedule'] },
    { taints: ['warming:NoSchedule'] },
  ];
  const flags = ['--startup-taint=warming'];
  const groups = [group('general', { instances: ['n1'] })];

  it.each(starting)('a node with %j is starting at first and unready later', (options) => {
    const young = planFor({ objects: [node('n1', { ...options, ...aged(14) }), web], groups, flags });
    expect([young.node('n1').state, young.pod('web').outcome]).toEqual(['starting', 'fits-upcoming-node']);
    const old = planFor({ objects: [node('n1', { ...options, ...aged(16) }), web], groups, flags });
    expect([old.node('n1').state, old.added]).toEqual(['unready', { general: 1 }]);
  });

  it('waits for a new node to advertise its GPU', () => {
    const gpus = group('gpu', {
      types: [instanceType(4, { accelerators: { 'nvidia.com/gpu': 1 } })],
      instances: ['n1'],
    });
    const objects = [node('n1', aged(1)), pod('train', { requests: { 'nvidia.com/gpu': '1' } })];
    const { added, drained } = planFor({ objects, groups: [gpus], flags: AT_ONCE });
    expect([added, drained]).toEqual([{}, []]);
  });

  it('places each pod in the group that grew for it, so that another packing buys nothing twice', () => {
    const objects = [
      pod('big', { cpu: '3300m' }),
      pods('apart', 2, { cpu: '700m', spec: antiAffinity(HOSTNAME, { app: 'apart' }) }),
    ];
    const groups = [group('four', { desiredCapacity: 1 }), group('large', { cores: 8, desiredCapacity: 1 })];
    const boughtFor = { 'default/big': 'large', 'default/apart-0': 'large', 'default/apart-1': 'four' };
    const purchases = Object.fromEntries(
      Object.entries(boughtFor).map(([uid, name]) => [uid, { group: name, atMs: NOW_MS, futileCounts: {} }]),
    );

    expect(planFor({ objects, groups, memory: { ...EMPTY_MEMORY, purchases } }).added).toEqual({});
  });

  it('lets a zonal pod claim a launch whose zone is still open', () => {
    const objects = [pod('db', { spec: nodeAffinity({ [ZONE]: ZONE_B }) })];
    const wide = group('wide', { zones: [ZONE_A, ZONE_B], desiredCapacity: 1 });
    expect(planFor({ objects, groups: [wide] }).pod('db').outcome).toBe('fits-upcoming-node');
  });
});

describe('failed launches', () => {
  const spotFirst = (options: GroupOptions) => [group('spot', options), group('other', { cores: 8 })];

  it("withdraws the unmet part, shows AWS's message and turns to another group", () => {
    const groups = spotFirst({ instances: ['n1'], desiredCapacity: 3, activities: [launchActivity('failed', 1)] });
    const { plan, added } = planFor({ objects: [usedNode('n1', '4'), web], groups });
    expect(added).toEqual({ other: 1 });
    expect(plan.withdrawals).toMatchObject([
      { group: 'spot', from: 3, to: 1, message: expect.stringContaining('no Spot capacity') },
    ]);
  });

  it.each([
    ['long ago', [launchActivity('failed', 60)], 1, {}],
    ['before a later success', [launchActivity('succeeded', 2), launchActivity('failed', 5)], 1, {}],
    ['in part', [launchActivity('succeeded', 1), launchActivity('failed', 1.1)], 1, { other: 1 }],
    ['and already withdrawn', [launchActivity('failed', 1)], 0, { other: 1 }],
    ['and withdrawn a while ago', [launchActivity('failed', 6)], 0, { spot: 1 }],
  ])('failed %s', (_, activities, desiredCapacity, added) => {
    expect(planFor({ objects: [web], groups: spotFirst({ activities, desiredCapacity }) }).added).toEqual(added);
  });

  const short = (zone: string | undefined, secondsAgo: number) => ({
    ...launchActivity('failed', secondsAgo / 60),
    zone,
    isZonalFailure: true as const,
  });

  it.each([
    ['in one zone just now', [short(ZONE_A, 4)], true],
    ['in a zone that AWS does not name', [short(undefined, 4)], true],
    ['in two zones in turn', [short(ZONE_B, 50), short(ZONE_A, 110)], true],
    ['in a zone again, after a success', [short(ZONE_A, 4), launchActivity('succeeded', 4), short(ZONE_A, 280)], true],
    ['only to rebalance', [{ ...launchActivity('failed', 2), isRebalancing: true as const }], true],
    ['in one zone long past the retry', [short(ZONE_A, 180)], false],
    ['in the same zone again and again', [4, 64, 124].map((seconds) => short(ZONE_A, seconds)), false],
    ['in every zone', [short(ZONE_C, 4), short(ZONE_B, 40), short(ZONE_A, 80)], false],
    ['for a quota beside a shortage', [short(ZONE_B, 4), { ...launchActivity('failed', 0.2), zone: ZONE_A }], false],
  ])('of a three-zone group that failed %s', (_, activities, isAwaited) => {
    const groups = spotFirst({ zones: [ZONE_A, ZONE_B, ZONE_C], desiredCapacity: 1, activities });
    const { plan, added } = planFor({ objects: [web], groups });
    expect([added, plan.withdrawals.length]).toEqual(isAwaited ? [{}, 0] : [{ other: 1 }, 1]);
  });

  it('does not wait out a shortage in the only zone', () => {
    const groups = spotFirst({ desiredCapacity: 1, activities: [short(ZONE_A, 4)] });
    expect(planFor({ objects: [web], groups }).added).toEqual({ other: 1 });
  });

  it('grows a group that has met its capacity, although one of its zones has failed', () => {
    const groups = spotFirst({ zones: [ZONE_A, ZONE_B], activities: [short(ZONE_A, 180)] });
    expect(planFor({ objects: [web], groups }).added).toEqual({ spot: 1 });
  });

  it('withdraws nothing during a rollout, and still turns to another group', () => {
    const rollout = 'an instance refresh';
    const groups = spotFirst({ desiredCapacity: 2, rollout, activities: [launchActivity('failed', 1)] });
    const { plan, added } = planFor({ objects: [web], groups });
    expect([added, plan.withdrawals]).toEqual([{ other: 1 }, []]);
  });

  it('leaves asked for the launch that would even out the zones', () => {
    const zones = [ZONE_A, ZONE_B];
    const instances = ['a1', 'a2', 'a3', { node: 'b1', zone: ZONE_B }];
    const groups = spotFirst({ zones, instances, desiredCapacity: 7, activities: [launchActivity('failed', 1)] });
    expect(planFor({ objects: [], groups }).plan.withdrawals).toMatchObject([{ to: 5 }]);
  });

  it('leaves it asked for also where a zone has lost its last instance', () => {
    const lopsided = { zones: [ZONE_A, ZONE_B], instances: ['a1', 'a2'] };
    const groups = spotFirst({ ...lopsided, desiredCapacity: 5, activities: [launchActivity('failed', 1)] });
    expect(planFor({ objects: [], groups }).plan.withdrawals).toMatchObject([{ to: 3 }]);
  });

  it('never withdraws below the minimum', () => {
    const groups = spotFirst({ minSize: 2, desiredCapacity: 3, activities: [launchActivity('failed', 1)] });
    expect(planFor({ objects: [], groups }).plan.withdrawals).toMatchObject([{ to: 2 }]);
  });

  it('doubles the backoff up to its limit, and forgets it after a quiet time', () => {
    let memory: Memory | undefined;
    const backoffMinutes = [0, 6, 17, 38, 69, 300].map((minute) => {
      const groups = spotFirst({ desiredCapacity: 1, activities: [launchActivity('failed', -minute)] });
      ({ memory } = planFor({ objects: [], groups, memory, nowMs: minutesFromNow(minute) }));
      return memory.groups.spot!.backoff!.durationMs / 60_000;
    });
    expect(backoffMinutes).toEqual([5, 10, 20, 30, 30, 5]);
  });

  it('gives up on capacity that silently never launches', () => {
    const situation = { objects: [web], groups: spotFirst({ desiredCapacity: 1 }) };
    const { memory } = planFor(situation);
    expect(planFor({ ...situation, memory, nowMs: minutesFromNow(14) }).added).toEqual({});
    expect(planFor({ ...situation, memory, nowMs: minutesFromNow(16) })).toMatchObject({
      added: { other: 1 },
      plan: { withdrawals: [{ to: 0 }] },
    });
  });
});

describe('instances that have no Node', () => {
  function after16Minutes(names: string[], options: GroupOptions = {}, firstNodes: string[] = []) {
    const machines = Object.fromEntries(
      names.map((name) => [`i-${name}`, { launchedAtMs: NOW_MS, state: 'running' as const }]),
    );
    const situation = { machines, groups: [group('general', { instances: ['n1', ...names], ...options })] };
    const { memory } = planFor({ ...situation, objects: ['n1', ...firstNodes].map((name) => node(name)) });
    return planFor({ ...situation, objects: [node('n1')], memory, nowMs: minutesFromNow(16) });
  }

  it('are removed by id after the timeout, and the group backs off', () => {
    const { plan } = after16Minutes(['x', 'y']);
    expect(plan.unregisteredRemovals.map(({ instanceId }) => instanceId)).toEqual(['i-x', 'i-y']);
    expect(plan.groups[0]!.backoff?.reason).toBe('NeverRegistered');
  });

  it('are removed a few at a time, and not below the minimum', () => {
    expect(after16Minutes([...'abcdefgh']).plan.unregisteredRemovals).toHaveLength(5);
    expect(after16Minutes(['x', 'y'], { minSize: 2 }).plan.unregisteredRemovals).toHaveLength(1);
  });

  it('are left alone if they once had one', () => {
    const { plan, notices } = after16Minutes(['x'], {}, ['x']);
    expect(plan.unregisteredRemovals).toEqual([]);
    expect(notices).toContain('InstanceWithoutNode');
  });
});

describe('purchases that do not help', () => {
  function buyUntilRefused(zoneOfLaunch: (count: number) => string, podCount: number): number {
    const objects = [pods('db', podCount, { cpu: '3', spec: nodeAffinity({ [ZONE]: ZONE_B }) })];
    const instances: { node: string; zone: string }[] = [];
    let memory: Memory | undefined;
    for (let step = 0; step < 30; step++) {
      const nowMs = NOW_MS + step * 10_000;
      const result = planFor({
        objects,
        groups: [group('wide', { zones: [ZONE_A, ZONE_B], instances })],
        memory,
        nowMs,
      });
      const purchases = { ...result.memory.purchases };
      for (const { uid } of result.plan.pods.filter(({ outcome }) => outcome === 'triggers-scale-up')) {
        purchases[uid] = { group: 'wide', atMs: nowMs, futileCounts: purchases[uid]?.futileCounts ?? {} };
        instances.push({ node: `n${instances.length}`, zone: zoneOfLaunch(instances.length) });
      }
      memory = { ...result.memory, purchases };
    }
    return instances.length;
  }

  it('stop after three launches in the wrong zone, even before any has booted', () => {
    expect(buyUntilRefused(() => ZONE_A, 1)).toBe(3);
  });

  it('go on while some launches land right', () => {
    expect(buyUntilRefused((count) => (count % 2 === 0 ? ZONE_A : ZONE_B), 16)).toBe(32);
  });
});

describe('health', () => {
  const namesOf = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

  /** The unready nodes are of the group `ailing`, unless `managed` leaves that out. */
  function withUnready(
    unready: number,
    ready: number,
    options: NodeOptions = {},
    managed = ['ailing', 'general'],
    ofGeneral: GroupOptions = {},
  ) {
    const [ailing, general] = [namesOf('a', unready), namesOf('g', ready)];
    const groups = [
      group('ailing', { instances: ailing }),
      group('general', { instances: general, ...ofGeneral }),
      group('empty'),
    ];
    return planFor({
      objects: [
        ...ailing.map((name) => usedNode(name, '4', { ready: false, ...options })),
        ...general.map((name) => usedNode(name, '4')),
        web,
      ],
      groups: groups.filter(({ name }) => managed.includes(name)),
    });
  }

  it.each([
    [3, 0, true],
    [4, 5, true],
    [4, 4, false],
  ])('with %i unready and %i ready nodes, scaling is %s', (unready, ready, isOn) => {
    const { plan } = withUnready(unready, ready);
    expect([plan.health.isHealthy, plan.scaleUps.length > 0]).toEqual([isOn, isOn]);
  });

  it('leaves out nodes that are annotated so', () => {
    const annotations = { 'k8s.io/cluster-autoscaler-enabled': 'false' };
    expect(withUnready(4, 1, { annotations }).plan.scaleUps).toHaveLength(1);
  });

  it('counts unmanaged nodes on neither side', () => {
    expect(withUnready(40, 1, {}, ['general']).added).toEqual({ general: 1 });
    expect(withUnready(4, 40, {}, ['ailing', 'empty'])).toMatchObject({
      plan: { scaleUps: [] },
      notices: expect.arrayContaining(['ClusterUnhealthy']),
    });
  });

  it('stops an unhealthy group alone', () => {
    const { plan, added } = withUnready(4, 6);
    expect(added).toEqual({ general: 1 });
    expect(plan.health.isHealthy).toBe(true);
    expect(plan.groups.map(({ isHealthy }) => isHealthy)).toEqual([false, true]);
    const full = withUnready(4, 6, {}, ['ailing', 'general'], { maxSize: 6 });
    expect(full.pod('web').groups).toMatchObject([{ reason: 'GroupUnhealthy' }, { reason: 'MaxSize' }]);
  });
});

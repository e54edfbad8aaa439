import { describe, expect, it } from 'vitest';
import { ADAPTIVE_TIMERS } from '../../lambda/config/settings.js';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { requestDrain } from '../../sim/operator.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { EVICTED, isOpen, labelled, lastVerdict, nodesOf, operate, QUICK, SAFE_TO_EVICT, timeOf } from './support.js';

const provisionTime = (duration: string) => ({
  'k8s.io/cluster-autoscaler/node-template/autoscaling-options/maxnodeprovisiontime': duration,
});
const reasonsIn = (findings: unknown) => (findings as { reason: string }[]).map(({ reason }) => reason);
const holdsOn = (world: World, node: string) => reasonsIn(lastVerdict(world, node)?.details?.holds);

/** general-1 is busy and outdated. The nodes of `other` are none of Ebbtide's business while they are well. */
async function outdated(group: Partial<GroupSpec> = {}, options: Partial<WorldOptions> = {}) {
  const world = new World({
    groups: [
      { name: 'general', desiredCapacity: 1, ...group },
      {
        name: 'other',
        desiredCapacity: 4,
        minSize: 4,
        tags: { 'k8s.io/cluster-autoscaler/node-template/taint/a': 'b:NoSchedule' },
      },
    ],
    workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
    ...options,
    settings: { replaceDriftedNodes: true, ...options.settings },
  });
  await world.run(MINUTE_MS);
  world.account.publishTemplateVersion('general');
  return world;
}

async function awaitingReplacement(...args: Parameters<typeof outdated>) {
  const world = await outdated(...args);
  await world.runUntil(() => world.desired('general') === 2);
  return world;
}

describe('a waiting replacement', () => {
  const killOthers = (world: World) => {
    for (const instance of world.account.group('other').instances) world.machines.killKubelet(instance);
  };

  it.each<[string, (world: World) => void]>([
    ['ClusterUnhealthy', killOthers],
    ['ScaleDownDisabled', (world) => world.autoscaler.deploy({ scaleDownEnabled: false })],
    ['TerminateSuspended', (world) => world.account.updateGroup('general', { suspendedProcesses: ['Terminate'] })],
    ['MinSize', (world) => world.account.updateGroup('general', { minSize: 2 })],
  ])('is held by %s, says so, and is given up with its node untouched', async (reason, change) => {
    const world = await awaitingReplacement({}, { timings: { bootDelayMs: 2 * MINUTE_MS } });
    change(world);
    await world.run(10 * MINUTE_MS);
    expect(world.lines('node-tainted')).toEqual([]);
    expect(holdsOn(world, 'general-1')).toContain(reason);

    await world.run(20 * MINUTE_MS);
    expect(world.lines('drain-failed')).toMatchObject([{ node: 'general-1', reason: 'ReplacementAbandoned' }]);
    expect([isOpen(world, 'general-1'), nodesOf(world, 'web')]).toEqual([true, ['general-1']]);
  });

  it('goes on once the hold is lifted', async () => {
    const world = await awaitingReplacement();
    world.account.updateGroup('general', { suspendedProcesses: ['Terminate'] });
    await world.run(10 * MINUTE_MS);
    world.account.updateGroup('general', { suspendedProcesses: [] });

    expect(await world.runUntil(() => world.lines('node-tainted').length > 0)).toBeLessThan(2 * MINUTE_MS);
  });

  /** A cheaper node has just been asked for, to take the place of big-1. */
  async function awaitingSwap(options: Partial<WorldOptions> = {}, prepare = (_world: World) => {}) {
    const world = new World({
      groups: [{ name: 'big', instanceType: 'm5.4xlarge', desiredCapacity: 1 }, { name: 'general' }],
      workloads: [{ name: 'web', cpu: 3, on: ['big-1'] }],
      ...options,
      settings: {
        consolidation: 'replace',
        scaleDownDelayTypeLocal: false,
        setTimers: ADAPTIVE_TIMERS,
        ...options.settings,
      },
    });
    prepare(world);
    await world.runUntil(() => world.desired('general') === 1);
    return world;
  }

  it('does not rest after its own launch, but a swap does after another scale-up', async () => {
    const alone = await awaitingSwap();
    expect(await alone.runUntil(() => alone.lines('node-tainted').length > 0)).toBeLessThan(5 * MINUTE_MS);

    const world = await awaitingSwap({ timings: { bootDelayMs: 3 * MINUTE_MS } });
    await world.run(90_000);
    world.account.updateGroup('general', { desiredCapacity: 2 });
    expect(await world.runUntil(() => world.lines('node-tainted').length > 0)).toBeGreaterThan(10 * MINUTE_MS);
  });

  it('does not rest after its own launch when the reply to that was lost', async () => {
    const world = await awaitingSwap({ settings: { scaleDownDelayAfterAddMs: HOUR_MS } }, ({ gate }) =>
      gate.intercept(({ operation }) => (operation === 'SetDesiredCapacity' ? 'lost-reply' : undefined)),
    );

    expect(await world.runUntil(() => world.lines('node-tainted').length > 0)).toBeLessThan(5 * MINUTE_MS);
  });

  it('does not rest after the drain of another node of the same swap', async () => {
    const on = [1, 2, 3, 4, 5].map((number) => `small-${number}`);
    const world = new World({
      groups: [
        { name: 'small', instanceType: 'm5.large', desiredCapacity: 5 },
        { name: 'big', instanceType: 'm5.2xlarge' },
      ],
      workloads: [{ name: 'web', cpu: 1.1, on }],
      settings: { consolidation: 'replace', maxDrainParallelism: 1, scaleDownDelayAfterDeleteMs: 10 * MINUTE_MS },
    });
    await world.run(90 * MINUTE_MS);

    expect([world.nodeNames(), world.lines('pod-evicted').length, world.lines('drain-failed')]).toEqual([
      ['big-1'],
      5,
      [],
    ]);
  });

  it('renews a node one for one in a cluster that is below its minimum already', async () => {
    const world = await awaitingReplacement({}, { settings: { coresTotal: { min: 100, max: 1000 } } });
    await world.runUntil(() => !world.node('general-1'));

    expect(nodesOf(world, 'web')).toEqual(['general-2']);
  });

  it('cordons an instance that AWS advises leaving, and lets its Job finish', async () => {
    const world = new World({
      groups: [{ name: 'spot', isSpot: true, desiredCapacity: 1 }],
      workloads: [{ name: 'batch', kind: 'Job', cpu: 3, runSeconds: 3600, on: ['spot-1'] }],
      settings: { consolidation: 'replace', handleRebalanceRecommendations: true },
    });
    await world.run(20 * MINUTE_MS);
    world.account.recommendRebalance(world.instanceId('spot-1'));

    await world.run(5 * MINUTE_MS);
    expect(lastVerdict(world, 'spot-1')).toMatchObject({ reason: 'draining', pod: 'default/batch-1' });

    await world.runUntil(() => !world.node('spot-1'));
    expect([world.lines('pod-evicted'), world.pods('batch'), world.desired('spot')]).toEqual([[], [], 0]);
  });

  it("has its group's own provision time", async () => {
    const world = await awaitingReplacement(
      { tags: provisionTime('45m') },
      { timings: { bootDelayMs: 35 * MINUTE_MS } },
    );
    await world.runUntil(() => nodesOf(world, 'web').includes('general-2'));

    expect([world.lines('drain-failed'), world.lines('replacement-started').length]).toEqual([[], 1]);
  });
});

describe('a busy node that is due to be replaced', () => {
  it('names the pod that keeps it', async () => {
    const workloads = [{ name: 'web', cpu: 3, on: ['general-1'], annotations: { [SAFE_TO_EVICT]: 'false' } }];
    const world = await outdated({}, { workloads });
    await world.run(20 * MINUTE_MS);

    expect(lastVerdict(world, 'general-1')).toMatchObject({ reason: 'busy', pod: 'default/web-1' });
  });

  it('is not logged again for each node that goes before it', async () => {
    const on = ['general-1', 'general-2', 'general-3', 'general-4'];
    const world = await outdated({ desiredCapacity: 4 }, { workloads: [{ name: 'web', cpu: 3, on }] });
    await world.runUntil(() => world.lines('replacement-started').length === 3);

    const lines = world.lines('node-verdict').filter(({ node }) => node === 'general-4');
    expect(lines.map(({ details }) => reasonsIn(details?.holds))).toEqual([[], ['DisruptionBudget']]);
  });

  it('says that its group is full', async () => {
    const world = await outdated({ maxSize: 1 });
    await world.run(20 * MINUTE_MS);

    expect(holdsOn(world, 'general-1')).toEqual(['MaxSize']);
  });
});

describe.each<[string, (world: World) => unknown]>([
  ['manual', (world) => operate(world, (context) => requestDrain(context, 'general-1'))],
  ['maintenance', (world) => world.account.scheduleMaintenance(world.instanceId('general-1'), 48 * HOUR_MS)],
])('a %s drain', (_cause, begin) => {
  it("keeps its pods running for as long as their group's nodes may take", async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 1, tags: provisionTime('45m') }],
      workloads: [{ name: 'web', cpu: 3, on: ['general-1'], ...EVICTED }],
      timings: { bootDelayMs: 30 * MINUTE_MS },
    });
    await world.run(2 * MINUTE_MS);
    await begin(world);
    await world.run(20 * MINUTE_MS);
    expect([world.lines('pod-evicted'), holdsOn(world, 'general-1')]).toEqual([[], ['AwaitingRoom']]);

    await world.runUntil(() => nodesOf(world, 'web').includes('general-2'));
    expect(world.clock.nowMs() - timeOf(world, 'pod-evicted')).toBeLessThan(5000);
  });

  it('does not wait for a node that its pods have no use for', async () => {
    const world = new World({
      groups: [
        { name: 'general', desiredCapacity: 2, minSize: 2 },
        { name: 'slow', tags: labelled('pool', 'slow') },
      ],
      workloads: [
        { name: 'web', cpu: 3, on: ['general-1'] },
        { name: 'picky', nodeSelector: { pool: 'slow' } },
      ],
      timings: { bootDelayMs: 12 * MINUTE_MS },
    });
    await world.run(2 * MINUTE_MS);
    await begin(world);

    expect(await world.runUntil(() => nodesOf(world, 'web').includes('general-2'))).toBeLessThan(3 * MINUTE_MS);
  });
});

describe('a node that waits for a pod to finish', () => {
  it('leaves the room above the minimum to a neighbour that can go now', async () => {
    const annotations = { [SAFE_TO_EVICT]: 'on-completion' };
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 2, minSize: 1 }],
      workloads: [
        { name: 'batch', kind: 'Job', cpu: 0.5, runSeconds: 6 * 3600, annotations, on: ['general-1'] },
        { name: 'web', on: ['general-2'], ...EVICTED },
      ],
      settings: QUICK,
    });
    await world.run(15 * MINUTE_MS);

    expect([world.nodeNames(), nodesOf(world, 'web')]).toEqual([['general-1'], ['general-1']]);
    expect(world.lines('pod-evicted')).toMatchObject([{ pod: 'default/web-2' }]);
  });
});

describe('a node with only DaemonSets', () => {
  it('goes although they take more than the threshold, and is not bought back', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 1 }],
      workloads: [{ name: 'agent', kind: 'DaemonSet', cpu: 2.5 }],
      settings: QUICK,
    });
    await world.run(30 * MINUTE_MS);

    expect([world.nodeNames(), world.lines('scale-up')]).toEqual([[], []]);
  });
});

describe('a StatefulSet pod that takes long to end', () => {
  const db = { name: 'db', kind: 'StatefulSet', cpu: 1.5, graceSeconds: 1800, shutdownSeconds: Infinity } as const;

  async function expectBackAtOnce(world: World) {
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    const [{ metadata }] = world.pods('db') as [ReturnType<World['pods']>[0]];
    await world.runUntil(() => world.pods('db').some((pod) => pod.metadata.uid !== metadata.uid));
    await world.run(5000);
    expect(nodesOf(world, 'db')).toEqual(['general-2']);
  }

  it('keeps the empty node that it will come back on', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 1 }],
      workloads: [{ ...db, cpu: 3, on: ['general-1'] }],
      settings: { ...QUICK, maxNodeAgeMs: 2 * HOUR_MS },
    });
    await world.run(55 * MINUTE_MS);
    await expectBackAtOnce(world);
  });

  it('has nothing bought for it where launches cannot reach its zone', async () => {
    const nodeSelector = { 'topology.kubernetes.io/zone': 'us-east-1a' };
    const on = [3, 5, 7, 9, 11].map((number) => `general-${number}`);
    const zones = ['us-east-1a', 'us-east-1b'];
    const world = new World({
      groups: [
        { name: 'general', desiredCapacity: 12, maxSize: 30, zones, suspendedProcesses: ['AZRebalance'] },
        { name: 'base', desiredCapacity: 1, minSize: 1, maxSize: 1 },
      ],
      workloads: [
        { name: 'fill', cpu: 3, nodeSelector, on },
        { ...db, cpu: 1.9, nodeSelector, on: ['general-1'] },
      ],
      settings: QUICK,
    });
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    await world.run(5 * MINUTE_MS);
    world.apply({ name: 'web', cpu: 3 });
    await world.run(20 * MINUTE_MS);

    expect(world.lines('scale-up')).toEqual([]);
    await world.run(10 * MINUTE_MS);
    expect(JSON.stringify(world.lines('pod-verdict').at(-1))).toContain('ZoneOutOfReach');
  });

  it('has a node bought when other pods take its room', async () => {
    const world = new World({
      groups: [
        { name: 'general', desiredCapacity: 1 },
        { name: 'base', desiredCapacity: 1, minSize: 1, maxSize: 1 },
      ],
      workloads: [{ ...db, cpu: 1.9, on: ['general-1'] }],
      settings: QUICK,
    });
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.apply({ name: 'web', cpu: 3 });
    await expectBackAtOnce(world);
  });
});

describe('a disruption budget in percent', () => {
  it('does not grow with nodes that Ebbtide does not manage', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 4 }],
      settings: { ...QUICK, disruptionBudget: { amount: 25, unit: 'percent' } },
    });
    world.account.addGroup({ name: 'foreign', desiredCapacity: 8, initialAgeMs: HOUR_MS });
    let most = 0;
    await world.runUntil(() => {
      most = Math.max(most, world.records.open().length);
      return world.desired('general') === 0;
    });

    expect([most, world.nodeNames().length >= 8]).toEqual([1, true]);
  });
});

import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { TOLERATE_EVERYTHING, type Workload } from '../../sim/cluster/workload.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { watchService } from '../sim/support.js';
import { drainWorld, isOpen, isTainted, lastVerdict, nodesOf, QUICK, SAFE_TO_EVICT } from './support.js';

/** For the tests that take hours. */
const SLOW_SCANS = { scanIntervalMs: 10 * MINUTE_MS };

/** general-1 is busy, and has room for all of web. Each other node holds one replica. Later pods take 60 s to be Ready. */
async function spreadWeb(replicas: number, web: Partial<Workload> = {}, options: Partial<WorldOptions> = {}) {
  const on = Array.from({ length: replicas }, (_, index) => `general-${index + 2}`);
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: replicas + 1 }],
    workloads: [
      { name: 'web', cpu: 0.1, on, ...web },
      { name: 'anchor', cpu: 2.5, on: ['general-1'] },
    ],
    ...options,
    settings: { ...QUICK, ...options.settings },
  });
  world.change('web', { readySeconds: 60 });
  await world.run(5 * SECOND_MS);
  return { world, web: watchService(world, 'web') };
}

const blockersOn = (world: World, node: string) => lastVerdict(world, node)?.details?.blockers;
const cancellations = (world: World) => world.records.all().flatMap(({ cancellation }) => cancellation ?? []);

describe('replicas with no budget', () => {
  it('go one at a time, while their drains run side by side', async () => {
    const { world, web } = await spreadWeb(2);
    await world.runUntil(() => isTainted(world, 'general-2') && isTainted(world, 'general-3'), 5 * MINUTE_MS);
    await world.expectToSettle();
    expect(web.fewestReady).toBe(1);
    expect(world.nodeNames()).toEqual(['general-1']);
    expect(world.readyPods('web')).toHaveLength(2);
    expect(cancellations(world)).toEqual([]);
  });

  it.each([1, 10])(
    'keep the last one though it is safe to evict, when the successor fails (%i at once)',
    async (maxDrainParallelism) => {
      const annotations = { [SAFE_TO_EVICT]: 'true' };
      const { world, web } = await spreadWeb(2, { annotations }, { settings: { maxDrainParallelism } });
      world.change('web', { readySeconds: Infinity });
      await world.run(HOUR_MS);
      expect([web.fewestReady, world.lines('pod-evicted').length]).toEqual([1, 1]);
      expect(blockersOn(world, world.readyPods('web')[0]!.spec.nodeName!)).toMatchObject([
        { reason: 'WorkloadUnavailable' },
      ]);
    },
  );

  it('lose only one though they are safe to evict, when no successor is created', async () => {
    const { world, web } = await spreadWeb(3, { annotations: { [SAFE_TO_EVICT]: 'true' } });
    world.change('web', { quotaPods: 0 });
    await world.run(40 * MINUTE_MS);
    expect(web.fewestReady).toBe(2);
  });

  it('go a quarter at a time, across eight drains', async () => {
    const { world, web } = await spreadWeb(8);
    await world.runUntil(() => world.nodeNames().length === 1, 20 * MINUTE_MS);
    expect(web.fewestReady).toBe(6);
    expect(cancellations(world)).toEqual([]);
  });

  it('go one at a time from one node', async () => {
    const world = drainWorld([{ name: 'web', cpu: 0.2, on: Array(3).fill('general-2'), readySeconds: 30 }]);
    await world.run(40 * SECOND_MS);
    const web = watchService(world, 'web');
    await world.runUntil(() => !world.node('general-2'), 15 * MINUTE_MS);
    expect(web.fewestReady).toBe(2);
  });

  it('keep the other replica when a successor never gets Ready, and the drain names the workload', async () => {
    const { world, web } = await spreadWeb(2);
    world.change('web', { readySeconds: Infinity });
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    const waitedMs = await world.runUntil(() => cancellations(world).length > 0);
    expect(waitedMs).toBeGreaterThanOrEqual(world.autoscaler.settings.maxNodeProvisionTimeMs - SECOND_MS);
    await world.run(HOUR_MS);
    expect(web.fewestReady).toBe(1);
    expect(cancellations(world)).toMatchObject([
      { reason: 'WorkloadUnavailable', message: expect.stringContaining('default/web') },
    ]);
    expect(isOpen(world, world.readyPods('web')[0]!.spec.nodeName!)).toBe(true);
  });

  it('wait for their turn behind three hours of grace, which is no failure', async () => {
    const { world, web } = await spreadWeb(
      2,
      {
        kind: 'StatefulSet',
        graceSeconds: 3 * 3600,
        shutdownSeconds: Infinity,
      },
      { settings: SLOW_SCANS },
    );
    await world.run(2 * HOUR_MS);
    expect(world.autoscaler.latestMetrics?.TroubledDrains).toBe(0);
    await world.runUntil(() => world.nodeNames().length === 1, 5 * HOUR_MS);
    expect(web.fewestReady).toBe(1);
    expect(cancellations(world)).toEqual([]);
  });

  it('count together when they are of two ReplicaSets', async () => {
    const deployment = { maxSurge: 0, maxUnavailable: 1 };
    const { world } = await spreadWeb(2, { deployment }, { settings: { scaleDownUnneededTimeMs: 3 * MINUTE_MS } });
    world.people.cordon('general-1');
    world.change('web', { image: 'v2' });
    await world.run(20 * SECOND_MS);
    world.change('web', { deployment: { ...deployment, isPaused: true } });
    await world.runUntil(() => world.readyPods('web').length === 2);
    expect(new Set(world.pods('web').map(({ metadata }) => metadata.ownerReferences![0]!.name)).size).toBe(2);
    world.people.cordon('general-1', false);
    const web = watchService(world, 'web');
    await world.expectToSettle();
    expect(web.fewestReady).toBe(1);
    expect(world.nodeNames()).toEqual(['general-1']);
  });

  it.each(['crash-before', 'crash-after', 'lost-reply', 'resent', { stallMs: 20 * SECOND_MS }] as const)(
    'keep one Ready when the first eviction meets %j',
    async (fault) => {
      const { world, web } = await spreadWeb(2);
      const injection = world.faults.once('evict pods', fault);
      await world.expectToSettle();
      expect(injection.hits).toBe(1);
      expect(web.fewestReady).toBe(1);
      expect(world.nodeNames()).toEqual(['general-1']);
    },
  );
});

it('leaves the pace to a budget that covers the replicas', async () => {
  const { world, web } = await spreadWeb(4);
  world.setBudget('web', 1);
  await world.expectToSettle();
  expect(web.fewestReady).toBe(1);
  expect(world.nodeNames()).toEqual(['general-1']);
});

describe('a replica that crash-loops', () => {
  /** web-2 has long been crashing on general-1, and web-3 serves alone on general-2. */
  async function halfDown() {
    const world = drainWorld([{ name: 'web', cpu: 0.2, on: ['general-1', 'general-2'] }], {
      settings: { scaleDownUnneededTimeMs: 20 * MINUTE_MS },
    });
    world.crashLoop('web-2');
    const calls = world.watchCalls();
    await world.run(HOUR_MS);
    return { world, calls };
  }

  it('keeps the node of its sibling, as a named blocker and before any taint', async () => {
    const { world, calls } = await halfDown();
    expect(world.records.all()).toEqual([]);
    expect(calls.filter(({ operation }) => operation === 'evict pods')).toEqual([]);
    expect(blockersOn(world, 'general-2')).toMatchObject([
      { reason: 'WorkloadUnavailable', pod: 'default/web-3', message: expect.stringContaining('default/web') },
    ]);
  });

  it.each<[string, (world: World) => void]>([
    [
      'the sibling is annotated safe to evict',
      (world) => world.people.annotatePod('web-3', { [SAFE_TO_EVICT]: 'true' }),
    ],
    ['it is replaced by a healthy one', (world) => world.people.deletePod('web-2')],
  ])('no longer does once %s', async (_name, lift) => {
    const { world } = await halfDown();
    lift(world);
    await world.runUntil(() => !world.node('general-2'), 30 * MINUTE_MS);
    expect(nodesOf(world, 'web')).toEqual(['general-1', 'general-1']);
  });

  it('is itself evicted freely', async () => {
    const world = drainWorld([{ name: 'web', cpu: 0.2, on: ['general-2', 'general-1'] }]);
    world.crashLoop('web-2');
    await world.runUntil(() => !world.node('general-2'), 10 * MINUTE_MS);
    expect(world.readyPods('web')).toHaveLength(2);
  });
});

it('evicts a pod that tolerates every taint only until it has come back once', async () => {
  const world = drainWorld([{ name: 'agent', cpu: 0.5, deployment: {}, tolerations: TOLERATE_EVERYTHING }], {
    settings: SLOW_SCANS,
  });
  const calls = world.watchCalls();
  await world.run(24 * HOUR_MS);
  expect(calls.filter(({ operation }) => /evict pods|patch deployments/.test(operation))).toHaveLength(1);
  expect(isOpen(world, 'general-2')).toBe(true);
  expect(blockersOn(world, 'general-2')).toMatchObject([
    { reason: 'PodComesBack', pod: expect.stringContaining('agent') },
  ]);
});

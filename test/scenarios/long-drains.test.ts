import { describe, expect, it } from 'vitest';
import { MAX_STEPS_PER_EXECUTION } from '../../lambda/drain/state-machine.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { EXCLUSION_LABEL } from '../../sim/cluster/facts.js';
import { CSI_NODE_PLUGIN } from '../../sim/cluster/volumes.js';
import { TOLERATE_EVERYTHING, type Workload } from '../../sim/cluster/workload.js';
import { drainWorld, isOpen, isTainted, labelled, nodesOf, SAFE_TO_EVICT, timeOf } from './support.js';

const THREE_HOURS = { graceSeconds: 3 * 3600, shutdownSeconds: Infinity };

describe('grace periods', () => {
  it('drains a pod that ignores SIGTERM at the first try', async () => {
    const world = drainWorld([{ name: 'stubborn', graceSeconds: 60, shutdownSeconds: Infinity }]);
    await world.runUntil(() => !world.node('general-2'));

    expect(world.lines('drain-started')).toHaveLength(1);
    expect(world.lines('drain-failed')).toEqual([]);
    expect(timeOf(world, 'instance-terminated') - timeOf(world, 'pod-evicted')).toBeGreaterThan(60 * SECOND_MS);
    expect(world.desired('general')).toBe(1);
  });

  it('keeps a 3 h grace period, while pods in the same and in another group get room in one iteration', async () => {
    const world = drainWorld([{ name: 'slow', ...THREE_HOURS }], {
      groups: [
        { name: 'general', desiredCapacity: 2, tags: labelled('pool', 'general') },
        { name: 'other', tags: labelled('pool', 'other') },
      ],
    });
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    await world.run(10 * MINUTE_MS);
    world.apply(
      { name: 'same', cpu: 3.5, nodeSelector: { pool: 'general' } },
      { name: 'elsewhere', cpu: 3, nodeSelector: { pool: 'other' } },
    );
    await world.runUntil(() => world.desired('general') === 3 && world.desired('other') === 1, 65 * SECOND_MS);
    await world.runUntil(() => !world.node('general-2'), 4 * HOUR_MS);

    const waitedMs = timeOf(world, 'instance-terminated') - timeOf(world, 'pod-evicted');
    expect(waitedMs).toBeGreaterThan(3 * HOUR_MS);
    expect(waitedMs).toBeLessThan(3 * HOUR_MS + 2 * MINUTE_MS);
    expect(world.pendingPods()).toEqual([]);
  });

  it('cancels a long drain for a pod that fits only there, and buys nothing', async () => {
    const world = drainWorld([{ name: 'slow', ...THREE_HOURS }]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.apply({ name: 'late', cpu: 2 });
    await world.runUntil(() => nodesOf(world, 'late')[0] === 'general-2', 70 * SECOND_MS);

    expect(world.lines('drain-cancelled')).toMatchObject([
      { reason: 'PendingPod', pod: expect.stringContaining('late') },
    ]);
    expect(isOpen(world, 'general-2')).toBe(true);
    expect(world.lines('scale-up')).toEqual([]);
  });

  it('names the drain and its end when the group is at its maximum', async () => {
    const world = drainWorld([{ name: 'slow', ...THREE_HOURS }], {
      groups: [{ name: 'general', desiredCapacity: 2, maxSize: 2 }],
    });
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.apply({ name: 'large', cpu: 3.5 });
    await world.run(2 * MINUTE_MS);

    const verdict = world.lines('pod-verdict').find(({ pod }) => pod?.includes('large'));
    expect(JSON.stringify(verdict)).toMatch(/general-2.*2026-06-01T15:0/);
  });

  it('shortens grace only to the cap that the operator set', async () => {
    const world = drainWorld(
      [
        { name: 'slow', ...THREE_HOURS },
        { name: 'brisk', cpu: 0.1 },
      ],
      {
        settings: { maxGracefulTerminationSeconds: 600 },
      },
    );
    await world.runUntil(() => !world.node('general-2'), 20 * MINUTE_MS);

    const graces = world.lines('pod-evicted').map(({ pod, details }) => [pod, details?.graceSeconds]);
    expect(Object.fromEntries(graces)).toEqual({ 'default/slow-2': 600, 'default/brisk-3': 30 });
  });

  it('hands a drain of days over to a new execution before its history runs out', async () => {
    const world = drainWorld([{ name: 'slow', graceSeconds: 2.5 * 24 * 3600, shutdownSeconds: Infinity }], {
      settings: { scanIntervalMs: 5 * MINUTE_MS },
    });
    const calls = world.watchCalls();
    await world.runUntil(() => !world.node('general-2'), 3 * DAY_MS);

    const steps = calls.filter(({ run }) => run.kind === 'drain').map(({ run }) => (run.event as any).stepCount);
    expect(steps.reduce((most, count) => Math.max(most, count))).toBe(MAX_STEPS_PER_EXECUTION - 1);
    expect(world.lines('drain-resumed')).toHaveLength(1);
    expect(world.lines('pod-evicted')).toHaveLength(1);
  });

  it('goes on without a pod that is stuck on a finalizer, and says so', async () => {
    const world = drainWorld([{ name: 'stuck', hasFinalizer: true, shutdownSeconds: Infinity }]);
    world.machines.killKubelet(world.machines.instanceNamed('general-2'));
    await world.runUntil(() => !world.node('general-2'));

    expect(world.lines('drain-overdue')).toMatchObject([
      { reason: 'PodPastDeadline', pod: expect.stringContaining('stuck') },
    ]);
    await world.run(MINUTE_MS);
    expect(world.autoscaler.latestMetrics?.TroubledDrains).toBe(1);
  });
});

describe('pods on their way', () => {
  it('keeps an empty node for the 12 minutes that a volume takes, and buys nothing', async () => {
    const world = drainWorld([], {
      workloads: [{ name: 'db', kind: 'StatefulSet', cpu: 2, volume: { provisionSeconds: 12 * 60 } }],
    });
    const waitedMs = await world.runUntil(() => nodesOf(world, 'db')[0] !== undefined);

    expect(waitedMs).toBeGreaterThanOrEqual(12 * MINUTE_MS);
    expect(nodesOf(world, 'db')).toEqual(['general-2']);
    expect([...world.lines('drain-started'), ...world.lines('scale-up')]).toEqual([]);
    expect(world.lines('node-verdict')).toContainEqual(expect.objectContaining({ reason: 'awaiting-pod' }));
  });

  it('abandons the removal of a node that a pod reached just before the taint', async () => {
    const world = drainWorld([]);
    const taint = world.faults.hold(({ run, operation }) => run.kind === 'drain' && operation === 'patch nodes');
    await world.runUntil(() => taint.isHeld);
    world.apply({ name: 'precious', annotations: { [SAFE_TO_EVICT]: 'false' }, on: ['general-2'] });
    await world.run(400);
    taint.release();
    await world.runUntil(() => world.lines('node-restored').length > 0, MINUTE_MS);

    expect(world.lines('drain-cancelled')).toMatchObject([{ reason: 'NotSafeToEvictAnnotation' }]);
    expect(isOpen(world, 'general-2')).toBe(true);
    expect(world.lines('pod-evicted')).toEqual([]);
  });

  it('abandons the removal of a node that the scheduler chose just before the taint', async () => {
    const world = drainWorld([], { settings: { scanIntervalMs: 5 * MINUTE_MS } });
    const taint = world.faults.hold(({ run, operation }) => run.kind === 'drain' && operation === 'patch nodes');
    await world.runUntil(() => taint.isHeld);
    world.apply({ name: 'db', kind: 'StatefulSet', cpu: 2, volume: { provisionSeconds: 300 } });
    await world.run(2 * SECOND_MS);
    taint.release();
    await world.runUntil(() => world.lines('node-restored').length > 0, 20 * SECOND_MS);

    expect(world.lines('drain-cancelled')).toMatchObject([{ reason: 'PodInFlight', pod: 'default/db-0' }]);
  });

  it.each<[string, Partial<Workload>]>([
    ['NewWorkload', {}],
    ['PodInFlight', { nominatedSeconds: 60 }],
  ])('looks once more under the lease, and gives way to %s', async (reason, late) => {
    const world = drainWorld([], { settings: { scanIntervalMs: 5 * MINUTE_MS } });
    const lease = world.faults.hold(({ run, subject }) => run.kind === 'drain' && subject.includes('group/general'));
    await world.runUntil(() => lease.isHeld);
    world.apply({ name: 'late', cpu: 3, tolerations: TOLERATE_EVERYTHING, ...late });
    await world.run(2 * SECOND_MS);
    lease.release();
    await world.runUntil(() => world.lines('node-restored').length > 0, 20 * SECOND_MS);

    expect(world.lines('node-restored')).toMatchObject([{ reason }]);
    expect(world.desired('general')).toBe(2);
  });

  it('ends the drain, and tries no other, when a pod that tolerates every taint comes back', async () => {
    const world = drainWorld([{ name: 'tolerant', tolerations: TOLERATE_EVERYTHING }]);
    await world.runUntil(() => world.lines('drain-failed').length > 0);
    await world.run(10 * SECOND_MS);

    expect(world.lines('drain-failed')).toMatchObject([
      { reason: 'NewWorkload', pod: expect.stringContaining('tolerant') },
    ]);
    expect(isOpen(world, 'general-2')).toBe(true);

    await world.run(2 * HOUR_MS);
    expect(world.lines('drain-started')).toHaveLength(1);
    expect(world.desired('general')).toBe(2);
  });
});

describe('what a drain waits for', () => {
  const csi = { name: CSI_NODE_PLUGIN, kind: 'DaemonSet', cpu: 0.1 } as const;
  const withVolume = (detachSeconds: number) =>
    drainWorld([{ name: 'db', kind: 'StatefulSet', volume: { detachSeconds } }], {
      workloads: [csi],
      settings: { loadBalancerDrainTimeMs: 0 },
    });

  it('keeps the CSI pod running until the volume is detached, and then evicts it once', async () => {
    const world = withVolume(20);
    await world.runUntil(() => !world.node('general-2'));

    const [db, daemon, ...others] = world.lines('pod-evicted');
    expect([db?.pod, daemon?.pod, others]).toEqual(['default/db-0', expect.stringContaining('csi'), []]);
    expect(daemon!.atMs - db!.atMs).toBeGreaterThan(20 * SECOND_MS);
    expect(world.lines('drain-waiting').map(({ reason }) => reason)).toContain('VolumesAttached');
  });

  it('waits for a volume only so long', async () => {
    const world = withVolume(3600);
    await world.runUntil(() => !world.node('general-2'));

    const waitedMs = timeOf(world, 'instance-terminated') - timeOf(world, 'pod-evicted');
    expect(waitedMs).toBeGreaterThan(2 * MINUTE_MS);
    expect(waitedMs).toBeLessThan(3 * MINUTE_MS);
  });

  it('takes an empty node out of its load balancers, and gives them time', async () => {
    const world = drainWorld([]);
    await world.runUntil(() => isTainted(world, 'general-2'));
    expect(world.node('general-2')?.metadata.labels).toHaveProperty([EXCLUSION_LABEL]);

    await world.runUntil(() => !world.node('general-2'));
    expect(timeOf(world, 'instance-terminated') - timeOf(world, 'node-tainted')).toBeGreaterThanOrEqual(MINUTE_MS);
  });

  it('waits for a delay-deletion annotation to be lifted', async () => {
    const key = 'delay-deletion.cluster-autoscaler.kubernetes.io/backup';
    const world = drainWorld([], { settings: { nodeDeletionDelayTimeoutMs: HOUR_MS } });
    world.people.annotate('general-2', { [key]: 'true' });
    await world.run(20 * MINUTE_MS);
    expect(isTainted(world, 'general-2')).toBe(true);

    world.people.annotate('general-2', { [key]: 'false' });
    await world.runUntil(() => !world.node('general-2'), 5 * MINUTE_MS);
  });
});

describe('budgets', () => {
  async function refusedWorld() {
    const world = drainWorld([{ name: 'web' }]);
    await world.runUntil(() => isTainted(world, 'general-2'));
    world.setBudget('web', 1);
    return world;
  }

  it('waits for a budget that refuses and then allows', async () => {
    const world = await refusedWorld();
    await world.run(MINUTE_MS);
    expect(world.lines('pod-evicted')).toEqual([]);

    world.setBudget('web', 0);
    await world.runUntil(() => !world.node('general-2'), 5 * MINUTE_MS);
    expect(world.lines('drain-started')).toHaveLength(1);
  });

  it('gives the node back when a budget keeps refusing', async () => {
    const world = await refusedWorld();
    await world.run(3 * MINUTE_MS);

    expect(world.lines('drain-failed')).toMatchObject([
      { reason: 'NotEnoughPdb', pod: expect.stringContaining('web') },
    ]);
    expect(isOpen(world, 'general-2')).toBe(true);
  });

  it('evicts in turn the slow pods of a StatefulSet that allows one disruption', async () => {
    const slow = { graceSeconds: 1200, shutdownSeconds: Infinity };
    const world = drainWorld([
      { name: 'db', kind: 'StatefulSet', replicas: 2, cpu: 0.5, ...slow, on: ['general-2', 'general-2'] },
    ]);
    world.setBudget('db', 1);
    await world.runUntil(() => !world.node('general-2'));

    const [first, second] = world.lines('pod-evicted');
    expect(second!.atMs - first!.atMs).toBeGreaterThan(20 * MINUTE_MS);
    expect(world.lines('drain-failed')).toEqual([]);
  });
});

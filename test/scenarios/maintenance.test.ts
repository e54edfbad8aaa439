import { describe, expect, it } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { TOLERATE_EVERYTHING, type Workload } from '../../sim/cluster/workload.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { namesOf, readyCount, watchService } from './service-watch.js';
import { isOpen, isTainted, lastVerdict, nodesOf, TERMINATE, timeOf } from './support.js';

const FORTNIGHT_MS = 14 * DAY_MS;

describe('a notice that arrives while a new deployment reaches the wrong cluster', () => {
  it('is acted on once it reaches the right one', async () => {
    const world = new World({
      groups: [{ name: 'pool', desiredCapacity: 1 }],
      workloads: [{ name: 'web', cpu: 3, on: ['pool-1'] }],
    });
    world.pointAtAnotherCluster();
    world.account.scheduleMaintenance(world.instanceId('pool-1'), FORTNIGHT_MS);
    await world.run(30 * SECOND_MS);
    world.reachedCluster = world.cluster;
    await world.run(15 * MINUTE_MS);
    expect([world.nodeNames(), nodesOf(world, 'web')]).toEqual([['pool-2'], ['pool-2']]);
  });
});

describe('28: one maintenance event for every node', () => {
  /** Each node is filled by one replica of a service that has no budget. */
  async function announced(inMs: number, group: Partial<GroupSpec> = {}, web: Partial<Workload> = {}) {
    const names = namesOf('pool', group.desiredCapacity ?? 4);
    const world = new World({
      groups: [{ name: 'pool', desiredCapacity: names.length, ...group }],
      workloads: [{ name: 'web', cpu: 3, on: names, readySeconds: 60, ...web }],
    });
    await world.run(90 * SECOND_MS);
    const seen = watchService(world, 'web', 'pool');
    const ids = names.map((name) => world.instanceId(name));
    const maintenance = world.account.scheduleMaintenance(ids, inMs);
    const left = () => names.filter((name) => world.node(name));
    const isReplaced = () => left().length === 0 && readyCount(world, 'web') === names.length;
    return { world, names, seen, maintenance, left, isReplaced, startsAtMs: world.clock.nowMs() + inMs };
  }

  it('replaces 20 nodes in turn, room first', async () => {
    const { world, seen, isReplaced } = await announced(FORTNIGHT_MS, { desiredCapacity: 20, maxSize: 40 });
    await world.runUntil(isReplaced, 90 * MINUTE_MS);

    expect(seen.leastReady).toBeGreaterThanOrEqual(15);
    expect(seen.longestPendingMs).toBeLessThan(10 * SECOND_MS);
    expect(seen.mostDesired).toBeLessThanOrEqual(23);
    expect([seen.launches, seen.killed, world.desired('pool')]).toEqual([20, [], 20]);
  });

  it('touches nothing at the maximum, says what is needed, and goes on once that is done', async () => {
    const { world, names, seen, isReplaced } = await announced(FORTNIGHT_MS, { maxSize: 4 });
    await world.runUntil(() => world.autoscaler.latestMetrics?.TroubledDrains);

    expect([seen.leastReady, names.filter((name) => isOpen(world, name))]).toEqual([4, names]);
    expect(JSON.stringify(lastVerdict(world, 'pool-1'))).toMatch(/maximum/i);

    world.account.updateGroup('pool', { maxSize: 5 });
    await world.runUntil(isReplaced);
    await world.run(10 * MINUTE_MS);
    expect([seen.leastReady, world.desired('pool'), world.autoscaler.latestMetrics?.TroubledDrains]).toEqual([3, 4, 0]);
  });

  it('evicts nothing while launches fail, and goes on once they work', async () => {
    const { world, seen, isReplaced } = await announced(FORTNIGHT_MS);
    world.account.failLaunches('pool', 'We currently do not have sufficient capacity.');
    await world.run(40 * MINUTE_MS);
    expect([seen.leastReady, world.lines('pod-evicted')]).toEqual([4, []]);

    world.account.failLaunches('pool', undefined);
    await world.runUntil(isReplaced, 2 * HOUR_MS);
    expect([seen.leastReady, world.desired('pool')]).toEqual([3, 4]);
    expect(seen.longestPendingMs).toBeLessThan(10 * SECOND_MS);
  });

  it('gives way at the maximum only when the longest grace plus an hour is left, and keeps that grace', async () => {
    const web = { graceSeconds: 600, shutdownSeconds: 590 };
    const { world, seen, isReplaced, startsAtMs } = await announced(100 * MINUTE_MS, { maxSize: 4 }, web);
    await world.runUntil(isReplaced, 2 * HOUR_MS);

    const leadsMs = world.lines('pod-evicted').map(({ atMs }) => startsAtMs - atMs);
    expect(leadsMs).toHaveLength(4);
    expect(Math.max(...leadsMs)).toBeLessThanOrEqual(70 * MINUTE_MS);
    expect(Math.min(...leadsMs)).toBeGreaterThan(10 * MINUTE_MS);
    expect([seen.killed, world.desired('pool')]).toEqual([[], 4]);
  });

  it('leaves no surplus when a budget holds the pods until AWS ends the instances', async () => {
    const { world, seen, isReplaced } = await announced(20 * MINUTE_MS);
    world.setBudget('web', 4);
    await world.runUntil(isReplaced);
    await world.expectToSettle(2 * HOUR_MS);

    expect([world.lines('pod-evicted'), seen.killed.length, world.desired('pool')]).toEqual([[], 4, 4]);
  });

  it('stops when the event is closed, and leaves a cordon that is not its own', async () => {
    const { world, seen, maintenance, left } = await announced(FORTNIGHT_MS);
    world.people.cordon('pool-4');
    await world.runUntil(() => left().length === 3);
    const staying = left();
    maintenance.close();
    await world.expectToSettle(2 * HOUR_MS);

    expect(left().length).toBeGreaterThanOrEqual(staying.length - 1);
    expect(left().filter((name) => !isOpen(world, name))).toEqual(left().filter((name) => name === 'pool-4'));
    expect([seen.leastReady, world.desired('pool'), readyCount(world, 'web')]).toEqual([3, 4, 4]);
  });

  it('still meets a second event when the first is closed', async () => {
    const { world, names, seen, maintenance, isReplaced } = await announced(80 * MINUTE_MS, { maxSize: 4 });
    const ids = names.map((name) => world.instanceId(name));
    world.account.scheduleMaintenance(ids, 90 * MINUTE_MS);
    await world.run(5 * MINUTE_MS);
    maintenance.close();
    await world.runUntil(isReplaced, 2 * HOUR_MS);

    expect(seen.killed).toEqual([]);
  });

  it('lets the old time pass when the event is put off', async () => {
    const { world, names, seen, maintenance, left } = await announced(80 * MINUTE_MS, { maxSize: 4 });
    await world.run(5 * MINUTE_MS);
    maintenance.reschedule(FORTNIGHT_MS);
    await world.run(80 * MINUTE_MS);

    expect([seen.leastReady, left()]).toEqual([4, names]);
  });

  it('meets the new time when the event is brought forward', async () => {
    const { world, seen, maintenance, isReplaced } = await announced(FORTNIGHT_MS, { maxSize: 4 });
    await world.run(5 * MINUTE_MS);
    expect(seen.leastReady).toBe(4);
    maintenance.reschedule(40 * MINUTE_MS);
    await world.runUntil(isReplaced);

    expect([seen.killed, world.desired('pool')]).toEqual([[], 4]);
  });
});

describe('maintenance that is far off', () => {
  async function announced(workloads: Workload[], maxSize: number) {
    const world = new World({
      groups: [{ name: 'pool', desiredCapacity: 3, maxSize }],
      workloads,
      settings: { scanIntervalMs: 2 * MINUTE_MS },
    });
    await world.run(3 * MINUTE_MS);
    const announce = (inMs = FORTNIGHT_MS) =>
      world.account.scheduleMaintenance(
        namesOf('pool', 3).map((name) => world.instanceId(name)),
        inMs,
      );
    return { world, announce };
  }
  const web = { name: 'web', cpu: 3, on: namesOf('pool', 3) };

  it('is no reason to take dead nodes that a repair would leave', async () => {
    const { world, announce } = await announced([{ ...web, kind: 'StatefulSet', volume: { isLocal: true } }], 3);
    announce();
    await world.run(5 * MINUTE_MS);
    world.machines.killKubelet(world.machines.instanceNamed('pool-1'));
    await world.run(40 * MINUTE_MS);

    expect(world.lines('drain-started')).toEqual([]);
    expect(lastVerdict(world, 'pool-1')?.details?.blockers).toMatchObject([{ reason: 'LocalVolume' }]);
  });

  it('does not keep a dead node from its repair', async () => {
    const { world, announce } = await announced([web], 3);
    announce();
    world.machines.killKubelet(world.machines.instanceNamed('pool-1'));

    expect(await world.runUntil(() => world.lines('drain-started').length > 0)).toBeGreaterThan(20 * MINUTE_MS);
    expect(world.lines('drain-started')).toMatchObject([{ node: 'pool-1', reason: 'repair' }]);
  });

  it.each<[string, Partial<Workload>]>([
    ['RestartFailed', { quotaPods: 1 }],
    ['PodComesBack', { tolerations: TOLERATE_EVERYTHING, on: Array(3).fill('pool-1') }],
  ])('puts a node with %s back in the queue, and drains it in time', async (reason, operator) => {
    const { world, announce } = await announced([web, { name: 'operator', cpu: 0.2, on: ['pool-1'], ...operator }], 9);
    announce(3 * HOUR_MS);
    await world.run(80 * MINUTE_MS);

    expect([isOpen(world, 'pool-1'), world.node('pool-2'), world.node('pool-3')]).toEqual([true, undefined, undefined]);
    expect(lastVerdict(world, 'pool-1')?.details?.blockers).toContainEqual(expect.objectContaining({ reason }));
    expect([world.lines('drain-failed').length, world.autoscaler.latestMetrics?.TroubledDrains]).toEqual([1, 1]);
    await world.runUntil(() => isTainted(world, 'pool-1'), 50 * MINUTE_MS);
  });

  it('leaves a node that has opted out until its last hour', async () => {
    const { world, announce } = await announced([web], 9);
    world.people.annotate('pool-1', { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' });
    announce(2 * HOUR_MS);

    expect(await world.runUntil(() => isTainted(world, 'pool-1'), 70 * MINUTE_MS)).toBeGreaterThan(59 * MINUTE_MS);
  });
});

it("evicts a pod with no room in time for its grace period, before someone else's hook times out", async () => {
  const world = new World({
    groups: [{ name: 'pool', desiredCapacity: 2, maxSize: 2, hook: { name: 'theirs', heartbeatTimeoutSeconds: 300 } }],
    workloads: [{ name: 'web', cpu: 3, on: ['pool-1', 'pool-2'] }],
  });
  await world.run(90 * SECOND_MS);
  const seen = watchService(world, 'web', 'pool');
  world.account.updateGroup('pool', { maxSize: 1, desiredCapacity: 1 });
  await world.run(10 * MINUTE_MS);

  expect([seen.killed, world.lines('pod-evicted')]).toMatchObject([[], [{ details: { graceSeconds: 30 } }]]);
});

describe('31: an instance that waits under a hook that the settings do not name', () => {
  const HOOK_MS = 40 * MINUTE_MS;

  async function held(settings: WorldOptions['settings'] = {}) {
    const world = new World({
      groups: [
        { name: 'pool', desiredCapacity: 1, hook: { name: 'backup', heartbeatTimeoutSeconds: HOOK_MS / SECOND_MS } },
      ],
      workloads: [
        { name: 'web', cpu: 1.5, on: ['pool-1', 'pool-1'], readySeconds: 60, graceSeconds: 300, shutdownSeconds: 290 },
      ],
      settings: { lifecycleHookNames: ['drain'], ...settings },
    });
    await world.run(90 * SECOND_MS);
    world.account.expireInstance(world.instanceId('pool-1'));
    return { world, seen: watchService(world, 'web', 'pool'), calls: world.watchCalls() };
  }

  it.each([[['drain']], [[]]])(
    'is drained a replica at a time, and its hook left alone, with hooks %j named',
    async (lifecycleHookNames) => {
      const { world, seen, calls } = await held({ lifecycleHookNames });
      await world.runUntil(() => nodesOf(world, 'web').every((name) => name === 'pool-2'), 20 * MINUTE_MS);
      const emptiedAtMs = world.clock.nowMs();
      expect(emptiedAtMs - world.lines('pod-evicted').at(-1)!.atMs).toBeGreaterThanOrEqual(290 * SECOND_MS);
      await world.runUntil(() => !world.node('pool-1'));
      await world.run(2 * MINUTE_MS);

      expect(seen).toMatchObject({ leastReady: 1, killed: [], launches: 1, mostDesired: 1 });
      expect(seen.longestPendingMs).toBeLessThan(10 * SECOND_MS);
      expect(calls.filter(({ service, isWrite }) => service === 'autoscaling' && isWrite)).toEqual([]);
      expect(world.records.open()).toEqual([]);
    },
  );

  it('keeps its pods running while the group cannot launch its replacement', async () => {
    const { world, seen } = await held();
    world.account.failLaunches('pool', 'We currently do not have sufficient capacity.');
    await world.run(10 * MINUTE_MS);
    expect(seen.leastReady).toBe(2);

    world.account.failLaunches('pool', undefined);
    const workingAtMs = world.clock.nowMs();
    await world.runUntil(() => !world.node('pool-1'));
    expect(timeOf(world, 'pod-evicted')).toBeGreaterThan(workingAtMs);
    expect([seen.leastReady, seen.killed, world.desired('pool')]).toEqual([1, [], 1]);
  });

  it.each<[string, WorldOptions['settings'], (world: World) => void]>([
    ['someone else has cordoned it', {}, (world) => world.people.cordon('pool-1')],
    ['interruptions are not handled', { handleInterruptions: false }, () => undefined],
  ])('is not drained when %s, and its replacement is kept for its pods', async (_when, settings, prepare) => {
    const { world, seen } = await held(settings);
    prepare(world);
    await world.run(HOOK_MS - MINUTE_MS);
    expect([seen.leastReady, isTainted(world, 'pool-1'), isOpen(world, 'pool-2')]).toEqual([2, false, true]);

    await world.run(5 * MINUTE_MS);
    expect([nodesOf(world, 'web'), seen.launches, world.desired('pool')]).toEqual([['pool-2', 'pool-2'], 1, 1]);
  });
});

describe('a termination that was lost, before a late pod sent the drain back', () => {
  it.each([[['drain']], [[]]])('is not waited for once AWS ends the instance, with the hooks %j', async (names) => {
    const hook = names[0] === undefined ? undefined : { name: names[0], heartbeatTimeoutSeconds: 300 };
    const world = new World({
      groups: [{ name: 'pool', desiredCapacity: 2, minSize: 2, hook }],
      settings: { lifecycleHookNames: names },
    });
    const id = world.instanceId('pool-1');
    const lost = world.faults.once(TERMINATE, 'lost-request');
    world.account.scheduleMaintenance(id, 40 * MINUTE_MS);
    await world.runUntil(() => lost.hits);
    world.apply({ name: 'late', cpu: 0.5, kind: 'Job', runSeconds: 300, on: ['pool-1'] });
    await world.runUntil(() => world.records.ofInstance(id)?.stage === 'evict');
    const read = world.faults.hold(
      ({ run }) => run.kind === 'drain' && world.records.ofInstance(id)?.stage === 'terminate',
    );
    await world.runUntil(() => read.isHeld);
    world.account.expireInstance(id);
    read.release();
    await world.runUntil(() => world.records.ofInstance(id)?.phase === 'done', 5 * MINUTE_MS);
    await world.expectToSettle();
    expect([world.node('pool-1'), world.desired('pool')]).toEqual([undefined, 2]);
  });
});

it('records maintenance of the first instance of a cluster, before that has joined', async () => {
  const world = new World({ groups: [{ name: 'general' }], workloads: [{ name: 'web' }] });
  await world.runUntil(() => world.account.group('general').instances.length > 0);
  const { id } = world.account.group('general').instances[0]!;
  world.account.scheduleMaintenance(id, 5 * HOUR_MS);
  await world.run(5 * MINUTE_MS);
  expect(world.records.all()).toMatchObject([{ instanceId: id, cause: 'maintenance' }]);
});

it('drains an instance that joined unseen, although the time of its maintenance has passed', async () => {
  const world = new World({ groups: [{ name: 'general' }], workloads: [{ name: 'web' }] });
  await world.runUntil(() => world.account.group('general').instances.length > 0);
  const { id } = world.account.group('general').instances[0]!;
  const maintenance = world.account.scheduleMaintenance(id, 3 * MINUTE_MS);
  await world.run(10 * SECOND_MS);
  world.autoscaler.triggers.isEnabled = false;
  maintenance.reschedule(HOUR_MS);
  await world.run(5 * MINUTE_MS);
  world.autoscaler.triggers.isEnabled = true;
  await world.run(15 * MINUTE_MS);
  expect([world.lines('drain-cancelled'), nodesOf(world, 'web')]).toEqual([[], ['general-2']]);
});

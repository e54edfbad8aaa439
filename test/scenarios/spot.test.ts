import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { World } from '../../sim/world.js';
import { namesOf, readyCount, watchService } from './service-watch.js';
import { isOpen, lastVerdict, nodesOf, TERMINATE } from './support.js';

const NO_CAPACITY = 'There is no Spot capacity available that matches your request.';

describe('29: a spot warning for three pods, of which one may be unavailable', () => {
  async function spotWorld(group: Partial<GroupSpec> = {}) {
    const world = new World({
      groups: [{ name: 'pool', isSpot: true, desiredCapacity: 1, ...group }],
      workloads: [{ name: 'web', on: Array(3).fill('pool-1'), readySeconds: 5 }],
    });
    world.setBudget('web', 2);
    await world.run(90 * SECOND_MS);
    const calls = world.watchCalls();
    const resizes = () =>
      calls.filter(({ operation }) => operation === 'SetDesiredCapacity').map(({ subject }) => subject);
    const warn = () => world.account.interruptSpot(world.instanceId('pool-1'));
    return { world, resizes, warn, seen: watchService(world, 'web', 'pool') };
  }

  const outcomeOf = (world: World) => ({
    ready: readyCount(world, 'web'),
    nodes: world.nodeNames().length,
    desired: world.desired('pool'),
  });
  const AS_BEFORE = { ready: 3, nodes: 1, desired: 1 };

  it('asks for a node within seconds, moves every pod to it, and leaves no surplus', async () => {
    const { world, resizes, warn, seen } = await spotWorld();
    warn();
    await world.runUntil(() => world.desired('pool') === 2, 5 * SECOND_MS);
    await world.run(5 * MINUTE_MS);

    expect(seen).toMatchObject({ leastReady: 2, killed: [], launches: 1 });
    expect([resizes(), outcomeOf(world)]).toEqual([['pool 2'], AS_BEFORE]);
  });

  it('asks in one write when the pods need several nodes', async () => {
    const { world, resizes, warn, seen } = await spotWorld({ maxSize: 1 });
    world.addGroup({ name: 'small', instanceType: 'm5.large' });
    warn();
    await world.run(5 * MINUTE_MS);

    expect([resizes(), seen.killed, outcomeOf(world)]).toEqual([['small 3'], [], { ready: 3, nodes: 3, desired: 0 }]);
  });

  it('buys nothing when the pods fit elsewhere', async () => {
    const { world, warn, seen } = await spotWorld({ desiredCapacity: 2 });
    warn();
    await world.run(5 * MINUTE_MS);

    expect(seen).toMatchObject({ leastReady: 2, killed: [], launches: 0 });
    expect(outcomeOf(world)).toEqual(AS_BEFORE);
  });

  it.each([
    ['before the warning', 20 * SECOND_MS],
    ['with the warning', 0],
  ])('buys nothing when Capacity Rebalancing hears %s', async (_when, leadMs) => {
    const { world, resizes, warn, seen } = await spotWorld({ hasCapacityRebalancing: true });
    world.account.recommendRebalance(world.instanceId('pool-1'));
    await world.run(leadMs);
    warn();
    await world.run(5 * MINUTE_MS);

    expect([resizes(), seen.launches, outcomeOf(world)]).toEqual([[], 1, AS_BEFORE]);
  });

  it('has the pods running again soon after the instance, at the maximum', async () => {
    const { world, warn, seen } = await spotWorld({ maxSize: 1 });
    warn();
    await world.run(5 * MINUTE_MS);

    expect([seen.launches, outcomeOf(world)]).toEqual([1, AS_BEFORE]);
  });

  it('turns to another group in time when launches fail', async () => {
    const { world, warn, seen } = await spotWorld();
    world.addGroup({ name: 'fallback', instanceType: 'm5.2xlarge' });
    world.account.failLaunches('pool', NO_CAPACITY);
    warn();
    await world.run(5 * MINUTE_MS);

    expect(seen).toMatchObject({ leastReady: 2, killed: [] });
    expect([outcomeOf(world), world.desired('fallback')]).toEqual([{ ready: 3, nodes: 1, desired: 0 }, 1]);
  });

  it('leaves no surplus when the budget holds the pods to the deadline', async () => {
    const { world, warn, seen } = await spotWorld();
    world.setBudget('web', 3);
    warn();
    await world.runUntil(() => seen.killed.length > 0, 3 * MINUTE_MS);
    expect([world.lines('pod-evicted'), world.nodeNames()]).toEqual([[], ['pool-1', 'pool-2']]);
    await world.run(3 * MINUTE_MS);

    expect([seen.launches, outcomeOf(world)]).toEqual([1, AS_BEFORE]);
  });

  it('leaves no surplus when AWS ends the instance first', async () => {
    const { world, warn, seen } = await spotWorld();
    const refusals = world.faults.repeat(TERMINATE, 'throttle');
    warn();
    await world.runUntil(() => !world.node('pool-1'));
    refusals.stop();
    await world.expectToSettle(2 * HOUR_MS);

    expect(seen).toMatchObject({ leastReady: 2, killed: [], mostDesired: 2 });
    expect(outcomeOf(world)).toEqual(AS_BEFORE);
  });

  it('moves the pods of a node that someone else has cordoned', async () => {
    const { world, warn, seen } = await spotWorld();
    world.people.cordon('pool-1');
    warn();
    await world.run(5 * MINUTE_MS);

    expect(seen).toMatchObject({ leastReady: 2, killed: [], launches: 1 });
    expect(outcomeOf(world)).toEqual(AS_BEFORE);
  });
});

describe('a spot warning for a service with no budget', () => {
  async function warned(replicas: number, desiredCapacity: number) {
    const world = new World({
      groups: [{ name: 'pool', isSpot: true, desiredCapacity }],
      workloads: [{ name: 'web', on: Array(replicas).fill('pool-1'), readySeconds: 10, graceSeconds: 10 }],
      timings: { bootDelayMs: 5 * MINUTE_MS },
      settings: { scanIntervalMs: 10 * SECOND_MS },
    });
    await world.run(90 * SECOND_MS);
    const seen = watchService(world, 'web', 'pool');
    world.account.interruptSpot(world.instanceId('pool-1'));
    return { world, seen };
  }

  it.each([1, 2, 3])('keeps %i replicas in service while there is time', async (replicas) => {
    const { world, seen } = await warned(replicas, 2);
    await world.run(3 * MINUTE_MS);

    expect(seen).toMatchObject({ leastReady: Math.max(1, replicas - 1), killed: [] });
    expect(nodesOf(world, 'web')).toEqual(Array(replicas).fill('pool-2'));
  });

  it('lets pods with no room serve until their grace only just fits', async () => {
    const { world, seen } = await warned(2, 1);

    expect(await world.runUntil(() => seen.leastReady < 2)).toBeGreaterThan(80 * SECOND_MS);
    await world.run(MINUTE_MS);
    expect(world.lines('pod-evicted')).toMatchObject(Array(2).fill({ details: { graceSeconds: 10 } }));
  });
});

it('30: taints and evicts on 100 warned nodes while Auto Scaling allows two calls a second', async () => {
  const names = namesOf('pool', 100);
  const world = new World({
    groups: [{ name: 'pool', isSpot: true, desiredCapacity: 100, maxSize: 200 }],
    workloads: [{ name: 'web', cpu: 3, on: names }],
  });
  await world.run(90 * SECOND_MS);
  const seen = watchService(world, 'web', 'pool');
  world.account.limitAutoScalingCalls(2);
  const warnedAtMs = new Map<string | undefined, number>();
  for (const name of names) {
    warnedAtMs.set(name, world.clock.nowMs());
    world.account.interruptSpot(world.instanceId(name));
    await world.run(600);
  }
  await world.run(2 * MINUTE_MS);

  const taintDelaysMs = world.lines('node-tainted').map(({ node, atMs }) => atMs - warnedAtMs.get(node)!);
  expect(new Set(world.lines('pod-evicted').map(({ node }) => node)).size).toBe(100);
  expect([taintDelaysMs.length, seen.killed]).toEqual([100, []]);
  expect(Math.max(...taintDelaysMs)).toBeLessThan(5 * SECOND_MS);
  await world.runUntil(() => readyCount(world, 'web') === 100, 3 * MINUTE_MS);
  // The embedded account has no SDK before it to repeat a throttled read, so scale-down needs the limit lifted.
  world.account.limitAutoScalingCalls(undefined);
  await world.runUntil(() => world.desired('pool') === 100 && world.nodeNames().length === 100);
});

describe('34: an empty on-demand base beneath busy spot instances', () => {
  const overrides = [{ instanceType: 'm5.xlarge' }];

  function basedWorld(desiredCapacity = 3) {
    return new World({
      groups: [{ name: 'pool', isSpot: true, overrides, onDemandBaseUnits: 1, desiredCapacity }],
      workloads: [{ name: 'web', cpu: 3, on: ['pool-2', 'pool-3'] }],
    });
  }

  it.each(['answers', 'fails'])('stays when EC2 %s', async (state) => {
    const world = basedWorld();
    if (state === 'fails') world.faults.repeat('DescribeInstances', 'server-error');
    await world.run(30 * MINUTE_MS);

    expect([world.nodeNames(), isOpen(world, 'pool-1')]).toEqual([namesOf('pool', 3), true]);
    expect(lastVerdict(world, 'pool-1')?.details?.holds).toContainEqual(
      expect.objectContaining({ reason: 'OnDemandBase' }),
    );
  });

  it('stays although it is the youngest, while an empty spot instance goes', async () => {
    const world = basedWorld(4);
    world.account.expireInstance(world.instanceId('pool-1'));
    await world.run(40 * MINUTE_MS);

    expect(world.machines.instanceNamed('pool-5').isSpot).toBe(false);
    expect([world.nodeNames(), nodesOf(world, 'web')]).toEqual([
      ['pool-2', 'pool-3', 'pool-5'],
      ['pool-2', 'pool-3'],
    ]);
  });

  it('is replaced for maintenance at no cost to a spot instance', async () => {
    const world = basedWorld();
    await world.run(90 * SECOND_MS);
    world.account.scheduleMaintenance(world.instanceId('pool-1'), 48 * HOUR_MS);
    await world.run(30 * MINUTE_MS);

    expect(world.account.group('pool').instances.map(({ isSpot }) => isSpot)).toEqual([true, true, false]);
    expect([world.node('pool-1'), nodesOf(world, 'web')]).toEqual([undefined, ['pool-2', 'pool-3']]);
  });
});

it('leaves Capacity Rebalancing its replacement, however soon empty nodes may go', async () => {
  const world = new World({
    groups: [{ name: 'pool', isSpot: true, desiredCapacity: 1, hasCapacityRebalancing: true }],
    workloads: [{ name: 'web', cpu: 3, on: ['pool-1'] }],
    settings: { scaleDownUnneededTimeMs: 0 },
    timings: { healthCheckDelayMs: 5 * MINUTE_MS },
  });
  const seen = watchService(world, 'web', 'pool');
  world.account.recommendRebalance(world.instanceId('pool-1'));
  await world.run(20 * MINUTE_MS);

  expect([seen.launches, nodesOf(world, 'web'), world.desired('pool')]).toEqual([1, ['pool-2'], 1]);
});

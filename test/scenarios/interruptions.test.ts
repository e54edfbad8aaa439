import { describe, expect, it } from 'vitest';
import { requestCancel } from '../../lambda/drain/requests.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { announceMaintenance } from '../../sim/account/events.js';
import type { BridgeEvent, GroupSpec } from '../../sim/account/types.js';
import type { Workload } from '../../sim/cluster/workload.js';
import type { Call } from '../../sim/runtime/call.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { changesIn, EVICTED, isOpen, isTainted, nodesOf, operate, SAFE_TO_EVICT, timeOf } from './support.js';

async function busyWorld(
  group: Partial<GroupSpec>,
  web: Partial<Workload> = {},
  settings: WorldOptions['settings'] = {},
) {
  const world = new World({
    groups: [{ name: 'pool', desiredCapacity: 1, ...group }],
    workloads: [{ name: 'web', cpu: 3, on: ['pool-1'], ...EVICTED, ...web }],
    settings,
  });
  await world.run(90 * SECOND_MS);
  return world;
}

const terminateByHand = (world: World, node: string) =>
  world.account.call('autoscaling', 'TerminateInstanceInAutoScalingGroup', {
    InstanceId: world.instanceId(node),
    ShouldDecrementDesiredCapacity: false,
  });

describe('a spot warning', () => {
  it('starts a drain at once, asks for the replacement, and leaves no surplus', async () => {
    const world = await busyWorld({ isSpot: true });
    world.account.interruptSpot(world.instanceId('pool-1'));
    await world.runUntil(() => isTainted(world, 'pool-1'), 3 * SECOND_MS);
    await world.run(10 * MINUTE_MS);

    expect(nodesOf(world, 'web')).toEqual(['pool-2']);
    expect([world.lines('scale-up').length, world.desired('pool')]).toEqual([1, 1]);
    expect(world.records.open()).toEqual([]);
  });

  it('asks another group for room at the same moment when its own is backed off', async () => {
    const world = await busyWorld({ isSpot: true });
    world.account.failLaunches('pool', 'There is no Spot capacity available that matches your request.');
    world.addGroup({ name: 'fallback', instanceType: 'm5.2xlarge' });
    world.account.updateGroup('pool', { desiredCapacity: 2 });
    await world.runUntil(() => world.lines('capacity-withdrawn').length > 0);
    world.account.interruptSpot(world.instanceId('pool-1'));

    expect(await world.runUntil(() => world.desired('fallback') === 1)).toBeLessThan(5 * SECOND_MS);
  });

  it('fits grace into the two minutes, even for a pod that asks to stay', async () => {
    const web = { graceSeconds: 3600, shutdownSeconds: Infinity, annotations: { [SAFE_TO_EVICT]: 'false' } };
    const world = await busyWorld({ isSpot: true }, web);
    world.account.interruptSpot(world.instanceId('pool-1'));
    await world.run(10 * SECOND_MS);

    const graceSeconds = world.lines('pod-evicted')[0]?.details?.graceSeconds;
    expect(graceSeconds).toBeGreaterThan(100);
    expect(graceSeconds).toBeLessThan(120);
  });

  it('does not wait for the iteration lock, and cannot be cancelled', async () => {
    const world = await busyWorld({ isSpot: true }, { shutdownSeconds: Infinity });
    const read = world.faults.hold('DescribeAutoScalingGroups');
    await world.runUntil(() => read.isHeld);
    world.account.interruptSpot(world.instanceId('pool-1'));
    await world.runUntil(() => world.lines('pod-evicted').length > 0, 8 * SECOND_MS);

    await expect(operate(world, (context) => requestCancel(context, 'pool-1'))).rejects.toThrow('cannot be cancelled');
    expect(isTainted(world, 'pool-1')).toBe(true);
  });

  it('wakes a voluntary drain from a long wait, under the same removal id', async () => {
    const world = new World({
      groups: [{ name: 'pool', desiredCapacity: 2, isSpot: true }],
      workloads: [
        { name: 'anchor', cpu: 2.5, on: ['pool-1'] },
        { name: 'db', on: ['pool-2'] },
      ],
      settings: { scaleDownUnneededTimeMs: MINUTE_MS, nodeDeleteDelayAfterTaintMs: 10 * MINUTE_MS },
    });
    await world.runUntil(() => isTainted(world, 'pool-2'));
    await world.run(10 * SECOND_MS);
    world.account.interruptSpot(world.instanceId('pool-2'));
    await world.runUntil(() => !world.pods('db').some(({ spec }) => spec.nodeName === 'pool-2'), 30 * SECOND_MS);

    expect(world.lines('interruption')[0]?.removalId).toBe(world.lines('drain-started')[0]?.removalId);
  });

  it('is harmless when repeated, or about an instance of another cluster', async () => {
    const world = await busyWorld({ isSpot: true });
    const foreign = world.account.addGroup({ name: 'foreign', desiredCapacity: 1, isSpot: true });
    const events: BridgeEvent[] = [];
    world.account.on('event', (event) => events.push(event));
    world.account.interruptSpot(foreign.instances[0]!.id);
    world.account.interruptSpot(world.instanceId('pool-1'));
    for (const afterMs of [0, 30 * SECOND_MS, MINUTE_MS, 5 * MINUTE_MS]) {
      await world.run(afterMs);
      for (const event of events) world.autoscaler.triggers.deliver(event);
    }
    await world.run(MINUTE_MS);

    expect(world.lines('interruption')).toMatchObject([{ node: 'pool-1' }]);
    expect(world.lines('pod-evicted')).toHaveLength(1);
    expect(world.lines('iteration-failed')).toEqual([]);
  });

  it('evicts in time although Auto Scaling throttles', async () => {
    const world = await busyWorld({ isSpot: true });
    const isAutoScaling = ({ service }: Call) => service === 'autoscaling';
    world.faults.repeat(isAutoScaling, 'throttle');
    world.account.interruptSpot(world.instanceId('pool-1'));

    expect(await world.runUntil(() => world.lines('pod-evicted').length > 0)).toBeLessThan(8 * SECOND_MS);
  });

  it('is passed over when interruptions are turned off', async () => {
    const world = await busyWorld({ isSpot: true }, {}, { handleInterruptions: false });
    const calls = world.watchCalls();
    world.account.interruptSpot(world.instanceId('pool-1'));
    await world.run(20 * SECOND_MS);

    expect(changesIn(calls)).toEqual([]);
  });
});

describe('scheduled maintenance', () => {
  it('drains with full grace, and asks for room at once', async () => {
    const world = await busyWorld({}, { graceSeconds: 1800, shutdownSeconds: Infinity });
    world.account.scheduleMaintenance(world.instanceId('pool-1'), 48 * HOUR_MS);
    await world.runUntil(() => world.desired('pool') === 2, 5 * SECOND_MS);
    await world.runUntil(() => !world.node('pool-1'));

    expect(timeOf(world, 'instance-terminated') - timeOf(world, 'pod-evicted')).toBeGreaterThan(30 * MINUTE_MS);
    expect([world.desired('pool'), nodesOf(world, 'web')]).toEqual([1, ['pool-2']]);
  });

  it('keeps its pods running until their new node is Ready', async () => {
    const world = await busyWorld({});
    world.account.scheduleMaintenance(world.instanceId('pool-1'), 48 * HOUR_MS);
    await world.runUntil(() => world.lines('pod-evicted').length > 0, 10 * MINUTE_MS);

    expect(await world.runUntil(() => nodesOf(world, 'web').includes('pool-2'))).toBeLessThan(5 * SECOND_MS);
  });

  it('gives the node back when the window passes, and the instance and its pod are still there', async () => {
    const world = await busyWorld({}, { kind: 'StatefulSet' });
    world.setBudget('web', 1);
    announceMaintenance(world.account, world.machines.instanceNamed('pool-1'), world.clock.nowMs() + HOUR_MS);
    const tookMs = await world.runUntil(() => world.lines('node-restored').length > 0, 4 * HOUR_MS);

    expect(tookMs).toBeGreaterThan(3 * HOUR_MS);
    expect(world.lines('drain-failed')).toMatchObject([{ reason: 'MaintenanceOver' }]);
    expect([isOpen(world, 'pool-1'), nodesOf(world, 'web')]).toEqual([true, ['pool-1']]);
  });

  it.each<[string, Partial<Workload>]>([
    ['asks to stay', { annotations: { [SAFE_TO_EVICT]: 'false' } }],
    ['nothing would replace', { kind: 'Pod' }],
  ])('leaves a pod that %s until its grace only just fits', async (_what, web) => {
    const world = await busyWorld({}, web);
    world.account.scheduleMaintenance(world.instanceId('pool-1'), HOUR_MS);
    const waitedMs = await world.runUntil(() => world.lines('pod-evicted').length > 0);

    expect(waitedMs).toBeGreaterThan(55 * MINUTE_MS);
    expect(waitedMs).toBeLessThan(59 * MINUTE_MS);
  });

  it('never bypasses a budget, and raises the alarm', async () => {
    const world = await busyWorld({});
    world.setBudget('web', 1);
    world.account.scheduleMaintenance(world.instanceId('pool-1'), 48 * HOUR_MS);
    await world.run(HOUR_MS);

    expect(nodesOf(world, 'web')).toEqual(['pool-1']);
    expect(world.lines('notice').at(-1)).toMatchObject({ reason: 'DrainBlocked', level: 'error', node: 'pool-1' });
    expect([isOpen(world, 'pool-1'), world.autoscaler.latestMetrics?.TroubledDrains]).toEqual([true, 1]);
    expect(world.lines('drain-failed')).toEqual([]);
  });
});

describe('a lifecycle hook that the settings name', () => {
  const hook = { name: 'drain', heartbeatTimeoutSeconds: 60 };
  const settings = { lifecycleHookNames: ['drain'] };

  it('is kept alive through a long grace period, and then completed', async () => {
    const world = await busyWorld({ hook }, { graceSeconds: 1200, shutdownSeconds: Infinity }, settings);
    const calls = world.watchCalls();
    terminateByHand(world, 'pool-1');
    const tookMs = await world.runUntil(() => !world.node('pool-1'));

    expect(tookMs).toBeGreaterThan(20 * MINUTE_MS);
    expect(tookMs).toBeLessThan(23 * MINUTE_MS);
    expect(changesIn(calls).filter((operation) => operation === 'CompleteLifecycleAction')).toHaveLength(1);
    expect([world.desired('pool'), nodesOf(world, 'web')]).toEqual([1, ['pool-2']]);
  });

  it("is completed at once after Ebbtide's own termination", async () => {
    const world = await busyWorld({ hook: { ...hook, heartbeatTimeoutSeconds: 3600 } }, {}, settings);
    world.scale('web', 0);
    await world.runUntil(() => world.desired('pool') === 0);

    expect(await world.runUntil(() => !world.node('pool-1'))).toBeLessThan(2 * MINUTE_MS);
  });
});

describe('a rebalance recommendation', () => {
  it('launches first, and drains once the new node is Ready', async () => {
    const world = await busyWorld({ isSpot: true }, {}, { handleRebalanceRecommendations: true });
    world.account.recommendRebalance(world.instanceId('pool-1'));
    await world.runUntil(() => isTainted(world, 'pool-1'), 10 * MINUTE_MS);
    expect(world.nodeNames()).toEqual(['pool-1', 'pool-2']);

    await world.runUntil(() => !world.node('pool-1'));
    expect([world.desired('pool'), nodesOf(world, 'web')]).toEqual([1, ['pool-2']]);
  });

  it('is passed over by default', async () => {
    const world = await busyWorld({ isSpot: true });
    world.account.recommendRebalance(world.instanceId('pool-1'));
    await world.run(20 * MINUTE_MS);

    expect([world.desired('pool'), isOpen(world, 'pool-1')]).toEqual([1, true]);
  });
});

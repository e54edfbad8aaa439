import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { World } from '../../sim/world.js';
import { drainWorld, TERMINATE } from './support.js';

const resizes = (world: World) =>
  world.lines('group-resized').map(({ reason, details }) => [reason, details?.from, details?.to]);

async function busyWorld() {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 1 }],
    workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
  });
  await world.run(2 * MINUTE_MS);
  return world;
}

describe('what someone else does to a group', () => {
  it('is logged once, with the node that it cost', async () => {
    const world = await busyWorld();
    world.account.updateGroup('general', { desiredCapacity: 3 });
    await world.run(4 * MINUTE_MS);
    world.account.call('autoscaling', TERMINATE, {
      InstanceId: world.instanceId('general-3'),
      ShouldDecrementDesiredCapacity: true,
    });
    await world.run(4 * MINUTE_MS);
    expect(resizes(world)).toEqual([
      ['SomeoneElse', 1, 3],
      ['SomeoneElse', 3, 2],
    ]);
    expect(world.lines('group-resized')[0]).toMatchObject({ group: 'general', dollarsPerHour: 0.384 });
    expect(world.lines('instance-left')).toMatchObject([{ group: 'general' }]);
  });

  it("is not hidden by a decrement of Ebbtide's just before", async () => {
    const world = drainWorld([{ name: 'web', cpu: 0.5 }]);
    await world.runUntil(() => world.desired('general') === 1);
    await world.run(2 * MINUTE_MS);
    world.account.updateGroup('general', { desiredCapacity: 0, maxSize: 0 });
    await world.run(2 * MINUTE_MS);
    expect(resizes(world)).toEqual([['SomeoneElse', 1, 0]]);
  });
});

describe('what Ebbtide does is not laid to someone else', () => {
  it.each([undefined, 'crash-after', 'lost-reply'] as const)('a removal, with the fault %s', async (fault) => {
    const world = drainWorld([{ name: 'web', cpu: 0.5 }]);
    if (fault) world.faults.once(TERMINATE, fault);
    await world.run(20 * MINUTE_MS);
    expect(world.desired('general')).toBe(1);
    expect([...resizes(world), ...world.lines('instance-left')]).toEqual([]);
  });

  it('a termination between the reads of the records and of the groups', async () => {
    const world = drainWorld([{ name: 'web', cpu: 0.5, graceSeconds: 90, shutdownSeconds: 80 }]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    const step = world.faults.hold(
      ({ run, operation }) =>
        run.kind !== 'iteration' && operation === 'DescribeAutoScalingGroups' && world.pods('web').length === 1,
    );
    await world.runUntil(() => step.isHeld);
    const read = world.faults.hold(
      ({ run, operation }) => run.kind === 'iteration' && operation === 'DescribeAutoScalingGroups',
    );
    await world.runUntil(() => read.isHeld);
    step.release();
    await world.runUntil(() => world.desired('general') === 1);
    read.release();
    await world.run(5 * MINUTE_MS);
    expect(resizes(world)).toEqual([]);
  });

  it.each([
    [
      'that sets off a hook',
      { hook: { name: 'drain', heartbeatTimeoutSeconds: 300 } },
      { lifecycleHookNames: ['drain'] },
    ],
    ['into a warm pool', { reusesInstances: true }, {}],
  ])('a removal %s', async (_, spec, settings) => {
    const groups = [{ name: 'general', desiredCapacity: 2, ...spec }];
    const world = drainWorld([{ name: 'web', cpu: 0.5 }], { groups, settings });
    await world.run(20 * MINUTE_MS);
    expect(world.desired('general')).toBe(1);
    expect([...resizes(world), ...world.lines('instance-left')]).toEqual([]);
  });

  it('a withdrawal', async () => {
    const world = await busyWorld();
    world.account.failLaunches('general', 'You have requested more vCPU capacity than your current vCPU limit allows.');
    world.scale('web', 3);
    await world.runUntil(() => world.lines('capacity-withdrawn').length > 0);
    await world.run(2 * MINUTE_MS);
    expect(resizes(world)).toEqual([]);
  });

  it.each(['crash-after', 'lost-reply'] as const)('a raise that met the fault %s', async (fault) => {
    const world = await busyWorld();
    world.faults.once('SetDesiredCapacity', fault);
    world.scale('web', 2);
    await world.run(8 * MINUTE_MS);
    expect(resizes(world)).toEqual([['Unknown', 1, 2]]);
  });
});

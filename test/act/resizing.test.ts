import { describe, expect, it } from 'vitest';
import { readProtectionsCopy } from '../../lambda/iteration/protection.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { AwsError } from '../../sim/account/errors.js';
import type { Call } from '../../sim/runtime/call.js';
import { World } from '../../sim/world.js';
import { changesIn, drainWorld, operate, timeOf } from '../scenarios/support.js';
import { afterPlanning, byIteration, deferrals, justBefore, protectedNodes } from './support.js';

const holdLease = (world: World) =>
  operate(world, ({ store }) => store.leases.lockGroup('general', { timeLeftMs: 20 * SECOND_MS, maxWaitMs: 0 }));
const resizes = (calls: Call[]) => changesIn(calls).filter((operation) => operation === 'SetDesiredCapacity');

describe('a scale-up', () => {
  const shortOfTwo = (settings = {}) =>
    new World({
      groups: [{ name: 'general', desiredCapacity: 1 }],
      workloads: [{ name: 'web', cpu: 3, replicas: 3 }],
      settings,
    });

  it.each<[string, (world: World) => unknown]>([
    ['someone has resized the group', (world) => world.account.updateGroup('general', { desiredCapacity: 5 })],
    ['its maximum has been lowered', (world) => world.account.updateGroup('general', { maxSize: 2 })],
    ["the group is no longer Ebbtide's", (world) => world.account.updateGroup('general', { tags: {} })],
    ['a drain is changing the group', holdLease],
  ])('is put off when, since the plan, %s', async (_, change) => {
    const world = shortOfTwo();
    const { calls, run } = await afterPlanning(world, () => change(world));
    expect([resizes(calls), deferrals(world), run.ending]).toEqual([[], ['ScaleUp'], 'returned']);
    expect(world.lines('scale-up')).toEqual([]);
  });

  it('is remembered at once, for the cooldown and so that its pods cannot buy in vain for ever', async () => {
    const world = shortOfTwo();
    await afterPlanning(world, () => undefined);
    const { groups, purchases } = (await operate(world, ({ store }) => store.memory.load())).value;
    expect(groups.general).toMatchObject({ desiredCapacity: 3, scaledUpAtMs: timeOf(world, 'scale-up') });
    expect(groups.general?.replacedAtMs).toBeUndefined();
    expect(Object.keys(purchases).sort()).toEqual(
      world
        .pendingPods()
        .map(({ metadata }) => metadata.uid)
        .sort(),
    );
  });

  it('for a replacement is not announced on the running pods', async () => {
    const world = drainWorld([{ name: 'web', cpu: 3 }], { settings: { replaceDriftedNodes: true } });
    world.account.publishTemplateVersion('general');
    await afterPlanning(world, () => undefined);
    expect(eventsOf(world)).toEqual([['ScaledUpGroup', 'cluster-autoscaler-status']]);
  });

  it('may reach the maximum', async () => {
    const world = shortOfTwo();
    await afterPlanning(world, () => world.account.updateGroup('general', { maxSize: 3 }));
    expect(world.desired('general')).toBe(3);
  });

  it.each([
    ['ValidationError', ['roomy']],
    ['AccessDenied', ['roomy']],
    ['InternalFailure', ['snug']],
  ])('that fails with %s is next tried in %j', async (name, grown) => {
    const world = new World({
      groups: [{ name: 'snug' }, { name: 'roomy', instanceType: 'm5.2xlarge' }],
      workloads: [{ name: 'web', cpu: 3 }],
      settings: { writeStatusConfigMap: true },
    });
    const { account } = world;
    const call = account.call.bind(account);
    const { run } = await justBefore(world, 'SetDesiredCapacity', () => {
      account.call = () => {
        account.call = call;
        throw new AwsError(name, 'No');
      };
    });
    expect([run.ending, world.lines('scale-up')]).toEqual(['threw', []]);
    expect(eventsOf(world)).toContainEqual(['FailedToScaleUpGroup', 'cluster-autoscaler-status']);
    await world.run(MINUTE_MS);
    expect(world.lines('scale-up').map(({ group }) => group)).toEqual(grown);
  });

  it('is announced on the status ConfigMap, and on the pending pods that it is for', async () => {
    const world = shortOfTwo({ writeStatusConfigMap: true });
    world.apply({ name: 'giant', cpu: 100 });
    await afterPlanning(world, () => undefined);
    const pending = world.pods('web').filter(({ spec }) => !spec.nodeName);
    expect(
      eventsOf(world)
        .filter(([reason]) => reason !== 'NotTriggerScaleUp')
        .sort(),
    ).toEqual([
      ['ScaledUpGroup', 'cluster-autoscaler-status'],
      ...pending.map(({ metadata }) => ['TriggeredScaleUp', metadata.name]),
    ]);
  });
});

function eventsOf(world: World) {
  return world.cluster.store
    .opaque('events')
    .all()
    .map((event: any) => [event.reason, event.involvedObject.name]);
}

/** Two busy nodes, and three more that fail to launch. The next plan with an action withdraws those. */
async function aboutToWithdraw() {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 2 }],
    workloads: [{ name: 'web', replicas: 5, cpu: 3, on: ['general-1', 'general-2'] }],
    settings: { initialNodeGroupBackoffDurationMs: HOUR_MS, maxNodeGroupBackoffDurationMs: HOUR_MS },
  });
  world.account.failLaunches('general', 'No capacity.');
  await afterPlanning(world, () => undefined);
  return world;
}

function launch(world: World, state: 'Pending' | 'InService') {
  world.account.failLaunches('general', undefined);
  world.account.launchNow('general');
  for (const instance of world.account.group('general').instances.slice(2)) instance.lifecycleState = state;
}

describe('a withdrawal', () => {
  const PROTECT = 'SetInstanceProtection';

  it.each<[string, (world: World) => unknown]>([
    ['someone has resized the group', (world) => world.account.updateGroup('general', { desiredCapacity: 6 })],
    ['instances are starting', (world) => launch(world, 'Pending')],
    ["the group is no longer Ebbtide's", (world) => world.account.updateGroup('general', { tags: {} })],
    ['a drain is changing the group', holdLease],
  ])('changes nothing when, since the plan, %s', async (_, change) => {
    const world = await aboutToWithdraw();
    const { calls, run } = await afterPlanning(world, () => change(world));
    expect([resizes(calls), protectedNodes(world), deferrals(world)]).toEqual([[], [], ['Withdraw']]);
    expect(run.ending).toBe('returned');
  });

  it('keeps the size when the instances have come into service since the plan', async () => {
    const world = await aboutToWithdraw();
    await afterPlanning(world, () => launch(world, 'InService'));
    expect([world.desired('general'), deferrals(world)]).toEqual([5, ['Withdraw']]);
  });

  const afterProtecting = (world: World) => (call: Call) =>
    byIteration('DescribeAutoScalingGroups')(call) && protectedNodes(world).length > 0;

  it.each<[string, (world: World) => unknown]>([
    ['someone resizes the group', (world) => world.account.updateGroup('general', { desiredCapacity: 6 })],
    ['someone raises its minimum', (world) => world.account.updateGroup('general', { minSize: 3 })],
    ['someone lifts a protection', (world) => (world.machines.instanceNamed('general-1').isProtected = false)],
    ['instances start', (world) => launch(world, 'Pending')],
  ])('keeps the size when, while it protects the instances, %s', async (_, change) => {
    const world = await aboutToWithdraw();
    const { calls } = await justBefore(world, afterProtecting(world), () => change(world));
    expect([resizes(calls), deferrals(world)]).toEqual([[], ['Withdraw']]);
  });

  it('goes down to the minimum, and past an instance that is leaving', async () => {
    const world = await aboutToWithdraw();
    await afterPlanning(world, () => {
      world.account.updateGroup('general', { minSize: 2 });
      world.machines.instanceNamed('general-2').lifecycleState = 'Terminating';
    });
    expect([world.desired('general'), protectedNodes(world)]).toEqual([2, ['general-1']]);
  });

  it('records its protections in the table and the cluster before it sets them', async () => {
    const world = await aboutToWithdraw();
    const instanceIds = world.nodeNames().map((name) => world.instanceId(name));
    await justBefore(world, PROTECT, async () => {
      expect((await operate(world, ({ store }) => store.protections.list())).protections).toMatchObject([
        { instanceIds },
      ]);
      expect(await operate(world, ({ cluster }) => readProtectionsCopy(cluster))).toMatchObject([{ instanceIds }]);
    });
  });

  it.each([PROTECT, 'update configmaps', byIteration('PutItem', 'protection/')])(
    'keeps the size when a step of protecting fails (%#)',
    async (step) => {
      const world = await aboutToWithdraw();
      const { run } = await afterPlanning(world, () => world.faults.repeat(step, 'server-error'));
      expect([world.desired('general'), protectedNodes(world), run.ending]).toEqual([5, [], 'threw']);
    },
  );

  it('is not reported when AWS fails it', async () => {
    const world = await aboutToWithdraw();
    const { run } = await afterPlanning(world, () => world.faults.repeat('SetDesiredCapacity', 'server-error'));
    expect([run.ending, world.lines('capacity-withdrawn')]).toEqual(['threw', []]);
  });

  it('needs no protection where a person has protected every instance', async () => {
    const world = await aboutToWithdraw();
    for (const instance of world.account.group('general').instances) instance.isProtected = true;
    const { calls } = await afterPlanning(world, () => undefined);
    expect(world.desired('general')).toBe(2);
    expect(
      calls.filter(({ operation, subject }) => operation === PROTECT || subject === 'ebbtide-protections'),
    ).toEqual([]);
  });
});

describe("a withdrawal's protections", () => {
  const BOTH = ['general-1', 'general-2'];

  async function withdrawn() {
    const world = await aboutToWithdraw();
    await afterPlanning(world, () => undefined);
    return world;
  }

  /** A launch that was under way has ended, and AWS has yet to take its instance back. */
  function addSurplus(world: World) {
    const group = world.account.group('general');
    group.suspendedProcesses.add('Terminate');
    group.desiredCapacity++;
    launch(world, 'InService');
    group.desiredCapacity--;
  }

  it('stay for a minute, in which a launch may yet show', async () => {
    const world = await withdrawn();
    world.autoscaler.triggers.fireSchedule(20 * SECOND_MS);
    await world.run(58 * SECOND_MS);
    expect(protectedNodes(world)).toEqual(BOTH);
    await world.runUntil(() => protectedNodes(world).length === 0, 2 * MINUTE_MS);
  });

  it('stay while the group has a surplus, without a write to the table', async () => {
    const world = await withdrawn();
    world.addGroup({ name: 'another', maxSize: 0 });
    addSurplus(world);
    const calls = world.watchCalls();
    await world.run(4 * MINUTE_MS);
    expect(protectedNodes(world)).toEqual(BOTH);
    expect(calls.filter(byIteration('PutItem', 'lease/group'))).toEqual([]);
  });

  it('fail the iteration that cannot lift them, and are lifted by the next', async () => {
    const world = await withdrawn();
    const { run } = await afterPlanning(world, () => world.faults.once('SetInstanceProtection', 'server-error'));
    expect([run.ending, protectedNodes(world)]).toEqual(['threw', BOTH]);
    await world.runUntil(() => protectedNodes(world).length === 0, 2 * MINUTE_MS);
  });

  it('stay when a surplus shows after the plan', async () => {
    const world = await withdrawn();
    await afterPlanning(world, () => addSurplus(world));
    expect(protectedNodes(world)).toEqual(BOTH);
  });

  it('are lifted when someone lowers the size further, so that AWS can shrink the group', async () => {
    const world = await withdrawn();
    world.account.updateGroup('general', { desiredCapacity: 1 });
    await world.runUntil(() => world.nodeNames().length === 1, 10 * MINUTE_MS);
  });

  it("are forgotten when the group is no longer Ebbtide's", async () => {
    const world = await withdrawn();
    world.addGroup({ name: 'other', desiredCapacity: 1, minSize: 1 });
    world.account.updateGroup('general', { tags: {} });
    await world.run(3 * MINUTE_MS);
    expect((await operate(world, ({ store }) => store.protections.list())).protections).toEqual([]);
  });

  it('are left alone when an operator has lifted them since the plan', async () => {
    const world = await withdrawn();
    const { run } = await afterPlanning(world, () =>
      operate(world, ({ store }) => store.protections.remove('general')),
    );
    expect([run.ending, world.lines('protection-lifted')]).toEqual(['returned', []]);
  });
});

it.each([{ maxNodesTotal: 2 }, { coresTotal: { min: 0, max: 8 } }, { memoryTotalGib: { min: 0, max: 32 } }])(
  'stays within %j while a node drains, and grows once it is gone',
  async (settings) => {
    const world = drainWorld([{ name: 'slow', graceSeconds: 600, shutdownSeconds: Infinity }], { settings });
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.apply({ name: 'large', cpu: 3.5 });
    await world.run(8 * MINUTE_MS);
    expect(world.desired('general')).toBe(2);
    await world.runUntil(() => world.readyPods('large').length > 0, 10 * MINUTE_MS);
    expect(world.nodeNames()).toEqual(['general-1', 'general-3']);
  },
);

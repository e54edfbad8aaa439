import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { HARD_TAINT } from '../../sim/cluster/facts.js';
import type { Call } from '../../sim/runtime/call.js';
import { World } from '../../sim/world.js';
import { drainWorld, isOpen, isTainted, TERMINATE, timeOf } from './support.js';

const isTaintPatch = ({ run, operation }: Call) => run.kind === 'drain' && operation === 'patch nodes';
const SLOW = { name: 'slow', graceSeconds: 1800, shutdownSeconds: Infinity };

describe('after a crash', () => {
  it("finishes the removal of a node that was tainted and cordoned, and leaves a person's cordon", async () => {
    const world = drainWorld([{ name: 'web' }], {
      groups: [{ name: 'general', desiredCapacity: 3 }],
      workloads: [{ name: 'held', cpu: 3, on: ['general-3'] }],
    });
    world.people.cordon('general-3');
    const crash = world.faults.once(isTaintPatch, 'crash-after');
    await world.runUntil(() => crash.hits === 1 && isTainted(world, 'general-2'));
    for (const execution of world.autoscaler.stepFunctions.running()) world.autoscaler.stepFunctions.stop(execution);
    await world.runUntil(() => !world.node('general-2'), 10 * MINUTE_MS);

    expect(world.lines('drain-resumed')).toHaveLength(1);
    expect(world.desired('general')).toBe(2);
    expect(world.node('general-3')?.spec.unschedulable).toBe(true);
  });

  it('gives the node back when every step of its drain dies', async () => {
    const world = drainWorld([SLOW]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.faults.repeat(({ run }) => run.kind === 'drain', 'crash-before');
    await world.runUntil(() => world.lines('drain-failed').length > 0, 3 * HOUR_MS);
    await world.run(MINUTE_MS);

    expect(world.lines('drain-failed')).toMatchObject([{ reason: 'StepsFailing', node: 'general-2' }]);
    expect(isOpen(world, 'general-2')).toBe(true);
  });

  it('adopts the drain that Cluster Autoscaler left, and finishes it', async () => {
    const world = drainWorld([{ name: 'web' }], { settings: { scaleDownUnneededTimeMs: HOUR_MS } });
    world.people.abandonDrain('general-2');
    await world.runUntil(() => !world.node('general-2'), 10 * MINUTE_MS);

    expect(world.lines('drain-started')).toMatchObject([{ reason: 'adopted' }]);
  });

  it('undoes an adopted drain, cordon and all, when a pod needs the node', async () => {
    const world = drainWorld([]);
    world.people.abandonDrain('general-2');
    world.apply({ name: 'late', cpu: 3 });
    await world.runUntil(() => world.pendingPods().length === 0, 2 * MINUTE_MS);

    expect(isOpen(world, 'general-2')).toBe(true);
    expect(world.desired('general')).toBe(2);
  });

  it.each(['lost-reply', 'crash-after', 'lost-request', 'crash-before'] as const)(
    'lowers desired capacity once when terminate meets %s',
    async (fault) => {
      const world = drainWorld([]);
      const injection = world.faults.once(TERMINATE, fault);
      await world.run(20 * MINUTE_MS);

      expect(injection.hits).toBe(1);
      expect([world.desired('general'), world.nodeNames()]).toEqual([1, ['general-1']]);
      expect(world.lines('instance-terminated')).toHaveLength(1);
      expect(world.records.open()).toEqual([]);
    },
  );

  it('gives the node back when no call to terminate has any effect', async () => {
    const world = drainWorld([]);
    const injection = world.faults.repeat(TERMINATE, 'lost-request');
    await world.runUntil(() => world.lines('node-restored').length > 0);

    expect(injection.hits).toBe(5);
    expect(world.lines('drain-failed')).toMatchObject([{ reason: 'TerminationFailed' }]);
    expect([world.desired('general'), isOpen(world, 'general-2')]).toEqual([2, true]);
  });

  it('buys one instance in all when it dies before a scale-up is saved', async () => {
    const world = new World({ groups: [{ name: 'left' }, { name: 'right' }], workloads: [{ name: 'web', cpu: 3 }] });
    const crash = world.faults.once('SetDesiredCapacity', 'crash-after');
    await world.run(15 * MINUTE_MS);

    expect(crash.hits).toBe(1);
    expect(world.desired('left') + world.desired('right')).toBe(1);
    expect(world.pendingPods()).toEqual([]);
  });
});

describe('unneeded timers', () => {
  async function unneededForNineMinutes() {
    const world = drainWorld([], { settings: { scaleDownUnneededTimeMs: 10 * MINUTE_MS } });
    await world.runUntil(() => world.lines('node-verdict').length > 0);
    await world.run(9 * MINUTE_MS);
    return world;
  }

  it('outlive the process', async () => {
    const world = await unneededForNineMinutes();
    world.autoscaler.deploy();
    await world.runUntil(() => world.lines('drain-started').length > 0, 2.1 * MINUTE_MS);

    expect(timeOf(world, 'drain-started') - timeOf(world, 'node-verdict')).toBeGreaterThan(9.9 * MINUTE_MS);
  });

  it('do not run while no iteration does', async () => {
    const world = await unneededForNineMinutes();
    world.autoscaler.triggers.isEnabled = false;
    await world.run(HOUR_MS);
    world.autoscaler.triggers.isEnabled = true;

    expect(await world.runUntil(() => world.lines('drain-started').length > 0)).toBeGreaterThan(9.9 * MINUTE_MS);
  });
});

describe('when others interfere with a drain', () => {
  it('ends it when someone removes the taint, and undoes the rest', async () => {
    const world = drainWorld([SLOW]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.people.untaint('general-2', HARD_TAINT);
    await world.runUntil(() => isOpen(world, 'general-2'), 3 * MINUTE_MS);

    expect(world.lines('drain-failed')).toMatchObject([{ reason: 'TaintRemoved' }]);
  });

  it("keeps a cordon that was a person's before the drain", async () => {
    const world = drainWorld([SLOW]);
    world.people.cordon('general-2');
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.people.annotate('general-2', { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' });
    await world.runUntil(() => !isTainted(world, 'general-2'), 3 * MINUTE_MS);

    expect(world.node('general-2')?.spec.unschedulable).toBe(true);
  });

  it('restores the node when the minimum was raised meanwhile', async () => {
    const world = drainWorld([SLOW]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.account.updateGroup('general', { minSize: 2 });
    await world.runUntil(() => isOpen(world, 'general-2'));

    expect(world.lines('drain-failed')).toMatchObject([{ reason: 'MinSize' }]);
  });

  it('restores the node when AWS itself refuses the decrement', async () => {
    const world = drainWorld([]);
    const call = world.faults.hold(TERMINATE);
    await world.runUntil(() => call.isHeld);
    world.account.updateGroup('general', { minSize: 2 });
    call.release();
    await world.run(MINUTE_MS);

    expect(world.lines('drain-failed')).toMatchObject([{ reason: 'TerminationRefused' }]);
    expect(isOpen(world, 'general-2')).toBe(true);
    expect(world.records.ofNode('general-2')?.phase).toBe('cancelled');
  });

  it('restores the node when its group opts out of discovery', async () => {
    const world = drainWorld([SLOW]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.account.updateGroup('general', { tags: {} });
    await world.runUntil(() => isOpen(world, 'general-2'), 3 * MINUTE_MS);

    expect(world.lines('drain-cancelled')).toMatchObject([{ reason: 'InstanceLeftGroup' }]);
  });

  it('keeps the instance when someone deletes its Node, since its pods may still run', async () => {
    const world = drainWorld([SLOW]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    world.cluster.store.nodes.remove(world.node('general-2')!);
    await world.run(HOUR_MS);

    expect(world.lines('drain-cancelled')).toMatchObject([{ reason: 'NodeGone' }]);
    expect(world.machines.instanceNamed('general-2').lifecycleState).toBe('InService');
  });

  it('leaves alone a new node that has the name of one with a record', async () => {
    const world = drainWorld([SLOW]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    const oldInstanceId = world.instanceId('general-2');
    for (const execution of world.autoscaler.stepFunctions.running()) world.autoscaler.stepFunctions.stop(execution);
    world.autoscaler.triggers.isEnabled = false;
    world.machines.reusedNames.push('general-2');
    world.account.stopInstance(oldInstanceId);
    world.apply({ name: 'fresh', cpu: 3 });
    await world.runUntil(() => world.pendingPods().length === 0);
    world.autoscaler.triggers.isEnabled = true;
    await world.run(20 * MINUTE_MS);

    expect(world.instanceId('general-2')).not.toBe(oldInstanceId);
    expect(isOpen(world, 'general-2')).toBe(true);
    expect(world.lines('drain-closed')).toMatchObject([{ instanceId: oldInstanceId }]);
  });
});

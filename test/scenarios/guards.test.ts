import { describe, expect, it } from 'vitest';
import { requestCancel } from '../../lambda/drain/requests.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { requestDrain } from '../../sim/operator.js';
import { World } from '../../sim/world.js';
import { changesIn, drainWorld, isOpen, isTainted, labelled, lastVerdict, operate, SAFE_TO_EVICT } from './support.js';

const pause = (world: World, scope: 'all' | 'scale-down') =>
  operate(world, ({ store, clock }) => store.control.pause({ scope, sinceMs: clock.nowMs(), reason: 'an incident' }));
const resume = (world: World) => operate(world, ({ store }) => store.control.resume());

describe('partial reads', () => {
  it('never takes the first page of groups for the whole list', async () => {
    const groups = Array.from({ length: 120 }, (_, index) => ({ name: `group-${String(index).padStart(3, '0')}` }));
    const world = new World({ groups, workloads: [{ name: 'web', cpu: 3 }] });
    const throttling = world.faults.repeat(
      ({ operation, input }) => operation === 'DescribeAutoScalingGroups' && (input as any).NextToken !== undefined,
      'throttle',
    );
    const calls = world.watchCalls();
    await world.run(2 * MINUTE_MS);
    expect(throttling.hits).toBeGreaterThan(0);
    expect(changesIn(calls)).toEqual([]);
    expect(world.lines('iteration-failed')[0]?.message).toMatch(/Throttling/);

    throttling.stop();
    await world.run(10 * MINUTE_MS);
    expect(world.nodeNames()).toHaveLength(1);
    expect(world.pendingPods()).toEqual([]);
  });

  it('grows the other groups when one cannot be resized', async () => {
    const world = new World({
      groups: ['left', 'right'].map((name) => ({ name, tags: labelled('pool', name) })),
      workloads: ['left', 'right'].map((name) => ({ name, nodeSelector: { pool: name } })),
    });
    world.faults.repeat(
      ({ operation, subject }) => operation === 'SetDesiredCapacity' && subject.includes('left'),
      'server-error',
    );
    await world.run(70 * SECOND_MS);

    expect([world.desired('left'), world.desired('right')]).toEqual([0, 1]);
    expect(world.lines('action-failed')[0]).toMatchObject({ group: 'left', level: 'error' });
    expect(world.autoscaler.latestMetrics?.SuccessfulIterations).toBe(0);
  });
});

describe('standing down', () => {
  it.each([
    ['from the start', 0],
    ['after a while', 5 * MINUTE_MS],
  ])('changes nothing when pointed at another cluster %s', async (_, afterMs) => {
    const world = drainWorld([{ name: 'busy', cpu: 3 }]);
    await world.run(afterMs);
    world.pointAtAnotherCluster();
    world.autoscaler.deploy();
    const calls = world.watchCalls();
    await world.run(HOUR_MS);

    expect(changesIn(calls)).toEqual([]);
    expect(world.lines('stand-down')).toMatchObject([{ reason: 'WrongCluster', level: 'error' }]);
    expect(world.autoscaler.latestMetrics?.SuccessfulIterations).toBe(0);
  });

  it("plans and logs while Cluster Autoscaler's lease is fresh, and takes over when it lapses", async () => {
    const world = new World({ groups: [{ name: 'general' }], workloads: [{ name: 'web' }] });
    world.people.holdLeaderLease(10 * MINUTE_MS);
    const calls = world.watchCalls();
    await world.run(10 * MINUTE_MS);
    expect(changesIn(calls)).toEqual([]);
    expect(world.lines('action-planned')).toMatchObject([{ group: 'general', details: { action: 'scale-up', to: 1 } }]);

    await world.runUntil(() => world.desired('general') === 1, 3 * MINUTE_MS);
  });

  it('changes nothing in a dry run, and says each thing once', async () => {
    const world = drainWorld([], {
      groups: [
        { name: 'general', desiredCapacity: 2 },
        { name: 'other', tags: labelled('pool', 'other') },
      ],
      workloads: [{ name: 'web', nodeSelector: { pool: 'other' } }],
      settings: { dryRun: true },
    });
    const calls = world.watchCalls();
    await world.run(30 * MINUTE_MS);

    expect(changesIn(calls)).toEqual([]);
    expect(world.lines('action-planned').map(({ details }) => details?.action)).toEqual(['scale-up', 'drain-started']);
    expect(world.log.every(({ dryRun }) => dryRun)).toBe(true);
    expect(world.records.all()).toEqual([]);
  });
});

describe('operators', () => {
  it('can pause scale-down, which holds a drain before its evictions while groups still grow', async () => {
    const world = drainWorld([{ name: 'web' }]);
    await world.runUntil(() => isTainted(world, 'general-2'));
    await pause(world, 'scale-down');
    world.apply({ name: 'large', cpu: 3.5 });
    await world.run(20 * MINUTE_MS);
    expect(world.lines('pod-evicted')).toEqual([]);
    expect(world.desired('general')).toBe(3);

    await resume(world);
    await world.runUntil(() => !world.node('general-2'), 5 * MINUTE_MS);
  });

  it('can pause everything, which holds a drain before its termination, and outlasts a deploy', async () => {
    const world = drainWorld([{ name: 'web' }]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    await pause(world, 'all');
    await world.run(SECOND_MS);
    const calls = world.watchCalls();
    world.autoscaler.deploy();
    world.apply({ name: 'large', cpu: 3.5 });
    await world.run(20 * MINUTE_MS);

    expect(changesIn(calls)).toEqual([]);
    expect(world.lines('stand-down')[0]?.message).toContain('an incident');
  });

  it('can drain a busy node, whose pods are then given room', async () => {
    const world = drainWorld([{ name: 'busy', cpu: 3 }]);
    await operate(world, (context) => requestDrain(context, 'general-2'));
    await world.runUntil(() => !world.node('general-2') && world.pendingPods().length === 0, 10 * MINUTE_MS);

    expect(world.nodeNames()).toEqual(['general-1', 'general-3']);
    expect(world.desired('general')).toBe(2);
  });

  it('are told which pod keeps a node that they ask to drain', async () => {
    const world = drainWorld([{ name: 'precious', annotations: { [SAFE_TO_EVICT]: 'false' } }]);
    await expect(operate(world, (context) => requestDrain(context, 'general-2'))).rejects.toThrow(/precious-\d keeps/);
    await expect(operate(world, (context) => requestDrain(context, 'absent'))).rejects.toThrow(
      'There is no node absent.',
    );
    expect(world.records.all()).toEqual([]);
  });

  it('can cancel a drain, which is then not started again for a while', async () => {
    const world = drainWorld([]);
    await world.runUntil(() => isTainted(world, 'general-2'));
    await operate(world, (context) => requestCancel(context, 'general-2'));
    await world.run(50 * MINUTE_MS);

    expect(isOpen(world, 'general-2')).toBe(true);
    expect(lastVerdict(world, 'general-2')?.message).toContain('An operator cancelled');
    await expect(operate(world, (context) => requestCancel(context, 'general-2'))).rejects.toThrow('not being drained');
  });
});

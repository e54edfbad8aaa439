import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { World } from '../../sim/world.js';
import { drainWorld, isTainted, QUICK } from './support.js';

const OVER_QUOTA = { schedulerName: 'yunikorn', reason: 'SchedulingSkipped', waitSeconds: Infinity };
const ABSENT = { schedulerName: 'absent', waitSeconds: Infinity };

it.each([
  ['wait for quota', { queue: OVER_QUOTA }],
  ['wait for quota, with a higher priority', { queue: OVER_QUOTA, priority: 1000 }],
  ['name a scheduler that does not run', { queue: ABSENT }],
  ['wait for Fargate', { queue: { ...ABSENT, schedulerName: 'fargate-scheduler' } }],
])('buys one node for one refused pod, beside 30 pods that %s', async (_, queued) => {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 1 }],
    workloads: [
      { name: 'anchor', cpu: 3, on: ['general-1'] },
      { name: 'batch', cpu: 3, replicas: 30, ...queued },
      { name: 'web', cpu: 2 },
    ],
  });
  await world.expectToSettle();

  expect(world.readyPods('web')).toHaveLength(1);
  expect(world.lines('scale-up')).toHaveLength(1);
  expect(world.desired('general')).toBe(2);
  expect(world.lines('pod-verdict').filter(({ pod }) => pod?.includes('batch'))).toHaveLength(30);
});

it('keeps an empty node for a queued pod until the provision time, and buys one when its turn comes', async () => {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 1 }],
    settings: QUICK,
    workloads: [{ name: 'batch', queue: { ...OVER_QUOTA, waitSeconds: 3600 } }],
  });
  const keptMs = await world.runUntil(() => world.desired('general') === 0);
  expect(keptMs / MINUTE_MS).toSatisfy((minutes: number) => minutes > 15 && minutes < 18);

  await world.runUntil(() => world.readyPods('batch').length === 1, HOUR_MS);
  expect(world.lines('scale-up')).toHaveLength(1);
});

it('finishes a drain although queued pods appear that would fit only on its node, or in the room of its pods', async () => {
  const world = drainWorld([
    { name: 'web', cpu: 0.5, replicas: 2, on: ['general-2', 'general-2'], shutdownSeconds: 25 },
  ]);
  await world.runUntil(() => isTainted(world, 'general-2'));
  world.apply({ name: 'large', cpu: 2.5, queue: OVER_QUOTA }, { name: 'small', cpu: 1.2, queue: ABSENT });
  await world.expectToSettle();

  expect(world.lines('drain-cancelled')).toEqual([]);
  expect(world.lines('scale-up')).toEqual([]);
  expect(world.nodeNames()).toEqual(['general-1']);
  expect(world.readyPods('web')).toHaveLength(2);
});

describe('pods that Volcano leaves Schedulable', () => {
  const queue = { schedulerName: 'volcano', reason: 'Schedulable', waitSeconds: Infinity };

  it('keep empty nodes only until the provision time', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 4 }],
      settings: QUICK,
      workloads: [{ name: 'gang', cpu: 3, replicas: 30, queue }],
    });
    const keptMs = await world.runUntil(() => world.desired('general') === 0);
    expect(keptMs / MINUTE_MS).toSatisfy((minutes: number) => minutes > 15 && minutes < 20);
  });

  it('cancel no drain for the room of its pods', async () => {
    const world = drainWorld([
      { name: 'web', cpu: 0.5, replicas: 2, on: ['general-2', 'general-2'], shutdownSeconds: 25 },
    ]);
    await world.runUntil(() => isTainted(world, 'general-2'));
    world.apply({ name: 'gang', cpu: 1.2, queue });
    await world.expectToSettle();
    expect([world.lines('drain-failed'), world.nodeNames()]).toEqual([[], ['general-1']]);
  });

  /** The pod is refused whenever `hasRoom` does not hold, and is never bound. */
  async function runRefusing(hasRoom: (world: World) => boolean) {
    // The referee allows no node for a pod of a queue.
    const world = new World({
      groups: [{ name: 'general' }],
      settings: QUICK,
      workloads: [{ name: 'gang', cpu: 3, queue }],
      collectsViolations: true,
    });
    const { pods, nodes } = world.cluster.store;
    const judge = () => {
      const pod = world.pods('gang')[0]!;
      const conditions = [
        { type: 'PodScheduled', status: 'False', reason: hasRoom(world) ? 'Schedulable' : 'Unschedulable' },
      ];
      pods.put({ ...pod, status: { ...pod.status, conditions } });
    };
    await world.run(10 * SECOND_MS);
    nodes.onChange(judge);
    judge();
    await world.run(2 * HOUR_MS);
    return world;
  }

  it('stop buying when they are refused again each time that their node has gone', async () => {
    const world = await runRefusing((each) => each.nodeNames().length > 0);
    expect([world.lines('scale-up').length, world.desired('general')]).toEqual([3, 0]);
  });

  it('keep a node whose drain they had to cancel, rather than cancel one after another', async () => {
    const world = await runRefusing((each) => each.nodeNames().some((name) => !isTainted(each, name)));
    expect([world.lines('scale-up').length, world.lines('drain-cancelled').length]).toEqual([1, 1]);
  });
});

it('keeps the room of a restarted pod while its successor is queued, so that no other drain takes it', async () => {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 3 }],
    settings: QUICK,
    workloads: [
      { name: 'anchor', cpu: 2.2, on: ['general-1'] },
      { name: 'single', cpu: 1, on: ['general-2'], queue: { ...OVER_QUOTA, waitSeconds: 240 } },
      { name: 'pair', cpu: 0.6, on: ['general-3', 'general-3'] },
      { name: 'filler', cpu: 2.7, on: ['general-3'] },
    ],
  });
  await world.runUntil(() => world.lines('workload-restarted').length > 0);
  world.scale('filler', 0);
  await world.expectToSettle();

  expect([world.nodeNames().length, world.lines('drain-failed'), world.lines('scale-up')]).toEqual([2, [], []]);
});

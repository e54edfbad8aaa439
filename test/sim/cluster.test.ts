import { expect, it } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { evict } from '../../sim/cluster/eviction.js';
import { isReady, SOFT_TAINT } from '../../sim/cluster/facts.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { World } from '../../sim/world.js';

async function clusterWith(...workloads: Workload[]) {
  const world = new World({ groups: [{ name: 'general', desiredCapacity: 2 }], workloads });
  world.autoscaler.triggers.isEnabled = false;
  await world.run(10 * SECOND_MS);
  return world;
}

const homesOf = (world: World, name: string) =>
  world
    .pods(name)
    .map(({ spec }) => spec.nodeName)
    .sort();

it('spreads pods over the nodes, and leaves what does not fit unschedulable', async () => {
  const world = await clusterWith({ name: 'web', cpu: 1.5, replicas: 5 });
  expect(homesOf(world, 'web')).toEqual(['general-1', 'general-1', 'general-2', 'general-2', undefined]);
  expect(world.pendingPods()).toMatchObject([{ status: { conditions: [{ reason: 'Unschedulable' }] } }]);
});

it('avoids a softly tainted node until the others are full', async () => {
  const world = await clusterWith();
  world.people.taint('general-1', { key: SOFT_TAINT, effect: 'PreferNoSchedule' });
  world.apply({ name: 'web', replicas: 4 });
  await world.run(SECOND_MS);
  expect(homesOf(world, 'web')).toEqual(['general-1', 'general-2', 'general-2', 'general-2']);
});

it('preempts as few pods of lower priority as it can, and nominates their node meanwhile', async () => {
  const world = await clusterWith({ name: 'filler', cpu: 1.5, replicas: 4, priority: -100 });
  world.apply({ name: 'web', cpu: 2 });
  await world.run(SECOND_MS);
  const nominee = world.pods('web')[0]!.status.nominatedNodeName;
  expect(nominee).toMatch(/^general/);
  await world.run(10 * SECOND_MS);
  expect(homesOf(world, 'web')).toEqual([nominee]);
  expect(world.pendingPods()).toMatchObject([{ metadata: { name: 'filler-6' } }]);
});

it('refuses an eviction until the budget has recovered', async () => {
  const world = await clusterWith({ name: 'web', replicas: 2 });
  world.setBudget('web', 1);
  const statusOf = (name: string) => evict(world.cluster.store, `default/${name}`, {}).status;
  expect([statusOf('web-1'), statusOf('web-2')]).toEqual([201, 429]);
  await world.run(10 * SECOND_MS);
  expect(statusOf('web-2')).toBe(201);
});

it('keeps a pod that ignores SIGTERM until just after its deadline', async () => {
  const world = await clusterWith({ name: 'stubborn', kind: 'Pod', graceSeconds: 60, shutdownSeconds: Infinity });
  world.people.deletePod('stubborn-1');
  expect(await world.runUntil(() => world.pods('stubborn').length === 0)).toBe(61.5 * SECOND_MS);
});

it('reports a scheduler error while a volume is slow, and binds once it is there', async () => {
  const world = await clusterWith({ name: 'database', kind: 'StatefulSet', volume: { provisionSeconds: 720 } });
  await world.run(10 * MINUTE_MS);
  expect(world.pendingPods()).toMatchObject([{ status: { conditions: [{ reason: 'SchedulerError' }] } }]);
  await world.run(3 * MINUTE_MS);
  expect(world.pods('database').map(isReady)).toEqual([true]);
});

it("replaces the pods of a dead kubelet's node, and keeps the old ones terminating", async () => {
  const world = await clusterWith({ name: 'web', on: ['general-1'] });
  world.machines.killKubelet(world.machines.instanceNamed('general-1'));
  await world.run(20 * MINUTE_MS);
  expect(isReady(world.node('general-1')!)).toBe(false);
  expect(homesOf(world, 'web')).toEqual(['general-1', 'general-2']);
});

import { expect, it } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { evict } from '../../sim/cluster/eviction.js';
import { isReady, SOFT_TAINT } from '../../sim/cluster/facts.js';
import { parseRoute } from '../../sim/cluster/routes.js';
import type { World } from '../../sim/world.js';
import { clusterWith } from './support.js';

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

it('takes its time to make a pod Ready, and never makes a crashing one Ready again', async () => {
  const world = await clusterWith({ name: 'web', replicas: 2, readySeconds: 60 });
  expect(world.pods('web').map(({ status }) => status.phase)).toEqual(['Running', 'Running']);
  expect(world.readyPods('web')).toEqual([]);
  world.crashLoop('web-1');
  await world.run(MINUTE_MS);
  expect(world.readyPods('web')).toMatchObject([{ metadata: { name: 'web-2' } }]);
});

it('keeps a pod with a local volume to its node', async () => {
  const world = await clusterWith({ name: 'db', kind: 'StatefulSet', volume: { isLocal: true }, on: ['general-1'] });
  world.people.cordon('general-1');
  world.people.deletePod('db-0');
  await world.run(MINUTE_MS);
  expect(homesOf(world, 'db')).toEqual([undefined]);
  world.people.cordon('general-1', false);
  await world.run(MINUTE_MS);
  expect(homesOf(world, 'db')).toEqual(['general-1']);
});

it.each([
  ['labelSelector=app=web', ['web-1']],
  ['labelSelector=app!=web', ['api-2', 'db-0']],
  ['labelSelector=app in (web,db),pod-template-hash', ['web-1']],
  ['labelSelector=app notin (web),!pod-template-hash', ['db-0']],
  ['fieldSelector=metadata.name=api-2', ['api-2']],
])('lists pods by %s', async (query, names) => {
  const world = await clusterWith({ name: 'web' }, { name: 'api' }, { name: 'db', kind: 'StatefulSet' });
  const { body } = world.cluster.api.answer('GET', parseRoute(`/api/v1/namespaces/default/pods?${query}`), undefined);
  expect(body).toMatchObject({ items: names.map((name) => ({ metadata: { name } })) });
});

import { expect, it } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { parseRoute } from '../../sim/cluster/routes.js';
import type { World } from '../../sim/world.js';
import { clusterWith, watchService } from './support.js';

const WEB = '/apis/apps/v1/namespaces/default/deployments/web';
const DESIRED = 'deployment.kubernetes.io/desired-replicas';

const namesOf = (world: World) => world.pods('web').map(({ metadata }) => metadata.name);
const sizesOf = (world: World) =>
  world.cluster.store.replicasets
    .all()
    .map(({ spec }) => spec.replicas)
    .sort((a, b) => a - b);

function restart(world: World, resourceVersion = world.deployment('web')!.metadata.resourceVersion) {
  const body = { metadata: { resourceVersion }, spec: { template: { metadata: { annotations: { at: 'noon' } } } } };
  return world.cluster.api.answer('PATCH', parseRoute(WEB), body);
}

it('owns a ReplicaSet that bears its annotations and its size', async () => {
  const world = await clusterWith({ name: 'web', replicas: 2, deployment: { annotations: { team: 'shop' } } });
  const [replicaSet] = world.cluster.store.replicasets.all();
  expect(replicaSet!.metadata).toMatchObject({
    annotations: { team: 'shop', [DESIRED]: '2' },
    ownerReferences: [{ kind: 'Deployment', uid: world.deployment('web')!.metadata.uid }],
  });
  expect(world.pods('web')[0]!.metadata).toMatchObject({
    labels: replicaSet!.spec.selector.matchLabels,
    ownerReferences: [{ kind: 'ReplicaSet', name: replicaSet!.metadata.name }],
  });
  expect(world.cluster.api.answer('GET', parseRoute(WEB), undefined).body).toMatchObject({
    metadata: { generation: 1 },
    status: { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2 },
  });
});

it('refuses a patch of an older version, and counts a generation for one that it takes', async () => {
  const world = await clusterWith({ name: 'web' });
  expect(restart(world, '1').status).toBe(409);
  expect(restart(world).body).toMatchObject({ metadata: { generation: 2 }, status: { observedGeneration: 1 } });
});

it.each([
  [1, {}, { fewestReady: 1, mostPods: 2 }],
  [8, {}, { fewestReady: 6, mostPods: 10 }],
  [4, { maxSurge: 0, maxUnavailable: '10%' as const }, { fewestReady: 3, mostPods: 4 }],
  [1, { maxUnavailable: 1 }, { fewestReady: 0, mostPods: 2 }],
  [3, { isRecreate: true }, { fewestReady: 0, mostPods: 3 }],
])('rolls %i replicas out within %j', async (replicas, deployment, extremes) => {
  const world = await clusterWith({ name: 'web', cpu: 0.1, replicas, deployment });
  const seen = watchService(world, 'web');
  world.change('web', { image: 'v2', readySeconds: 30 });
  await world.run(5 * MINUTE_MS);
  expect(seen).toEqual(extremes);
  expect(world.readyPods('web').map(({ spec }) => spec.containers[0].image)).toEqual(Array(replicas).fill('v2'));
  expect(sizesOf(world)).toEqual([0, replicas]);
});

it.each([{ readySeconds: Infinity }, { quotaPods: 1 }])(
  'stalls with %o, and rolls back to the old pod',
  async (obstacle) => {
    const world = await clusterWith({ name: 'web' });
    world.change('web', obstacle);
    restart(world);
    await world.run(10 * MINUTE_MS);
    expect(sizesOf(world)).toEqual([1, 1]);
    expect(world.readyPods('web')).toMatchObject([{ metadata: { name: 'web-1' } }]);
    world.people.annotateTemplate('web', { at: null });
    await world.run(10 * SECOND_MS);
    expect(sizesOf(world)).toEqual([0, 1]);
    expect(namesOf(world)).toEqual(['web-1']);
  },
);

it('scales but does not roll while it is paused', async () => {
  const world = await clusterWith({ name: 'web', deployment: { isPaused: true } });
  restart(world);
  world.scale('web', 2);
  await world.run(MINUTE_MS);
  expect(sizesOf(world)).toEqual([2]);
  expect(world.deployment('web')!.status).toMatchObject({ replicas: 2, updatedReplicas: 0 });
});

it('shares a new size among the ReplicaSets of a stalled rollout', async () => {
  const world = await clusterWith({ name: 'web', cpu: 0.1, replicas: 4 });
  world.change('web', { image: 'broken', readySeconds: Infinity });
  await world.run(MINUTE_MS);
  expect(sizesOf(world)).toEqual([2, 3]);
  world.scale('web', 8);
  await world.run(MINUTE_MS);
  expect(sizesOf(world)).toEqual([4, 6]);
});

it('leaves a stale size on an empty ReplicaSet, and keeps a restart when it is scaled', async () => {
  const world = await clusterWith({ name: 'web' });
  restart(world);
  await world.run(MINUTE_MS);
  world.scale('web', 3);
  await world.run(MINUTE_MS);
  const desired = world.cluster.store.replicasets.all().map(({ metadata }) => metadata.annotations![DESIRED]);
  expect(desired.sort()).toEqual(['1', '3']);
  expect(namesOf(world)).toContain('web-2');
});

it('cannot start a successor on another node while the old pod has the volume', async () => {
  const world = await clusterWith({ name: 'web', volume: {}, on: ['general-1'] });
  world.people.cordon('general-1');
  restart(world);
  await world.run(10 * MINUTE_MS);
  expect(world.readyPods('web')).toMatchObject([{ spec: { nodeName: 'general-1' } }]);
  world.people.deletePod('web-1');
  await world.run(MINUTE_MS);
  expect(world.readyPods('web')).toMatchObject([{ spec: { nodeName: 'general-2' } }]);
});

import { describe, expect, it } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { allocatedNodeOf, RESOURCE_GROUP } from '../../sim/cluster/device-requests.js';
import { evict } from '../../sim/cluster/eviction.js';
import { isReady } from '../../sim/cluster/facts.js';
import { parseRoute } from '../../sim/cluster/routes.js';
import type { Workload } from '../../sim/cluster/workload.js';
import type { World } from '../../sim/world.js';
import { idleWorld } from './rogue.js';

/** Two nodes of four devices. */
async function gpuCluster(...workloads: Workload[]) {
  const groups = [{ name: 'gpu', instanceType: 'g4dn.12xlarge', desiredCapacity: 2, devices: { startSeconds: 60 } }];
  const world = idleWorld({ groups, workloads });
  await world.run(10 * SECOND_MS);
  return world;
}

const claims = (world: World) => world.cluster.store.resourceclaims.all();
const sliceNodes = (world: World) => world.cluster.store.resourceslices.all().map(({ spec }) => spec.nodeName);
const homesOf = (world: World, name: string) => world.pods(name).map(({ spec }) => spec.nodeName);

describe('a slice', () => {
  it('comes some time after its node is Ready, and goes with the node', async () => {
    const world = await gpuCluster();
    world.account.updateGroup('gpu', { desiredCapacity: 3 });
    await world.runUntil(() => world.node('gpu-3') && isReady(world.node('gpu-3')!));
    expect(world.node('gpu-3')!.status.allocatable).not.toHaveProperty(['nvidia.com/gpu']);
    expect(await world.runUntil(() => sliceNodes(world).includes('gpu-3'))).toBe(MINUTE_MS);
    world.account.updateGroup('gpu', { desiredCapacity: 0 });
    await world.runUntil(() => world.nodeNames().length === 0);
    expect(sliceNodes(world)).toEqual([]);
  });

  it('is away while its driver restarts, which running pods survive and new ones wait for', async () => {
    const world = await gpuCluster({ name: 'old', devices: {}, on: ['gpu-1'] });
    for (const name of world.nodeNames()) world.machines.drivers.restart(name, 30);
    world.apply({ name: 'new', devices: {} });
    await world.run(29 * SECOND_MS);
    expect([sliceNodes(world), world.readyPods('old').length, world.pendingPods().length]).toEqual([[], 1, 1]);
    await world.run(10 * SECOND_MS);
    expect(world.readyPods('new')).toHaveLength(1);
  });
});

describe('a claim', () => {
  it('is generated after its pod, and allocated and reserved before the pod is bound', async () => {
    const world = await gpuCluster();
    world.apply({ name: 'train', devices: { count: 2, bindSeconds: 30 } });
    await world.run(500);
    expect([claims(world), world.pods('train')[0]!.status]).toEqual([[], { phase: 'Pending' }]);
    await world.run(20 * SECOND_MS);
    const [claim] = claims(world);
    expect(claim!.status).toMatchObject({
      allocation: { devices: { results: [{ device: 'gpu-0' }, { device: 'gpu-1' }] } },
      reservedFor: [{ uid: world.pods('train')[0]!.metadata.uid }],
    });
    expect(homesOf(world, 'train')).toEqual([undefined]);
    await world.run(20 * SECOND_MS);
    expect(world.readyPods('train')).toMatchObject([
      {
        spec: { nodeName: allocatedNodeOf(claim) },
        status: { resourceClaimStatuses: [{ resourceClaimName: claim!.metadata.name }] },
      },
    ]);
  });

  it.each([
    [{ count: 3 }, 2],
    [{ count: 2, productName: 'Tesla T4' }, 3],
    [{ productName: 'NVIDIA H100' }, 0],
    [{ count: 4, isShared: true }, 3],
  ])('for %j lets %i of three pods run', async (devices, running) => {
    const world = await gpuCluster({ name: 'train', replicas: 3, devices });
    expect([world.readyPods('train').length, world.pendingPods().length]).toEqual([running, 3 - running]);
  });

  it('is released and deleted once its pod has finished', async () => {
    const world = await gpuCluster({ name: 'train', kind: 'Job', runSeconds: 20, devices: {} });
    expect(claims(world)).toHaveLength(1);
    await world.run(20 * SECOND_MS);
    expect(claims(world)).toEqual([]);
  });

  it('that is named holds a successor to the node until the old pod is gone', async () => {
    const world = await gpuCluster({ name: 'serve', devices: { isShared: true }, shutdownSeconds: 25, on: ['gpu-1'] });
    world.people.cordon('gpu-1');
    evict(world.cluster.store, 'default/serve-1', {});
    await world.run(25 * SECOND_MS);
    expect(homesOf(world, 'serve')).toEqual(['gpu-1', undefined]);
    await world.run(5 * SECOND_MS);
    expect([homesOf(world, 'serve'), claims(world).map(allocatedNodeOf)]).toEqual([['gpu-2'], ['gpu-2']]);
  });

  it('is not taken from a pod of lower priority', async () => {
    const world = await gpuCluster({ name: 'filler', replicas: 2, priority: -100, devices: { count: 4 } });
    world.apply({ name: 'train', devices: {} });
    await world.run(MINUTE_MS);
    expect([world.readyPods('filler').length, homesOf(world, 'train')]).toEqual([2, [undefined]]);
  });
});

it.each([
  ['/version', 200, 200],
  ...['deviceclasses', 'resourceslices', 'resourceclaims', 'resourceclaimtemplates'].map(
    (resource): [string, number, number] => [`/apis/resource.k8s.io/v1/${resource}`, 200, 403],
  ),
  ['/apis/resource.k8s.io/v1beta2/resourceslices', 404, 403],
  ['/apis/resource.k8s.io/v1/devicetaintrules', 404, 403],
  ['/apis/resource.k8s.io/v1alpha3/devicetaintrules', 404, 403],
])('answers %s with %i, and with %i under old RBAC', (path, allowed, forbidden) => {
  const { api } = idleWorld().cluster;
  expect(api.answer('GET', parseRoute(path), undefined).status).toBe(allowed);
  api.forbiddenGroups.add(RESOURCE_GROUP);
  expect(api.answer('GET', parseRoute(path), undefined).status).toBe(forbidden);
});

import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { RESOURCE_GROUP } from '../../sim/cluster/device-requests.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { watchService } from './service-watch.js';
import { isOpen, isTainted, labelled, nodesOf, operate, QUICK } from './support.js';

const ONE_GPU = { name: 'gpu', instanceType: 'g4dn.xlarge', devices: {} };
const FOUR_GPUS = { ...ONE_GPU, instanceType: 'g4dn.12xlarge' };
const ACCELERATOR = labelled('k8s.amazonaws.com/accelerator', 'nvidia-tesla-t4');
const TRAIN = { name: 'train', cpu: 0.1, devices: {} };
const SLOW = { timeout: 60 * SECOND_MS };

function gpuWorld(group: GroupSpec, workloads: Workload[] = [], settings: WorldOptions['settings'] = {}) {
  return new World({ groups: [{ name: 'general' }, group], workloads, settings });
}

/** Each size that the GPU group is given from now on. */
function watchSizes(world: World) {
  const sizes: number[] = [];
  world.account.on('desired-changed', (change) => change.group === 'gpu' && sizes.push(change.to));
  return sizes;
}

const untilReady = (world: World, replicas: number, limitMs = 15 * MINUTE_MS) =>
  world.runUntil(() => world.readyPods('train').length === replicas, limitMs);
const untilZero = (world: World) => world.runUntil(() => world.nodeNames().length === 0, 2 * HOUR_MS);
const endings = (world: World) => world.records.all().map(({ node, phase }) => `${node?.name} ${phase}`);

describe('a GPU group at zero', SLOW, () => {
  it.each([
    [ONE_GPU, 3],
    [FOUR_GPUS, 10],
  ])('learns from one $instanceType, and next time launches all it needs at once', async (group, replicas) => {
    const world = gpuWorld(group, [{ ...TRAIN, replicas }]);
    const sizes = watchSizes(world);
    await untilReady(world, replicas);
    expect(sizes).toEqual([1, 3]);

    world.scale('train', 0);
    await untilZero(world);
    world.autoscaler.deploy();
    sizes.length = 0;
    world.scale('train', replicas);
    await untilReady(world, replicas, 5 * MINUTE_MS);
    await world.expectToSettle();
    expect([sizes, world.desired('general')]).toEqual([[3], 0]);
  });

  it.each([
    ['with no label', {}],
    ['labelled as an accelerator', ACCELERATOR],
  ])('waits for the slow slices of a node %s', async (_, tags) => {
    const world = gpuWorld({ ...ONE_GPU, tags, devices: { startSeconds: 480 } }, [TRAIN], QUICK);
    const sizes = watchSizes(world);
    await untilReady(world, 1);
    expect([sizes, endings(world)]).toEqual([[1], []]);
  });

  it('waits for slow slices that it remembers', async () => {
    const devices = { startSeconds: 20 };
    const world = gpuWorld({ ...ONE_GPU, devices }, [TRAIN], QUICK);
    await untilReady(world, 1);
    world.scale('train', 0);
    await untilZero(world);
    devices.startSeconds = 480;
    const sizes = watchSizes(world);
    world.scale('train', 1);
    await untilReady(world, 1);
    expect([sizes, nodesOf(world, 'train')]).toEqual([[1], ['gpu-2']]);
  });

  it('buys at most one node for a selector that no device meets', async () => {
    const world = gpuWorld(ONE_GPU, [{ ...TRAIN, replicas: 3, devices: { productName: 'NVIDIA H100' } }]);
    const sizes = watchSizes(world);
    await world.run(6 * HOUR_MS);
    expect([[], [1, 0]]).toContainEqual(sizes);
    expect(world.desired('general')).toBe(0);
  });

  it('is probed again if its driver was broken when its last node went', async () => {
    const world = gpuWorld({ ...ONE_GPU, desiredCapacity: 1 });
    world.machines.drivers.setBroken('gpu', true);
    await untilZero(world);
    world.machines.drivers.setBroken('gpu', false);
    world.apply(TRAIN);
    await untilReady(world, 1);
    expect(world.desired('gpu')).toBe(1);
  });

  it('is probed again, and not in a loop, after a probe whose driver was broken', async () => {
    const world = gpuWorld(ONE_GPU, [TRAIN]);
    const seen = watchService(world, 'train', 'gpu');
    world.machines.drivers.setBroken('gpu', true);
    await world.run(HOUR_MS);
    expect([1, 2]).toContain(seen.launches);
    world.machines.drivers.setBroken('gpu', false);
    await untilReady(world, 1, 2 * HOUR_MS);
  });
});

describe('a GPU node stays', SLOW, () => {
  it('idle and labelled as an accelerator, at the minimum of its group', async () => {
    const world = gpuWorld({ ...ONE_GPU, minSize: 1, tags: ACCELERATOR }, [], { writeStatusConfigMap: true });
    await world.run(2 * HOUR_MS);
    expect([world.nodeNames(), endings(world)]).toEqual([['gpu-1'], []]);
    const configMap = await operate(world, ({ cluster }) => cluster.readConfigMap('cluster-autoscaler-status'));
    const status: any = load(configMap?.data.status ?? '');
    expect(status.clusterWide.health.nodeCounts.registered).toMatchObject({ total: 1, ready: 1 });
  });

  it('while its devices are busy, although its CPU is idle and another node has room', async () => {
    const world = gpuWorld({ ...FOUR_GPUS, minSize: 1, desiredCapacity: 2 }, [
      { ...TRAIN, on: ['gpu-1', 'gpu-1', 'gpu-1'] },
    ]);
    world.people.annotate('gpu-2', { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' });
    await world.run(HOUR_MS);
    expect([isOpen(world, 'gpu-1'), endings(world)]).toEqual([true, []]);
  });

  it('and buys no other while its driver restarts', async () => {
    const world = gpuWorld(
      { ...FOUR_GPUS, desiredCapacity: 1, tags: ACCELERATOR },
      [{ ...TRAIN, on: ['gpu-1'] }],
      QUICK,
    );
    const sizes = watchSizes(world);
    await world.run(5 * MINUTE_MS);
    world.machines.drivers.restart('gpu-1', 150);
    await world.run(HOUR_MS);
    expect([sizes, endings(world), world.readyPods('train').length]).toEqual([[], [], 1]);
  });

  it('for a pod whose claim is reserved there, and which is not bound yet', async () => {
    const world = gpuWorld({ ...ONE_GPU, desiredCapacity: 1 }, [{ ...TRAIN, devices: { bindSeconds: 540 } }], QUICK);
    const sizes = watchSizes(world);
    await untilReady(world, 1);
    expect([nodesOf(world, 'train'), sizes, endings(world)]).toEqual([['gpu-1'], [], []]);
  });

  it('for a pod whose claim is reserved just before a drain taints it', async () => {
    const world = gpuWorld({ ...ONE_GPU, desiredCapacity: 1 }, [], QUICK);
    const taint = world.faults.hold(({ operation, run }) => operation === 'patch nodes' && run.kind === 'drain');
    await world.runUntil(() => taint.isHeld);
    expect(isTainted(world, 'gpu-1')).toBe(false);
    world.apply({ ...TRAIN, devices: { bindSeconds: 300 } });
    await world.run(2 * SECOND_MS);
    taint.release();
    await untilReady(world, 1);
    await world.expectToSettle();
    expect([nodesOf(world, 'train'), isOpen(world, 'gpu-1')]).toEqual([['gpu-1'], true]);
  });
});

describe('a little-used node of four GPUs', SLOW, () => {
  /** gpu-1 has two devices free, and its pod may not be moved. */
  async function beside(workload: Partial<Workload>, settings = {}) {
    const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
    const anchor = { name: 'anchor', devices: { count: 2 }, annotations, on: ['gpu-1'] };
    const world = gpuWorld(
      { ...FOUR_GPUS, desiredCapacity: 2 },
      [anchor, { ...TRAIN, readySeconds: 20, on: ['gpu-2'], ...workload }],
      { ...QUICK, ...settings },
    );
    await world.run(30 * SECOND_MS);
    return { world, seen: watchService(world, 'train', 'gpu') };
  }

  it.each([
    ['two replicas', ['gpu-2', 'gpu-2']],
    ['a single replica', ['gpu-2']],
  ])('gives up %s with claims from a template, and the service stays up', async (_, on) => {
    const { world, seen } = await beside({ on }, { scaleDownGpuUtilizationThreshold: 0.6 });
    await world.runUntil(() => !world.node('gpu-2'));
    await world.expectToSettle();
    expect(nodesOf(world, 'train')).toEqual(on.map(() => 'gpu-1'));
    expect(seen).toMatchObject({ leastReady: 1, launches: 0, killed: [] });
    expect(endings(world)).toHaveLength(1);
  });

  it('gives up a single replica with a named claim, whose successor waits for the old pod to go', async () => {
    const { world, seen } = await beside({ devices: { isShared: true }, graceSeconds: 300, shutdownSeconds: 280 });
    await world.runUntil(() => !world.node('gpu-2'));
    await world.expectToSettle();
    expect(nodesOf(world, 'train')).toEqual(['gpu-1']);
    expect(seen.longestPendingMs).toBeGreaterThan(4 * MINUTE_MS);
    expect([seen.launches, world.lines('drain-cancelled'), world.lines('workload-restarted')]).toEqual([0, [], []]);
    expect(endings(world)).toHaveLength(1);
  });

  it('keeps replicas that share one named claim', async () => {
    const { world, seen } = await beside({ devices: { isShared: true }, on: ['gpu-2', 'gpu-2'] });
    await world.run(HOUR_MS);
    expect([seen.leastReady, isOpen(world, 'gpu-2'), endings(world)]).toEqual([2, true, []]);
  });

  it('does not lose the devices that its pod counts on to its own expendable pods', async () => {
    const { world, seen } = await beside({ kind: 'StatefulSet', shutdownSeconds: 20 });
    world.apply({ ...TRAIN, name: 'spare-time', priority: -100, on: ['gpu-2', 'gpu-2'] });
    await world.run(HOUR_MS);
    expect(seen.launches).toBe(0);
    expect(seen.longestPendingMs).toBeLessThan(10 * SECOND_MS);
  });

  it('keeps a pod for which too few devices are free elsewhere', async () => {
    const { world } = await beside({ devices: { count: 3 } }, { scaleDownGpuUtilizationThreshold: 0.9 });
    await world.run(HOUR_MS);
    expect([isOpen(world, 'gpu-2'), endings(world)]).toEqual([true, []]);
  });
});

describe.each([
  ['from a template', {}],
  ['that is named', { isShared: true }],
])('the node of a pod with a claim %s', SLOW, (_, devices) => {
  const workloads = [{ ...TRAIN, devices, on: ['gpu-1'] }];

  it('is replaced on a spot warning, before it is taken', async () => {
    const world = gpuWorld({ ...ONE_GPU, desiredCapacity: 1, isSpot: true }, workloads);
    await world.run(5 * MINUTE_MS);
    const seen = watchService(world, 'train', 'gpu');
    world.account.interruptSpot(world.instanceId('gpu-1'));
    await world.runUntil(() => seen.launches > 0, 30 * SECOND_MS);
    await world.expectToSettle();
    expect(world.readyPods('train')).toMatchObject([{ spec: { nodeName: 'gpu-2' } }]);
    expect([seen.launches, seen.killed, world.desired('general')]).toEqual([1, [], 0]);
  });

  it('is replaced when it has drifted, once the new node has its devices', async () => {
    const group = { ...ONE_GPU, desiredCapacity: 1, devices: { startSeconds: 240 } };
    const world = gpuWorld(group, workloads, { replaceDriftedNodes: true });
    await world.run(5 * MINUTE_MS);
    const seen = watchService(world, 'train', 'gpu');
    world.account.publishTemplateVersion('gpu');
    await world.runUntil(() => !world.node('gpu-1'));
    await world.expectToSettle();
    expect(world.readyPods('train')).toMatchObject([{ spec: { nodeName: 'gpu-2' } }]);
    expect([seen.launches, seen.killed, world.desired('general')]).toEqual([1, [], 0]);
    expect(seen.longestPendingMs).toBeLessThan(10 * SECOND_MS);
  });
});

describe('with RBAC that does not cover DRA', SLOW, () => {
  it('other pods still scale, and a pod with a claim is not modelled until RBAC is updated', async () => {
    const world = gpuWorld(ONE_GPU, [
      TRAIN,
      { name: 'web', cpu: 3, replicas: 2, nodeSelector: { 'node.kubernetes.io/instance-type': 'm5.xlarge' } },
    ]);
    world.cluster.api.forbiddenGroups.add(RESOURCE_GROUP);
    await world.runUntil(() => world.readyPods('web').length === 2, 5 * MINUTE_MS);
    const verdict = world.lines('pod-verdict').findLast(({ pod }) => pod?.includes('train'));
    expect([verdict?.reason, world.desired('gpu')]).toEqual(['not-modelled', 0]);
    world.scale('web', 0);
    await untilZero(world);

    world.cluster.api.forbiddenGroups.clear();
    await untilReady(world, 1);
  });

  it('distant maintenance evicts no pod with a claim while no node has a device for it', async () => {
    const world = gpuWorld({ ...ONE_GPU, desiredCapacity: 2 }, [{ ...TRAIN, on: ['gpu-1', 'gpu-2'] }]);
    world.cluster.api.forbiddenGroups.add(RESOURCE_GROUP);
    await world.run(5 * MINUTE_MS);
    const seen = watchService(world, 'train', 'gpu');
    world.account.scheduleMaintenance(world.instanceId('gpu-1'), 6 * HOUR_MS);
    await world.run(HOUR_MS);
    expect(seen.longestPendingMs).toBeLessThan(10 * SECOND_MS);
  });

  it('a pod with a claim is not moved', async () => {
    const world = gpuWorld({ ...ONE_GPU, desiredCapacity: 2 }, [{ ...TRAIN, on: ['gpu-1', 'gpu-2'] }], QUICK);
    world.cluster.api.forbiddenGroups.add(RESOURCE_GROUP);
    await world.run(HOUR_MS);
    expect([world.readyPods('train').length, endings(world)]).toEqual([2, []]);
  });
});

it('makes no request to resource.k8s.io in a cluster with no DRA', SLOW, async () => {
  const world = new World({ groups: [{ name: 'general' }], workloads: [{ name: 'web', cpu: 3, replicas: 2 }] });
  const calls = world.watchCalls();
  await world.runUntil(() => world.readyPods('web').length === 2);
  world.scale('web', 0);
  await untilZero(world);
  const groups = calls.filter(({ service }) => service === 'kubernetes').map(({ input }: any) => input.route.group);
  expect(groups).toContain('policy');
  expect(groups).not.toContain(RESOURCE_GROUP);
});

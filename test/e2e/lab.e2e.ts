import { describe, expect, it } from 'vitest';
import {
  DELETION_TAINT,
  DRAIN_ANNOTATION,
  LOAD_BALANCER_EXCLUSION_LABEL,
  ZONE_LABEL,
} from '../../lambda/model/well-known.js';
import { GPU_DRIVER } from '../../sim/cluster/device-requests.js';
import { DISK_CLASS } from '../../sim/lab/cluster/disks.js';
import { until, useScene } from './lab-scene.js';
import {
  budget,
  COLD,
  deployment,
  GPU_CLASS,
  gpuClaimTemplate,
  spreadOverZones,
  statefulSet,
} from './lab-workloads.js';

const THREE_HOURS_SECONDS = 10_800;
const TAINTED = expect.objectContaining({ key: DELETION_TAINT });

const scene = useScene({
  schedulerConfig: { profiles: [{ pluginConfig: [{ name: 'VolumeBinding', args: { bindTimeoutSeconds: 3 } }] }] },
});

describe.concurrent('on a real control plane', () => {
  it('goes up from zero, and back to zero', async () => {
    const web = { name: 'web', pool: 'web', millicores: 1500 };
    const group = scene.addGroup({ name: 'web', managed: { clusterName: 'lab', name: 'web' } });
    await scene.apply(deployment({ ...web, replicas: 5 }));
    await until(async () => expect(await scene.running('web')).toHaveLength(5));

    await scene.apply(deployment({ ...web, replicas: 0 }));
    for (const node of ['web-1', 'web-2', 'web-3']) await scene.terminated(node);
    const sizes = scene.sizesOf('web');
    expect(sizes.slice(sizes.indexOf(3))).toEqual([3, 2, 1, 0]);
    expect(group.launchCount).toBe(3);
  });

  it("learns a GPU group's devices from one node, goes back to zero, and returns from memory", async () => {
    // Each node has four GPUs. Its driver takes longer to start than an unneeded node is kept.
    const group = scene.addGroup({ name: 'gpu', instanceType: 'g4dn.12xlarge', devices: { startSeconds: 12 } });
    const selector = `device.capacity['${GPU_DRIVER}'].memory.compareTo(quantity('10Gi')) >= 0`;
    await scene.apply(GPU_CLASS, gpuClaimTemplate('two-gpus', 2, selector));
    const podSpec = { resourceClaims: [{ name: 'gpus', resourceClaimTemplateName: 'two-gpus' }] };
    const trainer = { name: 'trainer', pool: 'gpu', podSpec };
    const slices = async () => (await scene.get('/apis/resource.k8s.io/v1/resourceslices')).items;
    // The group cannot grow until all six pods wait, so that no iteration sees only some of them.
    const runSixOn = async (nodes: string[]) => {
      scene.lab.account.updateGroup('gpu', { maxSize: 0 });
      await scene.apply(deployment({ ...trainer, replicas: 6 }));
      await until(async () => expect(await scene.unschedulable('trainer')).toHaveLength(6));
      await scene.iterations(1);
      scene.lab.account.updateGroup('gpu', { maxSize: 10 });
      await scene.runsOn(
        'trainer',
        nodes.flatMap((node) => [node, node]),
      );
    };

    const firstNodes = ['gpu-1', 'gpu-2', 'gpu-3'];
    await runSixOn(firstNodes);
    expect(scene.sizesOf('gpu')).toEqual([1, 3]);

    await scene.apply(deployment({ ...trainer, replicas: 0 }));
    for (const node of firstNodes) await scene.terminated(node);
    await until(async () => expect(await slices()).toEqual([]));

    await runSixOn(['gpu-4', 'gpu-5', 'gpu-6']);
    expect(scene.sizesOf('gpu')).toEqual([1, 3, 2, 1, 0, 3]);
    expect(group.launchCount).toBe(6);
  });

  it("spreads a StatefulSet over zones from zero, and later grows only in its volume's zone", async () => {
    const groups = ['a', 'b', 'c'].map((zone) =>
      scene.addGroup({ name: `db-${zone}`, zones: [`us-east-1${zone}`] }, 'db'),
    );
    const db = { name: 'db', pool: 'db', podSpec: spreadOverZones('db', 3) };
    const firstNodes = ['db-a-1', 'db-b-1', 'db-c-1'];
    await scene.apply(statefulSet({ ...db, replicas: 3 }));
    await scene.runsOn('db', firstNodes);
    const zone = (await scene.node((await scene.pod('db-0')).spec.nodeName)).metadata.labels[ZONE_LABEL];

    await scene.apply(statefulSet({ ...db, replicas: 0 }));
    for (const node of firstNodes) await scene.terminated(node);
    await scene.apply(statefulSet({ ...db, replicas: 1 }));
    const home = groups.find(({ zones }) => zones.includes(zone))!;
    await scene.runsOn('db', [`${home.name}-2`]);
    for (const group of groups) expect(scene.sizesOf(group.name)).toEqual(group === home ? [1, 0, 1] : [1, 0]);
  });

  it('waits for a budget that refuses, and goes on when it allows', async () => {
    const workload = deployment({ name: 'quorum', pool: 'quorum', replicas: 2, podSpec: COLD });
    const { kept, other, pods } = await scene.addPair('quorum', workload, budget('quorum', { minAvailable: 2 }));
    const statuses = () => pods.flatMap(({ metadata }) => scene.evictionStatuses(metadata.name));
    await scene.warmUp('quorum');
    scene.lowerMinimum('quorum');
    await scene.logged({ event: 'node-verdict', node: other, message: expect.stringMatching(/budget/i) });
    await scene.iterations(5);
    expect(statuses()).toEqual([]);

    // One pod may go now. Until its successor is warm, the API server refuses the other.
    await scene.apply(budget('quorum', { minAvailable: 1 }));
    await until(() => expect(statuses()).toContain(429));
    await scene.runsOn('quorum', [kept, other]);
    await scene.warmUp('quorum');
    await scene.terminated(other);
    await scene.runsOn('quorum', [kept, kept]);
    expect(statuses().filter((status) => status === 201)).toHaveLength(2);
    expect(scene.sizesOf('quorum')).toEqual([1]);
  });

  it('lets a pod use its whole grace period, and its volume detach', async () => {
    const { kept, other } = await scene.addPair('slow', statefulSet({ name: 'slow', pool: 'slow', graceSeconds: 45 }));
    const attachedNodes = async () =>
      (await scene.get('/apis/storage.k8s.io/v1/volumeattachments')).items.map(({ spec }: any) => spec.nodeName);
    await until(async () => expect(await attachedNodes()).toContain(other));
    scene.lowerMinimum('slow');
    const { deletionTimestamp, deletionGracePeriodSeconds } = await scene.evicted('slow-0');
    expect(deletionGracePeriodSeconds).toBe(45);

    expect(await scene.terminated(other)).toBeGreaterThan(Date.parse(deletionTimestamp));
    expect(await attachedNodes()).not.toContain(other);
    await scene.runsOn('slow', [kept]);
    expect(scene.sizesOf('slow')).toEqual([1]);
  });

  it('grows during a three-hour drain for a pod that needs a new node, and cancels it for one that does not', async () => {
    const workload = deployment({ name: 'long', pool: 'long', graceSeconds: THREE_HOURS_SECONDS });
    const { other, pods } = await scene.addPair('long', workload);
    scene.lowerMinimum('long');
    expect((await scene.evicted(pods[0].metadata.name)).deletionGracePeriodSeconds).toBe(THREE_HOURS_SECONDS);

    await scene.apply(deployment({ name: 'too-big', pool: 'long', millicores: 3500 }));
    await scene.runsOn('too-big', ['long-3']);
    expect((await scene.node(other)).spec.taints).toContainEqual(TAINTED);

    await scene.apply(deployment({ name: 'fits', pool: 'long', millicores: 3000 }));
    await scene.runsOn('fits', [other]);
    const { metadata, spec } = await scene.node(other);
    expect(spec.taints ?? []).not.toContainEqual(TAINTED);
    expect(spec.unschedulable).toBeUndefined();
    expect(Object.keys(metadata.labels)).not.toContain(LOAD_BALANCER_EXCLUSION_LABEL);
    expect(Object.keys(metadata.annotations)).not.toContain(DRAIN_ANNOTATION);
    expect(scene.sizesOf('long')).toEqual([3]);
  });

  it('neither removes nor adds a node while the scheduler fails to bind a pod to it', async () => {
    const stuck = { name: 'stuck', pool: 'stuck' };
    const unserved = { ...DISK_CLASS, metadata: { name: 'unserved' }, provisioner: 'example.com/nobody' };
    scene.addGroup({ name: 'stuck', minSize: 1 });
    await until(() => scene.node('stuck-1'));
    await scene.apply(unserved, statefulSet(stuck, 'unserved'));
    await until(async () => expect((await scene.pod('stuck-0')).status.conditions[0].reason).toBe('SchedulerError'));

    scene.lowerMinimum('stuck');
    await scene.logged({ event: 'node-verdict', node: 'stuck-1', message: expect.stringContaining('stuck-0') });
    await scene.iterations(10);
    expect((await scene.node('stuck-1')).spec.taints ?? []).not.toContainEqual(TAINTED);
    expect(scene.sizesOf('stuck')).toEqual([]);

    // It was the pod that held the node.
    await scene.apply(statefulSet({ ...stuck, replicas: 0 }, 'unserved'));
    await scene.terminated('stuck-1');
  });

  it('gives back capacity that cannot launch, and turns to another group', async () => {
    const scarce = scene.addGroup({ name: 'scarce', minSize: 1, usesLaunchConfiguration: true }, 'batch');
    scene.lab.account.failLaunches('scarce', 'We currently do not have sufficient m5.xlarge capacity');
    const batch = { name: 'batch', pool: 'batch', millicores: 3000 };
    await scene.apply(deployment({ ...batch, replicas: 2 }));
    await until(() => expect(scene.sizesOf('scarce')).toContain(2));

    scene.addGroup({ name: 'plenty' }, 'batch');
    await scene.runsOn('batch', ['plenty-1', 'scarce-1']);
    await until(() => expect(scene.sizesOf('scarce')).toEqual([2, 1]));
    await until(() => expect(scarce.instances).toMatchObject([{ lifecycleState: 'InService', isProtected: false }]));
  });
});

it('did all of that with no failed invocation', () => {
  expect(scene.errors()).toEqual([]);
});

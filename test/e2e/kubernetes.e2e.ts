import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { createClusterPort } from '../../lambda/kubernetes/cluster-adapter.js';
import { connectFromKubeconfig } from '../../lambda/kubernetes/connect.js';
import { rbacManifests } from '../../lambda/kubernetes/rbac.js';
import { PRIORITY_CONFIG_MAP, PROTECTIONS_CONFIG_MAP } from '../../lambda/model/well-known.js';
import type { ClusterPort } from '../../lambda/ports/cluster.js';
import { kubeconfigText } from '../../sim/lab/control-plane-credentials.js';
import { startControlPlane, type ControlPlane } from '../../sim/lab/control-plane.js';
import { apiObject, createPod, portOn, REAL_CLOCK } from '../kubernetes/real-server.js';
import { SETTINGS } from '../kubernetes/support.js';

let plane: ControlPlane;
let port: ClusterPort;

beforeAll(async () => {
  plane = await startControlPlane({ controllerManager: { controllers: ['serviceaccount-token'] } });
  port = await portOn(plane);
});
afterAll(() => plane.stop());

const names = (objects: readonly { name: string }[] | undefined) => objects?.map(({ name }) => name);

function present<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Error('It is missing');
  return value;
}

describe('reading with only the printed role', () => {
  beforeAll(async () => {
    const labels = { app: 'a' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'c', image: 'i' }] } };
    const workload = { spec: { selector: { matchLabels: labels }, template } };
    const storage = { storage: '1Gi' };
    const accessModes = ['ReadWriteOnce'];
    const attachment = (nodeName: string) => ({
      spec: { nodeName, attacher: 'ebs', source: { persistentVolumeName: 'pv' } },
    });
    await plane.admin.apply(
      apiObject('v1', 'Node', 'n1', { spec: { providerID: 'aws:///us-east-1a/i-1' } }),
      apiObject('storage.k8s.io/v1', 'CSINode', 'n1', {
        spec: { drivers: [{ name: 'ebs', nodeID: 'i-1', allocatable: { count: 25 } }] },
      }),
      ...['DaemonSet', 'ReplicaSet', 'StatefulSet'].map((kind) => apiObject('apps/v1', kind, 'a', workload)),
      apiObject('v1', 'ReplicationController', 'a', { spec: { template } }),
      apiObject('batch/v1', 'Job', 'a', { spec: { template: { spec: { ...template.spec, restartPolicy: 'Never' } } } }),
      apiObject('policy/v1', 'PodDisruptionBudget', 'a', { spec: { selector: workload.spec.selector } }),
      apiObject('v1', 'PersistentVolumeClaim', 'pvc', { spec: { accessModes, resources: { requests: storage } } }),
      apiObject('v1', 'PersistentVolume', 'pv', {
        spec: { accessModes, capacity: storage, csi: { driver: 'ebs', volumeHandle: 'h' } },
      }),
      apiObject('storage.k8s.io/v1', 'StorageClass', 'gp3', { provisioner: 'ebs' }),
      apiObject('storage.k8s.io/v1', 'VolumeAttachment', 'here', attachment('n1')),
      apiObject('storage.k8s.io/v1', 'VolumeAttachment', 'there', attachment('n2')),
      apiObject('v1', 'ConfigMap', `kube-system/${PRIORITY_CONFIG_MAP}`, { data: { priorities: '1: [a]' } }),
      apiObject('coordination.k8s.io/v1', 'Lease', 'kube-system/cluster-autoscaler', {
        spec: { holderIdentity: 'ca', leaseDurationSeconds: 15, renewTime: '2026-06-01T00:00:00.000000Z' },
      }),
    );
    await createPod(plane, 'bound', { nodeName: 'n1' });
    await createPod(plane, 'done', { nodeName: 'n1', phase: 'Succeeded' });
    await createPod(plane, 'unbound');
  });

  it('reads every kind', async () => {
    const cluster = await port.readCluster();
    expect(names(cluster.pods)).toEqual(['bound', 'unbound']);
    expect(cluster.controllers).toHaveLength(4);
    expect(names(cluster.namespaces)).toContain('kube-system');
    expect(cluster).toMatchObject({
      nodes: [{ instanceId: 'i-1', attachLimits: { ebs: 25 } }],
      daemonSets: [{ name: 'a' }],
      budgets: [{ name: 'a' }],
      claims: [{ name: 'pvc' }],
      volumes: [{ name: 'pv' }],
      storageClasses: [{ name: 'gp3' }],
      volumeAttachments: [{ nodeName: 'n1' }, { nodeName: 'n2' }],
      configMaps: [{ data: { priorities: '1: [a]' } }],
      leases: [{ holder: 'ca' }],
    });
  });

  it('reads the parts that a drain needs', async () => {
    const system = await plane.admin.request<{ metadata: { uid: string } }>('GET', '/api/v1/namespaces/kube-system');
    expect(await port.readIdentity()).toMatchObject({ uid: system.metadata.uid, lease: { durationMs: 15_000 } });
    const written = await plane.admin.request(
      'GET',
      '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/cluster-autoscaler',
    );
    expect((await port.readIdentity()).lease?.renewedAtMs).toBeGreaterThanOrEqual(
      Date.parse(written.metadata.creationTimestamp) - 1000,
    );
    expect(await port.readNode('absent')).toBeUndefined();
    expect(await port.listNodes()).toEqual([await port.readNode('n1')]);
    expect(names(await port.listPodsOn('n1'))).toEqual(['bound', 'done']);
    expect(names(await port.listUnboundPods())).toEqual(['unbound']);
    expect([names(await port.listPvcs('default')), await port.listPvcs('kube-system')]).toEqual([['pvc'], []]);
    expect([names(await port.listPdbs('default')), await port.listPdbs('kube-system')]).toEqual([['a'], []]);
    expect(await port.listVolumeAttachments('n1')).toMatchObject([{ nodeName: 'n1', volumeName: 'pv' }]);
  });

  it('may not read or write other ConfigMaps', async () => {
    await expect(port.readConfigMap('aws-auth')).rejects.toMatchObject({ status: 403 });
    await expect(port.writeConfigMap(PRIORITY_CONFIG_MAP, {})).rejects.toMatchObject({ status: 403 });
  });
});

describe('writing with only the printed role', () => {
  it("patches a node, and hands other people's taints back unchanged", async () => {
    const theirs = { key: 'theirs', effect: 'NoExecute', timeAdded: '2026-01-01T00:00:00Z' };
    await plane.admin.apply(apiObject('v1', 'Node', 'patched', { spec: { taints: [theirs] } }));
    const read = async () => present(await port.readNode('patched'));
    const before = await read();
    const taints = [...before.taints, { key: 'ours', value: '1', effect: 'NoSchedule' as const }];
    const marks = { taints, isCordoned: true, labels: { a: 'b' }, annotations: { 'ebbtide/drain': 'x' } };
    expect(await port.patchNode(before, marks)).toBe('patched');
    expect(await read()).toMatchObject(marks);
    expect(await port.patchNode(before, { isCordoned: false })).toBe('conflict');

    const undo = {
      taints: before.taints,
      isCordoned: false,
      labels: { a: null },
      annotations: { 'ebbtide/drain': null },
    };
    expect(await port.patchNode(await read(), undo)).toBe('patched');
    expect({ ...(await read()), resourceVersion: '' }).toEqual({ ...before, resourceVersion: '' });
    expect(before.taints).toContainEqual({ ...theirs, value: '' });

    await plane.admin.request('DELETE', '/api/v1/nodes/patched');
    expect(await port.patchNode(before, undo)).toBe('gone');
  });

  it.each([SETTINGS.statusConfigMapName, PROTECTIONS_CONFIG_MAP])('creates and replaces %s', async (name) => {
    expect(await port.readConfigMap(name)).toBeUndefined();
    await port.writeConfigMap(name, { old: '1' });
    await port.writeConfigMap(name, { new: '2' }, { note: 'n' });
    const stored = await plane.admin.request('GET', `/api/v1/namespaces/kube-system/configmaps/${name}`);
    expect(stored).toMatchObject({ metadata: { annotations: { note: 'n' } } });
    expect((await port.readConfigMap(name))?.data).toEqual({ new: '2' });
  });

  it("records Events as Cluster Autoscaler's component", async () => {
    const subjects = [
      { kind: 'Node', name: `${'n'.repeat(56)}.ec2.internal`, uid: 'u' },
      { kind: 'Pod', name: 'web', namespace: 'kube-system', uid: 'v' },
    ] as const;
    for (const subject of subjects) await port.recordEvent({ subject, type: 'Normal', reason: 'Why', message: 'So' });
    expect(await plane.admin.request('GET', '/api/v1/events?fieldSelector=source=cluster-autoscaler')).toMatchObject({
      items: subjects.map((involvedObject) => ({ involvedObject, reason: 'Why', message: 'So' })),
    });
  });
});

describe('eviction', () => {
  const read = async (name: string) => present((await port.listPodsOn(name))[0]);

  async function runningPod(name: string, namespace = 'default') {
    await createPod(plane, name, { nodeName: name, phase: 'Running', namespace });
    return read(name);
  }

  async function budget(name: string, app: string, status?: object) {
    const spec = { minAvailable: 1, selector: { matchLabels: { app } } };
    const object = apiObject('policy/v1', 'PodDisruptionBudget', name, { spec });
    await plane.admin.apply(object);
    if (status) await plane.admin.request('PATCH', `${await plane.admin.pathOf(object)}/status`, { status });
  }

  it.each([
    ['own', undefined, 10_800],
    ['capped', 60, 60],
  ])('gives a pod its %s grace period, and may be repeated', async (name, cap, expectedSeconds) => {
    const pod = await runningPod(name);
    expect((await port.evict(pod, cap)).outcome).toBe('evicted');
    expect((await port.evict(pod, cap)).outcome).toBe('evicted');
    expect(await plane.admin.request('GET', `/api/v1/namespaces/default/pods/${name}`)).toMatchObject({
      metadata: { deletionGracePeriodSeconds: expectedSeconds },
    });
    expect(await port.readPod('default', name)).toMatchObject({ uid: pod.uid, deletionGraceSeconds: expectedSeconds });
  });

  it('spares a pod that was replaced under the same name', async () => {
    const pod = await runningPod('replaced');
    await plane.admin.request('DELETE', '/api/v1/namespaces/default/pods/replaced?gracePeriodSeconds=0');
    expect((await port.evict(pod)).outcome).toBe('gone');
    await runningPod('replaced');
    expect((await port.evict(pod)).outcome).toBe('gone');
    expect((await read('replaced')).deletionDeadlineMs).toBeUndefined();
  });

  it('is refused by a budget, by name, until that allows it', async () => {
    const pod = await runningPod('guarded');
    await budget('guard', 'guarded');
    expect((await port.evict(pod)).outcome).toBe('refused');
    const status = { observedGeneration: 1, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1 };
    await budget('guard', 'guarded', { ...status, disruptionsAllowed: 0 });
    const result = await port.evict(pod);
    expect(result.outcome).toBe('refused');
    expect(result.message).toContain('budget guard');
    await budget('guard', 'guarded', { ...status, currentHealthy: 2, disruptionsAllowed: 1 });
    expect((await port.evict(pod)).outcome).toBe('evicted');
  });

  it('is refused when two budgets match', async () => {
    const pod = await runningPod('twice');
    await budget('first', 'twice');
    await budget('second', 'twice');
    expect((await port.evict(pod)).outcome).toBe('refused');
  });

  it('waits for a namespace that is being deleted', async () => {
    await plane.admin.apply(apiObject('v1', 'Namespace', 'ending'));
    const pod = await runningPod('ending', 'ending');
    await plane.admin.request('DELETE', '/api/v1/namespaces/ending');
    await expect.poll(async () => (await port.evict(pod)).outcome, { timeout: 20_000 }).toBe('retry');
  });
});

it('lets the ServiceAccount of a dry run read, and not write', async () => {
  await plane.admin.apply(...rbacManifests({ ...SETTINGS, dryRun: true, subject: 'service-account' }));
  const token = await vi.waitFor(async () => {
    const path = '/api/v1/namespaces/kube-system/secrets/ebbtide-token';
    return atob((await plane.admin.request<{ data: { token: string } }>('GET', path)).data.token);
  }, 30_000);
  const path = join(plane.folder, 'account.kubeconfig');
  writeFileSync(path, kubeconfigText(plane.server, plane.caPem, token));
  const dry = createClusterPort(connectFromKubeconfig({ path }), SETTINGS, REAL_CLOCK);
  const { nodes, pods } = await vi.waitFor(() => dry.readCluster(), 30_000);
  await expect(dry.patchNode(present(nodes[0]), { isCordoned: true })).rejects.toMatchObject({ status: 403 });
  await expect(dry.writeConfigMap(PROTECTIONS_CONFIG_MAP, {})).rejects.toMatchObject({ status: 403 });
  expect((await dry.evict(present(pods[0]))).message).toContain('cannot create resource "pods/eviction"');
});

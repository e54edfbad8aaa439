import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { createClusterPort } from '../../lambda/kubernetes/cluster-adapter.js';
import { connectFromKubeconfig } from '../../lambda/kubernetes/connect.js';
import type { ClusterPort } from '../../lambda/ports/cluster.js';
import { startControlPlane, type ControlPlane } from '../../sim/lab/control-plane.js';
import { createPod, portOn, REAL_CLOCK } from '../kubernetes/real-server.js';
import { SETTINGS } from '../kubernetes/support.js';

const PODS = '/api/v1/namespaces/default/pods';
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const CONTROLLERS = ['deployment', 'replicaset', 'statefulset', 'replicationcontroller', 'garbagecollector'];

let plane: ControlPlane;
let port: ClusterPort;
/** The name of every object that the server has sent. */
let received: string[] = [];

const until = <Result>(check: () => Promise<Result>) => vi.waitFor(check, { timeout: 30_000, interval: 200 });
const names = (objects: readonly { name: string }[]) => objects.map(({ name }) => name).sort();

/** With no kubelet no pod gets Ready, so a rollout stays at its first step, and a deleted pod stays terminating. */
function workload(kind: string, name: string, selector: object, labels: object, fields: object = {}) {
  const template = { metadata: { labels }, spec: { nodeName: 'n1', containers: [{ name: 'c', image: 'i' }] } };
  const apiVersion = kind === 'ReplicationController' ? 'v1' : 'apps/v1';
  return { apiVersion, kind, metadata: { name, labels }, spec: { replicas: 2, selector, template, ...fields } };
}

function podsNamed(prefix: string, count: number) {
  return until(async () => {
    const pods = (await port.listPodsOn('n1')).filter(({ name }) => name.startsWith(`${prefix}-`));
    expect(pods).toHaveLength(count);
    return pods;
  });
}

async function expectWhole(prefix: string, podCount: number, controllerCount: number) {
  const pods = await podsNamed(prefix, podCount);
  received = [];
  for (const pod of pods) {
    const found = await port.readWorkload(pod);
    expect(names(found.pods)).toEqual(names(pods));
    expect(found.controllers).toHaveLength(controllerCount);
  }
  return { pods, strangers: received.filter((name) => !name.startsWith(prefix)) };
}

beforeAll(async () => {
  plane = await startControlPlane({ controllerManager: { controllers: CONTROLLERS } });
  await portOn(plane);
  const transport = connectFromKubeconfig({ path: plane.ebbtideIdentity.kubeconfigPath });
  const send: typeof transport.send = async (request) => {
    const reply = await transport.send(request);
    received.push(...((reply.body as any).items ?? []).map(({ metadata }: any) => metadata.name));
    return reply;
  };
  port = createClusterPort({ send, watch: (path) => transport.watch(path) }, SETTINGS, REAL_CLOCK);
  await plane.admin.apply(workload('Deployment', 'other', { matchLabels: { app: 'other' } }, { app: 'other' }));
  await createPod(plane, 'stranger', { nodeName: 'n1' });
  await podsNamed('other', 2);
});
afterAll(() => plane.stop());

it('reads both revisions of a Deployment whose labels changed, and nothing else', async () => {
  const matchExpressions = [
    { key: 'tier', operator: 'In', values: ['front', 'edge'] },
    { key: 'track', operator: 'NotIn', values: ['canary'] },
    { key: 'version', operator: 'Exists' },
    { key: 'debug', operator: 'DoesNotExist' },
  ];
  const web = (labels: object) =>
    workload('Deployment', 'web', { matchLabels: { app: 'web' }, matchExpressions }, { app: 'web', ...labels });
  await plane.admin.apply(web({ tier: 'front', version: '1', old: 'yes' }));
  const [first] = await podsNamed('web', 2);
  await plane.admin.apply(web({ tier: 'edge', version: '2' }));
  expect((await expectWhole('web', 3, 2)).strangers).toEqual([]);

  await plane.admin.request('DELETE', `${PODS}/${first.name}`);
  expect((await expectWhole('web', 4, 2)).strangers).toEqual([]);
  const owned = { owner: { kind: 'Deployment', name: 'web' }, ownerReplicas: 2 };
  expect((await port.readWorkload(first)).controllers).toMatchObject([owned, owned]);

  await plane.admin.request('PATCH', `${PODS}/${first.name}/status`, { status: { phase: 'Failed' } });
  expect(names((await port.readWorkload(first)).pods)).not.toContain(first.name);
});

it('reads a Deployment that adopted a ReplicaSet with a narrower selector', async () => {
  const labels = { app: 'adopter', version: '1' };
  await plane.admin.apply(workload('ReplicaSet', 'adopter-by-hand', { matchLabels: labels }, labels));
  const [pod] = await podsNamed('adopter', 2);
  await plane.admin.apply(workload('Deployment', 'adopter', { matchLabels: { app: 'adopter' } }, labels));
  await until(async () =>
    expect((await port.readWorkload(pod)).controllers).toMatchObject([{ owner: { name: 'adopter' } }]),
  );
  await plane.admin.apply(
    workload('Deployment', 'adopter', { matchLabels: { app: 'adopter' } }, { ...labels, version: '2' }),
  );
  await expectWhole('adopter', 3, 2);
});

it('reads a Deployment that was made again with a wider selector', async () => {
  const labels = { app: 'remade', version: '1' };
  await plane.admin.apply(workload('Deployment', 'remade', { matchLabels: labels }, labels));
  await podsNamed('remade', 2);
  await plane.admin.request('DELETE', `${DEPLOYMENTS}/remade?propagationPolicy=Orphan`);
  await until(async () => expect(await port.readDeployment('default', 'remade')).toBeUndefined());
  await plane.admin.apply(
    workload('Deployment', 'remade', { matchLabels: { app: 'remade' } }, { ...labels, version: '2' }),
  );
  await expectWhole('remade', 3, 2);
});

it.each([
  ['StatefulSet', { podManagementPolicy: 'Parallel' }],
  ['ReplicaSet', {}],
])('reads a %s with no owner, and nothing else', async (kind, fields) => {
  const app = kind.toLowerCase();
  await plane.admin.apply(workload(kind, app, { matchLabels: { app } }, { app }, fields));
  expect((await expectWhole(app, 2, 1)).strangers).toEqual([]);
});

it('reads a ReplicationController, and nothing else', async () => {
  await plane.admin.apply(workload('ReplicationController', 'old', { app: 'old' }, { app: 'old' }));
  expect((await expectWhole('old', 2, 1)).strangers).toEqual([]);
});

it('reads the pods of a custom controller, whatever their labels', async () => {
  const ownerReferences = [
    { apiVersion: 'example.com/v1', kind: 'StatefulSet', name: 'statefulset', uid: 'u', controller: true },
  ];
  for (const name of ['custom-a', 'custom-b']) {
    await createPod(plane, name, { nodeName: 'n1' });
    await plane.admin.request('PATCH', `${PODS}/${name}`, { metadata: { ownerReferences } });
  }
  await expectWhole('custom', 2, 0);
});

it("sees a Deployment's new size and opt-out on its ReplicaSet, in a warm read too", async () => {
  const replicaSet = async () => (await port.readCluster()).controllers?.find(({ owner }) => owner?.name === 'other');
  expect(await replicaSet()).toMatchObject({ ownerReplicas: 2, optsOutOfRestart: undefined });
  const change = { metadata: { annotations: { 'ebbtide/restart': 'false' } }, spec: { replicas: 3 } };
  await plane.admin.request('PATCH', `${DEPLOYMENTS}/other`, change);
  await until(async () => expect(await replicaSet()).toMatchObject({ ownerReplicas: 3, optsOutOfRestart: true }));
  expect(await port.readDeployment('default', 'other')).toMatchObject({
    replicas: 3,
    optsOutOfRestart: true,
    startsSuccessorFirst: true,
    isRolledOut: false,
  });
});

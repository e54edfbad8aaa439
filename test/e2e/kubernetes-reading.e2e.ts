import pMap from 'p-map';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ApiClient, type Versioned } from '../../lambda/kubernetes/api-client.js';
import { createClusterPort } from '../../lambda/kubernetes/cluster-adapter.js';
import { connectFromKubeconfig } from '../../lambda/kubernetes/connect.js';
import { versionOf } from '../../lambda/kubernetes/kind-cache.js';
import type { KubernetesTransport } from '../../lambda/kubernetes/transport.js';
import { startControlPlane, type ControlPlane } from '../../sim/lab/control-plane.js';
import { apiObject, createPod, portOn, REAL_CLOCK } from '../kubernetes/real-server.js';
import { SETTINGS } from '../kubernetes/support.js';

const PODS = '/api/v1/namespaces/default/pods';
const POD_COUNT = 1200;

let plane: ControlPlane;
let transport: KubernetesTransport;
let changeCount = 0;

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const podName = (index: number) => `p${String(index)}`;
const freshList = () => createClusterPort(transport, SETTINGS, REAL_CLOCK).readCluster();

beforeAll(async () => {
  plane = await startControlPlane();
  await portOn(plane);
  transport = connectFromKubeconfig({ path: plane.ebbtideIdentity.kubeconfigPath });
  await pMap(range(POD_COUNT), (index) => createPod(plane, podName(index)), { concurrency: 8 });
});
afterAll(() => plane.stop());

/** Takes turns among every way in which an object enters, changes in or leaves the model. */
async function changeSomething() {
  const turn = changeCount++;
  const name = podName((turn * 7) % POD_COUNT);
  const path = `${PODS}/${name}`;
  const { admin } = plane;
  const node = apiObject('v1', 'Node', `n${String(turn % 11)}`, { spec: { unschedulable: turn % 16 < 8 } });
  const changes = [
    () => admin.send('PATCH', path, { metadata: { labels: { turn: String(turn) } } }),
    () => admin.send('PATCH', `${path}/status`, { status: { phase: 'Succeeded' } }),
    () => admin.send('POST', `${path}/binding`, { metadata: { name }, target: { name: 'n1' } }),
    () => admin.send('DELETE', `${path}?gracePeriodSeconds=0`).then(() => createPod(plane, name)),
    () => admin.send('DELETE', path),
    () => createPod(plane, `new${String(turn)}`),
    () => admin.apply(node),
    async () => admin.send('DELETE', await admin.pathOf(node)),
  ];
  await changes[turn % changes.length]?.();
}

function spiedPort(inner: KubernetesTransport, reading: object) {
  const spy = { podListCount: 0, watchErrors: [] as unknown[] };
  const spied: KubernetesTransport = {
    send: (request) => {
      if (request.path.startsWith('/api/v1/pods?limit=1000&')) spy.podListCount++;
      return inner.send(request);
    },
    async *watch(path) {
      for await (const event of inner.watch(path)) {
        if (event.type === 'ERROR') spy.watchErrors.push(event.object);
        yield event;
      }
    },
  };
  return { spy, port: createClusterPort(spied, SETTINGS, REAL_CLOCK, { reading }) };
}

it('decodes from protobuf the versions that JSON gives, page by page', async () => {
  const api = new ApiClient(transport, REAL_CLOCK);
  const asJson = await api.list({ path: PODS }, versionOf);
  const asProtobuf = await api.list({ path: PODS }, (object) => object, { versionsOnly: true, pageSize: 500 });
  expect(asJson.items).toHaveLength(POD_COUNT);
  expect(asProtobuf.items.map(versionOf)).toEqual(asJson.items);
  expect(asProtobuf.items[0]?.metadata).not.toHaveProperty('creationTimestamp');
});

describe.each([
  ['comparing versions', {}],
  ['watching', { maxComparedCount: 0 }],
])('a model caught up by %s', (_, reading) => {
  it('equals a fresh list under churn, without listing pods again', async () => {
    const { spy, port } = spiedPort(transport, reading);
    await port.readCluster();
    expect(spy.podListCount).toBe(2);
    for (const round of range(3)) {
      const churn = { isOn: true };
      const churning = (async () => {
        while (churn.isOn) await changeSomething();
      })();
      for (let count = 0; count < 2; count++) await port.readCluster();
      churn.isOn = false;
      await churning;
      await pMap(range(41), changeSomething, { concurrency: 1 });
      await createPod(plane, `last${String(changeCount)}`);
      const caughtUp = await port.readCluster();
      expect(caughtUp, `round ${String(round)}`).toEqual(await freshList());
    }
    expect(await port.readCluster()).toEqual(await freshList());
    expect(spy).toEqual({ podListCount: 2, watchErrors: [] });
  });

  it("lists again on the server's 410", async () => {
    const forgetful = await startControlPlane({
      apiServerArgs: ['--watch-cache=false', '--etcd-compaction-interval=1s'],
    });
    onTestFinished(() => forgetful.stop());
    const fresh = await portOn(forgetful);
    const { spy, port } = spiedPort(connectFromKubeconfig({ path: forgetful.ebbtideIdentity.kubeconfigPath }), reading);
    await createPod(forgetful, 'before');
    await port.readCluster();

    await createPod(forgetful, 'after');
    const { metadata } = await forgetful.admin.request<Versioned>('GET', PODS);
    const asItWas = `${PODS}?resourceVersionMatch=Exact&resourceVersion=${metadata.resourceVersion}`;
    await expect.poll(async () => (await forgetful.admin.send('GET', asItWas)).status, { timeout: 60_000 }).toBe(410);

    expect(await port.readCluster()).toEqual(await fresh.readCluster());
    expect(spy.watchErrors).toContainEqual(expect.objectContaining({ code: 410 }));
    expect(spy.podListCount).toBe(2);
  });
});

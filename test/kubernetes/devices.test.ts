import { expect, it } from 'vitest';
import { failedReads } from '../../lambda/iteration/faults.js';
import { createClusterPort } from '../../lambda/kubernetes/cluster-adapter.js';
import { HOUR_MS } from '../../lambda/model/time.js';
import { deviceClass, podUsing, slice, taintRule } from '../support/devices.js';
import { node, pod } from '../support/objects.js';
import { json, manualClock, serve, SETTINGS, transportTo } from './support.js';

const DRA = '/apis/resource.k8s.io/';
const GPU_POD = pod('p', { requests: { 'nvidia.com/gpu': '1' } });

/** `lists` are by the end of their path. A number is a status to fail with. */
async function portOn(lists, settings = {}) {
  const { url, seen } = await serve(({ url: { pathname, search } }, response) => {
    if (pathname === '/version') return json(response, 200, { gitVersion: 'v1.41.2-eks-1' });
    const [, found = pathname.endsWith('taintrules') || !search ? 404 : []] =
      Object.entries<any>(lists).find(([end]) => pathname.endsWith(end)) ?? [];
    if (typeof found === 'number') return json(response, found, { message: 'no' });
    const items = found.map((each) => ({ ...each, metadata: { ...each.metadata, resourceVersion: '1' } }));
    json(response, 200, { metadata: { resourceVersion: '1' }, items });
  });
  const clock = manualClock();
  const port = createClusterPort(transportTo(url), { ...SETTINGS, ...settings }, clock);
  const read = async (prefix = DRA) => {
    seen.length = 0;
    const cluster = await port.readCluster();
    const paths = seen.map((each) => each.url.pathname).filter((path) => path.startsWith(prefix));
    return {
      cluster,
      asked: paths.map((path) => path.replace(DRA, '')).sort(),
      failures: failedReads({ cluster, groups: [] } as any, { notices: [] } as any),
    };
  };
  return { port, read, clock };
}

it('asks nothing of DRA where nothing hints at it, or it is turned off', async () => {
  const plugin = node('n1', { labels: { 'nvidia.com/gpu.present': 'true' }, resources: { 'nvidia.com/gpu': '1' } });
  const running = pod('p', { node: 'n1', requests: { 'nvidia.com/gpu': '1' } });
  const quiet = await portOn({ '/nodes': [plugin], '/pods': [running, pod('pending')] });
  const off = await portOn({ '/pods': [podUsing('p', 'c')] }, { enableDynamicResourceAllocation: false });
  expect([(await quiet.read()).asked, (await off.read()).asked]).toEqual([[], []]);
});

it.each([
  ['a pod waits for an extended resource', { '/pods': [GPU_POD] }],
  [
    'a labelled node lists no accelerator',
    { '/nodes': [node('n1', { labels: { 'k8s.amazonaws.com/accelerator': 't4' } })] },
  ],
])('asks for the classes when %s, and for the rest only if there are any', async (_, lists) => {
  expect((await (await portOn(lists)).read()).asked).toEqual(['v1/deviceclasses']);
  const { cluster } = await (await portOn({ ...lists, '/deviceclasses': [deviceClass()] })).read();
  expect(cluster.devices?.classes).toHaveLength(1);
});

it('finds the version that serves taint rules, and looks for the others only now and then', async () => {
  const lists = {
    '/pods': [podUsing('p', 'c')],
    '/nodes': [node('n1')],
    '/resourceslices': [slice('n1', 1)],
    'v1alpha3/devicetaintrules': [taintRule('all', {})],
  };
  const { read, clock } = await portOn(lists);
  const rules = async () => (await read()).asked.filter((path) => path.endsWith('rules'));
  expect((await read()).cluster.nodes[0].slices[0].devices[0].taints).toMatchObject([{ key: 'repair' }]);
  expect(await rules()).toEqual(['v1alpha3/devicetaintrules']);
  clock.atMs += HOUR_MS;
  expect(await rules()).toHaveLength(3);
});

it.each(['/deviceclasses', '/resourceslices', 'v1/devicetaintrules'])(
  'gives the rest of the cluster when %s is forbidden, and fails only for a pod with claims',
  async (path) => {
    const read = async (each) =>
      (await portOn({ '/deviceclasses': [deviceClass()], '/pods': [each], [path]: 403 })).read();
    const { cluster, failures } = await read(podUsing('p', 'c'));
    expect([cluster.pods.length, cluster.devices, failures]).toEqual([1, undefined, [expect.stringContaining('403')]]);
    expect((await read(GPU_POD)).failures).toEqual([]);
  },
);

it('takes a server without the API for one without DRA', async () => {
  const { port, read } = await portOn({ '/pods': [podUsing('p', 'c')], '/deviceclasses': 404, '/resourceclaims': 404 });
  const { cluster, failures } = await read();
  expect([cluster.devices, failures, await port.listResourceClaims('default')]).toEqual([undefined, [], []]);
});

it("knows the server's version, and asks for it only when it lists anew", async () => {
  const { read } = await portOn({});
  const [first, second] = [await read('/version'), await read('/version')];
  expect([first.asked, second.asked, second.cluster.minorVersion]).toEqual([['/version'], [], 41]);
});

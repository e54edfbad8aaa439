import { expect, it } from 'vitest';
import { ApiClient } from '../../lambda/kubernetes/api-client.js';
import { ClusterReader } from '../../lambda/kubernetes/cluster-reader.js';
import { json, manualClock, serve, SETTINGS, transportTo } from './support.js';

it('keeps nothing of one cluster when the endpoint leads to another with the same versions', async () => {
  let cluster = 'first';
  const object = (name: string) => ({ metadata: { name, uid: `${cluster}-${name}`, resourceVersion: '5' } });
  const { url } = await serve(({ url: { pathname } }, response) => {
    if (/leases|configmaps/.test(pathname)) return json(response, 404, {});
    const names = { '/api/v1/namespaces': ['kube-system'], '/api/v1/nodes': ['a', 'b'] }[pathname] ?? [];
    json(response, 200, { metadata: { resourceVersion: '9' }, items: names.map(object) });
  });
  const clock = manualClock();
  // The namespaces are compared, and the nodes watched.
  const reading = { maxComparedCount: 1 };
  const reader = new ClusterReader(new ApiClient(transportTo(url, clock), clock), SETTINGS, clock, { reading });
  await reader.readCluster();

  cluster = 'second';
  const { namespaces, nodes } = await reader.readCluster();
  expect([...namespaces, ...nodes].map(({ uid }) => uid)).toEqual(['second-kube-system', 'second-a', 'second-b']);
});

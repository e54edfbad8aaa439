import { expect, it } from 'vitest';
import { createClusterPort } from '../../lambda/kubernetes/cluster-adapter.js';
import { convertDeployment } from '../../lambda/kubernetes/convert/controllers.js';
import { clusterRules, namespaceRules } from '../../lambda/kubernetes/rbac.js';
import { NO_NEEDS, simulatedPod } from '../../lambda/model/pod.js';
import { json, manualClock, serve, SETTINGS, transportTo } from './support.js';

const POD = { ...simulatedPod('web', NO_NEEDS), namespace: 'shop' };
const DEPLOYMENT = convertDeployment({ metadata: { namespace: 'shop', name: 'web' } });

async function portOn(answer: Parameters<typeof serve>[0], onProgress?: (count: number) => void) {
  const { url, seen } = await serve(answer);
  return { seen, port: createClusterPort(transportTo(url), SETTINGS, manualClock(), { onProgress }) };
}

// The replies that a real server gives on demand are in test/e2e/kubernetes.e2e.ts.
it.each([
  [200, 'Success', 'evicted'],
  [429, 'Too many requests, please try again later.', 'retry'],
  [500, 'etcdserver: request timed out', 'retry'],
  [409, 'Operation cannot be fulfilled on poddisruptionbudgets.policy "web": the object has been modified', 'retry'],
  [403, 'pdb disruptions allowed is negative', 'refused'],
  [400, 'admission webhook "guard" denied the request', 'refused'],
])('takes an eviction answered %i "%s" for %s, and sends it once', async (status, message, outcome) => {
  const { port, seen } = await portOn((_, response) => json(response, status, { message }));
  expect((await port.evict(POD)).outcome).toBe(outcome);
  expect(seen).toHaveLength(1);
});

it('asks for a retry when an eviction gets no reply', async () => {
  const { port } = await portOn((_, response) => response.destroy());
  expect(await port.evict(POD)).toEqual({ outcome: 'retry', message: 'socket hang up' });
});

it.each([
  [400, 'admission webhook "guard" denied the request'],
  [422, 'ValidatingAdmissionPolicy "theirs" denied request'],
])('takes a restart answered %i for refused', async (status, message) => {
  const { port } = await portOn((_, response) => json(response, status, { message }));
  expect(await port.markRestart(DEPLOYMENT, 'r')).toEqual({ outcome: 'refused', message });
});

it('takes a failing server for neither a refused restart, nor a missing Deployment or policy', async () => {
  const { port, seen } = await portOn((_, response) => json(response, 503, { message: 'overloaded' }));
  await expect(port.markRestart(DEPLOYMENT, 'r')).rejects.toMatchObject({ status: 503 });
  expect(seen).toHaveLength(1);
  await expect(port.readDeployment('shop', 'web')).rejects.toMatchObject({ status: 503 });
  await expect(port.findRestartPolicyFault()).rejects.toMatchObject({ status: 503 });
});

it('fails the whole read when one kind cannot be read', async () => {
  const { port } = await portOn(({ url }, response) => {
    if (url.pathname.endsWith('/poddisruptionbudgets')) json(response, 403, { message: 'forbidden' });
    else json(response, url.search ? 200 : 404, { metadata: { resourceVersion: '1' }, items: [] });
  });
  await expect(port.readCluster()).rejects.toThrow('/apis/policy/v1/poddisruptionbudgets was answered 403');
});

it('reports progress on a long read', async () => {
  const jobs = Array.from({ length: 2500 }, (_, index) => ({
    metadata: { name: `j${String(index)}`, resourceVersion: '1' },
  }));
  const counts: number[] = [];
  const { port } = await portOn(
    ({ url }, response) => {
      const items = url.pathname.endsWith('/jobs') ? jobs : [];
      json(response, url.search ? 200 : 404, { metadata: { resourceVersion: '1' }, items });
    },
    (count) => counts.push(count),
  );
  expect((await port.readCluster()).controllers).toHaveLength(2500);
  expect(counts).toEqual([1000, 2000]);
});

it("keeps a node's name inside its path segment", async () => {
  const { port, seen } = await portOn((_, response) => json(response, 404, {}));
  expect(await port.readNode('a/b?c')).toBeUndefined();
  expect(seen[0]?.url.pathname).toBe('/api/v1/nodes/a%2Fb%3Fc');
});

it('grants a dry run no verb that writes', () => {
  const options = { ...SETTINGS, dryRun: true };
  const verbs = [...clusterRules(options), ...namespaceRules(options)].flatMap((rule) => rule.verbs);
  expect(new Set(verbs)).toEqual(new Set(['get', 'list', 'watch']));
});

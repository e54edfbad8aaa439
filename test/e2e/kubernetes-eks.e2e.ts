import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { dump } from 'js-yaml';
import { createClusterPort } from '../../lambda/kubernetes/cluster-adapter.js';
import { connectFromLambda } from '../../lambda/kubernetes/connect.js';
import { RBAC_GROUP } from '../../lambda/kubernetes/identity.js';
import { startControlPlane } from '../../sim/lab/control-plane.js';
import { portOn } from '../kubernetes/real-server.js';
import { json, manualClock, serve, SETTINGS, signatureFor, urlOfToken } from '../kubernetes/support.js';

afterEach(() => vi.unstubAllEnvs());

/** An API server that, like EKS's, has a webhook check each token's signature. */
async function startCluster(name: string) {
  const signedAt: (string | null)[] = [];
  const authenticator = await serve(({ body }, response) => {
    const review = JSON.parse(body) as { spec: { token: string } };
    const url = urlOfToken(review.spec.token);
    const secretKey = process.env.AWS_SECRET_ACCESS_KEY ?? '';
    const authenticated = url.searchParams.get('X-Amz-Signature') === signatureFor(url, name, secretKey);
    signedAt.push(url.searchParams.get('X-Amz-Date'));
    json(response, 200, { ...review, status: { authenticated, user: { username: 'role', groups: [RBAC_GROUP] } } });
  });
  const folder = mkdtempSync(join(tmpdir(), 'ebbtide-webhook-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const config = {
    'current-context': 'c',
    clusters: [{ name: 'c', cluster: { server: authenticator.url } }],
    contexts: [{ name: 'c', context: { cluster: 'c' } }],
  };
  writeFileSync(join(folder, 'config'), dump(config));
  const plane = await startControlPlane({
    apiServerArgs: [`--authentication-token-webhook-config-file=${join(folder, 'config')}`],
  });
  onTestFinished(() => plane.stop());
  await portOn(plane);
  return { plane, signedAt };
}

it('connects as the role to what DescribeCluster names, and renews the token before it expires', async () => {
  const { plane, signedAt } = await startCluster('prod');
  let authority = plane.caPem;
  const eks = await serve((_, response) => {
    json(response, 200, { cluster: { endpoint: plane.server, certificateAuthority: { data: btoa(authority) } } });
  });
  vi.stubEnv('AWS_ENDPOINT_URL', eks.url);
  const clock = manualClock();
  const connect = (clusterName: string) =>
    createClusterPort(connectFromLambda({ clusterName }, {}, clock), SETTINGS, clock);

  const port = connect('prod');
  for (const minutes of [0, 9, 2]) {
    clock.atMs += minutes * 60_000;
    await port.readCluster();
  }
  expect([...new Set(signedAt)]).toEqual(['20260601T000000Z', '20260601T001100Z']);
  expect(eks.seen.map(({ url }) => url.pathname)).toEqual(['/clusters/prod']);

  await expect(connect('other').listNodes()).rejects.toMatchObject({ status: 401 });
  authority = String(rootCertificates[0]);
  await expect(connect('prod').listNodes()).rejects.toThrow('certificate');
});

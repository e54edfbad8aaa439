import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { inspect } from 'node:util';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { EKSClient } from '@aws-sdk/client-eks';
import { dump } from 'js-yaml';
import { connectFromKubeconfig, connectFromLambda } from '../../lambda/kubernetes/connect.js';
import { eksSessions, eksToken } from '../../lambda/kubernetes/eks-session.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { json, manualClock, serve, signatureFor, urlOfToken } from './support.js';

const GET = { method: 'GET', path: '/version' } as const;

afterEach(() => vi.unstubAllEnvs());

function kubeconfig(server: string, user: object, name = 'one') {
  return dump({
    'current-context': name,
    clusters: [{ name, cluster: { server, 'insecure-skip-tls-verify': true } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  });
}

function serveAccepting(token: () => string) {
  return serve(({ headers }, response) =>
    json(response, headers.authorization === `Bearer ${token()}` ? 200 : 401, {}),
  );
}

describe('the EKS token', () => {
  const credentials = { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'secret', sessionToken: 'a+b/c==' };
  const request = { clusterName: 'prod', region: 'eu-west-1', credentials, nowMs: Date.UTC(2026, 5, 1, 12) };

  it("is a presigned GetCallerIdentity URL that signs the cluster's name", async () => {
    const token = await eksToken(request);
    const url = urlOfToken(token);
    expect(token).toMatch(/^k8s-aws-v1\.[\w-]+$/);
    expect(url.origin + url.pathname).toBe('https://sts.eu-west-1.amazonaws.com/');
    expect(Object.fromEntries(url.searchParams)).toEqual({
      Action: 'GetCallerIdentity',
      Version: '2011-06-15',
      'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
      'X-Amz-Credential': 'AKIDEXAMPLE/20260601/eu-west-1/sts/aws4_request',
      'X-Amz-Date': '20260601T120000Z',
      'X-Amz-Expires': '60',
      'X-Amz-Security-Token': 'a+b/c==',
      'X-Amz-SignedHeaders': 'host;x-k8s-aws-id',
      'X-Amz-Signature': signatureFor(url, 'prod', 'secret'),
    });
  });

  it("names the STS of the region's partition", async () => {
    const token = await eksToken({ ...request, region: 'cn-north-1' });
    expect(urlOfToken(token).host).toBe('sts.cn-north-1.amazonaws.com.cn');
  });
});

describe('a session with EKS', () => {
  async function setUp() {
    const cluster = { endpoint: '', isDescribed: true };
    const aws = await serve((_, response) =>
      cluster.isDescribed
        ? json(response, 200, { cluster: { endpoint: cluster.endpoint, certificateAuthority: { data: '' } } })
        : json(response, 403, { message: 'Denied' }),
    );
    const clock = manualClock();
    cluster.endpoint = aws.url.replace('http:', 'https:');
    return { cluster, aws, clock, open: eksSessions(new EKSClient({ endpoint: aws.url }), 'prod', clock) };
  }

  it('renews its token without DescribeCluster, and outlasts its failure', async () => {
    const { cluster, aws, clock, open } = await setUp();
    const tokens = new Set();
    for (let count = 0; count < 18; count++, clock.atMs += 10 * MINUTE_MS) {
      tokens.add((await open()).headers.Authorization);
      cluster.isDescribed = false;
    }
    // Once an hour, in case the cluster was rebuilt.
    expect([tokens.size, aws.seen.length]).toEqual([18, 3]);
  });

  it('follows a rebuilt cluster within an hour', async () => {
    const { cluster, clock, open } = await setUp();
    await open();
    cluster.endpoint += '/rebuilt';
    clock.atMs += 60 * MINUTE_MS;
    expect((await open()).server).toBe(cluster.endpoint);
  });

  it('names DescribeCluster when it has never had an answer', async () => {
    const { cluster, open } = await setUp();
    cluster.isDescribed = false;
    await expect(open()).rejects.toThrow(/^DescribeCluster failed: .*Denied/);
  });
});

describe('a kubeconfig in Secrets Manager', () => {
  it('goes on with the last one when the secret cannot be read again', async () => {
    const cluster = await serveAccepting(() => 'token');
    const aws = await serve((_, response) =>
      aws.seen.length > 1
        ? json(response, 400, { __type: 'AccessDeniedException' })
        : json(response, 200, { SecretString: kubeconfig(cluster.url, { token: 'token' }) }),
    );
    vi.stubEnv('AWS_ENDPOINT_URL', aws.url);
    const clock = manualClock();
    const transport = connectFromLambda({ clusterName: 'c' }, { kubeconfigSecretId: 'kc' }, clock);
    await transport.send(GET);
    clock.atMs += 61 * MINUTE_MS;
    expect([(await transport.send(GET)).status, aws.seen.length]).toEqual([200, 2]);
  });

  async function connect(secret: () => string) {
    const aws = await serve((_, response) => json(response, 200, { SecretString: secret() }));
    vi.stubEnv('AWS_ENDPOINT_URL', aws.url);
    return { aws, transport: connectFromLambda({ clusterName: 'c' }, { kubeconfigSecretId: 'kc' }, manualClock()) };
  }

  it('is read once, when needed, and once more when the token is refused', async () => {
    let token = 'first';
    const cluster = await serveAccepting(() => token);
    const { aws, transport } = await connect(() => kubeconfig(cluster.url, { token }));
    const statuses = async () => (await Promise.all([1, 2, 3].map(() => transport.send(GET)))).map((r) => r.status);
    expect(aws.seen).toHaveLength(0);
    expect([await statuses(), aws.seen.length]).toEqual([[200, 200, 200], 1]);
    token = 'second';
    expect([await statuses(), aws.seen.length]).toEqual([[200, 200, 200], 2]);
  });

  it('passes on a 401 that new credentials do not cure', async () => {
    const cluster = await serveAccepting(() => 'right');
    const { transport } = await connect(() => kubeconfig(cluster.url, { token: 'wrong' }));
    expect([(await transport.send(GET)).status, cluster.seen.length]).toEqual([401, 2]);
  });

  it.each([
    [{ exec: { command: 'kops' } }, 'The secret kc uses the exec plugin "kops"'],
    [{ 'auth-provider': { name: 'oidc' } }, 'uses the auth provider "oidc"'],
    [{ 'client-certificate': 'me.crt' }, 'refers to the file me.crt'],
    [{}, 'has no token'],
  ])('is refused with the user %j', async (user, message) => {
    const cluster = await serveAccepting(() => '');
    const { transport } = await connect(() => kubeconfig(cluster.url, user));
    await expect(transport.send(GET)).rejects.toThrow(message);
    expect(cluster.seen).toEqual([]);
  });

  it('is not quoted when it is malformed, and is read again once mended', async () => {
    const cluster = await serveAccepting(() => 'hunter2');
    let secret = 'users:\n- token: hunter2\n  x: [';
    const { transport } = await connect(() => secret);
    const error = inspect(await transport.send(GET).catch((thrown: unknown) => thrown));
    expect(error).toContain('The secret kc is not a kubeconfig: invalid YAML on line');
    expect(error).not.toContain('hunter2');
    secret = kubeconfig(cluster.url, { token: 'hunter2' });
    expect((await transport.send(GET)).status).toBe(200);
  });
});

describe("the CLI's kubeconfig", () => {
  function files(...texts: string[]) {
    const folder = mkdtempSync(join(tmpdir(), 'ebbtide-kubeconfig-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    return texts.map((text, index) => {
      const path = join(folder, String(index));
      writeFileSync(path, text);
      return path;
    });
  }

  it('is merged from KUBECONFIG, the first file winning', () => {
    const paths = files(
      '',
      kubeconfig('https://a', {}),
      kubeconfig('https://b', {}),
      kubeconfig('https://c', {}, 'two'),
    );
    vi.stubEnv('KUBECONFIG', [`${String(paths[0])}-absent`, ...paths].join(delimiter));
    expect(connectFromKubeconfig()).toMatchObject({ contextName: 'one', clusterName: 'one', server: 'https://a' });
    expect(connectFromKubeconfig({ context: 'two' }).server).toBe('https://c');
    expect(connectFromKubeconfig({ path: paths[2] }).server).toBe('https://b');
    expect(() => connectFromKubeconfig({ context: 'six' })).toThrow('no context named "six"');
  });

  it('is named when it is missing', () => {
    const path = `${String(files('')[0])}-absent`;
    expect(() => connectFromKubeconfig({ path })).toThrow(`There is no kubeconfig at ${path}`);
  });

  it('may run an exec plugin', async () => {
    const cluster = await serveAccepting(() => 'made');
    const exec = { command: process.execPath, args: ['-p', 'JSON.stringify({status: {token: "made"}})'] };
    const [path] = files(kubeconfig(cluster.url, { exec }));
    expect((await connectFromKubeconfig({ path }).send(GET)).status).toBe(200);
  });
});

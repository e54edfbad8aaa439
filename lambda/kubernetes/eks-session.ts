import { Sha256 } from '@aws-crypto/sha256-js';
import { DescribeClusterCommand, type EKSClient } from '@aws-sdk/client-eks';
import { partition } from '@aws-sdk/core/client';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { SignatureV4, type SignatureV4Init } from '@smithy/signature-v4';
import { HOUR_MS, MINUTE_MS } from '../model/time.js';
import type { Clock } from '../ports/services.js';
import { keepingLastGood } from './last-good.js';
import { openSession, type SessionSource } from './session.js';

/** EKS accepts a token for 15 minutes, whatever this says. It is the value that the reference client signs. */
const EXPIRES_IN_SECONDS = 60;
/** Leaves five of those minutes for clock skew and requests under way. */
const RENEW_AFTER_MS = 10 * MINUTE_MS;
/** The endpoint changes only when the cluster is rebuilt under its name. */
const REDESCRIBE_AFTER_MS = HOUR_MS;

async function describeEndpoint(eks: EKSClient, name: string): Promise<{ server: string; caData: string }> {
  const { cluster } = await eks.send(new DescribeClusterCommand({ name }));
  const caData = cluster?.certificateAuthority?.data;
  if (cluster?.endpoint === undefined || caData === undefined) {
    throw new Error(`The EKS cluster ${name} has no endpoint yet: it is ${cluster?.status ?? 'unknown'}`);
  }
  return { server: cluster.endpoint, caData };
}

/** Connects as the client's IAM role. Only the first session needs an answer from EKS. */
export function eksSessions(eks: EKSClient, clusterName: string, clock: Pick<Clock, 'nowMs'>): SessionSource {
  const readEndpoint = keepingLastGood('DescribeCluster', () => describeEndpoint(eks, clusterName));
  let known: { endpoint: { server: string; caData: string }; atMs: number } | undefined;
  return async () => {
    const nowMs = clock.nowMs();
    if (!known || nowMs >= known.atMs + REDESCRIBE_AFTER_MS) known = { endpoint: await readEndpoint(), atMs: nowMs };
    const region = await eks.config.region();
    const token = await eksToken({ clusterName, region, credentials: eks.config.credentials, nowMs });
    const config = new KubeConfig();
    config.loadFromClusterAndUser(
      { name: clusterName, ...known.endpoint, skipTLSVerify: false },
      { name: 'ebbtide', token },
    );
    return openSession(config, nowMs + RENEW_AFTER_MS);
  };
}

interface EksTokenRequest {
  readonly clusterName: string;
  readonly region: string;
  readonly credentials: SignatureV4Init['credentials'];
  readonly nowMs: number;
}

/** A presigned STS GetCallerIdentity URL, bound to the cluster's name. Signing it needs no request. */
export async function eksToken({ clusterName, region, credentials, nowMs }: EksTokenRequest): Promise<string> {
  const hostname = `sts.${region}.${partition(region).dnsSuffix}`;
  const signer = new SignatureV4({ service: 'sts', region, credentials, sha256: Sha256 });
  const { query } = await signer.presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': clusterName },
    },
    { expiresIn: EXPIRES_IN_SECONDS, signingDate: new Date(nowMs) },
  );
  const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>).toString()}`;
  return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
}

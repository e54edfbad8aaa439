import { DescribeClusterCommand, type EKSClient } from '@aws-sdk/client-eks';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { MINUTE_MS } from '../model/time.js';
import { eksToken } from './eks-token.js';
import { openSession, type Session } from './session.js';

/** Of a token's 15 minutes. The rest is for clock skew and requests under way. */
const RENEW_AFTER_MS = 10 * MINUTE_MS;

/** Connects as the IAM role that the client has. */
export async function openEksSession(eks: EKSClient, clusterName: string, nowMs: number): Promise<Session> {
  const { cluster } = await eks.send(new DescribeClusterCommand({ name: clusterName }));
  const caData = cluster?.certificateAuthority?.data;
  if (cluster?.endpoint === undefined || caData === undefined) {
    throw new Error(`The EKS cluster ${clusterName} has no endpoint yet: it is ${cluster?.status ?? 'unknown'}`);
  }
  const region = await eks.config.region();
  const token = await eksToken({ clusterName, region, credentials: eks.config.credentials, nowMs });
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: clusterName, server: cluster.endpoint, caData, skipTLSVerify: false },
    { name: 'ebbtide', token },
  );
  return openSession(config, nowMs + RENEW_AFTER_MS);
}

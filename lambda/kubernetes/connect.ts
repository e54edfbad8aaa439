import { EKSClient } from '@aws-sdk/client-eks';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Deployment } from '../config/deployment.js';
import type { Settings } from '../config/settings.js';
import { SECOND_MS } from '../model/time.js';
import type { Clock } from '../ports/services.js';
import { eksSessions } from './eks-session.js';
import { HttpTransport } from './http-transport.js';
import { loadKubeconfig, type KubeconfigChoice } from './kubeconfig.js';
import { secretSessions } from './secret-session.js';
import { currentCluster, openSession } from './session.js';
import type { KubernetesTransport } from './transport.js';

const SYSTEM_CLOCK = { nowMs: Date.now };
const AWS_CLIENT_CONFIG = {
  requestHandler: { connectionTimeout: 2 * SECOND_MS, requestTimeout: 5 * SECOND_MS, throwOnRequestTimeout: true },
};

/** Makes no call to AWS until the first Kubernetes request. */
export function connectFromLambda(
  { clusterName }: Pick<Settings, 'clusterName'>,
  { kubeconfigSecretId }: Pick<Deployment, 'kubeconfigSecretId'>,
  clock: Pick<Clock, 'nowMs'> = SYSTEM_CLOCK,
): KubernetesTransport {
  if (kubeconfigSecretId === undefined) {
    const eks = new EKSClient(AWS_CLIENT_CONFIG);
    return new HttpTransport(eksSessions(eks, clusterName, clock), clock);
  }
  const secrets = new SecretsManagerClient(AWS_CLIENT_CONFIG);
  return new HttpTransport(secretSessions(secrets, kubeconfigSecretId, clock), clock);
}

export interface KubeconfigConnection extends KubernetesTransport {
  readonly contextName: string;
  /** The name of the kubeconfig's entry: for EKS, usually the cluster's ARN. */
  readonly clusterName: string;
  readonly server: string;
}

/** Reads the files at once, and runs any exec plugin at the first request. */
export function connectFromKubeconfig(choice: KubeconfigChoice = {}): KubeconfigConnection {
  const config = loadKubeconfig(choice);
  const { name: clusterName, server } = currentCluster(config);
  const transport = new HttpTransport(() => openSession(config), SYSTEM_CLOCK);
  return Object.assign(transport, { contextName: config.getCurrentContext(), clusterName, server });
}

import { GetSecretValueCommand, type SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { HOUR_MS } from '../model/time.js';
import type { Clock } from '../ports/services.js';
import { parseKubeconfig } from './kubeconfig.js';
import { keepingLastGood } from './last-good.js';
import { currentCluster, openSession, type Session, type SessionSource } from './session.js';

/** A 401 reveals a rotated token, but nothing reveals a new server address or CA, so the secret is read again. */
const REREAD_AFTER_MS = HOUR_MS;

/** Connects with the self-contained kubeconfig that the secret holds, or last held if it cannot be read. */
export function secretSessions(
  secrets: SecretsManagerClient,
  secretId: string,
  clock: Pick<Clock, 'nowMs'>,
): SessionSource {
  const read = keepingLastGood('GetSecretValue', () => secrets.send(new GetSecretValueCommand({ SecretId: secretId })));
  return async () => openSecretSession((await read()).SecretString, secretId, clock.nowMs());
}

function openSecretSession(text: string | undefined, secretId: string, nowMs: number): Promise<Session> {
  const source = `The secret ${secretId}`;
  if (text === undefined) throw new Error(`${source} is binary: store the kubeconfig as a string`);
  const config = parseKubeconfig(text, source);
  const problem = problemOf(config);
  if (problem !== undefined) {
    throw new Error(`${source} ${problem}. Store a kubeconfig with a ServiceAccount token and its certificates inline`);
  }
  return openSession(config, nowMs + REREAD_AFTER_MS);
}

function problemOf(config: KubeConfig): string | undefined {
  const { name } = currentCluster(config);
  const user = config.getCurrentUser();
  const exec = user?.exec as { command?: string } | null | undefined;
  const provider = user?.authProvider as { name?: string } | null | undefined;
  const file = config.getCluster(name)?.caFile ?? user?.certFile ?? user?.keyFile;
  if (exec) return `uses the exec plugin "${exec.command ?? ''}", which Ebbtide does not run in Lambda`;
  if (provider) return `uses the auth provider "${provider.name ?? ''}", which Ebbtide does not run in Lambda`;
  if (file) return `refers to the file ${file}`;
  if (!user?.token && !user?.certData) return 'has no token for its current context';
  return undefined;
}

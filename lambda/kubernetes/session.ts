import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';

/** The connection settings and credentials for one user of one API server. */
export interface Session {
  readonly server: string;
  readonly agent: Agent;
  readonly headers: OutgoingHttpHeaders;
  readonly basicAuth: string | undefined;
  /** When its credentials are to be replaced. */
  readonly renewAtMs: number;
}

export type SessionSource = () => Promise<Session>;

/** Resolves the current context's TLS settings, proxy and credentials. */
export async function openSession(config: KubeConfig, renewAtMs = Infinity): Promise<Session> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return {
    server: currentCluster(config).server,
    agent: Object.assign(options.agent as Agent, { keepAlive: true }),
    headers: { ...(options.headers as OutgoingHttpHeaders | undefined) },
    basicAuth: options.auth ?? undefined,
    renewAtMs,
  };
}

export function currentCluster(config: KubeConfig): { readonly name: string; readonly server: string } {
  const name = config.getCurrentContext();
  if (!name) throw new Error('The kubeconfig has no current-context');
  const context = config.getContextObject(name);
  if (!context) throw new Error(`The kubeconfig has no context named "${name}"`);
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error(`The kubeconfig has no cluster named "${context.cluster}"`);
  return cluster;
}

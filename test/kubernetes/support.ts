import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { Agent, createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { HttpTransport } from '../../lambda/kubernetes/http-transport.js';

export const SETTINGS = {
  namespace: 'kube-system',
  leaderLeaseName: 'cluster-autoscaler',
  statusConfigMapName: 'cluster-autoscaler-status',
  expanders: ['priority'],
  dryRun: false,
  enableDynamicResourceAllocation: true,
  restartSingleReplicas: true,
} as const;

export interface Seen {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export function json(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/** A loopback server that lasts until the test ends. */
export async function serve(answer: (request: Seen, response: ServerResponse) => void) {
  const seen: Seen[] = [];
  const server = createServer((incoming, response) => {
    void text(incoming).then((body) => {
      const url = new URL(incoming.url ?? '', 'http://127.0.0.1');
      const request = { method: incoming.method ?? '', url, headers: incoming.headers, body };
      seen.push(request);
      answer(request, response);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`, seen, server };
}

export function manualClock() {
  const clock = {
    atMs: Date.UTC(2026, 5, 1),
    sleeps: [] as number[],
    nowMs: () => clock.atMs,
    sleep: (durationMs: number) => {
      clock.sleeps.push(durationMs);
      clock.atMs += durationMs;
      return Promise.resolve();
    },
  };
  return clock;
}

export function transportTo(server: string, clock = manualClock(), timeoutMs?: number) {
  const agent = new Agent({ keepAlive: true });
  const session = { server, agent, headers: {}, basicAuth: undefined, renewAtMs: Infinity };
  return new HttpTransport(() => Promise.resolve(session), clock, timeoutMs);
}

export function urlOfToken(token: string) {
  return new URL(Buffer.from(token.replace('k8s-aws-v1.', ''), 'base64url').toString());
}

/** Signature Version 4 from its specification, as STS would compute it for a presigned URL. */
export function signatureFor(url: URL, clusterName: string, secretKey: string) {
  const sha256 = (data: string) => createHash('sha256').update(data).digest('hex');
  const query = [...url.searchParams]
    .filter(([name]) => name !== 'X-Amz-Signature')
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .sort()
    .join('&');
  const headers = `host:${url.host}\nx-k8s-aws-id:${clusterName}\n`;
  const canonical = ['GET', '/', query, headers, 'host;x-k8s-aws-id', sha256('')].join('\n');
  const scope = (url.searchParams.get('X-Amz-Credential') ?? '').split('/').slice(1);
  const toSign = ['AWS4-HMAC-SHA256', url.searchParams.get('X-Amz-Date'), scope.join('/'), sha256(canonical)];
  let key = Buffer.from(`AWS4${secretKey}`);
  for (const part of [...scope, toSign.join('\n')]) key = createHmac('sha256', key).update(part).digest();
  return key.toString('hex');
}

import type { Socket } from 'node:net';
import { describe, expect, it } from 'vitest';
import { createAccountPort } from '../../lambda/aws/account-adapter.js';
import { createAwsClients } from '../../lambda/aws/clients.js';
import { ApiClient } from '../../lambda/kubernetes/api-client.js';
import { EVERY_GROUP } from '../aws/documents.js';
import { json, manualClock, serve, transportTo } from './support.js';

/** Like a gateway that has forgotten a connection: the client is told nothing until it sends on it again. */
async function forgetfulServer(answer: Parameters<typeof serve>[0]) {
  const open = new Set<Socket>();
  const forgotten = new Set<Socket | null>();
  const { url, seen, server } = await serve((request, response) =>
    forgotten.has(response.socket) ? response.socket?.resetAndDestroy() : answer(request, response),
  );
  server.on('connection', (socket) => open.add(socket));
  return { url, seen, forget: () => open.forEach((socket) => forgotten.add(socket)) };
}

describe('after idle connections have been reset', () => {
  it('a change of size and a termination each arrive, once', async () => {
    const { url, seen, forget } = await forgetfulServer((_, response) => response.end('<Response/>'));
    const port = createAccountPort(createAwsClients({ endpoint: url }), EVERY_GROUP, manualClock());
    await port.setDesiredCapacity('g', 1);
    forget();
    await port.setDesiredCapacity('g', 2);
    forget();
    expect((await port.terminate('i-1', true)).outcome).toBe('accepted');
    expect(seen).toHaveLength(3);
  });

  async function clientWithForgottenConnections() {
    const { url, seen, forget } = await forgetfulServer((_, response) => json(response, 200, {}));
    const clock = manualClock();
    const api = new ApiClient(transportTo(url, clock), clock);
    await Promise.all(Array.from({ length: 8 }, () => api.get('/x')));
    forget();
    seen.length = 0;
    return { api, seen };
  }

  it.each(['POST', 'PUT', 'PATCH'] as const)('a %s to Kubernetes arrives, once', async (method) => {
    const { api, seen } = await clientWithForgottenConnections();
    expect((await api.send({ method, path: '/x', body: {} })).status).toBe(200);
    expect(seen).toHaveLength(1);
  });

  it('a read from Kubernetes loses one try, however many there were', async () => {
    const { api, seen } = await clientWithForgottenConnections();
    expect(await api.get('/x')).toEqual({});
    expect(seen).toHaveLength(2);
  });
});

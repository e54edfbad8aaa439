import { describe, expect, it } from 'vitest';
import { ApiClient } from '../../lambda/kubernetes/api-client.js';
import { json, manualClock, serve, transportTo } from './support.js';

const PATCH = { method: 'PATCH', path: '/x', body: {} } as const;

async function clientRefused(times: number, status: number, headers: Record<string, string>) {
  const { url, seen } = await serve((_, response) => {
    if (seen.length <= times) response.writeHead(status, headers).end('Too many requests');
    else json(response, 200, { type: 'ADDED' });
  });
  const clock = manualClock();
  return { api: new ApiClient(transportTo(url, clock), clock), seen, clock };
}

async function watched(api: ApiClient) {
  const types = [];
  for await (const { type } of api.watch({ path: '/x' }, '1', 3)) types.push(type);
  if (types.join() !== 'ADDED') throw new Error(`The watch gave ${types.join()}`);
}

describe.each<[string, (api: ApiClient) => Promise<unknown>]>([
  ['a read', (api) => api.get('/x')],
  ['a watch', watched],
  ['a patch', (api) => api.send(PATCH)],
  ['a create', (api) => api.send({ ...PATCH, method: 'POST' })],
])('%s that is told to come back', (_, request) => {
  it.each([429, 503])('by a %i waits as told', async (status) => {
    const { api, clock } = await clientRefused(4, status, { 'retry-after': '2' });
    await request(api);
    expect(clock.sleeps).toEqual([2000, 2000, 2000, 2000]);
  });

  it("at a date goes by the server's clock", async () => {
    const headers = { date: 'Mon, 01 Jun 2020 12:00:00 GMT', 'retry-after': 'Mon, 01 Jun 2020 12:00:07 GMT' };
    const { api, clock } = await clientRefused(1, 429, headers);
    await request(api);
    expect(clock.sleeps).toEqual([7000]);
  });

  it('at once still pauses, and gives up after ten retries', async () => {
    const { api, clock } = await clientRefused(Infinity, 429, { 'retry-after': '0' });
    await expect(request(api)).rejects.toThrow();
    expect(clock.sleeps).toEqual(Array(10).fill(200));
  });

  it('fails, and does not ask sooner, when the invocation has no time for the wait', async () => {
    const { api, seen, clock } = await clientRefused(Infinity, 429, { 'retry-after': '8' });
    api.timeLeftMs = () => 40_000;
    await expect(request(api)).rejects.toThrow();
    expect([clock.sleeps, seen.length]).toEqual([[8000, 8000], 3]);
  });
});

it.each([
  [504, '1'],
  [429, 'soon'],
])('does not repeat a write that is answered %i with Retry-After: %s', async (status, retryAfter) => {
  const { api, seen } = await clientRefused(1, status, { 'retry-after': retryAfter });
  await expect(api.send(PATCH)).rejects.toMatchObject({ status });
  expect(seen).toHaveLength(1);
});

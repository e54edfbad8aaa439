import { afterAll, beforeAll, expect, it } from 'vitest';
import { createAwsClients } from '../../lambda/aws/clients.js';
import { createDynamoTable } from '../../lambda/aws/dynamo-table.js';
import type { Condition, Item, TablePort } from '../../lambda/ports/table.js';
import { startDynamo, type LocalDynamo } from '../../sim/dynamo.js';
import { json, serve } from '../kubernetes/support.js';

const ABSENT: Condition = { kind: 'absent' };

let dynamo: LocalDynamo;
let table: TablePort;

beforeAll(async () => {
  dynamo = await startDynamo();
  ({ table } = dynamo);
});
afterAll(() => dynamo.close());

const item = (pk: string, version: string, fields: Partial<Item> = {}): Item => ({
  pk,
  sk: 'key',
  schemaVersion: 1,
  version,
  body: '{"name":"é"}',
  ...fields,
});

it('creates an item only once, and reads it back as written', async () => {
  expect(await table.get('created', 'key')).toBeUndefined();
  expect(await table.put(item('created', 'first'), ABSENT)).toBe(true);
  expect(await table.put(item('created', 'second'), ABSENT)).toBe(false);
  expect(await table.get('created', 'key')).toStrictEqual(item('created', 'first'));
});

it('lets a late writer lose, also after a delete', async () => {
  await table.put(item('late', 'v1'), ABSENT);
  expect(await table.put(item('late', 'v2'), { kind: 'version', version: 'v1' })).toBe(true);
  expect(await table.put(item('late', 'v3'), { kind: 'version', version: 'v1' })).toBe(false);
  expect(await table.delete('late', 'key', 'v1')).toBe(false);
  expect(await table.delete('late', 'key', 'v2')).toBe(true);
  expect(await table.put(item('late', 'v4'), { kind: 'version', version: 'v2' })).toBe(false);
  expect(await table.get('late', 'key')).toBeUndefined();
});

it('lets a write be repeated after its reply was lost', async () => {
  const writes: [Item, Condition][] = [
    [item('repeated', 'v1'), ABSENT],
    [item('repeated', 'v2', { expiresAtMs: 100 }), { kind: 'version', version: 'v1' }],
    [item('repeated', 'v3', { expiresAtMs: 900 }), { kind: 'absent-or-expired', nowMs: 100 }],
  ];
  for (const write of writes) expect([await table.put(...write), await table.put(...write)]).toEqual([true, true]);
});

it('gives a lease to exactly one of many takers, and to none before it expires', async () => {
  async function winnersAt(nowMs: number) {
    const leases = Array.from({ length: 16 }, (_, index) =>
      item('lease', `${nowMs}-${index}`, { expiresAtMs: nowMs + 1000 }),
    );
    const outcomes = await Promise.all(leases.map((lease) => table.put(lease, { kind: 'absent-or-expired', nowMs })));
    return leases.filter((_, index) => outcomes[index]);
  }
  expect(await winnersAt(0)).toEqual([await table.get('lease', 'key')]);
  expect(await winnersAt(999)).toEqual([]);
  expect(await winnersAt(1000)).toEqual([await table.get('lease', 'key')]);
});

it('reads a partition of more than one page', async () => {
  const keys = ['a', 'b', 'c', 'd', 'e', 'f'];
  for (const sk of keys) await table.put(item('large', sk, { sk, body: 'x'.repeat(350_000) }), ABSENT);
  await table.put(item('larger', 'v1'), ABSENT);
  expect((await table.query('large')).map(({ sk }) => sk)).toEqual(keys);
});

it('does not take a failed write for a lost race', async () => {
  await expect(table.put(item('huge', 'v1', { body: 'x'.repeat(420_000) }), ABSENT)).rejects.toThrow(/size/i);
});

// dynalite's reads are consistent whether asked or not.
it('asks for consistent reads', async () => {
  const { url, seen } = await serve((_, response) => json(response, 200, {}));
  const spied = createDynamoTable(createAwsClients({ endpoint: url }).dynamoDb, 'table');
  await Promise.all([spied.get('a', 'b'), spied.query('a')]);
  expect(seen.map(({ body }) => JSON.parse(body).ConsistentRead)).toEqual([true, true]);
});

import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { createAwsClients } from '../../lambda/aws/clients.js';
import { createDynamoTable } from '../../lambda/aws/dynamo-table.js';
import type { Condition, Item, TablePort } from '../../lambda/ports/table.js';
import { Store } from '../../lambda/store/store.js';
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
  ];
  for (const write of writes) expect([await table.put(...write), await table.put(...write)]).toEqual([true, true]);
});

it('gives a lease to exactly one of many takers, and to none before it expires', async () => {
  async function winnersAt(nowMs: number) {
    const clock = { nowMs: () => nowMs, sleep: async () => undefined };
    const takers = Array.from({ length: 16 }, (_, index) => new Store(table, clock, `taker-${index}`).leases);
    const leases = await Promise.all(takers.map((each) => each.lockIteration({ timeLeftMs: 5000, maxWaitMs: 0 })));
    return leases.filter(Boolean).length;
  }
  expect([await winnersAt(0), await winnersAt(9999), await winnersAt(10_000)]).toEqual([1, 0, 1]);
});

it.each([
  ['no attribute but its keys', {}],
  ['attributes of the wrong types', { version: { N: '7' }, schemaVersion: { S: '1' }, expiresAtMs: { S: 'soon' } }],
  ['a null expiry', { version: { S: 'v' }, schemaVersion: { N: '1' }, expiresAtMs: { NULL: true } }],
])('takes over a lease, and deletes a record, that has %s', async (sk, attributes) => {
  const { dynamoDb } = createAwsClients({ endpoint: dynamo.endpoint });
  for (const [pk, key] of [
    ['lease', `group/${sk}`],
    ['record', sk],
  ]) {
    const Item = { pk: { S: pk }, sk: { S: key }, ...attributes };
    await dynamoDb.send(new PutItemCommand({ TableName: 'ebbtide', Item }));
  }
  const clock = { nowMs: () => 1000, sleep: async () => undefined };
  const takers = ['a', 'b', 'c'].map((owner) => new Store(table, clock, owner).leases);
  const leases = await Promise.all(takers.map((each) => each.lockGroup(sk, { timeLeftMs: 5000, maxWaitMs: 0 })));
  expect(leases.filter(Boolean)).toHaveLength(1);

  const { records } = new Store(table, clock, 'a');
  const [unreadable] = (await records.list()).unreadable;
  expect(unreadable.message).toContain(`record/${sk} is broken`);
  expect([await records.delete(unreadable), await records.delete(unreadable)]).toEqual([true, false]);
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

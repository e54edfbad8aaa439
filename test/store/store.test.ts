import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import type { Item } from '../../lambda/ports/table.js';
import { reshard } from '../../lambda/store/shards.js';
import { Store } from '../../lambda/store/store.js';
import { damageItem, LEASE_DAMAGE } from '../../sim/damaged-items.js';
import { MemoryTable } from '../../sim/runtime/memory-table.js';

function setUp() {
  const backend = new MemoryTable();
  const puts: Item[] = [];
  const clock = { atMs: 1_000_000, nowMs: () => clock.atMs, sleep: async (ms: number) => void (clock.atMs += ms) };
  const table = {
    get: async (pk: string, sk: string) => backend.get(pk, sk),
    query: async (pk: string) => backend.query(pk),
    delete: async (pk: string, sk: string, version: string) => backend.delete(pk, sk, version),
    put: async (item: Item, condition: any) => (puts.push(item), backend.put(item, condition)),
  };
  return { table, puts, clock, storeOf: (writer: string) => new Store(table, clock, writer) };
}

const TERMS = { timeLeftMs: 60_000, maxWaitMs: 0 };

describe('leases', () => {
  it('name themselves when they are damaged under their holder', async () => {
    const { storeOf, table } = setUp();
    const lease = await storeOf('a').leases.lockIteration(TERMS);
    await damageItem(table, 'lease/iteration', LEASE_DAMAGE['no attribute at all']);
    await expect(lease!.isHeld()).rejects.toThrow('lease/iteration is broken');
  });

  it('have one holder, until it lets go', async () => {
    const { storeOf } = setUp();
    const first = await storeOf('a').leases.lockIteration(TERMS);
    expect(await storeOf('b').leases.lockIteration(TERMS)).toBeUndefined();
    expect(await storeOf('b').leases.lockGroup('general', TERMS)).toBeDefined();

    await first!.release();
    expect(await storeOf('b').leases.lockIteration(TERMS)).toBeDefined();
  });

  it("outlast their holder's time, and then pass to another whom the first cannot dislodge", async () => {
    const { storeOf, clock } = setUp();
    const first = await storeOf('a').leases.lockIteration(TERMS);
    clock.atMs += TERMS.timeLeftMs;
    expect(await storeOf('b').leases.lockIteration(TERMS)).toBeUndefined();

    const second = await storeOf('b').leases.lockIteration({ ...TERMS, maxWaitMs: 10_000 });
    await first!.release();
    expect([await first!.isHeld(), await second!.isHeld()]).toEqual([false, true]);
  });
});

describe('memory', () => {
  const instances = (count: number) =>
    Object.fromEntries(
      Array.from({ length: count }, (_, index) => [
        `i-${String(index).padStart(17, '0')}`,
        { firstSeenAtMs: 1e12 + index },
      ]),
    );

  it('holds 20,000 instances in small items, and rewrites one item for one change', async () => {
    const { storeOf, puts } = setUp();
    const memory = { ...EMPTY_MEMORY, instances: instances(20_000) };
    await (await storeOf('a').memory.load()).save(memory);
    expect(Math.max(...puts.splice(0).map(({ body }) => body.length))).toBeLessThan(20_000);

    const loaded = await storeOf('b').memory.load();
    expect(loaded.value).toEqual(memory);
    await loaded.save(memory);
    expect(puts).toEqual([]);
    await loaded.save({ ...memory, instances: instances(20_001) });
    expect(puts).toHaveLength(1);
  });

  it('lets a late writer lose', async () => {
    const { storeOf } = setUp();
    const [early, late] = [await storeOf('a').memory.load(), await storeOf('b').memory.load()];
    await early.save({ ...EMPTY_MEMORY, unneededSinceMs: { first: 1 } });
    await late.save({ ...EMPTY_MEMORY, unneededSinceMs: { second: 2 } });

    expect((await storeOf('c').memory.load()).value.unneededSinceMs).toEqual({ first: 1 });
  });

  it('forgets the cluster, and nothing else', async () => {
    const { memory } = setUp().storeOf('a');
    await (
      await memory.load()
    ).save({ ...EMPTY_MEMORY, cluster: { identity: { firstContactAtMs: 1, uid: 'u' } }, instances: instances(1) });
    expect(await memory.readClusterUid()).toBe('u');

    await memory.forgetCluster();
    expect((await memory.load()).value).toEqual({ ...EMPTY_MEMORY, instances: instances(1) });
  });

  it('leaves room in a shard for entries that will grow', () => {
    const entries = Object.fromEntries(Array.from({ length: 7 }, (_, index) => [`group-${index}`, {}]));
    expect([...reshard(new Map(), entries, 3).values()].map((shard) => Object.keys(shard).length)).toEqual([3, 3, 1]);
  });

  it('keeps every entry in exactly one shard, and never moves one', () => {
    const map = fc.dictionary(
      fc.integer({ min: 0, max: 30 }).map(String),
      fc.nat(9000).map((length) => 'x'.repeat(length)),
    );
    const homes = (shards: ReturnType<typeof reshard>) =>
      new Map([...shards].flatMap(([number, shard]) => Object.keys(shard).map((key) => [key, number] as const)));
    fc.assert(
      fc.property(fc.array(map), (history) => {
        let shards: ReturnType<typeof reshard> = new Map();
        for (const entries of history) {
          const before = homes(shards);
          shards = reshard(shards, entries);
          expect([...shards.values()].flatMap(Object.entries).sort()).toEqual(Object.entries(entries).sort());
          for (const [key, number] of homes(shards)) expect(before.get(key) ?? number).toBe(number);
        }
      }),
    );
  });
});

describe('items of a newer schema', () => {
  const newer = (pk: string, sk: string): Item => ({ pk, sk, schemaVersion: 2, version: 'v', body: 'unknown format' });

  it('are listed apart among the records, and never overwritten', async () => {
    const { table, storeOf } = setUp();
    await table.put(newer('record', 'i-1'), { kind: 'absent' });
    const { records } = storeOf('a');

    expect(await records.list()).toMatchObject({ records: [], unreadable: [{ item: { sk: 'i-1' } }] });
    await expect(records.update('i-1', (record) => record)).rejects.toThrow('record/i-1 has schema version 2');
    expect(await table.get('record', 'i-1')).toEqual(newer('record', 'i-1'));
  });

  it('keep their shard of the memory, whose entries go into another', async () => {
    const { table, storeOf } = setUp();
    await table.put(newer('memory', 'unneededSinceMs/0'), { kind: 'absent' });
    await (await storeOf('a').memory.load()).save({ ...EMPTY_MEMORY, unneededSinceMs: { 'i-1': 5 } });

    const { value, unreadable } = await storeOf('b').memory.load();
    expect([value.unneededSinceMs, unreadable]).toMatchObject([{ 'i-1': 5 }, [{ isNewer: true }]]);
    expect(await table.get('memory', 'unneededSinceMs/0')).toEqual(newer('memory', 'unneededSinceMs/0'));
  });

  it('are not taken over as a lease that may still be held', async () => {
    const { table, storeOf } = setUp();
    await table.put(newer('lease', 'iteration'), { kind: 'absent' });
    await table.put({ ...newer('lease', 'group/expired'), expiresAtMs: 1 }, { kind: 'absent' });
    await expect(storeOf('a').leases.lockIteration(TERMS)).rejects.toThrow('lease/iteration has schema version 2');
    expect(await storeOf('a').leases.lockGroup('expired', TERMS)).toBeDefined();
  });

  it('are not overwritten or deleted as a pause', async () => {
    const { table, storeOf } = setUp();
    await table.put(newer('control', 'pause'), { kind: 'absent' });
    const { control } = storeOf('a');
    await expect(control.resume()).rejects.toThrow('control/pause has schema version 2');
    await expect(control.pause({ scope: 'all', sinceMs: 0, reason: '' })).rejects.toThrow('schema version 2');
    expect(await control.readPause()).toMatchObject({ scope: 'scale-down', isUnreadable: true });
  });
});

it.each(['groups/first', 'groups/99999999999', 'groups/-1', 'groups', 'later/0'])(
  'leaves the memory item %s alone, which is no shard',
  async (sk) => {
    const { table, storeOf } = setUp();
    const stray = { pk: 'memory', sk, schemaVersion: 1, version: 'v', body: '{"a":1}' };
    await table.put(stray, { kind: 'absent' });
    const loaded = await storeOf('a').memory.load();
    await loaded.save(EMPTY_MEMORY);
    expect([loaded.value, await table.query('memory')]).toEqual([EMPTY_MEMORY, [stray]]);
  },
);

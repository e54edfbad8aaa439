import { concurrently } from '../concurrently.js';
import { EMPTY_MEMORY, type Memory } from '../model/memory.js';
import type { Items, Key, Stored } from './items.js';
import { reshard, type Shard } from './shards.js';

const PARTITION = 'memory';
const SECTIONS = Object.keys(EMPTY_MEMORY) as (keyof Memory)[];
const CONCURRENT_WRITES = 8;
/** An entry never changes shard, so leave room: a group's entry grows by kilobytes when its template is learned. */
const GROUPS_PER_SHARD = 25;

type Write = () => Promise<unknown>;

export interface LoadedMemory {
  readonly value: Memory;
  /** Writes only the shards that differ from those loaded. A shard that another writer has changed since is skipped. */
  save(next: Memory): Promise<void>;
}

function keyOf(section: keyof Memory, number: number): Key {
  return { pk: PARTITION, sk: `${section}/${number}` };
}

function shardsOf(section: keyof Memory, all: readonly Stored<Shard>[]): Map<number, Stored<Shard>> {
  const prefix = `${section}/`;
  return new Map(
    all.filter(({ sk }) => sk.startsWith(prefix)).map((one) => [Number(one.sk.slice(prefix.length)), one]),
  );
}

export class MemoryStore {
  constructor(private readonly items: Items) {}

  async load(): Promise<LoadedMemory> {
    const all = await this.items.list<Shard>(PARTITION);
    const merged = (section: keyof Memory): Shard =>
      Object.fromEntries([...shardsOf(section, all).values()].flatMap(({ value }) => Object.entries(value)));
    return {
      value: { ...EMPTY_MEMORY, ...Object.fromEntries(SECTIONS.map((section) => [section, merged(section)])) },
      save: async (next) => {
        const writes = SECTIONS.flatMap((section) => this.writesFor(section, shardsOf(section, all), next[section]));
        await concurrently(writes, CONCURRENT_WRITES, (write) => write());
      },
    };
  }

  /** The `kube-system` UID of the cluster that has been scaled so far. */
  async readClusterUid(): Promise<string | undefined> {
    return (await this.items.get<Memory['cluster']>(keyOf('cluster', 0)))?.value.identity?.uid;
  }

  /** Makes the next iteration accept whichever cluster it reaches. */
  forgetCluster(): Promise<void> {
    return this.items.clear(keyOf('cluster', 0));
  }

  private writesFor(section: keyof Memory, earlier: ReadonlyMap<number, Stored<Shard>>, entries: Shard): Write[] {
    const next = reshard(
      new Map([...earlier].map(([number, { value }]) => [number, value])),
      entries,
      section === 'groups' ? GROUPS_PER_SHARD : Infinity,
    );
    const changed = [...next].filter(
      ([number, shard]) => JSON.stringify(shard) !== JSON.stringify(earlier.get(number)?.value),
    );
    const emptied = [...earlier].filter(([number]) => !next.has(number)).map(([, stored]) => stored);
    const puts = changed.map(([number, shard]): Write => {
      return () => this.items.put(keyOf(section, number), shard, earlier.get(number));
    });
    return [...puts, ...emptied.map((stored) => () => this.items.delete(stored))];
  }
}

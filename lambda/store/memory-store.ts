import { concurrently } from '../concurrently.js';
import { EMPTY_MEMORY, type Memory } from '../model/memory.js';
import type { Clock } from '../ports/services.js';
import type { Control } from './control.js';
import { decode, isNewer, readable, unreadableAmong, UnreadableItem, type Key, type Slot } from './decode.js';
import type { Decoder, Items } from './items.js';
import { SHARD_SCHEMAS } from './memory-schema.js';
import { validEntries } from './schemas.js';
import { reshard, type Shard } from './shards.js';

const PARTITION = 'memory';
const SECTIONS = Object.keys(EMPTY_MEMORY) as (keyof Memory)[];
const CONCURRENT_WRITES = 8;
/** An entry never changes shard, so leave room: a group's entry grows by kilobytes when its template is learned. */
const GROUPS_PER_SHARD = 25;

type Write = () => Promise<unknown>;
/** One section's shards, by number. */
type Shards = ReadonlyMap<number, Slot<Shard>>;

export interface LoadedMemory {
  /** Without the broken entries, and those of a newer schema. Iterations learn that again, and timers start anew. */
  readonly value: Memory;
  readonly unreadable: readonly UnreadableItem[];
  /** The sections that may have lost entries. */
  readonly partialSections: readonly (keyof Memory)[];
  /**
   * Writes only the shards that differ from those loaded, and replaces the broken ones. A shard that another writer has
   * changed since is skipped.
   */
  save(next: Memory): Promise<void>;
}

function keyOf(section: keyof Memory, number: number): Key {
  return { pk: PARTITION, sk: `${section}/${number}` };
}

/** Undefined for an item that is no shard of the section. */
function numberOf(section: keyof Memory, sk: string): number | undefined {
  const [, name, digits] = /^(\w+)\/(0|[1-9]\d{0,4})$/.exec(sk) ?? [];
  return name === section ? Number(digits) : undefined;
}

const decodeCluster: Decoder<Memory['cluster']> = (item, nowMs) => decode(item, SHARD_SCHEMAS.cluster, nowMs);

export class MemoryStore {
  constructor(
    private readonly items: Items,
    private readonly clock: Clock,
    private readonly control: Control,
  ) {}

  async load(): Promise<LoadedMemory> {
    const all = await this.items.table.query(PARTITION);
    const shardsOf = (section: keyof Memory): Shards =>
      new Map(
        all.flatMap((item) => {
          const number = numberOf(section, item.sk);
          return number === undefined
            ? []
            : [[number, decode<Shard>(item, SHARD_SCHEMAS[section], this.clock.nowMs())] as const];
        }),
      );
    const sections = SECTIONS.map((section) => ({ section, shards: shardsOf(section) }));
    const unreadable = unreadableAmong(sections.flatMap(({ shards }) => [...shards.values()]));
    const isClusterLost = unreadable.some(({ item }) => item.sk === keyOf('cluster', 0).sk);
    const merged = (section: keyof Memory, shards: Shards): Shard =>
      Object.fromEntries([...shards.values()].flatMap((slot) => Object.entries(this.entriesIn(section, slot))));
    return {
      value: {
        ...EMPTY_MEMORY,
        ...Object.fromEntries(sections.map(({ section, shards }) => [section, merged(section, shards)])),
        ...(isClusterLost && (await this.recoverCluster())),
      },
      unreadable,
      partialSections: sections
        .filter(({ shards }) => unreadableAmong([...shards.values()]).length > 0)
        .map(({ section }) => section),
      save: async (next) => {
        const writes = sections.flatMap(({ section, shards }) => this.writesFor(section, shards, next[section]));
        await concurrently(writes, CONCURRENT_WRITES, (write) => write());
      },
    };
  }

  /** The `kube-system` UID of the cluster that has been scaled so far. */
  async readClusterUid(): Promise<string | undefined> {
    const slot = await this.items.read(keyOf('cluster', 0), decodeCluster);
    const cluster = slot instanceof UnreadableItem ? (await this.recoverCluster())?.cluster : slot?.value;
    return cluster?.identity?.uid;
  }

  /** Makes the next iteration accept whichever cluster it reaches. */
  forgetCluster(): Promise<void> {
    return this.items.clear(keyOf('cluster', 0), decodeCluster);
  }

  /** Entries are independent, so a broken shard still gives those that are valid. */
  private entriesIn(section: keyof Memory, slot: Slot<Shard>): Shard {
    if (!(slot instanceof UnreadableItem)) return slot.value;
    return slot.isNewer ? {} : validEntries(slot.item.body, SHARD_SCHEMAS[section], this.clock.nowMs());
  }

  /** Learning the UID again could learn that of the wrong cluster, so it is taken from its copy in the status. */
  private async recoverCluster(): Promise<Pick<Memory, 'cluster'> | undefined> {
    const uid = (await this.control.readStatus())?.clusterUid;
    return uid === undefined ? undefined : { cluster: { identity: { firstContactAtMs: 0, uid } } };
  }

  private writesFor(section: keyof Memory, all: Shards, entries: Shard): Write[] {
    // The cluster's identity is looked for in the first shard only.
    if (section === 'cluster' && isNewer(all.get(0))) return [];
    const earlier = [...all].filter(([, slot]) => !isNewer(slot));
    const next = reshard(
      new Map(earlier.map(([number, slot]) => [number, this.entriesIn(section, slot)])),
      entries,
      section === 'groups' ? GROUPS_PER_SHARD : Infinity,
      (number) => isNewer(all.get(number)),
    );
    const changed = [...next].filter(
      ([number, shard]) => JSON.stringify(shard) !== JSON.stringify(readable(all.get(number))?.value),
    );
    const emptied = earlier.filter(([number]) => !next.has(number)).map(([, slot]) => slot);
    const puts = changed.map(([number, shard]): Write => {
      return () => this.items.put(keyOf(section, number), shard, all.get(number));
    });
    return [...puts, ...emptied.map((slot) => () => this.items.delete(slot))];
  }
}

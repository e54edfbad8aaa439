import type { Items, Key } from './items.js';

const PARTITION = 'protection';

/** Scale-in protection that Ebbtide set, and so may remove. The item is written before the protection is set. */
export interface Protection {
  readonly group: string;
  readonly instanceIds: readonly string[];
  readonly setAtMs: number;
  /** The desired capacity that the group was being lowered to. */
  readonly desiredCapacity: number;
}

function keyOf(group: string): Key {
  return { pk: PARTITION, sk: group };
}

/** Written only under the group's lease. */
export class Protections {
  constructor(private readonly items: Items) {}

  async list(): Promise<Protection[]> {
    return (await this.items.list<Protection>(PARTITION)).map(({ value }) => value);
  }

  async get(group: string): Promise<Protection | undefined> {
    return (await this.items.get<Protection>(keyOf(group)))?.value;
  }

  /** Adds to the instances that the group's item already lists. */
  async add(protection: Protection): Promise<void> {
    await this.items.update<Protection>(keyOf(protection.group), (earlier) => ({
      ...protection,
      instanceIds: [...new Set([...(earlier?.instanceIds ?? []), ...protection.instanceIds])],
    }));
  }

  remove(group: string): Promise<void> {
    return this.items.clear(keyOf(group));
  }
}

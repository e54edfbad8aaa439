import type { Items, Key } from './items.js';

const PARTITION = 'protection';

/** Scale-in protection that Ebbtide set, and so may lift. Recorded before it is set. */
export interface Protection {
  readonly group: string;
  readonly instanceIds: readonly string[];
  readonly setAtMs: number;
  /** What the group was to be lowered to. */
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

  /** Keeps the instances that are on record already. */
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

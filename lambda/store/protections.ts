import * as z from 'zod/mini';
import { broken, decode, readable, unreadableAmong, type Key, type UnreadableItem } from './decode.js';
import type { Decoder, Items } from './items.js';
import { number, pastTime, text, type Schema } from './schemas.js';

const PARTITION = 'protection';

/** Scale-in protection that Ebbtide set, and so may remove. The item is written before the protection is set. */
export interface Protection {
  readonly group: string;
  readonly instanceIds: readonly string[];
  readonly setAtMs: number;
  /** The desired capacity that the group was being lowered to. */
  readonly desiredCapacity: number;
}

export interface ProtectionListing {
  readonly protections: readonly Protection[];
  /** The sort key of each is its group's name. */
  readonly unreadable: readonly UnreadableItem[];
}

export const PROTECTION_SCHEMA: Schema<Protection> = z.object({
  group: text,
  instanceIds: z.array(text),
  setAtMs: pastTime,
  desiredCapacity: number,
});

function keyOf(group: string): Key {
  return { pk: PARTITION, sk: group };
}

const decodeProtection: Decoder<Protection> = (item, nowMs) => {
  const slot = decode(item, PROTECTION_SCHEMA, nowMs);
  const group = readable(slot)?.value.group ?? item.sk;
  return group === item.sk ? slot : broken(item, `its body is about ${group}`);
};

/** Written only under the group's lease, except to replace a broken item, which nothing else writes. */
export class Protections {
  constructor(private readonly items: Items) {}

  async list(): Promise<ProtectionListing> {
    const slots = await this.items.list(PARTITION, decodeProtection);
    return { protections: slots.flatMap((slot) => readable(slot)?.value ?? []), unreadable: unreadableAmong(slots) };
  }

  async get(group: string): Promise<Protection | undefined> {
    return (await this.items.get(keyOf(group), decodeProtection))?.value;
  }

  /** Adds to the instances that the group's item already lists. */
  async add(protection: Protection): Promise<void> {
    await this.items.update(keyOf(protection.group), decodeProtection, (earlier) => ({
      ...protection,
      instanceIds: [...new Set([...(earlier?.instanceIds ?? []), ...protection.instanceIds])],
    }));
  }

  /** Overwrites a broken item, or deletes it if there is nothing to put in its place. */
  async replace(item: UnreadableItem, protection: Protection | undefined): Promise<void> {
    await (protection ? this.items.put(keyOf(protection.group), protection, item) : this.items.delete(item));
  }

  remove(group: string): Promise<void> {
    return this.items.clear(keyOf(group), decodeProtection);
  }
}

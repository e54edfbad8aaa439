import type { Clock } from '../ports/services.js';
import type { Condition, Item, TablePort } from '../ports/table.js';
import { isNewer, readable, SCHEMA_VERSION, UnreadableItem, type Key, type Slot, type Stored } from './decode.js';

/** A try fails only when another writer succeeded, so a few tries are enough. */
const MAX_UPDATE_TRIES = 5;

export type Decoder<Value> = (item: Item, nowMs: number) => Slot<Value>;

/** If it returns undefined, nothing is written. */
export type Change<Value> = (current: Value | undefined) => Value | undefined;

function itemOf(slot: Slot<unknown>): Key & { readonly version: string } {
  if (isNewer(slot)) throw slot;
  return slot instanceof UnreadableItem ? slot.item : slot;
}

/** Typed values over the table. Every write names the version that it replaces, and none replaces a newer schema. */
export class Items {
  private writeCount = 0;

  constructor(
    readonly table: TablePort,
    private readonly clock: Clock,
    private readonly writerId: string,
    /** Called when a broken item has been overwritten or deleted. */
    private readonly onRepair: (item: UnreadableItem) => void,
  ) {}

  async read<Value>({ pk, sk }: Key, decoder: Decoder<Value>): Promise<Slot<Value> | undefined> {
    const item = await this.table.get(pk, sk);
    return item && decoder(item, this.clock.nowMs());
  }

  /** Throws for an item that cannot be read. */
  async get<Value>(key: Key, decoder: Decoder<Value>): Promise<Stored<Value> | undefined> {
    const slot = await this.read(key, decoder);
    if (slot instanceof UnreadableItem) throw slot;
    return slot;
  }

  async list<Value>(pk: string, decoder: Decoder<Value>): Promise<Slot<Value>[]> {
    return (await this.table.query(pk)).map((item) => decoder(item, this.clock.nowMs()));
  }

  /** Returns undefined, and writes nothing, if the item has changed since `earlier` was read. */
  async put<Value>(
    { pk, sk }: Key,
    value: Value,
    earlier: Slot<unknown> | undefined,
    expiresAtMs?: number,
  ): Promise<Stored<Value> | undefined> {
    const condition: Condition = earlier ? { kind: 'version', version: itemOf(earlier).version } : { kind: 'absent' };
    // Lambda keeps the request id when it retries an event, so the time is part of the version.
    const version = `${this.writerId}:${this.clock.nowMs()}:${++this.writeCount}`;
    const item = { pk, sk, schemaVersion: SCHEMA_VERSION, version, expiresAtMs, body: JSON.stringify(value) };
    if (!(await this.table.put(item, condition))) return undefined;
    if (earlier instanceof UnreadableItem) this.onRepair(earlier);
    return { pk, sk, version, value };
  }

  /** Applies `change` to the current value. A broken item throws, unless it is to be taken as absent. */
  async update<Value>(
    key: Key,
    decoder: Decoder<Value>,
    change: Change<Value>,
    { replacesBroken = false } = {},
  ): Promise<Stored<Value> | undefined> {
    for (let tries = 0; tries < MAX_UPDATE_TRIES; tries++) {
      const current = await (replacesBroken ? this.read(key, decoder) : this.get(key, decoder));
      const next = change(readable(current)?.value);
      if (next === undefined) return undefined;
      const written = await this.put(key, next, current);
      if (written) return written;
    }
    throw new Error(`The item ${key.pk}/${key.sk} kept changing while it was being updated.`);
  }

  async delete(slot: Slot<unknown>): Promise<boolean> {
    const { pk, sk, version } = itemOf(slot);
    const isDeleted = await this.table.delete(pk, sk, version);
    if (isDeleted && slot instanceof UnreadableItem) this.onRepair(slot);
    return isDeleted;
  }

  /** Deletes the item, whichever version it has, and also if it is broken. */
  async clear<Value>(key: Key, decoder: Decoder<Value>): Promise<void> {
    for (let tries = 0; tries < MAX_UPDATE_TRIES; tries++) {
      const current = await this.read(key, decoder);
      if (!current || (await this.delete(current))) return;
    }
    throw new Error(`The item ${key.pk}/${key.sk} kept changing while it was being deleted.`);
  }
}

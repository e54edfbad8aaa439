import type { Clock } from '../ports/services.js';
import type { Condition, Item, TablePort } from '../ports/table.js';

export const SCHEMA_VERSION = 1;

/** A try fails only when another writer succeeded, so a few tries are enough. */
const MAX_UPDATE_TRIES = 5;

export class NewerSchemaError extends Error {
  override readonly name = 'NewerSchemaError';
  readonly key: Key;

  constructor({ pk, sk, schemaVersion }: Item) {
    super(
      `The item ${pk}/${sk} has schema version ${schemaVersion}, and this release reads ${SCHEMA_VERSION}. ` +
        'It is left alone. Use the release that wrote it.',
    );
    this.key = { pk, sk };
  }
}

export interface Key {
  readonly pk: string;
  readonly sk: string;
}

export interface Stored<Value> extends Key {
  readonly value: Value;
  readonly version: string;
}

export function isReadable(item: Item): boolean {
  return item.schemaVersion <= SCHEMA_VERSION;
}

export function decode<Value>(item: Item): Stored<Value> {
  if (!isReadable(item)) throw new NewerSchemaError(item);
  return { pk: item.pk, sk: item.sk, version: item.version, value: JSON.parse(item.body) as Value };
}

/** Typed values over the table. Every write names the version that it replaces. */
export class Items {
  private writeCount = 0;

  constructor(
    readonly table: TablePort,
    private readonly clock: Clock,
    private readonly writerId: string,
  ) {}

  async get<Value>({ pk, sk }: Key): Promise<Stored<Value> | undefined> {
    const item = await this.table.get(pk, sk);
    return item && decode(item);
  }

  async list<Value>(pk: string): Promise<Stored<Value>[]> {
    return (await this.table.query(pk)).map((item) => decode(item));
  }

  /** Returns undefined, and writes nothing, if the item has changed since `earlier` was read. */
  put<Value>(key: Key, value: Value, earlier: Stored<unknown> | undefined): Promise<Stored<Value> | undefined> {
    return this.write(key, value, earlier ? { kind: 'version', version: earlier.version } : { kind: 'absent' });
  }

  async write<Value>(
    { pk, sk }: Key,
    value: Value,
    condition: Condition,
    expiresAtMs?: number,
  ): Promise<Stored<Value> | undefined> {
    // Lambda keeps the request id when it retries an event, so the time is part of the version.
    const version = `${this.writerId}:${this.clock.nowMs()}:${++this.writeCount}`;
    const item = { pk, sk, schemaVersion: SCHEMA_VERSION, version, expiresAtMs, body: JSON.stringify(value) };
    return (await this.table.put(item, condition)) ? { pk, sk, version, value } : undefined;
  }

  /** Applies `change` to the current value. If `change` returns undefined, so does this, and nothing is written. */
  async update<Value>(
    key: Key,
    change: (current: Value | undefined) => Value | undefined,
  ): Promise<Stored<Value> | undefined> {
    for (let tries = 0; tries < MAX_UPDATE_TRIES; tries++) {
      const current = await this.get<Value>(key);
      const next = change(current?.value);
      if (next === undefined) return undefined;
      const written = await this.put(key, next, current);
      if (written) return written;
    }
    throw new Error(`The item ${key.pk}/${key.sk} kept changing while it was being updated.`);
  }

  delete({ pk, sk, version }: Stored<unknown>): Promise<boolean> {
    return this.table.delete(pk, sk, version);
  }

  /** Deletes the item, whichever version it has. */
  async clear(key: Key): Promise<void> {
    const current = await this.get(key);
    if (current && !(await this.delete(current))) await this.clear(key);
  }
}

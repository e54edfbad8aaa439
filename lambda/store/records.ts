import type { DeletionRecord } from '../model/record.js';
import { decode, isReadable, NewerSchemaError, type Items, type Key, type Stored } from './items.js';

const PARTITION = 'record';

export type StoredRecord = Stored<DeletionRecord>;

export interface RecordListing {
  readonly records: readonly StoredRecord[];
  /** One for each record that a later release wrote. */
  readonly unreadable: readonly NewerSchemaError[];
}

function keyOf(instanceId: string): Key {
  return { pk: PARTITION, sk: instanceId };
}

export class Records {
  constructor(private readonly items: Items) {}

  get(instanceId: string): Promise<StoredRecord | undefined> {
    return this.items.get(keyOf(instanceId));
  }

  async list(): Promise<RecordListing> {
    const all = await this.items.table.query(PARTITION);
    return {
      records: all.filter(isReadable).map((item) => decode(item)),
      unreadable: all.filter((item) => !isReadable(item)).map((item) => new NewerSchemaError(item)),
    };
  }

  /** Returns undefined, and writes nothing, if the record has changed since `earlier` was read. */
  put(record: DeletionRecord, earlier: StoredRecord | undefined): Promise<StoredRecord | undefined> {
    return this.items.put(keyOf(record.instanceId), record, earlier);
  }

  update(
    instanceId: string,
    change: (current: DeletionRecord | undefined) => DeletionRecord | undefined,
  ): Promise<StoredRecord | undefined> {
    return this.items.update(keyOf(instanceId), change);
  }

  delete(stored: StoredRecord): Promise<boolean> {
    return this.items.delete(stored);
  }
}

import type { DeletionRecord } from '../model/record.js';
import { broken, decode, readable, unreadableAmong, type Key, type Stored, type UnreadableItem } from './decode.js';
import type { Change, Decoder, Items } from './items.js';
import { RECORD_SCHEMA } from './record-schema.js';

const PARTITION = 'record';

export type StoredRecord = Stored<DeletionRecord>;

export interface RecordListing {
  readonly records: readonly StoredRecord[];
  /** The sort key of each is its instance's id. */
  readonly unreadable: readonly UnreadableItem[];
}

function keyOf(instanceId: string): Key {
  return { pk: PARTITION, sk: instanceId };
}

const decodeRecord: Decoder<DeletionRecord> = (item, nowMs) => {
  const slot = decode(item, RECORD_SCHEMA, nowMs);
  const instanceId = readable(slot)?.value.instanceId ?? item.sk;
  return instanceId === item.sk ? slot : broken(item, `its body is about ${instanceId}`);
};

export class Records {
  constructor(private readonly items: Items) {}

  /** This and `update` throw for a record that cannot be read. */
  get(instanceId: string): Promise<StoredRecord | undefined> {
    return this.items.get(keyOf(instanceId), decodeRecord);
  }

  async list(): Promise<RecordListing> {
    const slots = await this.items.list(PARTITION, decodeRecord);
    return { records: slots.flatMap((slot) => readable(slot) ?? []), unreadable: unreadableAmong(slots) };
  }

  /** Returns undefined, and writes nothing, if the record has changed since `earlier` was read. */
  put(record: DeletionRecord, earlier: StoredRecord | UnreadableItem | undefined): Promise<StoredRecord | undefined> {
    return this.items.put(keyOf(record.instanceId), record, earlier);
  }

  update(
    instanceId: string,
    change: Change<DeletionRecord>,
    options?: { readonly replacesBroken: boolean },
  ): Promise<StoredRecord | undefined> {
    return this.items.update(keyOf(instanceId), decodeRecord, change, options);
  }

  delete(stored: StoredRecord | UnreadableItem): Promise<boolean> {
    return this.items.delete(stored);
  }
}

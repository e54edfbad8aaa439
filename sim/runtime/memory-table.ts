import type { Condition, Item } from '../../lambda/ports/table.js';
import { validationError } from '../account/errors.js';

/** A `TablePort` that may answer at once. */
export interface TableBackend {
  get(pk: string, sk: string): Item | undefined | Promise<Item | undefined>;
  query(pk: string): readonly Item[] | Promise<readonly Item[]>;
  put(item: Item, condition: Condition): boolean | Promise<boolean>;
  delete(pk: string, sk: string, version: string): boolean | Promise<boolean>;
}

const MAX_ITEM_BYTES = 400 * 1024;
/** The names of an item's attributes, and its two numbers. */
const ITEM_OVERHEAD_BYTES = 50;

export function itemBytes({ pk, sk, version, body }: Item): number {
  return pk.length + sk.length + version.length + Buffer.byteLength(body) + ITEM_OVERHEAD_BYTES;
}

function holds(condition: Condition, stored: Item | undefined): boolean {
  return condition.kind === 'absent'
    ? stored === undefined
    : stored !== undefined && stored.version === condition.version;
}

/** DynamoDB without the network, for long runs. One test holds it and the real adapter to the same contract. */
export class MemoryTable implements TableBackend {
  private readonly partitions = new Map<string, Map<string, Item>>();

  get(pk: string, sk: string): Item | undefined {
    return this.partitions.get(pk)?.get(sk);
  }

  query(pk: string): readonly Item[] {
    return [...(this.partitions.get(pk)?.values() ?? [])].sort((a, b) => (a.sk < b.sk ? -1 : 1));
  }

  put(item: Item, condition: Condition): boolean {
    if (itemBytes(item) > MAX_ITEM_BYTES) throw validationError('Item size has exceeded the maximum allowed size');
    const stored = this.get(item.pk, item.sk);
    if (stored?.version !== item.version && !holds(condition, stored)) return false;
    this.partitions.set(item.pk, (this.partitions.get(item.pk) ?? new Map<string, Item>()).set(item.sk, item));
    return true;
  }

  delete(pk: string, sk: string, version: string): boolean {
    return this.get(pk, sk)?.version === version && this.partitions.get(pk)?.delete(sk) === true;
  }
}

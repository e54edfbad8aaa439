import type { Item } from '../ports/table.js';
import { parseAs, type Schema } from './schemas.js';

export const SCHEMA_VERSION = 1;

export interface Key {
  readonly pk: string;
  readonly sk: string;
}

export interface Stored<Value> extends Key {
  readonly value: Value;
  readonly version: string;
}

function remedyFor({ pk, sk, schemaVersion }: Item): string {
  if (schemaVersion > SCHEMA_VERSION) return 'Use the release that wrote it, or delete the item.';
  if (pk === 'record') return `Run \`ebbtide cancel ${sk}\`, which replaces the record and restores its node.`;
  if (pk === 'control' && sk === 'pause') return 'Run `ebbtide resume`, or `ebbtide pause` again.';
  return 'An iteration replaces it.';
}

/** An item that is broken, or that a later release wrote. Only a broken one may be overwritten. */
export class UnreadableItem extends Error {
  override readonly name = 'UnreadableItem';
  readonly isNewer: boolean;
  /** The message without its remedy. */
  readonly problem: string;
  readonly remedy: string;

  constructor(
    readonly item: Item,
    fault: string,
  ) {
    const problem = `The table item ${item.pk}/${item.sk} ${fault}.`;
    super(`${problem} ${remedyFor(item)}`);
    this.isNewer = item.schemaVersion > SCHEMA_VERSION;
    this.problem = problem;
    this.remedy = remedyFor(item);
  }
}

/** What the table holds under a key. */
export type Slot<Value> = Stored<Value> | UnreadableItem;

export function broken(item: Item, why: string): UnreadableItem {
  return new UnreadableItem(item, `is broken: ${why}`);
}

/** Never throws. */
export function decode<Value>(item: Item, schema: Schema<Value>, nowMs: number): Slot<Value> {
  const { pk, sk, schemaVersion, version, body } = item;
  if (schemaVersion > SCHEMA_VERSION) {
    const fault = `has schema version ${schemaVersion}, and this release reads ${SCHEMA_VERSION}, so it is left alone`;
    return new UnreadableItem(item, fault);
  }
  if (schemaVersion !== SCHEMA_VERSION) return broken(item, 'it has no valid schemaVersion');
  if (!version) return broken(item, 'it has no version');
  const parsed = parseAs(body, schema, nowMs);
  return 'value' in parsed ? { pk, sk, version, value: parsed.value } : broken(item, `its body${parsed.fault}`);
}

/** Undefined for an item that is absent or cannot be read. */
export function readable<Value>(slot: Slot<Value> | undefined): Stored<Value> | undefined {
  return slot instanceof UnreadableItem ? undefined : slot;
}

export function unreadableAmong(slots: readonly (Slot<unknown> | undefined)[]): UnreadableItem[] {
  return slots.filter((slot) => slot instanceof UnreadableItem);
}

export function isNewer(slot: Slot<unknown> | undefined): slot is UnreadableItem & { readonly isNewer: true } {
  return slot instanceof UnreadableItem && slot.isNewer;
}

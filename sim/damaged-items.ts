import { HOUR_MS } from '../lambda/model/time.js';
import type { Item } from '../lambda/ports/table.js';
import type { Call, Outcome } from './runtime/call.js';
import type { TableBackend } from './runtime/memory-table.js';

/** What a slip in the console, or a bad restore, leaves of an item. The adapter reads a missing attribute as here. */
export const DAMAGE = {
  'a body that is not JSON': { body: '{"cut":' },
  'no body': { body: '' },
  'a body of null': { body: 'null' },
  'a list for a body': { body: '[1]' },
  'a body of the wrong shape': { body: '{"odd":"value"}' },
  'no version': { version: '' },
  'no schema version': { schemaVersion: NaN },
} as const satisfies Record<string, Partial<Item>>;

export const LEASE_DAMAGE = {
  'no expiry': { expiresAtMs: undefined },
  'an expiry that is no number': { expiresAtMs: NaN },
  'an expiry in a thousand years': { expiresAtMs: Date.UTC(3026, 0) },
  'no attribute at all': { expiresAtMs: undefined, body: '', version: '', schemaVersion: NaN },
} as const satisfies Record<string, Partial<Item>>;

/** Changes the item at `pk/sk`, or adds a damaged one there. Like an edit by hand, it keeps the version. */
export async function damageItem(table: TableBackend, path: string, damage: Partial<Item>): Promise<Item> {
  const [pk = '', ...rest] = path.split('/');
  const sk = rest.join('/');
  const stored = await table.get(pk, sk);
  const item = { pk, sk, schemaVersion: 1, version: 'by hand', body: '{}', ...stored, ...damage };
  await table.put(item, stored ? { kind: 'version', version: stored.version } : { kind: 'absent' });
  return item;
}

/** One field that every item of the kind has. */
const REQUIRED_FIELDS: Readonly<Record<string, string>> = {
  record: 'removalId',
  protection: 'instanceIds',
  'control/pause': 'scope',
  'control/status': 'iterationId',
};

/** Judged without Ebbtide's own checks, and more leniently: what this calls damaged, no release could use. */
export function isDamaged({ pk, sk, schemaVersion, version, expiresAtMs = NaN, body }: Item, nowMs: number): boolean {
  if (pk === 'lease') return !(expiresAtMs < nowMs + HOUR_MS);
  if (schemaVersion !== 1 || !version) return true;
  try {
    const value: unknown = JSON.parse(body);
    if (sk === 'schedule') return typeof value !== 'number';
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return true;
    const field = REQUIRED_FIELDS[pk] ?? REQUIRED_FIELDS[`${pk}/${sk}`];
    return field !== undefined && !(field in value);
  } catch {
    return true;
  }
}

/** The items that a read of the table returned. */
export function itemsIn({ operation }: Call, { answer }: Outcome): readonly Item[] {
  if (answer === undefined) return [];
  if (operation === 'Query') return answer as Item[];
  return operation === 'GetItem' ? [answer as Item] : [];
}

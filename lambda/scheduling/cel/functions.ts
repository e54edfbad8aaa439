import { Optional } from '@marcbachmann/cel-js';
import type { Budget } from './budget.js';
import { error, unmodelled, type Failure } from './failure.js';
import { QUANTITY_FUNCTIONS } from './quantity.js';
import { regexSearch } from './regex.js';
import { SEMVER_FUNCTIONS } from './semver.js';

/** JavaScript compares strings, ints and bools as CEL does. */
export function isSimple(value: unknown): boolean {
  return typeof value === 'string' || typeof value === 'bigint' || typeof value === 'boolean';
}

function simple(list: unknown[]): unknown[] {
  if (list.every(isSimple)) return list;
  throw unmodelled('a search of a CEL list that holds other than strings, ints and bools');
}

function countIn(list: unknown[], values: unknown[]): number {
  const set = new Set(simple(list));
  return simple(values).filter((value) => set.has(value)).length;
}

function contains(list: unknown[], values: unknown[]): boolean {
  return countIn(list, values) === values.length;
}

function mapOf(keys: unknown[], values: unknown[]): Map<unknown, unknown> | Failure {
  const map = new Map(keys.map((key, index) => [key, values[index]]));
  const isSound = map.size === keys.length && keys.every(isSimple);
  return isSound ? map : unmodelled('a CEL map with a repeated key or one of an unusual type');
}

/** What Kubernetes has and the library lacks, by signature. Only rewritten text can call a name that starts with `_`. */
export function addedFunctions(budget: Budget): Record<string, (...values: never[]) => unknown> {
  const search = regexSearch(budget);
  return {
    ...QUANTITY_FUNCTIONS,
    ...SEMVER_FUNCTIONS,
    'string.find(string)': (text: string, pattern: string) => search(text, pattern) ?? '',
    'string.charAt(int)': (text: string, at: bigint) =>
      at < 0n || at > text.length ? error(`index out of range: ${String(at)}`) : text.charAt(Number(at)),
    'string.replace(string, string)': (text: string, part: string, replacement: string) => {
      budget.spend(text.length / 2);
      return text.replaceAll(part, () => replacement);
    },
    'list.indexOf(dyn)': (list: unknown[], item: unknown) => BigInt(simple(list).indexOf(simple([item])[0])),
    'list.lastIndexOf(dyn)': (list: unknown[], item: unknown) => BigInt(simple(list).lastIndexOf(simple([item])[0])),
    '_sets_contains(list, list)': contains,
    '_sets_intersects(list, list)': (a: unknown[], b: unknown[]) => countIn(a, b) > 0,
    '_sets_equivalent(list, list)': (a: unknown[], b: unknown[]) => contains(a, b) && contains(b, a),
    '_lists_range(int)': (count: bigint) => {
      budget.spend(Math.max(0, Number(count)));
      return Array.from({ length: Number(count) }, (_, index) => BigInt(index));
    },
    '_matches(string, string)': (text: string, pattern: string) => search(text, pattern) !== undefined,
    '_map(list, list)': mapOf,
    '_optional(dyn)': (value: unknown) => (value instanceof Optional ? value : Optional.of(value)),
    '_unmodelled(string, dyn)': unmodelled,
  };
}

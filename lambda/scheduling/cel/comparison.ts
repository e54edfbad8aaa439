import type { Budget } from './budget.js';
import { compareQuantities } from './quantity.js';
import { compareSemvers } from './semver.js';
import {
  CelMap,
  CelType,
  Failure,
  Optional,
  Quantity,
  Semver,
  error,
  isList,
  noSuchOverload,
  unmodelled,
  type Result,
  type Value,
} from './values.js';

const MAX_DEPTH = 100;

function isNumeric(value: Value): value is bigint | number {
  return typeof value === 'bigint' || typeof value === 'number';
}

/** By code point, as Go does. JavaScript's own order differs beyond U+FFFF. */
function compareStrings(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** Negative, zero or positive. Undefined for types that have no common order. */
export function compare(a: Value, b: Value): number | Failure | undefined {
  if (typeof a === 'string' && typeof b === 'string') return compareStrings(a, b);
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  if (typeof a === 'bigint' && typeof b === 'bigint') return Number(a - b);
  if (!isNumeric(a) || !isNumeric(b)) return undefined;
  if (Number.isNaN(a) || Number.isNaN(b)) return error('not a number, so it has no order');
  return Number(a) === Number(b) ? 0 : Number(a) - Number(b);
}

/** In a list or a map, cel-go takes a pair that it cannot compare as equal. */
function allEqual(
  pairs: readonly (readonly [Result | undefined, Result | undefined])[],
  budget: Budget,
  depth: number,
): boolean | Failure {
  budget.spend(pairs.length);
  for (const [a, b] of pairs) {
    if (a === undefined || b === undefined) return false;
    if (a instanceof Failure) return a;
    if (b instanceof Failure) return b;
    const result = equals(a, b, budget, depth + 1);
    if (result === false || isUnmodelled(result)) return result;
  }
  return true;
}

function isUnmodelled(result: Result): result is Failure {
  return result instanceof Failure && result.kind === 'unmodelled';
}

/** Unlike types are unequal, except that a quantity or a version on the left gives an error. */
export function equals(a: Value, b: Value, budget: Budget, depth = 0): boolean | Failure {
  if (depth > MAX_DEPTH) return unmodelled('a comparison of deeply nested CEL values');
  budget.spend(1);
  budget.spendOn(a);
  if (isNumeric(a) && isNumeric(b)) return typeof a === typeof b ? a === b : Number(a) === Number(b);
  if (typeof a !== 'object' || a === null || b === null) return a === b;
  if (a instanceof Quantity) {
    return b instanceof Quantity && !b.isSum ? compareQuantities(a, b) === 0 : noSuchOverload('==', [a, b]);
  }
  if (a instanceof Semver) return b instanceof Semver ? compareSemvers(a, b) === 0 : noSuchOverload('==', [a, b]);
  if (a instanceof CelType) return b instanceof CelType && a.name === b.name;
  if (a instanceof Optional) {
    if (!(b instanceof Optional)) return false;
    return a.value === undefined || b.value === undefined
      ? a.value === b.value
      : equals(a.value, b.value, budget, depth + 1);
  }
  if (isList(a)) {
    return (
      isList(b) &&
      a.length === b.length &&
      allEqual(
        a.map((item, index) => [item, b[index]]),
        budget,
        depth,
      )
    );
  }
  if (!(b instanceof CelMap)) return false;
  const keys = budget.keysOf(a);
  return (
    keys.length === budget.keysOf(b).length &&
    allEqual(
      keys.map((key) => [a.get(key), b.get(key)]),
      budget,
      depth,
    )
  );
}

/** As `!=`, `in` and the list functions compare: an error counts as a difference. */
export function isSame(a: Value, b: Value, budget: Budget): boolean | Failure {
  const result = equals(a, b, budget);
  return isUnmodelled(result) ? result : result === true;
}

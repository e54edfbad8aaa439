import type { Budget } from './budget.js';
import { compare, isSame } from './comparison.js';
import { overload, type Overload } from './overload.js';
import { Failure, checkedInt, error, isList, noSuchOverload, unmodelled, type Result, type Value } from './values.js';

// Kubernetes' list functions, and CEL's lists and sets extensions.

type List = readonly Value[];

function indexOf(list: List, value: Value, budget: Budget): bigint | Failure {
  for (const [index, item] of list.entries()) {
    const same = isSame(item, value, budget);
    if (same !== false) return same === true ? BigInt(index) : same;
  }
  return -1n;
}

function contains(list: List, value: Value, budget: Budget): boolean | Failure {
  for (const item of list) {
    const same = isSame(value, item, budget);
    if (same !== false) return same;
  }
  return false;
}

/** Whether the list contains all of the values, or any of them. */
function containsEach(list: List, values: List, quantifier: 'all' | 'any', budget: Budget): boolean | Failure {
  const soFar = quantifier === 'all';
  for (const value of values) {
    const found = contains(list, value, budget);
    if (found !== soFar) return found;
  }
  return soFar;
}

function distinct(list: List, budget: Budget): Result {
  const kept: Value[] = [];
  for (const item of list) {
    const found = contains(kept, item, budget);
    if (found instanceof Failure) return found;
    if (!found) kept.push(item);
  }
  return kept;
}

function sum(list: List): Result {
  if (list.length > 0 && list.every((item) => typeof item === 'number')) return list.reduce((a, b) => a + b, 0);
  let total: bigint | Failure = 0n;
  for (const item of list) {
    total = typeof item === 'bigint' ? checkedInt(total + item) : noSuchOverload('sum()', [total, item]);
    if (total instanceof Failure) break;
  }
  return total;
}

function flatten(list: List, depth: bigint, budget: Budget): Result {
  if (depth < 0n) return error('negative depth in flatten()');
  let flat = list;
  for (let level = 0; level < depth && flat.some(isList); level++) {
    budget.spend(flat.reduce<number>((length, item) => length + (isList(item) ? item.length + 1 : 1), 0));
    flat = flat.flatMap((item) => item);
  }
  return flat;
}

function slice(list: List, start: bigint, end: bigint): Result {
  return start < 0n || start > end || end > list.length
    ? error('slice out of range')
    : list.slice(Number(start), Number(end));
}

export function listOverloads(budget: Budget): Overload[] {
  function onSorted(name: string, run: (sorted: List, list: List) => Result | undefined): Overload {
    return overload(`.${name}`, ['list'], (list) => {
      if (!list.every((item) => typeof item === typeof list[0] && typeof item !== 'object' && !Number.isNaN(item))) {
        return unmodelled(`the CEL function ${name}() on values of mixed or unordered types`);
      }
      const sorted = list.toSorted((a, b) => {
        budget.spend(1);
        budget.spendOn(a);
        return Number(compare(a, b));
      });
      return run(sorted, list) ?? error(`${name}() of an empty list`);
    });
  }

  return [
    overload('+', ['list', 'list'], (a, b) => a.concat(b)),
    overload('in', ['dyn', 'list'], (value, list) => contains(list, value, budget)),
    overload('size', ['list'], (list) => BigInt(list.length)),
    overload('.size', ['list'], (list) => BigInt(list.length)),
    overload('.indexOf', ['list', 'dyn'], (list, value) => indexOf(list, value, budget)),
    overload('.lastIndexOf', ['list', 'dyn'], (list, value) => {
      const fromEnd = indexOf(list.toReversed(), value, budget);
      return fromEnd instanceof Failure || fromEnd < 0n ? fromEnd : BigInt(list.length - 1) - fromEnd;
    }),
    overload('.sum', ['list'], sum),
    onSorted('min', (sorted) => sorted[0]),
    onSorted('max', (sorted) => sorted.at(-1)),
    onSorted('sort', (sorted) => sorted),
    onSorted('isSorted', (sorted, list) => sorted.every((item, index) => item === list[index])),
    overload('.distinct', ['list'], (list) => distinct(list, budget)),
    overload('.flatten', ['list'], (list) => flatten(list, 1n, budget)),
    overload('.flatten', ['list', 'int'], (list, depth) => flatten(list, depth, budget)),
    overload('.reverse', ['list'], (list) => list.toReversed()),
    overload('.slice', ['list', 'int', 'int'], slice),
    overload('lists.range', ['int'], (count) => {
      const length = Math.max(0, Number(count));
      budget.spend(length);
      return Array.from({ length }, (_, index) => BigInt(index));
    }),
    overload('sets.contains', ['list', 'list'], (a, b) => containsEach(a, b, 'all', budget)),
    overload('sets.intersects', ['list', 'list'], (a, b) => containsEach(b, a, 'any', budget)),
    overload('sets.equivalent', ['list', 'list'], (a, b) => {
      const isSuperset = containsEach(a, b, 'all', budget);
      return isSuperset === true ? containsEach(b, a, 'all', budget) : isSuperset;
    }),
  ];
}

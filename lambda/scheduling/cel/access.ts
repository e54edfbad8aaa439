import {
  CelMap,
  Failure,
  Optional,
  error,
  excerpt,
  isList,
  isMapKey,
  noSuchOverload,
  typeOf,
  type MapKey,
  type Result,
  type Value,
} from './values.js';

/** A whole double finds the int of the same value. */
export function asKey(value: Value): MapKey | undefined {
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : undefined;
  return isMapKey(value) ? value : undefined;
}

function find(container: Value, index: Value): Result | undefined {
  const key = asKey(index);
  if (isList(container))
    return typeof key === 'bigint' ? container[Number(key)] : noSuchOverload('[]', [container, index]);
  if (key === undefined && typeof index !== 'number') return noSuchOverload('[]', [container, index]);
  return container instanceof CelMap && key !== undefined ? container.get(key) : undefined;
}

/** `a.?b` and `a[?b]`. */
export function selectOptional(container: Value, index: Value): Optional | Failure {
  const inner = container instanceof Optional ? container.value : container;
  const found = inner === undefined ? undefined : find(inner, index);
  return found instanceof Failure ? found : new Optional(found);
}

/** `a.b` and `a[b]`. After one optional step, the rest of a chain is optional too. */
export function select(container: Value, index: Value): Result {
  if (container instanceof Optional) return selectOptional(container, index);
  const found = find(container, index);
  if (found !== undefined) return found;
  const name = isMapKey(index) ? excerpt(String(index)) : typeOf(index);
  return error(`${isList(container) ? 'index out of bounds' : 'no such key'}: ${name}`);
}

/** `has(a.b)`. */
export function isPresent(container: Value, field: Value): Result {
  const found = selectOptional(container, field);
  return found instanceof Failure ? found : found.value !== undefined;
}

// CEL's values. An int is a bigint and a double is a number. There are no uints, bytes, durations or timestamps.

export type MapKey = string | bigint | boolean;

/** A class, so that a device's maps can record what is read from them. */
export abstract class CelMap {
  abstract keys(): readonly MapKey[];
  abstract has(key: MapKey): boolean;
  abstract get(key: MapKey): Result | undefined;
}

export class LiteralMap extends CelMap {
  constructor(private readonly entries: ReadonlyMap<MapKey, Value>) {
    super();
  }

  keys(): readonly MapKey[] {
    return [...this.entries.keys()];
  }

  has(key: MapKey): boolean {
    return this.entries.has(key);
  }

  get(key: MapKey): Result | undefined {
    return this.entries.get(key);
  }
}

export class Optional {
  constructor(readonly value?: Value) {}
}

export class CelType {
  constructor(readonly name: string) {}
}

/** `unscaled` times ten to the power of `exponent`. */
export class Quantity {
  constructor(
    readonly unscaled: bigint,
    readonly exponent: number,
    /** Kubernetes holds other quantities as big decimals, and never calls those integers. */
    readonly isInt64: boolean,
    /** The result of add() or sub(), which Kubernetes accepts on the left of `==` but not on the right. */
    readonly isSum = false,
  ) {}
}

export class Semver {
  constructor(
    readonly release: readonly [major: bigint, minor: bigint, patch: bigint],
    readonly preRelease: readonly (bigint | string)[],
  ) {}
}

export type Value = MapKey | number | null | readonly Value[] | CelMap | Optional | CelType | Quantity | Semver;

export interface ValuesByType {
  bool: boolean;
  int: bigint;
  double: number;
  string: string;
  null_type: null;
  list: readonly Value[];
  map: CelMap;
  optional_type: Optional;
  type: CelType;
  quantity: Quantity;
  semver: Semver;
}

/** Returned and not thrown, since `&&`, `||` and the quantifiers can absorb it. */
export class Failure {
  constructor(
    readonly kind: 'error' | 'unmodelled',
    readonly message: string,
  ) {}
}

export type Result = Value | Failure;

export function error(message: string): Failure {
  return new Failure('error', message);
}

export function unmodelled(message: string): Failure {
  return new Failure('unmodelled', message);
}

export function noSuchOverload(name: string, values: readonly Value[]): Failure {
  return error(`no such overload: ${name} on ${values.map(typeOf).join(', ')}`);
}

/** Shortens a tenant's text for a message, and keeps it on one line. */
export function excerpt(text: string): string {
  return JSON.stringify(text.length > 64 ? `${text.slice(0, 64)}...` : text).slice(1, -1);
}

export function isList(value: Result): value is readonly Value[] {
  return Array.isArray(value);
}

export function isMapKey(value: Result): value is MapKey {
  return typeof value === 'string' || typeof value === 'bigint' || typeof value === 'boolean';
}

export function fitsInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

export function checkedInt(value: bigint): bigint | Failure {
  return fitsInt64(value) ? value : error('integer overflow');
}

export function typeOf(value: Value): keyof ValuesByType {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'number') return 'double';
  if (value === null) return 'null_type';
  if (isList(value)) return 'list';
  if (value instanceof CelMap) return 'map';
  if (value instanceof Quantity) return 'quantity';
  if (value instanceof Semver) return 'semver';
  return value instanceof Optional ? 'optional_type' : 'type';
}

import type { DeviceAttribute, DeviceProperties } from '../../model/devices.js';
import type { Budget } from './budget.js';
import { Failure, unmodelled } from './failure.js';
import { parseQuantity } from './quantity.js';
import { parseSemver } from './semver.js';

// The `device` variable. Every fact about a device reaches a selector through `observe`, so two devices that give the
// same observations give the same result.

type Table = 'attributes' | 'capacity';

/** Without a name, a table gives the list of its names. */
export interface Read {
  readonly field: Table | 'driver' | 'allowMultipleAllocations';
  readonly name?: string;
}

export type Observation = DeviceAttribute | undefined;

const FIELDS: readonly string[] = ['allowMultipleAllocations', 'attributes', 'capacity', 'driver'];
const STEPS_PER_READ = 8;

export function listsNames({ field, name }: Read): boolean {
  return name === undefined && (field === 'attributes' || field === 'capacity');
}

export function observe(device: DeviceProperties, read: Read): Observation {
  switch (read.field) {
    case 'driver':
      return device.driver;
    case 'allowMultipleAllocations':
      return device.allowsMultipleAllocations === true;
    default: {
      const table = device[read.field];
      if (read.name === undefined) return JSON.stringify(Object.keys(table));
      return Object.hasOwn(table, read.name) ? table[read.name] : undefined;
    }
  }
}

/** A map that looks things up only when asked. */
class LazyMap extends Map<unknown, unknown> {
  constructor(
    private readonly names: () => readonly string[],
    override readonly get: (key: unknown) => unknown,
    override readonly has = (key: unknown): boolean => get(key) !== undefined,
  ) {
    super();
    // The library knows a map by its constructor. It guesses a map's type from entries(), which stays empty.
    this.constructor = Map;
  }

  override get size(): number {
    return this.names().length;
  }

  override keys(): MapIterator<unknown> {
    return this.names().values();
  }

  override [Symbol.iterator](): MapIterator<[unknown, unknown]> {
    return new Map(this.names().map((name) => [name, this.get(name)])).entries();
  }
}

function valueOf(seen: Observation, isQuantity: boolean): unknown {
  if (typeof seen === 'object') return parseSemver(seen.version);
  if (typeof seen !== 'number') return isQuantity && typeof seen === 'string' ? parseQuantity(seen) : seen;
  return Number.isSafeInteger(seen) ? BigInt(seen) : unmodelled('an integer attribute beyond 2^53');
}

/** Adds to `reads` what the selector reads, in the order of first use. */
export function deviceVariable(device: DeviceProperties, reads: Map<string, Read>, budget: Budget): LazyMap {
  function read(field: Read['field'], name: string): unknown {
    reads.set(`${field}/${name}`, { field, name });
    const seen = observe(device, { field, name });
    budget.spend(STEPS_PER_READ + (typeof seen === 'object' ? seen.version.length : 0));
    const value = valueOf(seen, field === 'capacity');
    if (value instanceof Failure) throw value;
    return value;
  }

  /** Sorted, where Go's order is random. */
  function names(field: Table, prefix = ''): string[] {
    reads.set(field, { field });
    const all = Object.keys(device[field]).sort();
    budget.spend(STEPS_PER_READ + 3 * all.length);
    return all.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  }

  /** Every domain can be looked up, but only real ones are `in` the table. */
  function table(field: Table): LazyMap {
    const domains = (): string[] => [...new Set(names(field).map((name) => name.slice(0, name.indexOf('/'))))];
    const domain = (prefix: string): LazyMap =>
      new LazyMap(
        () => names(field, prefix),
        (name) => (typeof name === 'string' ? read(field, prefix + name) : undefined),
      );
    const has = (key: unknown): boolean => domains().some((name) => name === key);
    return new LazyMap(domains, (key) => domain(typeof key === 'string' ? `${key}/` : '/'), has);
  }

  function get(field: unknown): unknown {
    if (field === 'attributes' || field === 'capacity') return table(field);
    if (field === 'driver' || field === 'allowMultipleAllocations') return read(field, '');
    throw unmodelled('a device field that is not in Kubernetes 1.34');
  }

  return new LazyMap(() => FIELDS, get);
}

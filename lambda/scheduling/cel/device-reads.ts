import type { DeviceAttribute, DeviceProperties } from '../../model/devices.js';
import type { Budget } from './budget.js';
import { parseQuantity } from './quantity.js';
import { parseSemver } from './semver.js';
import { CelMap, unmodelled, type MapKey, type Result } from './values.js';

// The `device` variable. Every fact about a device reaches a selector through `observe`, so two devices that give the
// same observations give the same result.

type Table = 'attributes' | 'capacity';

/** Without a name, a table gives the list of its names. */
export interface Read {
  readonly field: Table | 'driver' | 'allowMultipleAllocations';
  readonly name?: string;
}

export type Observation = DeviceAttribute | undefined;

const FIELDS: readonly MapKey[] = ['allowMultipleAllocations', 'attributes', 'capacity', 'driver'];
const STEPS_PER_READ = 5;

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

function attributeValue(attribute: DeviceAttribute): Result {
  if (typeof attribute === 'object') return parseSemver(attribute.version);
  if (typeof attribute !== 'number') return attribute;
  return Number.isSafeInteger(attribute) ? BigInt(attribute) : unmodelled('an integer attribute beyond 2^53');
}

export class RecordingDevice extends CelMap {
  /** In the order of first use. */
  readonly reads = new Map<string, Read>();

  constructor(
    private readonly device: DeviceProperties,
    private readonly budget: Budget,
  ) {
    super();
  }

  keys(): readonly MapKey[] {
    return FIELDS;
  }

  has(key: MapKey): boolean {
    return FIELDS.includes(key);
  }

  get(field: MapKey): Result {
    if (field === 'attributes' || field === 'capacity') return new Domains(this, field);
    if (field === 'driver' || field === 'allowMultipleAllocations')
      return attributeValue(this.record(field, { field }) ?? false);
    return unmodelled('a device field that is not in Kubernetes 1.34');
  }

  entry(field: Table, name: string): Result | undefined {
    const found = this.record(`${field}/${name}`, { field, name });
    if (found === undefined) return undefined;
    const value = field === 'capacity' && typeof found === 'string' ? parseQuantity(found) : attributeValue(found);
    this.budget.spendOn(value);
    return value;
  }

  /** Sorted, where Go's order is random. */
  names(field: Table): string[] {
    this.record(field, { field });
    const names = Object.keys(this.device[field]).sort();
    this.budget.spend(2 * names.length);
    return names;
  }

  private record(key: string, read: Read): Observation {
    this.budget.spend(STEPS_PER_READ);
    this.budget.spendOn(key);
    this.reads.set(key, read);
    return observe(this.device, read);
  }
}

/** `device.attributes` or `device.capacity`. Every domain can be looked up, but only real ones are `in` it. */
class Domains extends CelMap {
  constructor(
    private readonly device: RecordingDevice,
    private readonly field: Table,
  ) {
    super();
  }

  keys(): readonly MapKey[] {
    return [...new Set(this.device.names(this.field).map((name) => name.slice(0, name.indexOf('/'))))];
  }

  has(key: MapKey): boolean {
    return this.keys().includes(key);
  }

  get(key: MapKey): Result {
    return new Domain(this.device, this.field, typeof key === 'string' ? `${key}/` : '/');
  }
}

class Domain extends CelMap {
  constructor(
    private readonly device: RecordingDevice,
    private readonly field: Table,
    private readonly prefix: string,
  ) {
    super();
  }

  keys(): readonly MapKey[] {
    const names = this.device.names(this.field).filter((name) => name.startsWith(this.prefix));
    return names.map((name) => name.slice(this.prefix.length));
  }

  has(key: MapKey): boolean {
    return this.get(key) !== undefined;
  }

  get(key: MapKey): Result | undefined {
    return typeof key === 'string' ? this.device.entry(this.field, this.prefix + key) : undefined;
  }
}

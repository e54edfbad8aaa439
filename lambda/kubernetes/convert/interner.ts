const GENERATION_SIZE = 20_000;

/** Drops entries that go unused for a generation, so that a warm container's memory does not grow. */
export class BoundedCache<Value> {
  private young = new Map<string, Value>();
  private old = new Map<string, Value>();

  get(key: string): Value | undefined {
    const recent = this.young.get(key);
    if (recent !== undefined) return recent;
    const survivor = this.old.get(key);
    return survivor === undefined ? undefined : this.set(key, survivor);
  }

  set(key: string, value: Value): Value {
    if (this.young.size >= GENERATION_SIZE) {
      this.old = this.young;
      this.young = new Map();
    }
    this.young.set(key, value);
    return value;
  }
}

/** Returns one shared object for equal values. */
export class Interner<Value extends object> {
  private readonly known = new BoundedCache<Value>();

  /** `likely` is compared first, which is several times cheaper than a look-up. */
  intern(value: Value, likely?: Value): Value {
    if (likely !== undefined && isSameData(value, likely)) return likely;
    const key = JSON.stringify(value);
    return this.known.get(key) ?? this.known.set(key, value);
  }
}

type Data = Readonly<Record<string, unknown>>;

/** For plain JSON only, and for that much faster than `util.isDeepStrictEqual`. */
function isSameData(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (typeof left !== 'object' || typeof right !== 'object' || left === null || right === null) return false;
  if (!Array.isArray(left)) return hasSameFields(left as Data, right as Data);
  if (!Array.isArray(right) || left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (!isSameData(left[index], right[index])) return false;
  return true;
}

function hasSameFields(left: Data, right: Data): boolean {
  let fieldCount = 0;
  for (const key in left) {
    if (!isSameData(left[key], right[key])) return false;
    fieldCount++;
  }
  return fieldCount === Object.keys(right).length;
}

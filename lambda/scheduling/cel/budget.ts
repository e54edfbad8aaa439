import { Quantity, Semver, isList, type CelMap, type MapKey, type Result } from './values.js';

const CHARACTERS_PER_STEP = 8;
const STEPS_PER_NUMBER = 4;

/** Thrown, because no operator may absorb it. */
export class BudgetExceeded extends Error {}

/** Counts the steps of one evaluation at a time. A step is about 0.2 microseconds. */
export class Budget {
  spent = 0;
  private limit = 0;

  reset(limit: number): void {
    this.spent = 0;
    this.limit = limit;
  }

  /** Call it before work that can be much larger than its inputs. */
  spend(steps: number): void {
    this.spent += steps;
    if (this.spent <= this.limit) return;
    this.spent = this.limit;
    throw new BudgetExceeded();
  }

  spendOnText(length: number): void {
    this.spend(Math.floor(length / CHARACTERS_PER_STEP));
  }

  /** Pays for one pass over a value, which also bounds how far strings and lists can grow. */
  spendOn(value: Result): void {
    if (typeof value === 'string') this.spendOnText(value.length);
    else if (isList(value)) this.spend(value.length);
    else if (value instanceof Quantity) this.spend(STEPS_PER_NUMBER);
    else if (value instanceof Semver) this.spend(STEPS_PER_NUMBER + value.preRelease.length);
  }

  /** Lists a map's keys, and pays for them. */
  keysOf(map: CelMap): readonly MapKey[] {
    const keys = map.keys();
    for (const key of keys) this.spendOn(key);
    this.spend(keys.length);
    return keys;
  }
}

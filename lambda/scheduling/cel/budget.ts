import { Optional } from '@marcbachmann/cel-js';
import { unmodelled } from './failure.js';

export const TOO_COSTLY = 'a CEL selector that is this costly';

const MAX_STEPS = 100_000;
/** The library keeps a type for each shape of nested value that it meets, for the life of the process. */
const MAX_NESTING = 5;

/** Counts the steps of one evaluation at a time. A step is about 0.2 microseconds. */
export class Budget {
  spent = 0;

  get isSpent(): boolean {
    return this.spent >= MAX_STEPS;
  }

  /** Call it before work that can be much larger than its inputs. */
  spend(steps: number): void {
    this.spent = Math.min(MAX_STEPS, this.spent + Math.floor(steps));
    if (this.isSpent) throw unmodelled(TOO_COSTLY);
  }

  /** Pays ahead for what the library can do with a value. The squares cover searches and joins, which multiply sizes. */
  spendOn(value: unknown, nesting = 0): void {
    if (typeof value === 'string') return this.spend(value.length / 8 + value.length ** 2 / 1024);
    if (typeof value !== 'object') return;
    // A device's maps store no entries, and charge when they are read.
    const parts = value instanceof Map ? [...value.entries()].flat() : partsOf(value);
    this.spend(nesting > MAX_NESTING ? Infinity : 1 + parts.length / 2 + parts.length ** 2 / 1024);
    for (const part of parts) this.spendOn(part, nesting + 1);
  }
}

function partsOf(value: unknown): readonly unknown[] {
  if (value instanceof Optional) return [value.orValue(null)];
  return Array.isArray(value) ? value : [];
}

import { parseExactAmount, type Resources } from '../../model/resources.js';
import type { ApiQuantities } from './api-objects.js';
import { malformed, mappingOf } from './fields.js';
import { BoundedCache } from './interner.js';

export type Amounts = Record<string, number>;

const cpuAmounts = new BoundedCache<number>();
const otherAmounts = new BoundedCache<number>();

function exactAmountOf(name: string, quantity: string | number | undefined): number {
  const cache = name === 'cpu' ? cpuAmounts : otherAmounts;
  const text = String(quantity);
  const known = cache.get(text);
  if (known !== undefined) return known;
  const amount = parseExactAmount(name, text);
  if (amount === undefined) throw malformed(`the amount of ${name}`, 'a quantity such as 500m or 2Gi', quantity);
  return cache.set(text, amount);
}

/** Keeps fractions of a byte. Call `roundUp` after summing. */
export function exactAmountsOf(value: ApiQuantities | undefined, into: Amounts = {}): Amounts {
  const quantities = mappingOf(value, 'a list of resources');
  for (const name in quantities) into[name] = exactAmountOf(name, quantities[name]);
  return into;
}

export function roundUp(amounts: Amounts): Resources {
  for (const name in amounts) {
    const amount = amounts[name] ?? 0;
    // Amounts are exact to a thousandth; anything finer is floating-point noise.
    if (!Number.isInteger(amount)) amounts[name] = Math.ceil(Math.round(amount * 1000) / 1000);
  }
  return amounts;
}

export function convertResources(quantities: ApiQuantities | undefined): Resources {
  return roundUp(exactAmountsOf(quantities));
}

import { parseExactAmount, type Resources } from '../../model/resources.js';
import type { ApiQuantities } from './api-objects.js';
import { malformed, mappingOf } from './fields.js';
import { BoundedCache } from './interner.js';

export type Amounts = Record<string, number>;

const cpuAmounts = new BoundedCache<number>();
const otherAmounts = new BoundedCache<number>();

function notAnAmount(name: string, quantity: unknown): Error {
  return malformed(`the amount of ${name}`, 'a quantity such as 500m or 2Gi, from 0 to 8Ei', quantity);
}

/** Every object seems to have a `constructor`, so such a name cannot be a key of `Resources`. No pod may request one. */
function isInherited(name: string): boolean {
  return name !== 'cpu' && name !== 'memory' && name in Object.prototype;
}

function requestOf(name: string, quantity: unknown): number {
  if (isInherited(name)) throw malformed("a resource's name", 'a standard one, or one with a domain', name);
  return exactAmountOf(name, quantity);
}

/** The scheduler counts in 64 bits, although the API server accepts more. */
const LARGEST_AMOUNT = 2 ** 63;

function exactAmountOf(name: string, quantity: unknown): number {
  if (typeof quantity !== 'string' && typeof quantity !== 'number') throw notAnAmount(name, quantity);
  const cache = name === 'cpu' ? cpuAmounts : otherAmounts;
  const text = String(quantity);
  const known = cache.get(text);
  if (known !== undefined) return known;
  const amount = parseExactAmount(name, text);
  if (amount === undefined || amount > LARGEST_AMOUNT) throw notAnAmount(name, quantity);
  return cache.set(text, amount);
}

/** Keeps fractions of a byte. Call `roundUp` after summing. */
export function exactAmountsOf(value: ApiQuantities | undefined): Amounts {
  const amounts: Amounts = {};
  const quantities = mappingOf(value, 'a list of resources');
  for (const name in quantities) amounts[name] = requestOf(name, quantities[name]);
  return amounts;
}

/** Reads only the limits that `isUsed` picks, since the others have no bearing on scheduling. */
export function addLimits(value: ApiQuantities | undefined, into: Amounts, isUsed: (name: string) => boolean): Amounts {
  const limits = mappingOf(value, 'a list of resources');
  for (const name in limits) if (isUsed(name)) into[name] = requestOf(name, limits[name]);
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

/** A node's capacity or allocatable. */
export function convertResources(value: ApiQuantities | undefined): Resources {
  const quantities = mappingOf(value, 'a list of resources');
  const amounts: Amounts = {};
  for (const name in quantities) if (!isInherited(name)) amounts[name] = exactAmountOf(name, quantities[name]);
  return roundUp(amounts);
}

/** The size of a claim or a volume. */
export function storageBytesOf(value: ApiQuantities | undefined): number {
  const storage = mappingOf(value, 'a list of resources')?.storage;
  return storage === undefined ? 0 : Math.ceil(exactAmountOf('storage', storage));
}

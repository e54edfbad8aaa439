import { error, excerpt, isParsed, unmodelled, type Failure } from './failure.js';

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/;
const MAX_LENGTH = 64;
const MAX_EXPONENT = 64;
const NANO = -9;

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

function fitsInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

function scaledTo({ unscaled, exponent }: Quantity, lowerExponent: number): bigint {
  return unscaled * 10n ** BigInt(exponent - lowerExponent);
}

function roundUpToNanos(unscaled: bigint, exponent: number): bigint {
  if (exponent >= NANO) return unscaled * 10n ** BigInt(exponent - NANO);
  const divisor = 10n ** BigInt(NANO - exponent);
  return (unscaled + divisor - 1n) / divisor;
}

/** Follows `resource.ParseQuantity`, including its choice of representation, which `isInteger()` reveals. */
export function parseQuantity(text: string): Quantity | Failure {
  if (text.length > MAX_LENGTH) return unmodelled(`a quantity of over ${String(MAX_LENGTH)} characters`);
  const match = text === '' ? null : QUANTITY.exec(text);
  if (match === null) return error(`invalid quantity: ${excerpt(text)}`);
  const [, signText, whole = '', fraction = '', binary, power = '0', decimal = ' '] = match;
  if (Math.abs(Number(power)) > MAX_EXPONENT) return unmodelled(`a quantity as large or small as ${text}`);

  const sign = signText === '-' ? -1n : 1n;
  const binaryPower = binary === undefined ? 0 : 'KMGTPE'.indexOf(binary) + 1;
  const exponent = Number(power) + NANO + 3 * 'num kMGTPE'.indexOf(decimal) - fraction.length;
  const unscaled = BigInt(whole + fraction) << BigInt(10 * binaryPower);
  const digits = String(BigInt(whole)).length + fraction.length;
  const isShort = binary === undefined ? digits <= 18 : fraction === '' && digits + 3 * binaryPower <= 14;
  if (isShort && exponent >= NANO) return new Quantity(sign * unscaled, exponent, true);

  if (whole + fraction === '') return error(`invalid quantity: ${text}`);
  const nanos = roundUpToNanos(unscaled, exponent);
  const maxBinary = 2n ** 63n - 1n;
  if (binary !== undefined && nanos > roundUpToNanos(maxBinary, 0)) return new Quantity(sign * maxBinary, 0, false);
  return new Quantity(sign * nanos, NANO, false);
}

export function compareQuantities(a: Quantity, b: Quantity): number {
  const exponent = Math.min(a.exponent, b.exponent);
  return Math.sign(Number(scaledTo(a, exponent) - scaledTo(b, exponent)));
}

function add(a: Quantity, b: Quantity, sign: bigint): Quantity {
  const areInt64 = a.isInt64 && b.isInt64;
  if (areInt64 && b.unscaled === 0n) return new Quantity(a.unscaled, a.exponent, true, true);
  if (areInt64 && a.unscaled === 0n) return new Quantity(sign * b.unscaled, b.exponent, true, true);
  const exponent = Math.min(a.exponent, b.exponent);
  const [left, right] = [scaledTo(a, exponent), sign * scaledTo(b, exponent)];
  return new Quantity(left + right, exponent, areInt64 && [left, right, left + right].every(fitsInt64), true);
}

function signOf({ unscaled }: Quantity): bigint {
  return BigInt(Math.sign(Number(unscaled)));
}

function isInteger(quantity: Quantity): boolean {
  return quantity.isInt64 && quantity.exponent >= 0 && fitsInt64(scaledTo(quantity, 0));
}

/** Rounds at the same points as Go, whose powers of ten come from two tables. */
function approximate({ unscaled, exponent }: Quantity): number {
  const power = (digits: number): number => Number(`1e${String(digits)}`);
  const factor = exponent < 0 ? 1 / power(-exponent) : power(exponent - (exponent % 32)) * power(exponent % 32);
  return Number(unscaled) * factor;
}

export const QUANTITY_FUNCTIONS = {
  'quantity(string)': parseQuantity,
  'isQuantity(string)': (text: string) => isParsed(parseQuantity(text)),
  'sign(Quantity)': signOf,
  'Quantity.sign()': signOf,
  'Quantity.isGreaterThan(Quantity)': (a: Quantity, b: Quantity) => compareQuantities(a, b) > 0,
  'Quantity.isLessThan(Quantity)': (a: Quantity, b: Quantity) => compareQuantities(a, b) < 0,
  'Quantity.compareTo(Quantity)': (a: Quantity, b: Quantity) => BigInt(compareQuantities(a, b)),
  'Quantity.asApproximateFloat()': approximate,
  'Quantity.isInteger()': isInteger,
  'Quantity.asInteger()': (a: Quantity) => (isInteger(a) ? scaledTo(a, 0) : error('quantity is not an integer')),
  'Quantity.add(Quantity)': (a: Quantity, b: Quantity) => add(a, b, 1n),
  'Quantity.sub(Quantity)': (a: Quantity, b: Quantity) => add(a, b, -1n),
  'Quantity.add(int)': (a: Quantity, b: bigint) => add(a, new Quantity(b, 0, true), 1n),
  'Quantity.sub(int)': (a: Quantity, b: bigint) => add(a, new Quantity(b, 0, true), -1n),
};

import { Optional, type EvaluationError } from '@marcbachmann/cel-js';
import { error, excerpt, unmodelled, type Failure } from './failure.js';
import { isSimple } from './functions.js';
import { Quantity } from './quantity.js';
import { Semver } from './semver.js';

// Where the library's answer would not be cel-go's.

/** The library's errors that cel-go has too. */
const SHARED_ERRORS =
  /^no_(such|matching)_|^index_out_of_|_by_zero$|^numeric_overflow$|^optional_value_missing$|^invalid_(logical|condition|list)_/;

export function fromLibrary(cause: unknown): Failure {
  const { code = '', summary = String(cause) } = cause as Partial<EvaluationError>;
  const message = excerpt(summary.charAt(0).toLowerCase() + summary.slice(1).replace(/dyn<(\w+)>/g, '$1'));
  return SHARED_ERRORS.test(code) ? error(message) : unmodelled(`a CEL selector that its library refuses (${message})`);
}

/** The library misses some overflows, compares ints with doubles exactly, and counts and orders text by UTF-16 unit. */
export function doubtfulValue(value: unknown): Failure | undefined {
  if (typeof value === 'bigint' && (value >= 2n ** 63n || value <= -(2n ** 63n))) {
    return unmodelled('a CEL int of 2^63 or more in size');
  }
  if (typeof value === 'number' && !(Math.abs(value) < 2 ** 53)) return unmodelled('a CEL double beyond 2^53');
  const isWide = typeof value === 'string' && /[\ud800-\udfff]/.test(value);
  return isWide ? unmodelled('CEL text with a character beyond U+FFFF') : undefined;
}

/** Whether the library's `==` knows all that is in the value. */
function isPlain(value: unknown): boolean {
  if (value instanceof Map) return [...value].every(([, each]) => isPlain(each));
  if (Array.isArray(value)) return value.every(isPlain);
  return !(value instanceof Quantity || value instanceof Semver || value instanceof Optional);
}

function comparison(operator: string, left: unknown, right: unknown): Failure | undefined {
  if (!(left instanceof Quantity || left instanceof Semver)) {
    return isPlain(left) ? undefined : unmodelled('a comparison of CEL optionals, or of nested quantities or versions');
  }
  if (left instanceof Quantity && left.isSum && operator === 'in') return unmodelled('a sum of quantities in a list');
  const isLike = left instanceof Semver ? right instanceof Semver : right instanceof Quantity && !right.isSum;
  if (isLike || right === null || operator !== '==') return undefined;
  return error(`no such overload: == on a ${left instanceof Semver ? 'version' : 'quantity'} and another type`);
}

function oddKey(container: unknown, key: unknown): Failure | undefined {
  const inner: unknown = container instanceof Optional ? container.orValue(null) : container;
  const fits = Array.isArray(inner) ? typeof key === 'bigint' : isSimple(key);
  return fits ? undefined : unmodelled('a CEL index of an unusual type');
}

/** What stands in place of the library's result or error for an operator or function, if anything. */
export function correction(name: string, [a, b]: readonly unknown[]): Failure | boolean | undefined {
  switch (name) {
    case 'in':
      // The library asks get(), which finds every domain of a device.
      return b instanceof Map ? (oddKey(b, a) ?? b.has(a)) : comparison(name, a, b);
    case '==':
    case '!=':
      return comparison(name, a, b);
    case '[]':
    case '[?]':
      return oddKey(a, b);
    case 'all':
    case 'exists':
    case 'exists_one':
    case 'filter':
    case 'map':
      return Array.isArray(a) || a instanceof Map ? undefined : error(`${name}() needs a list or a map`);
    case 'lowerAscii':
    case 'upperAscii':
    case 'trim':
      return typeof a === 'string' && /\P{ASCII}/u.test(a) ? unmodelled(`${name}() on text beyond ASCII`) : undefined;
    case 'int':
      return typeof a === 'string' && !/^[+-]?\d+$/.test(a) ? error(`not an int: ${excerpt(a)}`) : undefined;
    case 'double':
      if (typeof a !== 'string' || /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(a)) return undefined;
      return unmodelled(`the CEL double "${excerpt(a)}"`);
    case 'string':
      return typeof a === 'number' ? unmodelled('the CEL function string() on a double') : undefined;
    case 'type':
      return a instanceof Optional ? unmodelled('the CEL function type() on an optional') : undefined;
    default:
      return undefined;
  }
}

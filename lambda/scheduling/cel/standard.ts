import { asKey } from './access.js';
import type { Budget } from './budget.js';
import { compare, equals, isSame } from './comparison.js';
import { overload, type Overload } from './overload.js';
import {
  CelType,
  Failure,
  Optional,
  checkedInt,
  error,
  excerpt,
  noSuchOverload,
  typeOf,
  unmodelled,
} from './values.js';

// CEL's own operators and conversions, and its optional values.

function ordering(name: string, holds: (order: number) => boolean): Overload {
  return overload(name, ['dyn', 'dyn'], (a, b) => {
    const order = compare(a, b) ?? noSuchOverload(name, [a, b]);
    return order instanceof Failure ? order : holds(order);
  });
}

export function operatorOverloads(budget: Budget): Overload[] {
  return [
    overload('==', ['dyn', 'dyn'], (a, b) => equals(a, b, budget)),
    overload('!=', ['dyn', 'dyn'], (a, b) => {
      const same = isSame(a, b, budget);
      return same instanceof Failure ? same : !same;
    }),
    ordering('<', (order) => order < 0),
    ordering('<=', (order) => order <= 0),
    ordering('>', (order) => order > 0),
    ordering('>=', (order) => order >= 0),
    overload('!', ['bool'], (a) => !a),
    overload('-', ['int'], (a) => checkedInt(-a)),
    overload('-', ['double'], (a) => -a),
    overload('+', ['int', 'int'], (a, b) => checkedInt(a + b)),
    overload('-', ['int', 'int'], (a, b) => checkedInt(a - b)),
    overload('*', ['int', 'int'], (a, b) => checkedInt(a * b)),
    overload('/', ['int', 'int'], (a, b) => (b === 0n ? error('division by zero') : checkedInt(a / b))),
    overload('%', ['int', 'int'], (a, b) => {
      const quotient = b === 0n ? error('modulus by zero') : checkedInt(a / b);
      return quotient instanceof Failure ? quotient : a % b;
    }),
    overload('+', ['double', 'double'], (a, b) => a + b),
    overload('-', ['double', 'double'], (a, b) => a - b),
    overload('*', ['double', 'double'], (a, b) => a * b),
    overload('/', ['double', 'double'], (a, b) => a / b),
    overload('in', ['dyn', 'map'], (value, map) => {
      const key = asKey(value);
      return key !== undefined && map.has(key);
    }),
    ...['size', '.size'].map((name) => overload(name, ['map'], (map) => BigInt(budget.keysOf(map).length))),
  ];
}

function cannotConvert(text: string, type: string): Failure {
  return error(`cannot convert "${excerpt(text)}" to ${type}`);
}

function parseInt64(text: string): bigint | Failure {
  const [, sign, digits] = /^([+-]?)0*(\d{1,19})$/.exec(text) ?? [];
  return digits === undefined
    ? cannotConvert(text, 'int')
    : checkedInt(sign === '-' ? -BigInt(digits) : BigInt(digits));
}

function parseDouble(text: string): number | Failure {
  // Go reads these too.
  if (/^[+-]?(?:inf|nan|0x)|_/i.test(text)) return unmodelled(`the CEL double "${excerpt(text)}"`);
  const value = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
  return Number.isFinite(value) ? value : cannotConvert(text, 'double');
}

function parseBool(text: string): boolean | Failure {
  if (['1', 't', 'T', 'true', 'True', 'TRUE'].includes(text)) return true;
  return ['0', 'f', 'F', 'false', 'False', 'FALSE'].includes(text) ? false : cannotConvert(text, 'bool');
}

export function conversionOverloads(): Overload[] {
  return [
    ...(['bool', 'int', 'double', 'string', 'dyn'] as const).map((type) => overload(type, [type], (value) => value)),
    overload('bool', ['string'], parseBool),
    overload('int', ['string'], parseInt64),
    overload('int', ['double'], (a) => (Math.abs(a) < 2 ** 63 ? BigInt(Math.trunc(a)) : error('integer overflow'))),
    overload('double', ['string'], parseDouble),
    overload('double', ['int'], Number),
    overload('string', ['int'], String),
    overload('string', ['bool'], String),
    overload('string', ['double'], () => unmodelled('the CEL function string() on a double')),
    overload('type', ['dyn'], (value) => new CelType(typeOf(value))),
  ];
}

export function optionalOverloads(): Overload[] {
  return [
    overload('optional.of', ['dyn'], (value) => new Optional(value)),
    overload('optional.none', [], () => new Optional()),
    overload('.hasValue', ['optional_type'], ({ value }) => value !== undefined),
    overload('.value', ['optional_type'], ({ value }) =>
      value === undefined ? error('optional has no value') : value,
    ),
    overload('.first', ['list'], (list) => new Optional(list[0])),
    overload('.last', ['list'], (list) => new Optional(list.at(-1))),
  ];
}

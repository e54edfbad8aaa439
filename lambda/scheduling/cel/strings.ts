import type { Budget } from './budget.js';
import { overload, type Overload } from './overload.js';
import { error, type Failure, type Value } from './values.js';

// CEL's string functions, and version 2 of its strings extension. Positions count code points.

const ESCAPES = new Map(
  [...'\x07\b\f\n\r\t\v\\"'].map((character, index) => [character, `\\${'abfnrtv\\"'.charAt(index)}`]),
);

function outOfRange(index: bigint): Failure {
  return error(`index out of range: ${String(index)}`);
}

function sizeOf(text: string): bigint {
  return BigInt([...text].length);
}

function substring(text: string, start: bigint, end = sizeOf(text)): string | Failure {
  if (start < 0n || start > end) return outOfRange(start);
  return end > sizeOf(text) ? outOfRange(end) : [...text].slice(Number(start), Number(end)).join('');
}

function search(method: 'indexOf' | 'lastIndexOf', text: string, part: string, offset: bigint): bigint | Failure {
  if (part === '') return offset;
  if (offset < 0n) return outOfRange(offset);
  if (offset >= sizeOf(text)) return -1n;
  const found = text[method](part, [...text].slice(0, Number(offset)).join('').length);
  return found < 0 ? -1n : sizeOf(text.slice(0, found));
}

function lastIndexOf(text: string, part: string): bigint | Failure {
  if (part === '') return sizeOf(text);
  return text === '' ? -1n : search('lastIndexOf', text, part, sizeOf(text) - 1n);
}

/** A negative limit is none. Otherwise the last piece holds the rest. */
function limited(pieces: string[], separator: string, limit: bigint): string[] {
  if (limit < 0n || limit >= pieces.length) return pieces;
  const last = Number(limit) - 1;
  return last < 0 ? [] : [...pieces.slice(0, last), pieces.slice(last).join(separator)];
}

function split(text: string, separator: string, limit = -1n): string[] {
  return limited(separator === '' ? [...text] : text.split(separator), separator, limit);
}

function trim(text: string): string {
  const characters = [...text];
  const isKept = (character: string): boolean => !/\p{White_Space}/u.test(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join('');
}

function quote(text: string): string {
  return `"${[...text].map((character) => ESCAPES.get(character) ?? character).join('')}"`;
}

export function stringOverloads(budget: Budget): Overload[] {
  function join(list: readonly Value[], separator = ''): string | Failure {
    if (!list.every((item) => typeof item === 'string')) return error('join() needs a list of strings');
    budget.spendOnText(list.reduce((length, item) => length + item.length + separator.length, 0));
    return list.join(separator);
  }

  function replace(text: string, part: string, replacement: string, count = -1n): string | Failure {
    const pieces = part === '' ? ['', ...text, ''] : text.split(part);
    return join(limited(pieces, part, count < 0n ? count : count + 1n), replacement);
  }

  /** Working character by character is slower than a plain pass, and a search can compare every pair. */
  function byCharacter(inner: Overload): Overload {
    const run: Overload['run'] = (...values) => {
      const [textLength = 0, partLength = 0] = values.map((value) => (typeof value === 'string' ? value.length : 0));
      budget.spendOnText(textLength * (4 + partLength / 16));
      return inner.run(...values);
    };
    return { ...inner, run };
  }

  return [
    overload('+', ['string', 'string'], (a, b) => a + b),
    overload('size', ['string'], sizeOf),
    overload('.size', ['string'], sizeOf),
    overload('.startsWith', ['string', 'string'], (text, part) => text.startsWith(part)),
    overload('.endsWith', ['string', 'string'], (text, part) => text.endsWith(part)),
    overload('.join', ['list'], join),
    overload('.join', ['list', 'string'], join),
    ...[
      overload('.contains', ['string', 'string'], (text, part) => text.includes(part)),
      overload('.charAt', ['string', 'int'], (text, at) => (at === sizeOf(text) ? '' : substring(text, at, at + 1n))),
      overload('.indexOf', ['string', 'string'], (text, part) => search('indexOf', text, part, 0n)),
      overload('.indexOf', ['string', 'string', 'int'], (...values) => search('indexOf', ...values)),
      overload('.lastIndexOf', ['string', 'string'], lastIndexOf),
      overload('.lastIndexOf', ['string', 'string', 'int'], (...values) => search('lastIndexOf', ...values)),
      overload('.lowerAscii', ['string'], (text) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase())),
      overload('.upperAscii', ['string'], (text) => text.replace(/[a-z]+/g, (run) => run.toUpperCase())),
      overload('.replace', ['string', 'string', 'string'], replace),
      overload('.replace', ['string', 'string', 'string', 'int'], replace),
      overload('.split', ['string', 'string'], split),
      overload('.split', ['string', 'string', 'int'], split),
      overload('.substring', ['string', 'int'], substring),
      overload('.substring', ['string', 'int', 'int'], substring),
      overload('.trim', ['string'], trim),
      overload('strings.quote', ['string'], quote),
    ].map(byCharacter),
  ];
}

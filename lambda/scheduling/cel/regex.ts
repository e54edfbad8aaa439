import { RE2JS, RE2JSSyntaxException } from 're2js';
import type { Budget } from './budget.js';
import { overload, type Overload } from './overload.js';
import { Failure, error, excerpt, unmodelled, type Result } from './values.js';

const STEPS_PER_COMPILATION = 200;
const STEPS_PER_INSTRUCTION = 15;
const STEPS_PER_UNICODE_CLASS = 5000;
/** RE2 refuses nested counts whose product is higher. */
const MAX_REPEAT = 1000;

/** Errs high. Compiling cannot be interrupted, and a short pattern with counts can become a long program. */
function compilationSteps(pattern: string): number {
  let instructions = pattern.length;
  let copies = 1;
  for (const [, group, least, most] of pattern.matchAll(/(\)?)\{(\d+)(?:,(\d*))?\}/g)) {
    const count = Math.min(MAX_REPEAT, Math.max(1, Number(least), Number(most ?? 0)));
    if (group === '') instructions += 2 * count;
    else copies = Math.min(MAX_REPEAT, copies * count);
  }
  const unicodeClasses = pattern.match(/\\p/gi)?.length ?? 0;
  return (
    STEPS_PER_COMPILATION + STEPS_PER_INSTRUCTION * instructions * copies + STEPS_PER_UNICODE_CLASS * unicodeClasses
  );
}

function compilePattern(pattern: string, budget: Budget): RE2JS | Failure {
  budget.spend(compilationSteps(pattern));
  // To ignore case in a range, RE2 visits each of its code points.
  if (/\(\?[msU]*i/.test(pattern) && /-(?:\\x\{|\\?[^\p{ASCII}])/u.test(pattern)) {
    return unmodelled('a regular expression that ignores case in a range beyond ASCII');
  }
  try {
    return RE2JS.compile(pattern);
  } catch (cause) {
    if (cause instanceof RE2JSSyntaxException) return error(`invalid regular expression: ${excerpt(pattern)}`);
    throw cause;
  }
}

export function regexOverloads(budget: Budget): Overload[] {
  const compiled = new Map<string, RE2JS | Failure>();

  function withPattern(pattern: string, run: (regex: RE2JS) => Result): Result {
    const regex = compiled.get(pattern) ?? compilePattern(pattern, budget);
    compiled.set(pattern, regex);
    return regex instanceof Failure ? regex : run(regex);
  }

  function spendOnScan(regex: RE2JS, length: number): void {
    budget.spend(10 + Math.ceil(((length + 1) * (regex.programSize() + 4)) / 8));
  }

  function findAll(regex: RE2JS, text: string, limit: bigint): string[] {
    const found: string[] = [];
    const matcher = regex.matcher(text);
    for (let end = -1; limit < 0n || found.length < limit; end = matcher.end()) {
      spendOnScan(regex, text.length - end);
      if (!matcher.find()) break;
      // Go skips an empty match that touches the previous match.
      if (matcher.end() > end) found.push(text.slice(matcher.start(), matcher.end()));
    }
    return found;
  }

  function matches(text: string, pattern: string): Result {
    return withPattern(pattern, (regex) => {
      spendOnScan(regex, text.length);
      return regex.matcher(text).find();
    });
  }

  const find = (text: string, pattern: string): Result =>
    withPattern(pattern, (regex) => findAll(regex, text, 1n)[0] ?? '');
  const findUpTo = (text: string, pattern: string, limit = -1n): Result =>
    withPattern(pattern, (regex) => findAll(regex, text, limit));

  return [
    overload('matches', ['string', 'string'], matches),
    overload('.matches', ['string', 'string'], matches),
    overload('.find', ['string', 'string'], find),
    overload('.findAll', ['string', 'string'], findUpTo),
    overload('.findAll', ['string', 'string', 'int'], findUpTo),
  ];
}

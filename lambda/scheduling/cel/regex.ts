import { RE2JS } from 're2js';
import { getOrAdd } from '../../model/collections.js';
import type { Budget } from './budget.js';
import { Failure, error, excerpt, unmodelled } from './failure.js';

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
    if ((cause as Error).name === 'RE2JSSyntaxException')
      return error(`invalid regular expression: ${excerpt(pattern)}`);
    throw cause;
  }
}

/** Finds the first match, in linear time. */
export function regexSearch(budget: Budget): (text: string, pattern: string) => string | undefined {
  const compiled = new Map<string, RE2JS | Failure>();
  return (text, pattern) => {
    const regex = getOrAdd(compiled, pattern, () => compilePattern(pattern, budget));
    if (regex instanceof Failure) throw regex;
    budget.spend(10 + ((text.length + 1) * (regex.programSize() + 4)) / 8);
    const matcher = regex.matcher(text);
    return matcher.find() ? text.slice(matcher.start(), matcher.end()) : undefined;
  };
}

import { Environment, type ASTNode, type ParseError } from '@marcbachmann/cel-js';
import { Failure, unmodelled } from './failure.js';

export const MAX_DEPTH = 100;
export const MAX_LENGTH = 10 * 1024;

let environment: Environment | undefined;

/** Selectors and their rewritten forms have one syntax, but the latter nest deeper. */
export function newEnvironment(maxDepth: number): Environment {
  return new Environment({
    enableOptionalTypes: true,
    limits: { maxDepth, maxListElements: MAX_LENGTH, maxMapEntries: MAX_LENGTH },
  });
}

export function tooDeep(): Failure {
  return unmodelled(`a CEL expression nested over ${String(MAX_DEPTH)} deep`);
}

export function parse(expression: string): ASTNode | Failure {
  if (expression.length > MAX_LENGTH) return unmodelled('a CEL expression of over 10 KiB');
  environment ??= newEnvironment(MAX_DEPTH);
  try {
    return environment.parse(expression).ast;
  } catch (cause) {
    // The parser does not count unary operators as depth, so a long run of them can overflow the stack.
    const { code, range } = cause as Partial<ParseError>;
    if (cause instanceof RangeError || code === 'limit_exceeded') return tooDeep();
    return unmodelled(`the CEL syntax at character ${String((range?.start ?? 0) + 1)}`);
  }
}

/** Finds the few forms that the library accepts, but reads differently from cel-go. */
export function misreading(node: ASTNode): Failure | undefined {
  if (node.op === 'value' && typeof node.args === 'string') {
    const source = node.input.slice(node.start, node.end);
    const hasRawEscapedQuote = /^r/i.test(source) && /\\['"]/.test(node.args);
    if (hasRawEscapedQuote || source.includes('\r'))
      return unmodelled('a CEL string with a raw \\" or carriage return');
  }
  if (node.op !== '==' && node.op !== '!=') return undefined;
  // cel-go reads `a == b < c` from the left. The tree keeps no parentheses, so the source has to show them.
  const [left, right] = node.args;
  if (!['<', '<=', '>', '>=', 'in'].includes(right.op)) return undefined;
  const isOpened = /^[^/]*\(\s*$/.test(node.input.slice(left.end, right.start));
  if (isOpened && !(parse(node.input.slice(right.start, right.end)) instanceof Failure)) return undefined;
  return unmodelled(`the CEL operators ${node.op} and ${right.op} in one chain`);
}

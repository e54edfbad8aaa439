import { Optional, type ASTNode, type ParseResult } from '@marcbachmann/cel-js';
import { TOO_COSTLY, type Budget } from './budget.js';
import { correction, doubtfulValue, fromLibrary } from './differences.js';
import { Failure, error, unmodelled } from './failure.js';
import { addedFunctions } from './functions.js';
import { MAX_DEPTH, newEnvironment, parse } from './parse.js';
import { Quantity, compareQuantities } from './quantity.js';
import { rewriter } from './rewrite.js';
import { Semver, compareSemvers } from './semver.js';

export type Program = (device: unknown) => boolean | Failure;

/** The parts of the library's checker and evaluator that a macro uses. Its declarations leave them out. */
interface MacroHost {
  check(node: ASTNode, context: unknown): unknown;
  getType(name: string): unknown;
  run(node: ASTNode, context: unknown): unknown;
}

const STEPS_PER_NODE = 3;
const STEPS_PER_ADDED_CALL = 10;
const STEPS_PER_THROW = 40;
/** For each of its errors the library also searches the source, to quote the line. */
const CHARACTERS_QUOTED_PER_STEP = 6;

/** Has the library evaluate selectors, and watches each subexpression for its cost and for departures from cel-go. */
export class Evaluator {
  private readonly environment = newEnvironment(10 * MAX_DEPTH);
  private readonly rewrite: (tree: ASTNode) => string;
  /** The values so far of the current subexpression's operands. */
  private operands: unknown[] = [];
  /** Where two failures meet the library keeps either, but an unmodelled part might have absorbed an error. */
  private firstUnmodelled: Failure | undefined;

  constructor(private readonly budget: Budget) {
    // Without `fields`, a selector could read the objects' JavaScript properties.
    this.environment
      .registerType('Quantity', { ctor: Quantity, fields: {} })
      .registerType('Semver', { ctor: Semver, fields: {} })
      .registerType('Failure', { ctor: Failure, fields: {} })
      .registerOperator('Quantity == Quantity', (a: Quantity, b: Quantity) => !b.isSum && compareQuantities(a, b) === 0)
      .registerOperator('Semver == Semver', (a: Semver, b: Semver) => compareSemvers(a, b) === 0)
      .registerVariable('device', 'dyn');
    const functions = addedFunctions(budget);
    for (const [signature, run] of Object.entries(functions)) {
      this.environment.registerFunction(`${signature}: dyn`, (...values: unknown[]) => {
        budget.spend(STEPS_PER_ADDED_CALL + (typeof values[0] === 'string' ? values[0].length : 0));
        return run(...(values as never[]));
      });
    }
    this.registerMacro('_step', (run, node) => this.step(run, node));
    // cel-go binds lazily, so a failure in a bound value counts only where the variable is used.
    this.registerMacro('_hold', attempt);
    this.rewrite = rewriter(Object.keys(functions));
  }

  compile(expression: string): Program {
    const parsed = attempt(() => {
      const tree = parse(expression);
      if (tree instanceof Failure) return tree;
      const rewritten = this.environment.parse(this.rewrite(tree));
      const problem = rewritten.check().error;
      return problem === undefined ? rewritten : unmodelled(`a CEL selector that fails the check ${problem.code}`);
    });
    return (device) => {
      this.budget.spent = 0;
      return parsed instanceof Failure ? parsed : this.evaluate(parsed, device);
    };
  }

  private evaluate(parsed: ParseResult, device: unknown): boolean | Failure {
    this.operands = [];
    this.firstUnmodelled = undefined;
    const result = attempt((): unknown => parsed({ device }));
    if (this.budget.isSpent) return unmodelled(TOO_COSTLY);
    if (result instanceof Failure) return this.firstUnmodelled ?? result;
    return typeof result === 'boolean' ? result : error('the result is not a bool');
  }

  /** The result is `dyn`, which keeps the library's type checker, stricter than cel-go's, out of the way. */
  private registerMacro(name: string, around: (run: () => unknown, node: ASTNode) => unknown): void {
    this.environment.registerFunction(`${name}(ast): dyn`, ({ args: [node] }: { args: [ASTNode] }) => ({
      async: false,
      typeCheck(checker: MacroHost, _: unknown, context: unknown): unknown {
        checker.check(node, context);
        return checker.getType('dyn');
      },
      evaluate: (host: MacroHost, _: unknown, context: unknown) => around(() => host.run(node, context), node),
    }));
  }

  private step(run: () => unknown, node: ASTNode): unknown {
    // `||` and the loops absorb whatever is thrown, so they are left to run out on a value that costs nothing.
    if (this.budget.isSpent) return false;
    const siblings = this.operands;
    this.operands = [];
    const value = attempt(() => this.checked(run, node));
    this.operands = siblings;
    if (value instanceof Failure) {
      if (value.kind === 'unmodelled') this.firstUnmodelled ??= value;
      this.budget.spend(STEPS_PER_THROW);
      throw value;
    }
    siblings.push(value);
    return value;
  }

  private checked(run: () => unknown, node: ASTNode): unknown {
    let value: unknown;
    try {
      value = run();
    } catch (cause) {
      if (cause instanceof Failure) return cause;
      value = fromLibrary(cause);
    }
    // An optional index past the end of a list is an error that the library catches itself.
    const isMissing = node.op.startsWith('[') && value instanceof Optional && !value.hasValue();
    if (value instanceof Failure || (isMissing && !(this.operands[0] instanceof Map))) {
      this.budget.spend(2 * STEPS_PER_THROW + node.input.length / CHARACTERS_QUOTED_PER_STEP);
    }
    value = correction(node.op === 'call' || node.op === 'rcall' ? node.args[0] : node.op, this.operands) ?? value;
    this.budget.spend(STEPS_PER_NODE);
    this.budget.spendOn(value);
    return doubtfulValue(value) ?? value;
  }
}

function attempt<T>(run: () => T): T | Failure {
  try {
    return run();
  } catch (cause) {
    return cause instanceof Failure ? cause : fromLibrary(cause);
  }
}

import type { ASTNode } from '@marcbachmann/cel-js';
import { isPresent, select, selectOptional } from './access.js';
import type { Budget } from './budget.js';
import { displayName, type CelFunction, type Library } from './library.js';
import { VARIABLE_COUNTS, asBool, comprehension, logical, onOptional, type Program, type Variable } from './macros.js';
import { MAX_DEPTH, misreading, parse, tooDeep } from './parse.js';
import {
  CelType,
  Failure,
  LiteralMap,
  Optional,
  excerpt,
  isMapKey,
  unmodelled,
  type MapKey,
  type Result,
  type Value,
} from './values.js';

const TYPE_NAMES = ['bool', 'int', 'double', 'string', 'list', 'map', 'null_type', 'optional_type', 'type'];

interface Scope {
  readonly variables: readonly (readonly [name: string, variable: Variable])[];
  readonly depth: number;
}

function lookUp(name: string, scope: Scope): Variable | undefined {
  return scope.variables.findLast(([declared]) => declared === name)?.[1];
}

function declare(node: ASTNode, variable: Variable, scope: Scope): Scope {
  return node.op === 'id' ? { ...scope, variables: [...scope.variables, [node.args, variable]] } : scope;
}

function constant(result: Result): Program {
  return () => result;
}

function literal(value: unknown): Result {
  if (typeof value === 'string' || typeof value === 'bigint' || typeof value === 'boolean') return value;
  return typeof value === 'number' || value === null ? value : unmodelled('the CEL types uint and bytes');
}

function mapOf(keysAndValues: readonly Value[]): Result {
  const entries = new Map<MapKey, Value>();
  for (let index = 0; index < keysAndValues.length; index += 2) {
    const key = keysAndValues[index] ?? null;
    if (!isMapKey(key) || entries.has(key))
      return unmodelled('a CEL map with a repeated key or one of an unusual type');
    entries.set(key, keysAndValues[index + 1] ?? null);
  }
  return new LiteralMap(entries);
}

/** A long chain of alternatives is a deep tree, but should not count as nesting. */
function chainOf(node: ASTNode, operator: '&&' | '||'): ASTNode[] {
  const operands: ASTNode[] = [];
  let rest = node;
  for (; rest.op === operator; rest = rest.args[0]) operands.push(rest.args[1]);
  return [rest, ...operands.reverse()];
}

/**
 * Turns an expression into closures. Whatever is unmodelled fails only when it is evaluated, so `false && url(...)` is
 * still false.
 */
export class Compiler {
  /** A problem that puts the whole tree in doubt. */
  private refusal: Failure | undefined;

  constructor(
    private readonly library: Library,
    private readonly budget: Budget,
  ) {}

  compile(expression: string, device: Variable): Program {
    const tree = parse(expression);
    if (tree instanceof Failure) return constant(tree);
    this.refusal = undefined;
    const program = this.node(tree, { variables: [['device', device]], depth: 0 });
    return this.refusal === undefined ? program : constant(this.refusal);
  }

  private node(node: ASTNode, outer: Scope): Program {
    this.refusal ??= outer.depth > MAX_DEPTH ? tooDeep() : misreading(node);
    if (this.refusal !== undefined) return constant(this.refusal);
    const scope = { ...outer, depth: outer.depth + 1 };
    const compile = (child: ASTNode): Program => this.node(child, scope);
    switch (node.op) {
      case 'value':
        return constant(literal(node.args));
      case 'id':
        return this.identifier(node.args, scope);
      case '.':
      case '.?':
        return this.access(node.op === '.' ? select : selectOptional, compile(node.args[0]), constant(node.args[1]));
      case '[]':
      case '[?]':
        return this.access(node.op === '[]' ? select : selectOptional, compile(node.args[0]), compile(node.args[1]));
      case 'list':
        return this.strict(node.args.map(compile), (values) => values);
      case 'map':
        return this.strict(node.args.flat().map(compile), mapOf);
      case '&&':
      case '||':
        return logical(node.op, chainOf(node, node.op).map(compile), this.budget);
      case '?:':
        return this.conditional(compile(node.args[0]), compile(node.args[1]), compile(node.args[2]));
      case '!_':
      case '-_':
        return this.call(node.op.charAt(0), [node.args], scope);
      case 'call':
        return this.call(...node.args, scope);
      case 'rcall':
        return this.method(...node.args, scope);
      default:
        return this.call(node.op, node.args, scope);
    }
  }

  private identifier(name: string, scope: Scope): Program {
    const variable = lookUp(name, scope);
    if (variable !== undefined) return () => variable.value;
    return constant(TYPE_NAMES.includes(name) ? new CelType(name) : unmodelled(`the CEL name ${excerpt(name)}`));
  }

  /** Evaluates every operand first. */
  private strict(operands: readonly Program[], run: CelFunction): Program {
    return () => {
      this.budget.spend(1 + operands.length);
      const values: Value[] = [];
      for (const operand of operands) {
        const value = operand();
        if (value instanceof Failure) return value;
        this.budget.spendOn(value);
        values.push(value);
      }
      return run(values);
    };
  }

  private access(read: (container: Value, index: Value) => Result, container: Program, index: Program): Program {
    return this.strict([container, index], ([from = null, at = null]) => read(from, at));
  }

  private conditional(condition: Program, ifTrue: Program, ifFalse: Program): Program {
    return () => {
      this.budget.spend(1);
      const holds = asBool(condition(), '?:');
      if (holds instanceof Failure) return holds;
      return holds ? ifTrue() : ifFalse();
    };
  }

  private call(name: string, operands: readonly ASTNode[], scope: Scope): Program {
    const [first, second] = operands;
    if (name === 'has' && first?.op === '.') {
      return this.access(isPresent, this.node(first.args[0], scope), constant(first.args[1]));
    }
    // cel-go folds this away, along with any error on the left.
    if (name === 'in' && second?.op === 'list' && second.args.length === 0) return constant(false);
    const programs = operands.map((operand) => this.node(operand, scope));
    const run = this.library.find(name, operands.length);
    if (run !== undefined) return this.strict(programs, run);
    const failure = unmodelled(`the CEL function ${excerpt(displayName(name))}`);
    // In `url(a).getHost()`, the receiver is the better thing to name.
    return this.strict(name.startsWith('.') ? programs.slice(0, 1) : [], () => failure);
  }

  private method(name: string, receiver: ASTNode, operands: readonly ASTNode[], scope: Scope): Program {
    const [first, second, third] = operands;
    if (receiver.op === 'id' && receiver.args === 'cel' && name === 'bind' && first && second && third) {
      const [value, body] = [this.node(second, scope), this.binding(first, third, scope)];
      return () => body(value());
    }
    if (receiver.op === 'id' && lookUp(receiver.args, scope) === undefined) {
      return this.call(`${receiver.args}.${name}`, operands, scope);
    }
    if ((name === 'or' || name === 'orValue') && first) {
      const ifPresent = (value: Value): Result => (name === 'or' ? new Optional(value) : value);
      return onOptional(name, this.node(receiver, scope), ifPresent, this.node(first, scope), this.budget);
    }
    if ((name === 'optMap' || name === 'optFlatMap') && first && second) {
      const body = this.binding(first, second, scope);
      const wrap = (result: Result): Result =>
        name === 'optFlatMap' || result instanceof Failure ? result : new Optional(result);
      return onOptional(
        name,
        this.node(receiver, scope),
        (value) => wrap(body(value)),
        constant(new Optional()),
        this.budget,
      );
    }
    return this.loop(name, receiver, operands, scope) ?? this.call(`.${name}`, [receiver, ...operands], scope);
  }

  /** A failure is bound like any value, so it matters only if the body uses the variable. */
  private binding(name: ASTNode, body: ASTNode, scope: Scope): (value: Result) => Result {
    const variable: Variable = { value: null };
    const program = this.node(body, declare(name, variable, scope));
    return (value) => {
      this.budget.spend(1);
      variable.value = value;
      return program();
    };
  }

  private loop(name: string, range: ASTNode, operands: readonly ASTNode[], scope: Scope): Program | undefined {
    const count = VARIABLE_COUNTS.get(`${name}/${String(operands.length)}`);
    if (count === undefined) return undefined;
    const declared = operands.slice(0, count).map((node) => [node, { value: null }] as const);
    const inner = declared.reduce((outer, [node, variable]) => declare(node, variable, outer), scope);
    const [first, second] = operands.slice(count).map((operand) => this.node(operand, inner));
    const variables = declared.map(([, variable]) => variable);
    return (
      first && comprehension(name, { range: this.node(range, scope), variables, budget: this.budget }, first, second)
    );
  }
}

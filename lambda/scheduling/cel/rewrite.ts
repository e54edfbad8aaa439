import type { ASTNode } from '@marcbachmann/cel-js';
import { excerpt } from './failure.js';
import { MAX_DEPTH, misreading, tooDeep } from './parse.js';

// Writes a selector out again for the library to evaluate, with every subexpression inside `_step()`. Only known names
// are written, so a selector reaches nothing else in the library.

const TYPE_NAMES = ['bool', 'int', 'double', 'string', 'list', 'map', 'null_type', 'type'];

/** By name and number of arguments. A method starts with a dot. */
const LOOPS = ['.all/2', '.exists/2', '.exists_one/2', '.filter/2', '.map/2', '.map/3'];
const CALLED_AS_WRITTEN = `bool/1 double/1 dyn/1 int/1 size/1 string/1 type/1 .size/0 .contains/1 .startsWith/1
  .endsWith/1 .indexOf/1 .lastIndexOf/1 .lowerAscii/0 .upperAscii/0 .trim/0 .substring/1 .substring/2 .split/1 .split/2
  .join/0 .join/1 optional.of/1 optional.none/0 .hasValue/0 .value/0 .or/1`;

interface Scope {
  /** All that may be called, by name and number of arguments. */
  readonly functions: ReadonlySet<string>;
  readonly variables: readonly string[];
  readonly depth: number;
}

/** `string.find(string)` gives `.find/1`. */
function keyOf(signature: string): string {
  const [name = '', parameters = ''] = signature.replace(/^\w+\./, '.').split(/[()]/);
  return `${name}/${String(parameters.match(/\w+/g)?.length ?? 0)}`;
}

/** Throws a Failure if the whole tree is in doubt. */
export function rewriter(addedSignatures: readonly string[]): (tree: ASTNode) => string {
  const functions = new Set([...CALLED_AS_WRITTEN.split(/\s+/), ...addedSignatures.map(keyOf)]);
  return (tree) => step(tree, { functions, variables: ['device'], depth: 0 });
}

/** Fails only if it is evaluated, so `false && url(...)` is still false. */
function refusal(what: string, evaluatedFirst = 'null'): string {
  return `_unmodelled(${JSON.stringify(what)}, ${evaluatedFirst})`;
}

function step(node: ASTNode, outer: Scope): string {
  const failure = outer.depth > MAX_DEPTH ? tooDeep() : misreading(node);
  if (failure !== undefined) throw failure;
  return `_step(${write(node, { ...outer, depth: outer.depth + 1 })})`;
}

function write(node: ASTNode, scope: Scope): string {
  const child = (each: ASTNode): string => step(each, scope);
  switch (node.op) {
    case 'value':
      if (typeof node.args === 'object' && node.args !== null) return refusal('the CEL types uint and bytes');
      return node.input.slice(node.start, node.end);
    case 'id':
      if (scope.variables.includes(node.args) || TYPE_NAMES.includes(node.args)) return node.args;
      return refusal(`the CEL name ${excerpt(node.args)}`);
    case '.':
    case '.?':
      return `${child(node.args[0])}[${node.op.slice(1)}_step('${node.args[1]}')]`;
    case '[]':
    case '[?]':
      return `${child(node.args[0])}${node.op.slice(0, -1)}${child(node.args[1])}]`;
    case 'list':
      return `[${node.args.map(child).join()}]`;
    case 'map':
      // The library's own map literal turns keys into strings, and drops `constructor`.
      return `_map([${node.args.map(([k]) => child(k)).join()}], [${node.args.map(([, v]) => child(v)).join()}])`;
    case '&&':
    case '||':
      return balanced(chainOf(node, node.op).map(child), node.op);
    case '?:':
      return `${child(node.args[0])} ? ${child(node.args[1])} : ${child(node.args[2])}`;
    case '!_':
    case '-_':
      return node.op.charAt(0) + child(node.args);
    case 'call':
      return call(...node.args, scope);
    case 'rcall':
      return method(...node.args, scope);
    default:
      // cel-go folds `a in []` away, along with any error on the left.
      if (node.op === 'in' && node.args[1].op === 'list' && node.args[1].args.length === 0) return 'false';
      return node.args.map(child).join(` ${node.op} `);
  }
}

function chainOf(node: ASTNode, operator: '&&' | '||'): ASTNode[] {
  const operands: ASTNode[] = [];
  let rest = node;
  for (; rest.op === operator; rest = rest.args[0]) operands.push(rest.args[1]);
  return [rest, ...operands.reverse()];
}

/** A long chain of alternatives would otherwise be a tree deep enough to overflow the stack. */
function balanced(operands: readonly string[], operator: string): string {
  if (operands.length <= 2) return operands.join(operator);
  const halves = [operands.slice(0, operands.length >> 1), operands.slice(operands.length >> 1)];
  return halves.map((half) => `_step(${balanced(half, operator)})`).join(operator);
}

function call(name: string, operands: readonly ASTNode[], scope: Scope): string {
  const [first] = operands;
  // The library's has() refuses an index, as in `has(device.attributes['a'].b)`.
  if (name === 'has' && first?.op === '.' && operands.length === 1) {
    return `_step(${step(first.args[0], scope)}[?_step('${first.args[1]}')]).hasValue()`;
  }
  const renamed = name === 'matches' || /^(sets|lists)\./.test(name) ? `_${name.replace('.', '_')}` : name;
  if (name.startsWith('_') || !scope.functions.has(`${renamed}/${String(operands.length)}`)) {
    return refusal(`the CEL function ${excerpt(name)}()`);
  }
  return `${renamed}(${operands.map((each) => step(each, scope)).join()})`;
}

function method(name: string, receiver: ASTNode, operands: readonly ASTNode[], scope: Scope): string {
  const key = `.${name}/${String(operands.length)}`;
  const [first, second, third] = operands;
  const variable = first?.op === 'id' ? first.args : '';
  const body = (node: ASTNode): string => step(node, { ...scope, variables: [...scope.variables, variable] });
  if (receiver.op === 'id' && !scope.variables.includes(receiver.args)) {
    if (receiver.args !== 'cel' || key !== '.bind/3' || !second || !third) {
      return call(`${receiver.args}.${name}`, operands, scope);
    }
    return `cel.bind(${variable}, _hold(${step(second, scope)}), ${body(third)})`;
  }
  // The library's matches() is JavaScript's RegExp, which can take exponential time.
  if (name === 'matches') return call(name, [receiver, ...operands], scope);
  const self = step(receiver, scope);
  if (LOOPS.includes(key)) return `${self}.${name}(${variable}, ${operands.slice(1).map(body).join()})`;
  // cel-go lets a plain value stand for an optional here.
  if (key === '.orValue/1' && first) return `_optional(${self}).orValue(${step(first, scope)})`;
  // In `url(a).getHost()`, the receiver is the better thing to name.
  if (!scope.functions.has(key)) return refusal(`the CEL function ${excerpt(name)}()`, self);
  return `${self}.${name}(${operands.map((each) => step(each, scope)).join()})`;
}

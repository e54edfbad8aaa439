import type { Budget } from './budget.js';
import {
  CelMap,
  Failure,
  LiteralMap,
  Optional,
  isList,
  noSuchOverload,
  type MapKey,
  type Result,
  type Value,
} from './values.js';

// The forms that decide for themselves which of their operands to evaluate.

export type Program = () => Result;

/** CEL has no recursion, so one cell for each declaration is enough. */
export interface Variable {
  value: Result;
}

export interface Loop {
  readonly range: Program;
  /** One takes a list's items or a map's keys. Two take the index or key, and the value. */
  readonly variables: readonly Variable[];
  readonly budget: Budget;
}

export function asBool(result: Result, operator: string): boolean | Failure {
  return typeof result === 'boolean' || result instanceof Failure ? result : noSuchOverload(operator, [result]);
}

/** An unmodelled operand might have absorbed an error, so it outranks one. */
function combine(soFar: boolean | Failure, next: boolean | Failure): boolean | Failure {
  if (!(soFar instanceof Failure)) return next;
  return soFar.kind === 'error' && next instanceof Failure && next.kind === 'unmodelled' ? next : soFar;
}

/** One decisive operand settles the result, whatever the others do. */
export function logical(operator: '&&' | '||', operands: readonly Program[], budget: Budget): Program {
  const decisive = operator === '||';
  return () => {
    let result: boolean | Failure = !decisive;
    for (const operand of operands) {
      budget.spend(1);
      const next = asBool(operand(), operator);
      if (next === decisive) return decisive;
      result = combine(result, next);
    }
    return result;
  };
}

/** Binds the variables to each element in turn, until `visit` gives a result. */
function iterate(
  { range, variables: [first, second], budget }: Loop,
  visit: (key: MapKey) => Result | undefined,
): Result | undefined {
  budget.spend(2);
  const container = range();
  if (container instanceof Failure) return container;
  if (!isList(container) && !(container instanceof CelMap)) return noSuchOverload('a comprehension', [container]);
  budget.spendOn(container);
  for (const key of isList(container) ? container.map((_, index) => BigInt(index)) : budget.keysOf(container)) {
    const value = (): Result => (isList(container) ? container[Number(key)] : container.get(key)) ?? null;
    if (first !== undefined) first.value = second === undefined && isList(container) ? value() : key;
    if (second !== undefined) second.value = value();
    budget.spend(1);
    const result = visit(key);
    if (result !== undefined) return result;
  }
  return undefined;
}

function quantifier(name: 'all' | 'exists', loop: Loop, predicate: Program): Program {
  const decisive = name === 'exists';
  return () => {
    let result: boolean | Failure = !decisive;
    const early = iterate(loop, () => {
      const next = asBool(predicate(), name);
      result = combine(result, next);
      return next === decisive ? decisive : undefined;
    });
    return early ?? result;
  };
}

/** Transforms the elements that pass the filter, and hands them to `finish` by index or key. */
function transform(
  loop: Loop,
  filter: Program | undefined,
  step: Program,
  finish: (entries: [MapKey, Value][]) => Result,
): Program {
  return () => {
    const entries: [MapKey, Value][] = [];
    const failure = iterate(loop, (key) => {
      const isKept = filter === undefined || asBool(filter(), 'a filter');
      if (isKept !== true) return isKept === false ? undefined : isKept;
      const value = step();
      if (value instanceof Failure) return value;
      entries.push([key, value]);
      return undefined;
    });
    return failure ?? finish(entries);
  };
}

/** How many variables a comprehension declares, by its name and its number of arguments. */
export const VARIABLE_COUNTS: ReadonlyMap<string, number> = new Map([
  ...['all/2', 'exists/2', 'exists_one/2', 'existsOne/2', 'filter/2', 'map/2', 'map/3'].map(
    (form) => [form, 1] as const,
  ),
  ...['all/3', 'exists/3', 'exists_one/3', 'existsOne/3'].map((form) => [form, 2] as const),
  ...['transformList/3', 'transformList/4', 'transformMap/3', 'transformMap/4'].map((form) => [form, 2] as const),
]);

export function comprehension(name: string, loop: Loop, first: Program, second: Program | undefined): Program {
  const toList = (entries: [MapKey, Value][]): Result => entries.map(([, value]) => value);
  const toMap = (entries: [MapKey, Value][]): Result => new LiteralMap(new Map(entries));
  if (name === 'all' || name === 'exists') return quantifier(name, loop, first);
  if (name === 'filter') return transform(loop, first, () => loop.variables[0]?.value ?? null, toList);
  if (name === 'exists_one' || name === 'existsOne')
    return transform(
      loop,
      first,
      () => true,
      ({ length }) => length === 1,
    );
  return transform(loop, second && first, second ?? first, name === 'transformMap' ? toMap : toList);
}

/** `or()`, `orValue()`, `optMap()` and `optFlatMap()`. */
export function onOptional(
  name: string,
  receiver: Program,
  ifPresent: (value: Value) => Result,
  ifAbsent: Program,
  budget: Budget,
): Program {
  return () => {
    budget.spend(1);
    const optional = receiver();
    if (optional instanceof Failure) return optional;
    // cel-go lets a plain value through or() and orValue().
    if (!(optional instanceof Optional))
      return name.startsWith('or') ? optional : noSuchOverload(`${name}()`, [optional]);
    return optional.value === undefined ? ifAbsent() : ifPresent(optional.value);
  };
}

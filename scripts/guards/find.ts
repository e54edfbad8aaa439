import { relative } from 'node:path';
import ts from 'typescript';

/** One way to disable one guard: its expression is still evaluated, and then yields `forced`. */
export interface Mutant {
  /** Names the mutant without its line, so that it survives edits elsewhere in the file. */
  readonly key: string;
  readonly line: number;
  readonly node: ts.Node;
  readonly forced: boolean | undefined;
  /** The whole condition, where that can be evaluated again to see whether this part of it mattered. */
  readonly condition: ts.Expression | undefined;
}

const { AmpersandAmpersandToken: AND, BarBarToken: OR, QuestionQuestionToken: OTHERWISE } = ts.SyntaxKind;
const SEARCHES = new Set(['filter', 'find', 'findLast', 'findIndex', 'some', 'every']);

function isOperation(node: ts.Node, ...operators: ts.SyntaxKind[]): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && operators.includes(node.operatorToken.kind);
}

function isNegation(node: ts.Node): boolean {
  return ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken;
}

function isCall(node: ts.Node): boolean {
  return ts.isAwaitExpression(node) || ts.isParenthesizedExpression(node)
    ? isCall(node.expression)
    : ts.isCallExpression(node);
}

function awaits(node: ts.Node): boolean {
  return ts.isAwaitExpression(node) || ts.isYieldExpression(node) || ts.forEachChild(node, awaits) === true;
}

/** The outermost expression that `&&`, `||` and `!` build from this one. */
function wholeOf(node: ts.Expression): ts.Expression {
  const { parent } = node;
  const isPart = ts.isParenthesizedExpression(parent) || isNegation(parent) || isOperation(parent, AND, OR);
  return isPart && ts.isExpression(parent) ? wholeOf(parent) : node;
}

function isReturned(node: ts.Node): boolean {
  return ts.isReturnStatement(node.parent) || (ts.isArrowFunction(node.parent) && node.parent.body === node);
}

/** Whether only the truth of the expression is used. */
function isTested(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isIfStatement(parent) || ts.isWhileStatement(parent) || ts.isDoStatement(parent)) {
    return parent.expression === node;
  }
  if (ts.isConditionalExpression(parent)) return parent.condition === node;
  const call = isReturned(node) ? ts.findAncestor(node, ts.isFunctionLike)?.parent : undefined;
  if (!call || !ts.isCallExpression(call)) return false;
  return ts.isPropertyAccessExpression(call.expression) && SEARCHES.has(call.expression.name.text);
}

function isPredicate(node: ts.Expression, checker: ts.TypeChecker): boolean {
  if (isTested(node)) return true;
  return checker.getTypeAtLocation(node).getNonNullableType() === checker.getBooleanType();
}

/** The values that take the expression out of the decision that it is part of. */
function forcedValues(node: ts.Expression, checker: ts.TypeChecker): (boolean | undefined)[] {
  const { parent } = node;
  if (ts.isExpressionStatement(parent)) return [];
  if (isOperation(parent, OTHERWISE)) return isCall(node) ? [undefined] : [];
  if (isOperation(parent, AND, OR)) {
    const operator = parent.operatorToken.kind;
    if (isOperation(node, operator)) return [];
    // The last operand of `condition && finding` is the result, not a guard.
    const isLast = parent.right === node && !isOperation(parent.parent, operator);
    return isLast && !isPredicate(wholeOf(node), checker) ? [] : [operator === AND];
  }
  if (!isTested(node) && !(isReturned(node) && isPredicate(node, checker))) return [];
  // The operands' own mutants cover the other value.
  if (isOperation(node, AND, OR)) return [node.operatorToken.kind === OR];
  return [false, true];
}

function describe(node: ts.Node, forced: boolean | undefined): string {
  const owner = ts.findAncestor(node, (each) => ts.isFunctionDeclaration(each) || ts.isClassElement(each));
  const name = owner && ts.getNameOfDeclaration(owner)?.getText();
  const change = ts.isExpressionStatement(node) ? 'is left out' : `is ${String(forced)}`;
  return `${name ?? 'module'}: \`${node.getText().replace(/\s+/g, ' ').slice(0, 110)}\` ${change}`;
}

function mutantsIn(file: ts.SourceFile, checker: ts.TypeChecker): Mutant[] {
  const mutants = new Map<string, Mutant>();
  const add = (node: ts.Node, forced: boolean | undefined, condition?: ts.Expression): void => {
    const name = `${relative('.', file.fileName)} ${describe(node, forced)}`;
    let key = name;
    for (let count = 2; mutants.has(key); count++) key = `${name} (${count})`;
    const line = file.getLineAndCharacterOfPosition(node.getStart()).line + 1;
    mutants.set(key, { key, line, node, forced, condition });
  };
  const visit = (node: ts.Node): void => {
    if (ts.isExpressionStatement(node) && isCall(node.expression) && !node.getText().startsWith('super')) {
      add(node, false);
    } else if (ts.isExpression(node)) {
      const whole = wholeOf(node);
      for (const forced of forcedValues(node, checker)) {
        add(node, forced, whole !== node && !awaits(whole) && isPredicate(whole, checker) ? whole : undefined);
      }
    }
    ts.forEachChild(node, visit);
  };
  visit(file);
  return [...mutants.values()];
}

/** Every guard in the files, and every call that is made only for its effect. */
export function findMutants(paths: readonly string[]): Mutant[] {
  const options = { strict: true, noUncheckedIndexedAccess: true, module: ts.ModuleKind.NodeNext, types: [] };
  const program = ts.createProgram(paths, { ...options, lib: ['lib.es2023.d.ts'] });
  const checker = program.getTypeChecker();
  return paths.flatMap((path) => program.getSourceFile(path) ?? []).flatMap((file) => mutantsIn(file, checker));
}

import ts from 'typescript';
import type { Mutant } from './find.js';

/** The file's source with each of its guards routed through the switches. A mutant's id is its index. */
export function instrument(file: ts.SourceFile, mutants: readonly Mutant[]): string {
  const own = [...mutants.entries()].filter(([, { node }]) => node.getSourceFile() === file);

  const print = (node: ts.Node): string => {
    let text = '';
    let position = node.getStart();
    ts.forEachChild(node, (child) => {
      text += file.text.slice(position, child.getStart()) + print(child);
      position = child.end;
    });
    text += file.text.slice(position, node.end);

    for (const [id, { forced, condition }] of own.filter(([, mutant]) => mutant.node === node)) {
      text = ts.isExpressionStatement(node)
        ? `{ if (guardSwitches.guard(${id}, false, true)) ${text} }`
        : `guardSwitches.${condition ? 'operand' : 'guard'}(${id}, ${String(forced)}, ${text})`;
    }
    const operandIds = own.filter(([, { condition }]) => condition === node).map(([id]) => id);
    return operandIds.length > 0 ? `guardSwitches.condition([${operandIds.join()}], () => ${text})` : text;
  };
  return print(file);
}

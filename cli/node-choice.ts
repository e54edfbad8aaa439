import { suggestion } from '../lambda/config/suggest.js';
import type { Node } from '../lambda/model/node.js';
import { matchesSelector, type Selector } from '../lambda/model/selector.js';
import { UsageError } from './errors.js';
import { nodeNameOf } from './options.js';

/** The nodes that a command line names, or its selector. */
export type NodeChoice = { readonly names: readonly string[] } | { readonly selector: Selector };

/** As with kubectl, names and a selector exclude each other. */
export function nodeChoiceOf(operands: readonly string[], selector: Selector | undefined): NodeChoice {
  if (selector && operands.length > 0) throw new UsageError('Name the nodes or give a --selector, not both.');
  if (selector) return { selector };
  if (operands.length === 0) throw new UsageError('Name a node, or give a --selector.');
  return { names: [...new Set(operands.map(nodeNameOf))] };
}

/** The shape of the JSON output follows the command line, and never the number of nodes that a selector matches. */
export function namesOneNode(choice: NodeChoice): boolean {
  return 'names' in choice && choice.names.length === 1;
}

/** Throws if a name is unknown or nothing matches, since the operator then meant something else. */
export function chosenNodes(choice: NodeChoice, nodes: readonly Node[]): Node[] {
  if ('selector' in choice) {
    const matching = nodes.filter(({ labels }) => matchesSelector(choice.selector, labels));
    if (matching.length === 0) throw new Error('No node matches the selector.');
    return matching.sort((left, right) => (left.name < right.name ? -1 : 1));
  }
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const problems = choice.names
    .filter((name) => !byName.has(name))
    .map((name) => `There is no node ${name}${suggestion(name, [...byName.keys()]) || '.'}`);
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return choice.names.flatMap((name) => byName.get(name) ?? []);
}

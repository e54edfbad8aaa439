import type { Node } from '../../model/node.js';
import { GIB, MIB } from '../../model/resources.js';
import { labelOf, type NodeSelectorTerm, type Requirement, type Selector } from '../../model/selector.js';

const BYTE_RESOURCE = /^(memory|ephemeral-storage|hugepages-.*)$/;

export function describeAmount(resourceName: string, amount: number): string {
  if (resourceName === 'cpu') return `${amount}m`;
  if (!BYTE_RESOURCE.test(resourceName) || amount < MIB) return String(amount);
  return amount % GIB === 0 ? `${amount / GIB}Gi` : `${Number((amount / MIB).toFixed(1))}Mi`;
}

function describeRequirement({ key, operator, values }: Requirement): string {
  if (operator === 'In' && values.length === 1) return `${key}=${values.join()}`;
  return values.length === 0 ? `${key} ${operator}` : `${key} ${operator} (${values.join(', ')})`;
}

export function describeSelector(selector: Selector | undefined): string {
  if (selector === undefined) return 'no selector';
  return selector.length === 0 ? 'any labels' : selector.map(describeRequirement).join(' and ');
}

export function describeTerms(terms: readonly NodeSelectorTerm[] = []): string {
  const alternatives = terms.map(({ labels, fields }) => [...labels, ...fields]).filter((all) => all.length > 0);
  return alternatives.length === 0 ? 'an empty term' : alternatives.map(describeSelector).join(', or ');
}

export function describeLabel(node: Node, key: string): string {
  const value = labelOf(node.labels, key);
  return value === undefined ? `no label ${key}` : `${key}=${value}`;
}

import { append, groupBy, minBy } from '../../../model/collections.js';
import type { Node } from '../../../model/node.js';
import type { Resources } from '../../../model/resources.js';
import type { Labels } from '../../../model/selector.js';
import { HOSTNAME_LABEL, LOAD_BALANCER_EXCLUSION_LABEL } from '../../../model/well-known.js';
import { isTerminationHandlers } from '../taints.js';
import { inAnyZone } from './zone-labels.js';

export function isMostOf(count: number, total: number): boolean {
  return 2 * count > total;
}

function isOwnLabel({ name, instanceId }: Node, key: string, value: string): boolean {
  return (
    value === name ||
    value === instanceId ||
    key === HOSTNAME_LABEL ||
    key === LOAD_BALANCER_EXCLUSION_LABEL ||
    key.startsWith('topology.k8s.aws/network-node-layer-') ||
    isTerminationHandlers(key)
  );
}

/** The labels that most of the nodes have, each with its commonest value. */
export function agreedLabels(nodes: readonly Node[]): Labels {
  const valuesByKey = new Map<string, string[]>();
  for (const node of nodes) {
    for (const [key, value] of Object.entries(inAnyZone(node.labels)))
      if (!isOwnLabel(node, key, value)) append(valuesByKey, key, value);
  }
  const entries = [...valuesByKey].flatMap(([key, values]) => {
    // A CSI driver fails to set its topology label more often than someone sets one by hand.
    const tieBreak = key.startsWith('topology.') ? 0.5 : 0;
    if (!isMostOf(values.length + tieBreak, nodes.length)) return [];
    const counts = new Map<string, number>();
    for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
    const [commonest = ''] = minBy(counts, ([, count]) => -count) ?? [];
    return [[key, commonest] as const];
  });
  return Object.fromEntries(entries);
}

/** The median of each amount. A tie goes to the larger, since a device plugin fails more often than it is added by hand. */
export function agreedAmounts(all: readonly Resources[]): Resources {
  const amountsByName = new Map<string, number[]>();
  for (const resources of all)
    for (const [name, amount] of Object.entries(resources)) append(amountsByName, name, amount);
  const entries = [...amountsByName].flatMap(([name, amounts]) => {
    const median = amounts.sort((a, b) => b - a)[Math.ceil(all.length / 2) - 1];
    return median === undefined ? [] : [[name, median] as const];
  });
  return Object.fromEntries(entries);
}

/** Those that at least half of the nodes have, since a CSI driver fails more often than it is added by hand. */
export function agreedFeatures(nodes: readonly Node[]): string[] {
  const byName = groupBy(
    nodes.flatMap(({ features = [] }) => features),
    (name) => name,
  );
  return [...byName].flatMap(([name, all]) => (2 * all.length >= nodes.length ? name : [])).sort();
}

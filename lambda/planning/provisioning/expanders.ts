import type { ExpanderName } from '../../config/settings.js';
import { hashOf, sumBy } from '../../model/collections.js';
import { amountOf } from '../../model/resources.js';
import type { ScalableGroup } from '../state/views.js';
import type { NewNode } from './packing.js';
import { priorityOf, type Priorities } from './priorities.js';

/** What one group would add for the pods that are left. */
export interface Option {
  readonly group: ScalableGroup;
  readonly nodes: readonly NewNode[];
}

function wasteOf({ group, nodes }: Option): number {
  const unusedShare = (name: string): number => {
    const requested = sumBy(nodes, ({ pods }) => sumBy(pods, (pod) => amountOf(pod.needs.requests, name)));
    return 1 - requested / (nodes.length * (amountOf(group.template.nodeTemplate.capacity, name) || 1));
  };
  return unusedShare('cpu') + unusedShare('memory');
}

/** Lower is better. */
const SCORES: Record<ExpanderName, (option: Option, priorities: Priorities) => number> = {
  'least-waste': wasteOf,
  'most-pods': ({ nodes }) => -sumBy(nodes, ({ pods }) => pods.length),
  'least-nodes': ({ nodes }) => nodes.length,
  // Drawn from the pod, so that planning stays pure and two overlapping iterations choose alike.
  random: ({ group, nodes }) => hashOf(`${group.name} ${nodes[0]?.pods[0]?.uid ?? ''}`),
  priority: ({ group }, priorities) => -priorityOf(priorities, group.name),
  // Reached only when no group has a price.
  price: wasteOf,
};

const TIE_TOLERANCE = 1e-9;

/** The options that survive each expander of the chain in turn. */
export function narrow(
  options: readonly Option[],
  chain: readonly ExpanderName[],
  priorities: Priorities,
): readonly Option[] {
  return chain.reduce((remaining, expander) => {
    const scored = remaining.map((option) => ({ option, score: SCORES[expander](option, priorities) }));
    const best = Math.min(...scored.map(({ score }) => score));
    return scored.filter(({ score }) => score - best <= TIE_TOLERANCE).map(({ option }) => option);
  }, options);
}

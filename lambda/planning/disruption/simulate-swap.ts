import type { Pod } from '../../model/pod.js';
import type { Packing } from '../provisioning/packing.js';
import { groupEquivalentPods, withGroups, type PodEquivalenceGroup } from '../provisioning/pod-groups.js';
import type { ScalableGroup } from '../state/groups.js';
import type { ManagedNode } from '../state/nodes.js';
import { placeAnywhere } from '../state/placement.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { podsToMove, relocate } from './simulate.js';

export type Packer = (
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
) => Packing;

/**
 * Plays a swap on the board and the ledger, and answers with the nodes to buy for it, if it can be done. Unless
 * it fills gaps in other nodes, every pod goes to a new one.
 */
export function playSwap(
  state: PlanState,
  managedNodes: readonly ManagedNode[],
  groups: readonly ScalableGroup[],
  packer: Packer,
  { fillsGaps } = { fillsGaps: true },
): NewNode[] | undefined {
  for (const { node } of managedNodes) state.ready.remove(node.name);
  const unschedulable: Pod[] = managedNodes.flatMap(({ node }) =>
    relocate(state, node.name, podsToMove(state, node.name), (pod) =>
      fillsGaps ? placeAnywhere(state, pod) : undefined,
    ),
  );
  let rest: readonly PodEquivalenceGroup[] = groupEquivalentPods(state, unschedulable).map((podGroup) =>
    withGroups(state, podGroup, groups),
  );
  const nodes: NewNode[] = [];
  while (rest.length > 0) {
    const packing = packer(state, rest, groups);
    if (packing.nodes.length === 0) return undefined;
    nodes.push(...packing.nodes);
    rest = packing.rest;
  }
  return nodes;
}

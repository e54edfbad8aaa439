import { dependsOnOthers, isPlaceholder, type Pod } from '../../model/pod.js';
import { largestFirst } from '../provisioning/pod-groups.js';
import type { ManagedNode } from '../state/nodes.js';
import { placeAnywhere, placeOnEmptiest } from '../state/placement.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { podsToMove, relocate } from './simulate.js';

const EMPTIEST_NODES_SCORED = 30;

/**
 * Whether the pods also fit when the scheduler has its way: each on the emptiest node, with the small ones first. A
 * swap that needs a perfect packing strands its largest pod, after every other has been evicted.
 */
export function fitsInSchedulerOrder(
  state: PlanState,
  managedNodes: readonly ManagedNode[],
  newNodes: readonly NewNode[],
): boolean {
  return state.whatIf(() => {
    for (const { node } of managedNodes) state.ready.remove(node.name);
    const templates = newNodes.flatMap(({ group, zone }) => group.template.zones.filter((each) => each.zone === zone));
    const emptiest = state.cluster.nodes
      .filter(({ node }) => state.ready.has(node.name))
      .sort((a, b) => a.utilization - b.utilization)
      .slice(0, EMPTIEST_NODES_SCORED);
    const names = [
      ...templates.map((template) => state.addSimulatedNode(template)),
      ...emptiest.map(({ node }) => node.name),
    ];
    const place = (pod: Pod): string | undefined => placeOnEmptiest(state, pod, names) ?? placeAnywhere(state, pod);
    const homes = new Map(
      managedNodes.flatMap(({ node }) => podsToMove(state, node.name).map((pod) => [pod, node.name])),
    );
    // Headroom never meets the scheduler, and a pod that depends on others is tried again once they have moved.
    const isSafe = (pod: Pod): boolean =>
      relocate(state, homes.get(pod) ?? '', [pod], place).length === 0 || dependsOnOthers(pod) || isPlaceholder(pod);
    return largestFirst([...homes.keys()])
      .reverse()
      .every(isSafe);
  });
}

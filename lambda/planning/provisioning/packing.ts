import type { ScaleUp } from '../../model/plan.js';
import { dependsOnOthers, type Pod } from '../../model/pod.js';
import { maxLaunchesToReachZone } from '../../policy/zone-balance.js';
import type { ScalableGroup } from '../state/groups.js';
import { openNodesFor } from '../state/placement.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { placePodGroups, type PodEquivalenceGroup } from './pod-groups.js';

export interface Packing {
  readonly nodes: readonly NewNode[];
  readonly rest: readonly PodEquivalenceGroup[];
}

export type Packer = (
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
) => Packing;

function hasRoomFor({ simulation, ready, upcoming, launching }: PlanState, pod: Pod): boolean {
  return [ready, upcoming, launching].some((pool) => simulation.findNode(pod, pool) !== undefined);
}

/**
 * First fit, largest first, on new nodes. Of several groups the smallest gets the next node, which balances them. The
 * launches that it takes to reach a pod's zone follow that pod's node, and may go beyond `maxNodes`.
 */
export function pack(
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
  maxNodes = Infinity,
): Packing {
  const { quotas } = state;
  const pool = state.simulation.createPool();
  const nodes = new Map<string, NewNode>();

  const smallestFirst = (): ScalableGroup[] =>
    groups
      .filter((group) => quotas.nodesLeft(group) > 0)
      .sort((a, b) => quotas.desiredCapacity(a) - quotas.desiredCapacity(b));
  let scalable = smallestFirst();

  const open = (pod: Pod, podGroup: PodEquivalenceGroup): NewNode | undefined => {
    if (nodes.size >= maxNodes || scalable.length === 0) return undefined;
    // The nodes opened so far may have made room on existing nodes usable.
    if (nodes.size > 0 && dependsOnOthers(pod) && hasRoomFor(state, pod)) return undefined;
    for (const group of scalable) {
      if (!podGroup.groups.has(group)) continue;
      const allowed = Math.min(quotas.nodesLeft(group), maxLaunchesToReachZone(group.template.zones.length));
      const opened = openNodesFor(state, group, pod, allowed);
      if (opened.length === 0) continue;
      for (const node of opened) {
        quotas.add(group, node.zone);
        nodes.set(node.name, node);
        pool.add(node.name);
      }
      scalable = smallestFirst();
      return opened[0];
    }
    return undefined;
  };

  const rest = placePodGroups(podGroups, (pod, podGroup) => {
    if (!groups.some((group) => podGroup.groups.has(group))) return false;
    const node = nodes.get(state.simulation.findNode(pod, pool) ?? '') ?? open(pod, podGroup);
    if (!node) return false;
    state.simulation.place(pod, node.name);
    node.pods.push(pod);
    return true;
  });
  return { nodes: [...nodes.values()], rest };
}

/** Launches one node with no pod in mind, if the quotas allow. Returns its name. */
export function launchEmptyNode(state: PlanState, group: ScalableGroup, reason: ScaleUp['reason']): string | undefined {
  const [template] = state.quotas.likeliestZones(group);
  if (!template || state.quotas.nodesLeft(group) === 0) return undefined;
  const name = state.addSimulatedNode(template);
  state.quotas.add(group, template.zone);
  state.launch([{ name, group, zone: template.zone, pods: [] }], reason);
  return name;
}

import type { ScaleUp } from '../../model/plan.js';
import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { ScalableGroup } from '../state/groups.js';
import { openNodeFor } from '../state/placement.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { placePodGroups, type PodEquivalenceGroup } from './pod-groups.js';

export interface Packing {
  readonly nodes: readonly NewNode[];
  readonly rest: readonly PodEquivalenceGroup[];
}

function hasRoomFor({ simulation, ready, upcoming, launching }: PlanState, pod: Pod): boolean {
  return [ready, upcoming, launching].some((pool) => simulation.findNode(pod, pool) !== undefined);
}

/** First fit, largest first, on new nodes. Of several groups the smallest gets the next node, which balances them. */
export function pack(
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
  maxNodes = Infinity,
): Packing {
  const { quotas } = state;
  const pool = state.simulation.createPool();
  const nodes = new Map<string, NewNode>();

  const open = (pod: Pod, podGroup: PodEquivalenceGroup): NewNode | undefined => {
    if (nodes.size >= maxNodes) return undefined;
    // The nodes opened so far may have made room on existing nodes usable.
    if (nodes.size > 0 && dependsOnOthers(pod) && hasRoomFor(state, pod)) return undefined;
    const bySize =
      groups.length > 1 ? groups.toSorted((a, b) => quotas.desiredCapacity(a) - quotas.desiredCapacity(b)) : groups;
    for (const group of bySize) {
      const node = podGroup.groups.has(group) && !quotas.limitOn(group) ? openNodeFor(state, group, pod) : undefined;
      if (!node) continue;
      quotas.add(group, node.zone);
      nodes.set(node.name, node);
      pool.add(node.name);
      return node;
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
  if (!template || state.quotas.limitOn(group)) return undefined;
  const name = state.addSimulatedNode(template);
  state.quotas.add(group, template.zone);
  state.launch([{ name, group, zone: template.zone, pods: [] }], reason);
  return name;
}

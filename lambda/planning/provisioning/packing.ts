import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { PlanState } from '../state/plan-state.js';
import type { ScalableGroup } from '../state/views.js';
import { placePodGroups, type PodEquivalenceGroup } from './pod-groups.js';
import type { ResourceQuotas } from '../state/quotas.js';

export interface NewNode {
  readonly name: string;
  readonly group: ScalableGroup;
  readonly zone: string;
  readonly pods: Pod[];
}

export interface Packing {
  readonly nodes: readonly NewNode[];
  readonly rest: readonly PodEquivalenceGroup[];
}

/** Puts a new node of the group on the board, in the likeliest zone where the pod would fit it. */
export function openNodeFor(
  state: PlanState,
  quotas: ResourceQuotas,
  group: ScalableGroup,
  pod: Pod,
): NewNode | undefined {
  for (const template of quotas.likeliestZones(group)) {
    const node = state.attempt(() => {
      const name = state.addSimulatedNode(template);
      return state.simulation.fits(pod, name) ? { name, group, zone: template.zone, pods: [] } : undefined;
    });
    if (node) return node;
  }
  return undefined;
}

/** First fit, largest first, on new nodes. Of several groups the smallest gets the next node, which balances them. */
export function pack(
  state: PlanState,
  quotas: ResourceQuotas,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
  maxNodes = Infinity,
): Packing {
  const pool = state.simulation.createPool();
  const nodes = new Map<string, NewNode>();

  const open = (pod: Pod, podGroup: PodEquivalenceGroup): NewNode | undefined => {
    if (nodes.size >= maxNodes) return undefined;
    // The nodes opened so far may have made room that is already paid for usable.
    if (nodes.size > 0 && dependsOnOthers(pod) && state.hasRoomFor(pod)) return undefined;
    const bySize =
      groups.length > 1 ? groups.toSorted((a, b) => quotas.desiredCapacity(a) - quotas.desiredCapacity(b)) : groups;
    for (const group of bySize) {
      const node =
        podGroup.groups.has(group) && !quotas.limitOn(group) ? openNodeFor(state, quotas, group, pod) : undefined;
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

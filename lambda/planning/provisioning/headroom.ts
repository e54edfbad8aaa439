import type { Headroom } from '../../config/settings.js';
import { isWorkload, NO_NEEDS, simulatedPod } from '../../model/pod.js';
import { GROUP_LABEL } from '../../model/well-known.js';
import { isWindowOpen } from '../../policy/windows.js';
import { isScalable, type ScalableGroup } from '../state/groups.js';
import { departingUnits } from '../state/minimums.js';
import { placeAnywhere } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';
import { availableGroups } from './availability.js';
import { launchEmptyNode, pack } from './packing.js';

/** The group's nodes that can take pods now, the fullest first, and those that will soon. */
function usableNodes(state: PlanState, group: ScalableGroup): { ready: string[]; coming: string[] } {
  const ready = group.managedNodes
    .filter(({ node }) => state.ready.has(node.name) && !node.isCordoned)
    .sort((a, b) => b.utilization - a.utilization)
    .map(({ node }) => node.name);
  const coming = [...state.groupOfNewNode]
    .filter(([name, ofGroup]) => ofGroup === group && (state.upcoming.has(name) || state.launching.has(name)))
    .map(([name]) => name);
  return { ready, coming };
}

/** Placeholders select their group by a label, so they are placed, moved and bought for like any other pod. */
function addPlaceholderPods(
  state: PlanState,
  group: ScalableGroup,
  { pods: count, requests }: Headroom,
  canGrow: boolean,
): void {
  const { simulation } = state;
  const nodeSelector = { [GROUP_LABEL]: group.name };
  const { ready, coming } = usableNodes(state, group);
  for (const node of [...ready, ...coming].map((name) => simulation.node(name))) {
    simulation.updateNode({ ...node, labels: { ...node.labels, ...nodeSelector } });
  }
  for (const name of ready) state.placeholderNodes.set(name, group);

  const tolerations = group.template.nodeTemplate.taints.map((taint) => ({ ...taint, operator: 'Equal' as const }));
  const needs = { ...NO_NEEDS, requests, nodeSelector, tolerations };
  const pods = Array.from({ length: count }, (_, index) => simulatedPod(`headroom-${String(index)}`, needs));
  const unplaced = pods.filter((pod) => placeAnywhere(state, pod) === undefined);
  const [sample] = unplaced;
  if (!sample || !canGrow) return;
  const { nodes } = pack(state, [{ sample, pods: unplaced, groups: new Set([group]) }], [group]);
  state.launch(
    nodes.map((node) => ({ ...node, pods: [] })),
    'Headroom',
  );
}

/** No pod can ask for an empty node: in a group of mixed sizes, a large request also fits a half-used large node. */
function keepSpareNodes(state: PlanState, group: ScalableGroup, count: number, canGrow: boolean): void {
  const { ready, coming } = usableNodes(state, group);
  const spare = [...ready, ...coming].filter((name) => !state.simulation.podsOn(name).some(isWorkload)).slice(0, count);
  while (canGrow && spare.length < count) {
    const name = launchEmptyNode(state, group, 'Headroom');
    if (name === undefined) break;
    spare.push(name);
  }
  for (const name of spare) {
    for (const pool of [state.ready, state.upcoming, state.launching]) pool.remove(name);
    state.spare.add(name);
  }
}

/**
 * No room is counted where a node or a pod on it is set aside. If every new node comes to be so, buying more would have
 * no end. So it stops when the newest node is so while still empty, and for placeholders when the two newest are so.
 */
function wouldNewNodeCount({ managedNodes }: ScalableGroup): { asSpare: boolean; asRoom: boolean } {
  const [newest, previous] = managedNodes.toSorted((a, b) => b.node.createdAtMs - a.node.createdAtMs);
  if (!newest?.isRoomUnknown) return { asSpare: true, asRoom: true };
  const isUsed = newest.pods.some(isWorkload);
  return { asSpare: isUsed, asRoom: isUsed && !previous?.isRoomUnknown };
}

function growToMinimum(state: PlanState, group: ScalableGroup): void {
  const { cluster } = state;
  const enforced = cluster.settings.enforceNodeGroupMinSize ? group.minSize : 0;
  const target = Math.max(enforced, group.scheduledMinSize);
  if (target === 0) return;
  const departing = departingUnits(group, cluster);
  while (state.quotas.desiredCapacity(group) - departing < target) {
    if (launchEmptyNode(state, group, 'Minimum') === undefined) return;
  }
}

/** Launches what minimums and headroom ask for, after the real pods have had their turn. */
export function keepMinimumsAndHeadroom(state: PlanState): void {
  const { cluster } = state;
  const available = availableGroups(cluster);
  for (const group of available) growToMinimum(state, group);

  for (const headroom of cluster.settings.headroom) {
    const group = cluster.groupByName.get(headroom.group);
    if (!group || !isScalable(group) || (headroom.window && !isWindowOpen(headroom.window, cluster.nowMs))) continue;
    const canGrow = available.includes(group);
    const { asSpare, asRoom } = wouldNewNodeCount(group);
    if (headroom.pods > 0) addPlaceholderPods(state, group, headroom, canGrow && asRoom);
    keepSpareNodes(state, group, headroom.nodes, canGrow && asSpare);
  }
}

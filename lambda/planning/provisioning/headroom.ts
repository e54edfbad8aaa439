import type { Headroom } from '../../config/settings.js';
import { isWorkload, NO_NEEDS, simulatedPod, type Pod } from '../../model/pod.js';
import { isWindowOpen } from '../../policy/windows.js';
import { departingUnits } from '../state/minimums.js';
import { placeIn } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';
import { isScalable, type ScalableGroup } from '../state/views.js';
import { availableGroups } from './availability.js';
import { launchEmptyNode, pack } from './packing.js';

/** Nodes of the group that can take pods now or soon, the ready and fullest first. */
function usableNodes(state: PlanState, group: ScalableGroup): { ready: string[]; future: string[] } {
  const ready = group.managedNodes
    .filter(({ node }) => state.ready.has(node.name) && !node.isCordoned)
    .sort((a, b) => b.utilization - a.utilization)
    .map(({ node }) => node.name);
  const future = [...state.groupOfNewNode]
    .filter(([name, ofGroup]) => ofGroup === group && (state.upcoming.has(name) || state.launching.has(name)))
    .map(([name]) => name);
  return { ready, future };
}

function keepSpareNodes(state: PlanState, group: ScalableGroup, count: number, canGrow: boolean): void {
  const { ready, future } = usableNodes(state, group);
  const spare = [...ready, ...future].filter((name) => !state.simulation.podsOn(name).some(isWorkload)).slice(0, count);
  while (canGrow && spare.length < count) {
    const name = launchEmptyNode(state, group, 'Headroom');
    if (name === undefined) break;
    spare.push(name);
  }
  for (const name of spare) {
    state.close(name);
    state.upcoming.remove(name);
    state.launching.remove(name);
    state.spare.add(name);
  }
}

function keepRoomForPods(
  state: PlanState,
  group: ScalableGroup,
  { pods: count, requests }: Headroom,
  canGrow: boolean,
): void {
  const tolerations = group.template.nodeTemplate.taints.map((taint) => ({ ...taint, operator: 'Equal' as const }));
  const needs = { ...NO_NEEDS, requests, tolerations };
  const { ready, future } = usableNodes(state, group);
  const readyPool = state.simulation.createPool(ready);
  for (const name of ready) state.headroomHosts.add(name);
  const futurePool = state.simulation.createPool(future);
  const unschedulable: Pod[] = [];
  for (let index = 0; index < count; index++) {
    const pod = simulatedPod(`headroom-${String(state.headroomPools.size)}`, needs);
    state.headroomPools.set(pod, readyPool);
    if ((placeIn(state, pod, readyPool) ?? placeIn(state, pod, futurePool)) === undefined) unschedulable.push(pod);
  }
  const [sample] = unschedulable;
  if (!sample || !canGrow) return;
  const { nodes } = pack(state, [{ sample, pods: unschedulable, groups: new Set([group]) }], [group]);
  state.launch(
    nodes.map((node) => ({ ...node, pods: [] })),
    'Headroom',
  );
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

/** Buys what minimums and headroom ask for, after the pods have had their turn. */
export function keepReserves(state: PlanState): void {
  const { cluster } = state;
  const available = availableGroups(cluster);
  for (const group of available) growToMinimum(state, group);

  for (const headroom of cluster.settings.headroom) {
    const group = cluster.groupByName.get(headroom.group);
    if (!group || !isScalable(group) || (headroom.window && !isWindowOpen(headroom.window, cluster.nowMs))) continue;
    const canGrow = available.includes(group);
    if (headroom.pods > 0) keepRoomForPods(state, group, headroom, canGrow);
    keepSpareNodes(state, group, headroom.nodes, canGrow);
  }
}

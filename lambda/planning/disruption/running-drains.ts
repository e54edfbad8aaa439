import { isVoluntary, type DrainCause } from '../../model/causes.js';
import type { NodeRemoval } from '../../model/plan.js';
import { needsEviction, podKey, type Pod } from '../../model/pod.js';
import { removalIdOf } from '../../model/record.js';
import type { ClusterState } from '../state/cluster-state.js';
import { causeOf, isManaged, type ManagedNode } from '../state/nodes.js';
import { fitsIfRestored, placeAnywhere } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';
import { settleZonelessNodes } from '../state/upcoming.js';
import { podsToMove, relocate } from './simulate.js';

export function removalOf(managed: ManagedNode, cause: DrainCause, removalId: string, message: string): NodeRemoval {
  return {
    node: managed.node.name,
    instanceId: managed.instance.id,
    group: managed.groupName,
    removalId,
    cause,
    message,
    dollarsPerHour: managed.dollarsPerHour,
    pods: managed.pods.filter(needsEviction).map(podKey),
  };
}

export function planAdoptions({ nodes, nowMs }: ClusterState): NodeRemoval[] {
  const message = 'The node has a deletion taint and no record.';
  return nodes
    .filter(isManaged)
    .filter(({ condition, record }) => condition === 'draining' && record?.phase !== 'draining')
    .map((managed) => removalOf(managed, 'adopted', removalIdOf(managed.instance.id, nowMs), message));
}

function move(state: PlanState, { node }: ManagedNode): Pod[] {
  const modelled = podsToMove(state, node.name).filter(({ needs }) => needs.unmodelled.length === 0);
  return relocate(state, node.name, modelled, (pod) => placeAnywhere(state, pod));
}

/** The drain had that room first, so pods that its own node could not hold either are demand for a new one. */
function lostRoomToPendingPods(state: PlanState, managed: ManagedNode): boolean {
  const { simulation, expectedPods, ready } = state;
  const isRefused = (pod: Pod): boolean => pod.nodeName === undefined && pod.unscheduledReason === 'Unschedulable';
  const placements = [...expectedPods.keys()]
    .filter((name) => ready.has(name))
    .flatMap((name) =>
      simulation
        .podsOn(name)
        .filter(isRefused)
        .map((pod) => ({ pod, name })),
    );
  return state.whatIf(() => {
    for (const { pod, name } of placements) simulation.unplace(pod, name);
    return !placements.some(({ pod }) => fitsIfRestored(state, pod, managed)) && move(state, managed).length === 0;
  });
}

export function reserveRoom(state: PlanState): Pod[] {
  const running = [...state.runningDrains.values()];
  const unschedulable = running.filter((each) => !isVoluntary(causeOf(each))).flatMap((each) => move(state, each));
  settleZonelessNodes(state);
  for (const managed of running.filter((each) => isVoluntary(causeOf(each)))) {
    const [stranded] = state.transaction(
      () => move(state, managed),
      (pods) => pods.length === 0,
    );
    if (!stranded) continue;
    if (lostRoomToPendingPods(state, managed)) unschedulable.push(...move(state, managed));
    else {
      const message = `${podKey(stranded)} no longer has anywhere to go.`;
      state.cancelDrain(managed, { reason: 'NoPlaceToMovePods', message, pod: podKey(stranded), isFailure: true });
    }
  }
  for (const managed of state.runningDrains.values()) state.budgets.charge(managed, causeOf(managed));
  return unschedulable;
}

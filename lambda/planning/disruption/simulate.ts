import { asDraining } from '../../model/node-marks.js';
import { dependsOnOthers, isPlaceholder, needsEviction, type Pod } from '../../model/pod.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import { largestFirst } from '../provisioning/pod-groups.js';
import { placeIn } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';

/**
 * Plays the drain of a node on the board, and answers with the pods that found no room. The node stays on the
 * board, tainted, because the scheduler goes on counting it as a topology domain until it is gone.
 */
export function relocate(
  state: PlanState,
  nodeName: string,
  pods: readonly Pod[],
  place: (pod: Pod) => string | undefined,
): Pod[] {
  const { simulation } = state;
  state.ready.remove(nodeName);
  simulation.updateNode(asDraining(simulation.node(nodeName)));
  for (const pod of pods) simulation.unplace(pod, nodeName);
  const move = (pod: Pod): string | undefined => (isPlaceholder(pod) ? placeIn(state, pod, state.ready) : place(pod));
  // A refusal can cost a look at every node, so it stands for the like pods that follow.
  let refused: Pod | undefined;
  const unschedulable = largestFirst(pods).filter((pod) => {
    const isAlike =
      refused?.priority === pod.priority &&
      refused.mayPreempt === pod.mayPreempt &&
      simulation.shapeOf(refused) === simulation.shapeOf(pod);
    if (isAlike && !isPlaceholder(pod)) return true;
    refused = move(pod) === undefined ? pod : undefined;
    return refused !== undefined;
  });
  // Spread or affinity may have been waiting for a pod that moved later.
  const hasMovedAny = unschedulable.length < pods.length;
  return unschedulable.filter((pod) => !hasMovedAny || !dependsOnOthers(pod) || move(pod) === undefined);
}

/** The pods that would need another node if this one went. */
export function podsToMove({ simulation, cluster }: PlanState, name: string): Pod[] {
  return simulation.podsOn(name).filter((pod) => needsEviction(pod) && !isExpendable(pod, cluster.settings));
}

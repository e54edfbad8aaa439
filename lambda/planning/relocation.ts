import { asDraining } from '../model/node-marks.js';
import { dependsOnOthers, type Pod } from '../model/pod.js';
import type { Board } from './board.js';
import { largestFirst } from './pod-size.js';

/**
 * Plays the drain of a node on the board, and answers with the pods that found no room. The node stays on the
 * board, tainted, because the scheduler goes on counting it as a topology domain until it is gone.
 */
export function relocate(
  board: Board,
  nodeName: string,
  pods: readonly Pod[],
  place: (pod: Pod) => string | undefined,
): Pod[] {
  const { simulation } = board;
  board.close(nodeName);
  simulation.updateNode(asDraining(simulation.node(nodeName)));
  for (const pod of pods) simulation.unplace(pod, nodeName);
  const rehome = (pod: Pod): string | undefined =>
    board.headroomPools.has(pod) ? board.placeHeadroom(pod) : place(pod);
  // A refusal can cost a look at every node, so it stands for the like pods that follow.
  let refused: Pod | undefined;
  const homeless = largestFirst(pods).filter((pod) => {
    const isAlike =
      refused?.priority === pod.priority &&
      refused.mayPreempt === pod.mayPreempt &&
      simulation.shapeOf(refused) === simulation.shapeOf(pod);
    if (isAlike && !board.headroomPools.has(pod)) return true;
    refused = rehome(pod) === undefined ? pod : undefined;
    return refused !== undefined;
  });
  // Spread or affinity may have been waiting for a pod that moved later.
  const hasMovedAny = homeless.length < pods.length;
  return homeless.filter((pod) => !hasMovedAny || !dependsOnOthers(pod) || rehome(pod) === undefined);
}

import { asDraining } from '../model/node-marks.js';
import type { Pod } from '../model/pod.js';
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
  const homeless = largestFirst(pods).filter((pod) => rehome(pod) === undefined);
  // A pod with affinity may have been waiting for one that moved after it.
  return homeless.filter((pod) => pod.needs.affinity.length === 0 || rehome(pod) === undefined);
}

import type { Taint } from '../model/node.js';
import { needsEviction, type Pod } from '../model/pod.js';
import { amountOf } from '../model/resources.js';
import { CANDIDATE_TAINT } from '../model/well-known.js';
import { tolerates } from '../scheduling/node-matching.js';
import type { Board } from './board.js';
import { relocate } from './relocation.js';
import { isExpendable } from './survey/utilization.js';

const SOFT_TAINT: Taint = { key: CANDIDATE_TAINT, value: '', effect: 'PreferNoSchedule' };

export function heedsSoftTaint({ survey }: Board, { needs }: Pod): boolean {
  return survey.settings.maxBulkSoftTaintCount > 0 && !tolerates(needs.tolerations, SOFT_TAINT);
}

export function fitsSpareNode({ simulation, spare }: Board, pod: Pod): boolean {
  return spare.size > 0 && simulation.findNode(pod, spare) !== undefined;
}

/**
 * Finds a moved pod room that the scheduler would prefer to a spare node. If it took the spare, a new one would be
 * bought and the old one drained in turn, for ever. Only the soft taint keeps it off, and it preempts only as a last
 * resort.
 */
function placeClearOfSpares(board: Board, pod: Pod): string | undefined {
  if (!fitsSpareNode(board, pod)) return board.placeOnReady(pod);
  return heedsSoftTaint(board, pod) ? board.placeIn(pod, board.ready) : undefined;
}

export function placeOnEmptiest({ simulation }: Board, pod: Pod, names: readonly string[]): string | undefined {
  const shareOf = (name: string, resource: string): number =>
    simulation.requestedOn(name, resource) / (amountOf(simulation.node(name).allocatable, resource) || 1);
  let best: { name: string; load: number } | undefined;
  for (const name of names) {
    const load = shareOf(name, 'cpu') + shareOf(name, 'memory');
    if (load < (best?.load ?? Infinity) && simulation.fits(pod, name)) best = { name, load };
  }
  if (best) simulation.place(pod, best.name);
  return best?.name;
}

/**
 * Like `relocate`, but wary of headroom. The scheduler sees it as free room and likes the emptiest node, so moved pods
 * take it wherever they can. Headroom that then finds no other room is among the pods in the answer.
 */
export function relocateBesideHeadroom(board: Board, nodeName: string, pods: readonly Pod[]): Pod[] {
  const { simulation, headroomPools } = board;
  const { settings } = board.survey;
  // Expendable pods need no room, but they take what there is.
  const expendable = simulation
    .podsOn(nodeName)
    .filter((pod) => needsEviction(pod) && !headroomPools.has(pod) && isExpendable(pod, settings));
  const hasRealPods = expendable.length > 0 || pods.some((pod) => !headroomPools.has(pod));
  const hosts = hasRealPods
    ? [...board.headroomHosts].filter((name) => name !== nodeName && board.ready.has(name))
    : [];
  const lifted = hosts.flatMap((name) => {
    const held = simulation.podsOn(name).filter((pod) => headroomPools.has(pod));
    for (const pod of held) simulation.unplace(pod, name);
    return held;
  });
  const homeless = relocate(
    board,
    nodeName,
    pods,
    (pod) => placeOnEmptiest(board, pod, hosts) ?? placeClearOfSpares(board, pod),
  );
  if (hosts.length > 0) relocate(board, nodeName, expendable, (pod) => placeOnEmptiest(board, pod, hosts));
  return [...homeless, ...lifted.filter((pod) => board.placeHeadroom(pod) === undefined)];
}

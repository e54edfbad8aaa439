import type { Taint } from '../../model/node.js';
import { isPlaceholder, needsEviction, type Pod } from '../../model/pod.js';
import { CANDIDATE_TAINT } from '../../model/well-known.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import { tolerates } from '../../scheduling/node-matching.js';
import { placeIn, placeOnEmptiest, placeOnReady } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';
import { relocate } from './simulate.js';

const SOFT_TAINT: Taint = { key: CANDIDATE_TAINT, value: '', effect: 'PreferNoSchedule' };

export function heedsSoftTaint({ cluster }: PlanState, { needs }: Pod): boolean {
  return cluster.settings.maxBulkSoftTaintCount > 0 && !tolerates(needs.tolerations, SOFT_TAINT);
}

export function fitsSpareNode({ simulation, spare }: PlanState, pod: Pod): boolean {
  return spare.size > 0 && simulation.findNode(pod, spare) !== undefined;
}

/**
 * Finds a moved pod room that the scheduler would prefer to a spare node. If it took the spare, a new one would be
 * bought and the old one drained in turn, for ever. Only the soft taint keeps it off, and it preempts only as a last
 * resort.
 */
function placeClearOfSpares(state: PlanState, pod: Pod): string | undefined {
  if (!fitsSpareNode(state, pod)) return placeOnReady(state, pod);
  return heedsSoftTaint(state, pod) ? placeIn(state, pod, state.ready) : undefined;
}

/**
 * Like `relocate`, but wary of headroom. The scheduler sees it as free room and likes the emptiest node, so moved pods
 * take it wherever they can. Headroom that then finds no other room is among the pods in the answer.
 */
export function relocateBesideHeadroom(state: PlanState, nodeName: string, pods: readonly Pod[]): Pod[] {
  const { simulation } = state;
  const { settings } = state.cluster;
  // Expendable pods need no room, but they take what there is.
  const expendable = simulation
    .podsOn(nodeName)
    .filter((pod) => needsEviction(pod) && !isPlaceholder(pod) && isExpendable(pod, settings));
  const hasRealPods = expendable.length > 0 || pods.some((pod) => !isPlaceholder(pod));
  const hosts = hasRealPods
    ? [...state.placeholderNodes.keys()].filter((name) => name !== nodeName && state.ready.has(name))
    : [];
  const lifted = hosts.flatMap((name) => {
    const held = simulation.podsOn(name).filter((pod) => isPlaceholder(pod));
    for (const pod of held) simulation.unplace(pod, name);
    return held;
  });
  const unschedulable = relocate(
    state,
    nodeName,
    pods,
    (pod) => placeOnEmptiest(state, pod, hosts) ?? placeClearOfSpares(state, pod),
  );
  if (hosts.length > 0) relocate(state, nodeName, expendable, (pod) => placeOnEmptiest(state, pod, hosts));
  return [...unschedulable, ...lifted.filter((pod) => placeIn(state, pod, state.ready) === undefined)];
}

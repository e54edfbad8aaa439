import { minBy } from '../../../model/collections.js';
import { isWorkload, type Pod } from '../../../model/pod.js';
import { placeIn, placeOnReady } from '../../state/placement.js';
import type { PlanState } from '../../state/plan-state.js';
import type { Candidate } from '../candidates.js';
import { inRemovalOrder, proposeRemoval, type Method } from '../command.js';
import { costOf, isWorthSwapping, NODES_TRIED, setsToSwap, wastedDollarsPerHour } from '../savings.js';
import { movePods, podsToMove } from '../simulate.js';

/** The empty nodes that the pods of `leaving` would need, tried in order. None if a pod finds no room. */
function emptyNodesNeededBy(state: PlanState, leaving: readonly Candidate[], empty: readonly Candidate[]): Candidate[] {
  return state.whatIf(() => {
    const pool = state.simulation.createPool(empty.map(({ name }) => name));
    for (const { name } of [...leaving, ...empty]) state.ready.remove(name);
    const place = (pod: Pod): string | undefined => placeOnReady(state, pod) ?? placeIn(state, pod, pool);
    const stranded = leaving.flatMap(({ name }) => movePods(state, name, podsToMove(state, name), place));
    return stranded.length > 0 ? [] : empty.filter(({ name }) => state.simulation.podsOn(name).some(isWorkload));
  });
}

/** Empty nodes that can take over from more expensive ones. If they went first, consolidation would buy them back. */
function cheaperSuccessors(state: PlanState, underUsed: readonly Candidate[]): Candidate[] {
  const { settings } = state.cluster;
  // Of two equal nodes the last in line for removal stays, or they would swap roles in every iteration.
  const cheapestFirst = underUsed
    .toReversed()
    .filter(({ view, isEmpty }) => isEmpty && view.isReady && view.dollarsPerHour !== undefined)
    .sort((a, b) => costOf([a]) - costOf([b]));
  if (settings.consolidation !== 'replace' || cheapestFirst.length === 0) return [];

  // Not ordered by timer: this choice decides whose timers run, and two nodes would restart each other's for ever.
  const drainable = underUsed
    .filter((each) => !each.isEmpty && !state.minimums.holdOn([each.view]) && each.blockers.length === 0)
    .sort(
      (a, b) =>
        wastedDollarsPerHour(b) - wastedDollarsPerHour(a) || a.view.instance.id.localeCompare(b.view.instance.id),
    );
  const takeovers = setsToSwap(drainable.slice(0, NODES_TRIED)).flatMap((leaving) => {
    const successors = emptyNodesNeededBy(state, leaving, cheapestFirst);
    const [oldDollars, newDollars] = [costOf(leaving), costOf(successors)];
    const isWorthIt = successors.length > 0 && isWorthSwapping(oldDollars, newDollars, settings);
    return isWorthIt ? [{ successors, savedDollars: oldDollars - newDollars }] : [];
  });
  return minBy(takeovers, ({ savedDollars }) => -savedDollars)?.successors ?? [];
}

/** Removes nodes that have no workload. */
export const emptiness: Method = (state, candidates) => {
  const underUsed = inRemovalOrder(state, candidates);
  const successors = cheaperSuccessors(state, underUsed);
  return underUsed.filter((candidate) => candidate.isEmpty && !successors.includes(candidate)).map(proposeRemoval);
};

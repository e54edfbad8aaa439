import { minBy } from '../../model/collections.js';
import { isWorkload } from '../../model/pod.js';
import type { ManagedNode } from '../state/nodes.js';
import { placeIn, placeOnReady } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';
import { costOf, isWorthSwapping, setsToSwap } from './savings.js';
import { podsToMove, relocate } from './simulate.js';

/** The empty nodes that the pods of `leaving` would need, the cheapest first. Undefined if a pod finds no room. */
function emptiesNeededBy(
  state: PlanState,
  leaving: readonly ManagedNode[],
  empties: readonly ManagedNode[],
): ManagedNode[] | undefined {
  return state.whatIf(() => {
    const pool = state.simulation.createPool(empties.map(({ node }) => node.name));
    for (const { node } of [...leaving, ...empties]) state.ready.remove(node.name);
    const unschedulable = leaving.flatMap(({ node }) =>
      relocate(
        state,
        node.name,
        podsToMove(state, node.name),
        (pod) => placeOnReady(state, pod) ?? placeIn(state, pod, pool),
      ),
    );
    return unschedulable.length > 0
      ? undefined
      : empties.filter(({ node }) => state.simulation.podsOn(node.name).some(isWorkload));
  });
}

/** Empty nodes that can take over from dearer ones. Removing them first would only have a replacement buy them back. */
export function findSuccessors(
  state: PlanState,
  empties: readonly ManagedNode[],
  drainable: readonly ManagedNode[],
): ManagedNode[] {
  // Of equals the last in line for removal stays, or two would swap roles in every iteration.
  const priced = empties
    .toReversed()
    .filter(({ isReady, dollarsPerHour }) => isReady && dollarsPerHour !== undefined)
    .sort((a, b) => costOf([a]) - costOf([b]));
  if (priced.length === 0) return [];
  const takeovers = setsToSwap(drainable).flatMap((leaving) => {
    const successors = emptiesNeededBy(state, leaving, priced) ?? [];
    const [oldDollars, newDollars] = [costOf(leaving), costOf(successors)];
    const isWorthIt = successors.length > 0 && isWorthSwapping(oldDollars, newDollars, state.cluster.settings);
    return isWorthIt ? [{ successors, savedDollars: oldDollars - newDollars }] : [];
  });
  return minBy(takeovers, ({ savedDollars }) => -savedDollars)?.successors ?? [];
}

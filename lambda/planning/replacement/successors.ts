import { minBy } from '../../model/collections.js';
import { isWorkload } from '../../model/pod.js';
import type { Board } from '../board.js';
import { relocate } from '../relocation.js';
import type { Member } from '../survey/views.js';
import { costOf, isWorthSwapping, setsToSwap } from './worth.js';

/** The empty nodes that the pods of `leaving` would need, the cheapest first. Undefined if a pod finds no room. */
function emptiesNeededBy(board: Board, leaving: readonly Member[], empties: readonly Member[]): Member[] | undefined {
  return board.tryOut(() => {
    const pool = board.simulation.createPool(empties.map(({ node }) => node.name));
    for (const { node } of [...leaving, ...empties]) board.close(node.name);
    const homeless = leaving.flatMap(({ node }) =>
      relocate(
        board,
        node.name,
        board.podsToRehome(node.name),
        (pod) => board.placeOnReady(pod) ?? board.placeIn(pod, pool),
      ),
    );
    return homeless.length > 0
      ? undefined
      : empties.filter(({ node }) => board.simulation.podsOn(node.name).some(isWorkload));
  });
}

/** Empty nodes that can take over from dearer ones. Removing them first would only have a replacement buy them back. */
export function findSuccessors(board: Board, empties: readonly Member[], drainable: readonly Member[]): Member[] {
  // Of equals the last in line for removal stays, or two would swap roles in every iteration.
  const priced = empties
    .toReversed()
    .filter(({ isReady, dollarsPerHour }) => isReady && dollarsPerHour !== undefined)
    .sort((a, b) => costOf([a]) - costOf([b]));
  if (priced.length === 0) return [];
  const takeovers = setsToSwap(drainable).flatMap((leaving) => {
    const successors = emptiesNeededBy(board, leaving, priced) ?? [];
    const [oldDollars, newDollars] = [costOf(leaving), costOf(successors)];
    const isWorthIt = successors.length > 0 && isWorthSwapping(oldDollars, newDollars, board.survey.settings);
    return isWorthIt ? [{ successors, savedDollars: oldDollars - newDollars }] : [];
  });
  return minBy(takeovers, ({ savedDollars }) => -savedDollars)?.successors ?? [];
}

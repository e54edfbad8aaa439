import { minBy } from '../../../model/collections.js';
import { availableGroups } from '../../provisioning/availability.js';
import { mayLookAhead } from '../../provisioning/look-ahead.js';
import type { Candidate } from '../candidates.js';
import type { Method } from '../command.js';
import { dollarsPerWork, NODES_TRIED, setsToSwap } from '../savings.js';
import { swapForPrice, swapForPriority, type Swap } from '../swaps.js';
import { isClear, validate } from '../validate.js';

/** Bounds the swaps that are simulated only so that a verdict can name a node's blockers. */
const BLOCKED_NODES_EXPLAINED = 30;

/** Long enough in its state that a swap is not a reaction to a passing dip. */
function isSettled(candidate: Candidate, nowMs: number): boolean {
  const { view, group } = candidate;
  const sinceMs = view.isUnderUsed ? candidate.timerStartMs('underUsedSinceMs') : view.node.createdAtMs;
  return nowMs - sinceMs >= group.options.scaleDownUnneededTimeMs;
}

/** Of equal savings the first, which moves the fewest nodes. */
function bestOf(swaps: readonly (Swap | undefined)[]): Swap | undefined {
  return minBy(
    swaps.filter((swap) => swap !== undefined),
    (swap) => -Math.round(1e9 * swap.savedDollarsPerHour),
  );
}

/** Swaps nodes for ones of a preferred group, or for cheaper ones. */
export const consolidation: Method = (state, candidates) => {
  const { cluster } = state;
  const { settings, nowMs } = cluster;
  // A swap destroys a node, so it rests only on what has just been read.
  const priorityFault = cluster.snapshot.cluster.priorityError ?? cluster.priorityProblem;
  if (settings.consolidation !== 'replace' || priorityFault !== undefined) return [];
  const available = availableGroups(cluster).filter(({ group }) => group.readError === undefined);
  const ranked = candidates
    .filter((candidate) => candidate.view.isReady && isSettled(candidate, nowMs))
    .map((candidate) => ({ candidate, rate: dollarsPerWork(candidate) }))
    .sort((a, b) => b.rate - a.rate)
    .map(({ candidate }) => candidate);
  const mayGo = (set: readonly Candidate[]): boolean =>
    isClear(validate(state, { cause: 'cheaper', candidates: set, message: '', replacement: { groups: available } }));

  // The nodes that cost most for their work, and a few more in turn.
  const costliest = ranked.slice(0, NODES_TRIED);
  const turn = (Math.floor(nowMs / settings.scanIntervalMs) * NODES_TRIED) % Math.max(1, ranked.length);
  const tried = [...new Set([...costliest, ...ranked.slice(turn, turn + NODES_TRIED)])].filter((each) => mayGo([each]));
  const mergesBusy = mayLookAhead(cluster) && state.placeholderNodes.size === 0;
  const best =
    bestOf(tried.map((candidate) => swapForPriority(state, candidate, available))) ??
    bestOf(
      setsToSwap(tried, { mergesBusy })
        .filter(mayGo)
        .map((set) => swapForPrice(state, set, available)),
    );

  // Not the nodes that are tried in turn, or their verdicts would change in every iteration.
  const blocked = ranked.filter(({ blockers }) => blockers.length > 0).slice(0, BLOCKED_NODES_EXPLAINED);
  const kept = [...new Set([...costliest, ...blocked])]
    .filter((candidate) => !tried.includes(candidate))
    .map((candidate) => swapForPriority(state, candidate, available) ?? swapForPrice(state, [candidate], available));
  return [...kept, best].filter((swap) => swap !== undefined);
};

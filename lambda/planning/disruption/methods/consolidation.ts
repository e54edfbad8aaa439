import { minBy } from '../../../model/collections.js';
import { MINUTE_MS } from '../../../model/time.js';
import { availableGroups } from '../../provisioning/availability.js';
import type { PlanState } from '../../state/plan-state.js';
import type { Candidate } from '../candidates.js';
import type { Method } from '../command.js';
import { steadyForMs, worstValueFirst } from '../savings.js';
import { swapForPrice, swapForPriority, type Swap } from '../swaps.js';
import { isClear, validate } from '../validate.js';

/** Each iteration tries only a few nodes, so that its time stays bounded. */
const NODES_TRIED = 6;
const MAX_NODES_MERGED = 5;
/** Bounds the swaps that are simulated only so that a verdict can name a node's blockers. */
const BLOCKED_NODES_EXPLAINED = 30;

/** A new node may have been bought with pods to come in mind. */
const FILLING_TIME_MS = 30 * MINUTE_MS;

/** It has had time to fill up, and a swap is not a reaction to a passing dip. */
function isSettled(candidate: Candidate, nowMs: number): boolean {
  const { view, group } = candidate;
  const { createdAtMs } = view.node;
  const sinceMs = view.isUnderUsed ? candidate.timerStartMs('underUsedSinceMs') : createdAtMs;
  const isFilling = group.adaptsUnneededTime && nowMs - createdAtMs < FILLING_TIME_MS;
  return !isFilling && nowMs - sinceMs >= group.options.scaleDownUnneededTimeMs;
}

/** Each node alone, and the first two, three or more together. */
function setsOf({ placeholderNodes }: PlanState, candidates: readonly Candidate[]): Candidate[][] {
  // Busy nodes merge into a tight packing. The next plan may not find the headroom in it, and would buy that back.
  const mergeable = candidates.filter(({ view }) => view.isUnderUsed || placeholderNodes.size === 0);
  const merged = mergeable.slice(1, MAX_NODES_MERGED).map((_, index) => mergeable.slice(0, index + 2));
  return [...candidates.map((candidate) => [candidate]), ...merged];
}

/** Of equal scores the first, which moves the fewest nodes. */
function bestOf(swaps: readonly (Swap | undefined)[]): Swap | undefined {
  return minBy(
    swaps.filter((swap) => swap !== undefined),
    (swap) => -Math.round(1e9 * swap.score),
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
  const ranked = worstValueFirst(
    candidates.filter((candidate) => candidate.view.isReady && isSettled(candidate, nowMs)),
  );
  const steadyMs = steadyForMs(cluster);
  const forPrice = (set: readonly Candidate[]): Swap | undefined => swapForPrice(state, set, available, steadyMs);
  const mayGo = (set: readonly Candidate[]): boolean =>
    isClear(validate(state, { cause: 'cheaper', candidates: set, message: '', replacement: { groups: available } }));

  // The nodes that cost most for their work, and a few more in turn.
  const costliest = ranked.slice(0, NODES_TRIED);
  const turn = (Math.floor(nowMs / settings.scanIntervalMs) * NODES_TRIED) % Math.max(1, ranked.length);
  const tried = [...new Set([...costliest, ...ranked.slice(turn, turn + NODES_TRIED)])].filter((each) => mayGo([each]));
  const best =
    bestOf(tried.map((candidate) => swapForPriority(state, candidate, available))) ??
    bestOf(setsOf(state, tried).filter(mayGo).map(forPrice));

  // Not the nodes that are tried in turn, or their verdicts would change in every iteration.
  const blocked = ranked.filter(({ blockers }) => blockers.length > 0).slice(0, BLOCKED_NODES_EXPLAINED);
  const kept = [...new Set([...costliest, ...blocked])]
    .filter((candidate) => !tried.includes(candidate))
    .map((candidate) => swapForPriority(state, candidate, available) ?? forPrice([candidate]));
  return [...kept, best].filter((swap) => swap !== undefined);
};

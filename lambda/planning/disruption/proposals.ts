import type { DrainCause } from '../../model/causes.js';
import { findingsAmong } from '../../model/finding.js';
import { waitsForCompletion } from '../../policy/drain-rules/annotation.js';
import { unavailability } from '../provisioning/availability.js';
import { isScalable } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import type { Candidate } from './candidates.js';
import type { Command } from './command.js';
import { wastedDollarsPerHour } from './savings.js';

/** Unready nodes first, then the longest unneeded, which keeps the choice steady, then the most wasteful. */
export function inRemovalOrder(state: PlanState, candidates: readonly Candidate[]): Candidate[] {
  return candidates
    .filter(({ name, view }) => view.isUnderUsed && !state.expectedPods.has(name))
    .map((candidate) => ({ candidate, view: candidate.view, sinceMs: candidate.timerStartMs('unneededSinceMs') }))
    .sort(
      (a, b) =>
        Number(a.view.isReady) - Number(b.view.isReady) ||
        a.sinceMs - b.sinceMs ||
        wastedDollarsPerHour(b.candidate) - wastedDollarsPerHour(a.candidate),
    )
    .map(({ candidate }) => candidate);
}

function describeUnneeded({ view, isEmpty }: Candidate): string {
  if (!view.isReady) return 'The node is unready, and unneeded.';
  if (isEmpty) return 'The node is empty.';
  return `The node is ${String(Math.round(100 * view.utilization))}% used, and its pods fit elsewhere.`;
}

/** Removes the node, and launches none. */
export function proposeRemoval(candidate: Candidate): Command {
  const unneededSinceMs = candidate.timerStartMs('unneededSinceMs');
  // A node that waits for a pod to finish may wait for days.
  const goesLast = candidate.blockers.some(waitsForCompletion);
  return {
    cause: 'unneeded',
    candidates: [candidate],
    message: describeUnneeded(candidate),
    unneededSinceMs,
    goesLast,
  };
}

/** Replaces each Ready node within its own group, the oldest first. */
export function proposeRenewals(
  state: PlanState,
  candidates: readonly Candidate[],
  cause: DrainCause,
  message: string,
): Command[] {
  const oldestFirst = candidates
    .filter(({ view }) => view.isReady)
    .sort((a, b) => a.view.node.createdAtMs - b.view.node.createdAtMs);
  return oldestFirst.map((candidate): Command => {
    const { view, group } = candidate;
    const command = { cause, candidates: [candidate], message };
    const cannotGrow = unavailability(group, state.cluster);
    if (!isScalable(group)) return { ...command, replacement: { groups: [] }, holds: findingsAmong([cannotGrow]) };
    const mustKeepSize = state.minimums.holdOn([view]) !== undefined || state.budgets.wouldUnbalance(view);
    const leastNodes = mustKeepSize ? Math.ceil(view.instance.weight / group.template.weight) : 0;
    const holds = findingsAmong([cannotGrow ?? state.quotas.limitOn(group)]);
    return { ...command, replacement: { groups: [group], leastNodes }, holds };
  });
}

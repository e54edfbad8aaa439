import { finding, WAIT, type Finding } from '../../model/finding.js';
import type { NodeRemoval } from '../../model/plan.js';
import { isWorkload } from '../../model/pod.js';
import { removalIdOf } from '../../model/record.js';
import { isoTime } from '../../model/time.js';
import { ZONE_BALANCE } from '../../policy/zone-balance.js';
import { groupOf, type ClusterState } from '../state/cluster-state.js';
import type { ManagedNode } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';
import { objectionsTo } from './budgets.js';
import type { Assessment } from './candidates.js';
import { removalOf } from './running-drains.js';

function timerHolds(cluster: ClusterState, managed: ManagedNode, sinceMs: number): Finding[] {
  const { options } = groupOf(cluster, managed);
  const dueAtMs = sinceMs + (managed.isReady ? options.scaleDownUnneededTimeMs : options.scaleDownUnreadyTimeMs);
  return cluster.nowMs < dueAtMs
    ? [finding('UnneededTime', `It goes at ${isoTime(dueAtMs)} if it stays unneeded.`, WAIT)]
    : [];
}

function describe(managed: ManagedNode): string {
  if (!managed.isReady) return 'The node is unready, and unneeded.';
  if (!managed.pods.some(isWorkload)) return 'The node is empty.';
  return `The node is ${String(Math.round(100 * managed.utilization))}% used, and its pods fit elsewhere.`;
}

/** Starts the drains that are due and allowed, and notes on each other assessment what it waits for. */
export function startRemovals(
  state: PlanState,
  assessments: readonly Assessment[],
  holdsByGroup: ReadonlyMap<string, readonly Finding[]>,
): NodeRemoval[] {
  const { cluster } = state;
  let due = assessments.flatMap((assessment) => {
    const { managed, blockers, holds, unneededSinceMs } = assessment;
    if (unneededSinceMs === undefined) return [];
    holds.push(...timerHolds(cluster, managed, unneededSinceMs), ...(holdsByGroup.get(managed.groupName) ?? []));
    return blockers.length + holds.length === 0 ? [{ ...assessment, unneededSinceMs }] : [];
  });

  const removals: NodeRemoval[] = [];
  // A removal in one zone can free the next in another, so nodes held by zone balance get further turns.
  for (let startedBefore = -1; startedBefore < removals.length;) {
    startedBefore = removals.length;
    due = due.filter(({ managed, blockers, holds, unneededSinceMs }) => {
      const objections = objectionsTo(state, managed);
      blockers.splice(0, Infinity, ...objections.blockers);
      holds.splice(0, Infinity, ...objections.holds);
      if (blockers.length + holds.length > 0) return holds.includes(ZONE_BALANCE);
      state.budgets.charge(managed, 'unneeded');
      removals.push(
        removalOf(managed, 'unneeded', removalIdOf(managed.instance.id, unneededSinceMs), describe(managed)),
      );
      return false;
    });
  }
  return removals;
}

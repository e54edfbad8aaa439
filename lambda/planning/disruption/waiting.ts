import { CAUSES } from '../../model/causes.js';
import { sumBy } from '../../model/collections.js';
import type { NodeRemoval } from '../../model/plan.js';
import { podKey, type Pod } from '../../model/pod.js';
import type { DeletionRecord } from '../../model/record.js';
import { blockersOf } from '../../policy/drain-rules/all.js';
import { groupOf } from '../state/cluster-state.js';
import { isManaged, type ManagedNode } from '../state/nodes.js';
import { placeAnywhere, placeOnReady } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';
import { objectionsTo } from './budgets.js';
import { isOptedOut } from './candidates.js';
import { removalOf } from './running-drains.js';
import { podsToMove, relocate } from './simulate.js';

export interface WaitingOutcome {
  readonly drains: NodeRemoval[];
  /** Pods of nodes that AWS advises leaving, for which no room has been asked yet. */
  readonly unschedulable: Pod[];
}

function leavesEnoughReady(state: PlanState, managed: ManagedNode): boolean {
  const group = groupOf(state.cluster, managed);
  const readyUnits = sumBy(group.managedNodes, ({ node, instance }) =>
    state.ready.has(node.name) ? instance.weight : 0,
  );
  const hasUpcoming = group.counts.starting + group.counts.unregistered > 0;
  return !hasUpcoming || readyUnits >= Math.max(group.minSize, group.scheduledMinSize);
}

function reasonToGiveUp(managed: ManagedNode, record: DeletionRecord, nowMs: number): string | undefined {
  if (isOptedOut(managed)) return 'The node was annotated to stay.';
  return nowMs > (record.giveUpAtMs ?? 0)
    ? 'The node could not be drained within the time for its replacement.'
    : undefined;
}

/** Moves each `waiting` record on: to a drain once its pods have Ready nodes to go to, or to a clean end. */
export function reviewWaiting(state: PlanState): WaitingOutcome {
  const { cluster, simulation } = state;
  const outcome: WaitingOutcome = { drains: [], unschedulable: [] };
  const waiting = cluster.nodes.filter(isManaged).filter(({ record }) => record?.phase === 'waiting');
  for (const { node } of waiting) state.ready.remove(node.name);

  for (const managed of waiting) {
    const { node, record } = managed;
    if (!record) continue;
    const giveUp = (message: string, pod?: string): void => {
      state.cancelDrain(managed, { reason: 'ReplacementAbandoned', message, pod, isFailure: true });
    };
    const reason = reasonToGiveUp(managed, record, cluster.nowMs);
    if (reason !== undefined) {
      giveUp(reason);
      continue;
    }
    const pods = podsToMove(state, node.name);
    const checkpoint = simulation.checkpoint();
    const unschedulable = relocate(state, node.name, pods, (pod) => placeOnReady(state, pod));
    const stranded = unschedulable.filter((pod) => placeAnywhere(state, pod) === undefined);
    if (CAUSES[record.cause].ending === 'evacuate') outcome.unschedulable.push(...stranded);
    else if (stranded[0]) {
      simulation.rollback(checkpoint);
      giveUp(`No replacement is coming that could take ${podKey(stranded[0])}.`, podKey(stranded[0]));
      continue;
    }
    const { blockers, holds } = objectionsTo(state, managed, true);
    const isBlocked = blockers.length + holds.length + blockersOf(managed.pods, cluster.rules).length > 0;
    if (
      unschedulable.length > 0 ||
      isBlocked ||
      state.expectedPods.has(node.name) ||
      !leavesEnoughReady(state, managed)
    )
      continue;
    state.budgets.charge(managed, record.cause);
    outcome.drains.push(removalOf(managed, record.cause, record.removalId, 'Its pods now have Ready nodes to go to.'));
  }
  return outcome;
}

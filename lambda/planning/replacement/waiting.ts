import { sumBy } from '../../model/collections.js';
import type { CancelledDrain, NodeRemoval } from '../../model/plan.js';
import { podKey, type Pod } from '../../model/pod.js';
import type { DeletionRecord } from '../../model/record.js';
import type { Board } from '../board.js';
import { relocate } from '../relocation.js';
import { cancellationOf, removalOf } from '../running-drains.js';
import type { Admission } from '../scale-down/admission.js';
import { blockersOf } from '../scale-down/blockers.js';
import { isOptedOut } from '../scale-down/candidates.js';
import type { RuleContext } from '../scale-down/rules/rule.js';
import { groupOf } from '../survey/survey.js';
import { isMember, type Member } from '../survey/views.js';

export interface WaitingOutcome {
  readonly drains: NodeRemoval[];
  readonly cancelled: CancelledDrain[];
  /** Pods of nodes that AWS advises leaving, for which no room has been asked yet. */
  readonly homeless: Pod[];
}

function leavesEnoughReady(board: Board, member: Member): boolean {
  const group = groupOf(board.survey, member);
  const readyUnits = sumBy(group.members, ({ node, instance }) => (board.ready.has(node.name) ? instance.weight : 0));
  const hasUpcoming = group.counts.starting + group.counts.unregistered > 0;
  return !hasUpcoming || readyUnits >= Math.max(group.minSize, group.scheduledMinSize);
}

function reasonToGiveUp(member: Member, record: DeletionRecord, nowMs: number): string | undefined {
  if (isOptedOut(member)) return 'The node was annotated to stay.';
  return nowMs > (record.giveUpAtMs ?? 0)
    ? 'The node could not be drained within the time for its replacement.'
    : undefined;
}

/** Moves each `waiting` record on: to a drain once its pods have Ready nodes to go to, or to a clean end. */
export function reviewWaiting(board: Board, rules: RuleContext, admission: Admission): WaitingOutcome {
  const { survey, simulation } = board;
  const outcome: WaitingOutcome = { drains: [], cancelled: [], homeless: [] };
  const waiting = survey.nodes.filter(isMember).filter(({ record }) => record?.phase === 'waiting');
  for (const { node } of waiting) board.close(node.name);

  for (const member of waiting) {
    const { node, record } = member;
    if (!record) continue;
    const giveUp = (message: string, pod?: string): void => {
      outcome.cancelled.push(cancellationOf(member, { reason: 'ReplacementAbandoned', message, pod, isFailure: true }));
    };
    const reason = reasonToGiveUp(member, record, survey.nowMs);
    if (reason !== undefined) {
      giveUp(reason);
      continue;
    }
    const pods = board.podsToRehome(node.name);
    const checkpoint = simulation.checkpoint();
    const homeless = relocate(board, node.name, pods, (pod) => board.placeOnReady(pod));
    const stranded = homeless.filter((pod) => board.placeAnywhere(pod) === undefined);
    if (record.cause === 'rebalance') outcome.homeless.push(...stranded);
    else if (stranded[0]) {
      simulation.rollback(checkpoint);
      giveUp(`No replacement is coming that could take ${podKey(stranded[0])}.`, podKey(stranded[0]));
      continue;
    }
    const { blockers, holds } = admission.objectionsTo(member, true);
    const isBlocked = blockers.length + holds.length + blockersOf(member.pods, rules).length > 0;
    if (homeless.length > 0 || isBlocked || board.awaited.has(node.name) || !leavesEnoughReady(board, member)) continue;
    admission.admit(member);
    outcome.drains.push(removalOf(member, record.cause, record.removalId, 'Its pods now have Ready nodes to go to.'));
  }
  return outcome;
}

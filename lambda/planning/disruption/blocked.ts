import { isQueuedFirst } from '../../model/causes.js';
import { DRAIN_BLOCKED, NO_ROOM, REPAIR_HELD, type Finding } from '../../model/finding.js';
import type { Notice } from '../../model/plan.js';
import { MINUTE_MS } from '../../model/time.js';
import type { PlanState } from '../state/plan-state.js';
import { dueAtMs } from './delays.js';
import type { Reviews } from './pipeline.js';
import { firstObjection, type Objections } from './validate.js';

const ALARM_AFTER_MS = 5 * MINUTE_MS;
/** Whoever turned repair off needs no alarm about it. */
const REPAIR_TURNED_OFF = ['ScaleDownDisabled', 'UnreadyRemovalDisabled'];

/** That no node can be added says more than that one pod has no room. */
function mainObjection(objections: Objections): Finding | undefined {
  return objections.holds.find(({ reason }) => reason === NO_ROOM) ?? firstObjection(objections);
}

/**
 * Names the nodes that have to go and cannot. A manual drain that stays so is given up, so that its operator hears of
 * it. Returns since when each queued drain has been blocked.
 */
export function reviewBlocked(
  state: PlanState,
  reviews: Reviews,
): { notices: Notice[]; blockedSinceMs: Record<string, number> } {
  const { memory, nowMs } = state.cluster;
  const notices: Notice[] = [];
  const blockedSinceMs: Record<string, number> = {};
  for (const [command, objections] of reviews) {
    const { cause, candidates } = command;
    const [candidate] = candidates;
    if (!candidate || !objections.areLasting || !(cause === 'repair' || isQueuedFirst(cause))) continue;
    const { reason = '', message = '', remedy = '' } = mainObjection(objections) ?? {};
    const { view, group } = candidate;
    const about = { node: candidate.name, group: group.name, remedy };
    if (cause === 'repair') {
      const isOff = objections.holds.some((hold) => REPAIR_TURNED_OFF.includes(hold.reason));
      if (isOff || nowMs < dueAtMs(command, candidate)) continue;
      notices.push({
        ...about,
        severity: 'error',
        reason: REPAIR_HELD,
        message: `It is dead, and is not repaired. ${message}`,
      });
      continue;
    }
    // The drains ahead of it may yet free the room or the budget that it lacks.
    const sinceMs = state.budgets.isRollMoving ? nowMs : (memory.blockedSinceMs[view.instance.id] ?? nowMs);
    if (!state.budgets.isRollMoving) blockedSinceMs[view.instance.id] = sinceMs;
    const severity = nowMs - sinceMs < ALARM_AFTER_MS ? 'warning' : 'error';
    notices.push({ ...about, severity, reason: DRAIN_BLOCKED, message: `${command.message} ${message}` });
    if (cause === 'manual' && nowMs - sinceMs > group.options.maxNodeProvisionTimeMs) {
      state.cancelDrain(view, {
        reason,
        message: `${message} ${remedy}`,
        pod: objections.blockers[0]?.pod,
        isFailure: true,
      });
    }
  }
  return { notices, blockedSinceMs };
}

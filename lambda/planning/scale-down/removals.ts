import { finding, type Finding } from '../../model/finding.js';
import type { NodeRemoval } from '../../model/plan.js';
import { isWorkload } from '../../model/pod.js';
import { removalIdOf } from '../../model/record.js';
import { isoTime } from '../../model/time.js';
import { removalOf } from '../running-drains.js';
import { groupOf, type Survey } from '../survey/survey.js';
import type { Member } from '../survey/views.js';
import { ZONE_BALANCE, type Admission } from './admission.js';
import type { Assessment } from './candidates.js';
import { WAIT } from './holds.js';

function timerHolds(survey: Survey, member: Member, sinceMs: number): Finding[] {
  const { options } = groupOf(survey, member);
  const dueAtMs = sinceMs + (member.isReady ? options.scaleDownUnneededTimeMs : options.scaleDownUnreadyTimeMs);
  return survey.nowMs < dueAtMs
    ? [finding('UnneededTime', `It goes at ${isoTime(dueAtMs)} if it stays unneeded.`, WAIT)]
    : [];
}

function describe(member: Member): string {
  if (!member.isReady) return 'The node is unready, and unneeded.';
  if (!member.pods.some(isWorkload)) return 'The node is empty.';
  return `The node is ${String(Math.round(100 * member.utilization))}% used, and its pods fit elsewhere.`;
}

/** Starts the drains that are due and allowed, and notes on each other assessment what it waits for. */
export function startRemovals(
  survey: Survey,
  assessments: readonly Assessment[],
  admission: Admission,
  holdsByGroup: ReadonlyMap<string, readonly Finding[]>,
): NodeRemoval[] {
  let due = assessments.flatMap((assessment) => {
    const { member, blockers, holds, unneededSinceMs } = assessment;
    if (unneededSinceMs === undefined) return [];
    holds.push(...timerHolds(survey, member, unneededSinceMs), ...(holdsByGroup.get(member.groupName) ?? []));
    return blockers.length + holds.length === 0 ? [{ ...assessment, unneededSinceMs }] : [];
  });

  const removals: NodeRemoval[] = [];
  // A removal in one zone can free the next in another, so nodes held by zone balance get further turns.
  for (let startedBefore = -1; startedBefore < removals.length;) {
    startedBefore = removals.length;
    due = due.filter(({ member, blockers, holds, unneededSinceMs }) => {
      const objections = admission.objectionsTo(member);
      blockers.splice(0, Infinity, ...objections.blockers);
      holds.splice(0, Infinity, ...objections.holds);
      if (blockers.length + holds.length > 0) return holds.includes(ZONE_BALANCE);
      admission.admit(member);
      removals.push(removalOf(member, 'unneeded', removalIdOf(member.instance.id, unneededSinceMs), describe(member)));
      return false;
    });
  }
  return removals;
}

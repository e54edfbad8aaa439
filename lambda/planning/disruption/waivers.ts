import { CAUSES, isQueuedFirst, isRoll } from '../../model/causes.js';
import { NO_PLACE_TO_MOVE, NO_ROOM, TAKES_OTHER_PODS, type Finding } from '../../model/finding.js';
import { UNKNOWN_STATE } from '../../model/group.js';
import { OPTED_OUT } from '../../model/node-marks.js';
import { SET_ASIDE } from '../../model/set-aside.js';
import { ON_DEMAND_BASE } from '../../policy/on-demand-base.js';
import { ZONE_BALANCE } from '../../policy/zone-balance.js';
import { MINIMUM_REASONS } from '../state/minimums.js';
import type { Command } from './command.js';

type Heeds = (found: Finding) => boolean;

/** Which of the gate's objections apply to a command. */
export interface Waivers {
  readonly heedsBlocker: Heeds;
  readonly heedsHold: Heeds;
}

const only =
  (reasons: readonly string[]): Heeds =>
  ({ reason }) =>
    reasons.includes(reason);
const allBut =
  (reasons: readonly string[]): Heeds =>
  ({ reason }) =>
    !reasons.includes(reason);

/** The group keeps its size or refills its zones, if it has to. */
const SIZE_HOLDS = [ZONE_BALANCE.reason, ...MINIMUM_REASONS];
const PACING_HOLDS = ['Cooldown', 'HeadroomLost'];
/** What makes one node of a group wait for the last to be replaced, where its pods had no room to go to. */
export const SUCCESSION_HOLDS = { waiting: 'OneAtATime', failing: 'ReplacementFailing' } as const;

/** Scale-down's own settings and rests do not hold what an operator or AWS has asked for. */
function requestWaivers({ cause, record, urgency, candidates }: Command): Waivers {
  const succession = Object.values(SUCCESSION_HOLDS);
  if (urgency === 'due') return { heedsBlocker: only([]), heedsHold: only([]) };
  if (urgency === 'pressing') return { heedsBlocker: only([]), heedsHold: only(succession) };
  const heedsBlocker = allBut(record?.consent?.disrupts ? [NO_PLACE_TO_MOVE] : []);
  const calendar = cause === 'manual' ? 'Paused' : 'NoDisruptionWindow';
  const setAside = record?.consent?.disrupts ? [] : [SET_ASIDE];
  const isOperators = cause === 'manual' || record?.consent !== undefined;
  if (isOperators && candidates.every(({ isDead }) => isDead))
    return { heedsBlocker, heedsHold: only(['Paused', ...setAside]) };
  const turns = ['ReplacementQueued', 'Parallelism', 'DisruptionBudget', 'GroupUnreadable', UNKNOWN_STATE];
  const room = record?.consent?.disrupts ? [] : [NO_ROOM, TAKES_OTHER_PODS.reason];
  return {
    heedsBlocker,
    heedsHold: only([...succession, ...turns, ...room, ...setAside, calendar, 'DrainBackoff', OPTED_OUT.reason]),
  };
}

function waivedHolds({ cause, candidates, replacement, record }: Command): readonly string[] {
  if (cause === 'repair')
    return [...SIZE_HOLDS, ...PACING_HOLDS, 'NoDisruptionWindow', 'Parallelism', 'DisruptionBudget'];
  const { ending } = CAUSES[cause];
  // The instance has to go, so the holds that only slow or forbid shrinking do not apply either.
  if (ending === 'evacuate') return [...SIZE_HOLDS, ...PACING_HOLDS, 'ScaleDownDisabled'];
  if (!isRoll(cause)) return [];
  const replacedAtMs = candidates[0]?.group.memory.replacedAtMs ?? 0;
  const keepsSize = record ? replacedAtMs >= record.createdAtMs : Boolean(replacement?.leastNodes);
  // The group's own minimum always holds, since the drain could not end below it.
  const minimums = keepsSize ? MINIMUM_REASONS.filter((reason) => reason !== 'MinSize') : [];
  return [ZONE_BALANCE.reason, ON_DEMAND_BASE.reason, 'Cooldown', ...minimums];
}

export function waiversOf(command: Command): Waivers {
  return isQueuedFirst(command.cause)
    ? requestWaivers(command)
    : { heedsBlocker: allBut([]), heedsHold: allBut(waivedHolds(command)) };
}

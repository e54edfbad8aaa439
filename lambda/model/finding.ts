/** Why something is so, and what would change it. `reason` is a stable word for programs. */
export interface Finding {
  readonly reason: string;
  readonly message: string;
  readonly remedy: string;
}

export const NOTHING_TO_DO = 'Nothing to do.';

export function finding(reason: string, message: string, remedy: string): Finding {
  return { reason, message, remedy };
}

export function asSentence(clause: string): string {
  return `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
}

export function counted(count: number, noun: string): string {
  return `${String(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export const WAIT = 'Wait.';

/** For lists written as `[condition && finding(...), ...]`. */
export function findingsAmong(entries: readonly (Finding | false | undefined)[]): Finding[] {
  return entries.filter((entry) => entry !== false && entry !== undefined);
}

export const NO_PLACE_TO_MOVE = 'NoPlaceToMovePods';
export const NOT_MODELLED = 'NotModelled';
export const NO_ROOM = 'NoRoom';
export const MAX_HOURLY_COST = 'MaxHourlyCost';
export const COST_UNKNOWN = 'CostUnknown';
export const DRAIN_BLOCKED = 'DrainBlocked';
export const REPAIR_HELD = 'RepairHeld';

export const TAKES_OTHER_PODS = finding(
  'TakesOtherPods',
  'Pods from other nodes that are to go need its room.',
  NOTHING_TO_DO,
);

/** The hold of a node, and the notice of a plan, that the work limit did not reach the end of. */
export const WORK_LIMIT = 'WorkLimit';

/** The gate's hold, and what a drain that it holds waits for. */
export const AWAITING_ROOM = finding('AwaitingRoom', 'Its pods run on until they have room.', WAIT);

/** What a cause of removal means. The planner, a running drain and the command line all read it from here. */
interface CauseRules {
  /**
   * - `voluntary`: Ebbtide's own choice. It obeys blockers and holds, and gives way to a pod that needs the node.
   * - `required`: the instance goes unless a drain rule objects or an operator cancels.
   * - `interruption`: AWS takes the instance, drained or not.
   */
  readonly kind: 'voluntary' | 'required' | 'interruption';
  /**
   * When the node's pods get their room.
   * - `existing`: Ready nodes have it already.
   * - `before-taint`: the replacement launches first, while the record is `waiting`.
   * - `before-eviction`: the record is `queued` until its turn. Then the node is tainted as its replacement launches.
   * - `meanwhile`: the node is tainted at once, and room is bought while it drains.
   */
  readonly room: 'existing' | 'before-taint' | 'before-eviction' | 'meanwhile';
  /**
   * What becomes of the group's desired capacity.
   * - `shrink`: it falls. The drain is given up if the group's minimum or zone balance forbids that.
   * - `renew`: the same, except that the group refills a zone that would be left short.
   * - `evacuate`: it falls if it may, and otherwise the group replaces the instance.
   * - `replace`: it stays as it is.
   */
  readonly ending: 'shrink' | 'renew' | 'evacuate' | 'replace';
  /**
   * - `optional`: it counts against `--disruption-budget`, if that is set.
   * - `roll`: it also counts while it waits for its replacement, and has a default budget.
   */
  readonly budget: 'none' | 'optional' | 'roll';
  /** Pods are moved only to lower the bill, or to reach a preferred group. */
  readonly isOptimizing: boolean;
}

export type DrainCause = keyof typeof TABLE;

// prettier-ignore
const TABLE = {
  'unneeded':          { kind: 'voluntary',    room: 'existing',        ending: 'shrink',   budget: 'optional', isOptimizing: true },
  'adopted':           { kind: 'voluntary',    room: 'existing',        ending: 'shrink',   budget: 'optional', isOptimizing: false },
  'cheaper':           { kind: 'voluntary',    room: 'before-taint',    ending: 'shrink',   budget: 'optional', isOptimizing: true },
  'preferred-group':   { kind: 'voluntary',    room: 'before-taint',    ending: 'shrink',   budget: 'optional', isOptimizing: true },
  'drift':             { kind: 'voluntary',    room: 'before-taint',    ending: 'renew',    budget: 'roll',     isOptimizing: false },
  'max-age':           { kind: 'voluntary',    room: 'before-taint',    ending: 'renew',    budget: 'roll',     isOptimizing: false },
  'rebalance':         { kind: 'voluntary',    room: 'before-taint',    ending: 'evacuate', budget: 'optional', isOptimizing: false },
  'unregistered':      { kind: 'required',     room: 'meanwhile',       ending: 'shrink',   budget: 'none',     isOptimizing: false },
  'repair':            { kind: 'required',     room: 'meanwhile',       ending: 'evacuate', budget: 'none',     isOptimizing: false },
  'manual':            { kind: 'required',     room: 'before-eviction', ending: 'evacuate', budget: 'roll',     isOptimizing: false },
  'maintenance':       { kind: 'interruption', room: 'before-eviction', ending: 'evacuate', budget: 'roll',     isOptimizing: false },
  'spot-interruption': { kind: 'interruption', room: 'meanwhile',       ending: 'evacuate', budget: 'none',     isOptimizing: false },
  'lifecycle-hook':    { kind: 'interruption', room: 'meanwhile',       ending: 'replace',  budget: 'none',     isOptimizing: false },
} as const;

export const CAUSES: Readonly<Record<DrainCause, CauseRules>> = TABLE;

export function isVoluntary(cause: DrainCause): boolean {
  return CAUSES[cause].kind === 'voluntary';
}

export function isInterruption(cause: DrainCause): boolean {
  return CAUSES[cause].kind === 'interruption';
}

export function launchesFirst(cause: DrainCause): boolean {
  return CAUSES[cause].room === 'before-taint';
}

/** Asked for from outside the planner, which then gives it its turn. */
export function isQueuedFirst(cause: DrainCause): boolean {
  return CAUSES[cause].room === 'before-eviction';
}

/** Replaces nodes with cheaper or preferred ones. */
export function isSwap(cause: DrainCause): boolean {
  return CAUSES[cause].isOptimizing && launchesFirst(cause);
}

export function isRoll(cause: DrainCause): boolean {
  return CAUSES[cause].budget === 'roll';
}

/** The node itself is unwanted, and not just its capacity. So it is cordoned for its batch pods to run out. */
export function mustGo(cause: DrainCause): boolean {
  return CAUSES[cause].ending !== 'shrink';
}

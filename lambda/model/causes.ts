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
   * - `before-eviction`: the node is tainted at once, and evictions wait for the nodes that are on their way.
   * - `meanwhile`: nothing waits for it.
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
  /** Counts against `--disruption-budget`. */
  readonly isBudgeted: boolean;
  /** Pods are moved only to lower the bill, or to reach a preferred group. */
  readonly isOptimizing: boolean;
}

export type DrainCause = keyof typeof TABLE;

// prettier-ignore
const TABLE = {
  'unneeded':          { kind: 'voluntary',    room: 'existing',        ending: 'shrink',   isBudgeted: true,  isOptimizing: true },
  'adopted':           { kind: 'voluntary',    room: 'existing',        ending: 'shrink',   isBudgeted: true,  isOptimizing: false },
  'cheaper':           { kind: 'voluntary',    room: 'before-taint',    ending: 'shrink',   isBudgeted: true,  isOptimizing: true },
  'preferred-group':   { kind: 'voluntary',    room: 'before-taint',    ending: 'shrink',   isBudgeted: true,  isOptimizing: true },
  'drift':             { kind: 'voluntary',    room: 'before-taint',    ending: 'renew',    isBudgeted: true,  isOptimizing: false },
  'max-age':           { kind: 'voluntary',    room: 'before-taint',    ending: 'renew',    isBudgeted: true,  isOptimizing: false },
  'rebalance':         { kind: 'voluntary',    room: 'before-taint',    ending: 'evacuate', isBudgeted: true,  isOptimizing: false },
  'unregistered':      { kind: 'required',     room: 'meanwhile',       ending: 'shrink',   isBudgeted: false, isOptimizing: false },
  'repair':            { kind: 'required',     room: 'meanwhile',       ending: 'evacuate', isBudgeted: false, isOptimizing: false },
  'manual':            { kind: 'required',     room: 'before-eviction', ending: 'evacuate', isBudgeted: false, isOptimizing: false },
  'maintenance':       { kind: 'interruption', room: 'before-eviction', ending: 'evacuate', isBudgeted: false, isOptimizing: false },
  'spot-interruption': { kind: 'interruption', room: 'meanwhile',       ending: 'replace',  isBudgeted: false, isOptimizing: false },
  'lifecycle-hook':    { kind: 'interruption', room: 'meanwhile',       ending: 'replace',  isBudgeted: false, isOptimizing: false },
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

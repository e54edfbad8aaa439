import type { MayBeSetAside } from './set-aside.js';

/** What decides whether a rolling restart can move a Deployment's only pod with no gap. */
export interface Deployment extends MayBeSetAside {
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion: string;
  /** Rises with each change to its spec. */
  readonly generation: number;
  readonly replicas: number;
  /** An operator that owns it would revert the restart. */
  readonly hasOwner: boolean;
  readonly isPaused: boolean;
  /** Its controller has seen the latest spec, and every replica is of that spec and available. */
  readonly isRolledOut: boolean;
  /** Pods of an earlier template remain, not counting those that are ending. */
  readonly hasOldPods: boolean;
  /** A rolling update whose `maxUnavailable` resolves to 0, so the old pod stays until the new one is Ready. */
  readonly startsSuccessorFirst: boolean;
  /** It or its pod template is annotated `ebbtide/restart: "false"`. */
  readonly optsOutOfRestart: boolean;
  /** The template's `ebbtide/restarted-for` annotation: the removal id of the drain that last restarted it. */
  readonly restartedFor?: string;
}

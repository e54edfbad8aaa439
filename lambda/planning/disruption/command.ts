import type { DrainCause } from '../../model/causes.js';
import type { Finding } from '../../model/finding.js';
import type { NodeRemoval } from '../../model/plan.js';
import { needsEviction, podKey } from '../../model/pod.js';
import type { DeletionRecord } from '../../model/record.js';
import type { packForPrice } from '../provisioning/look-ahead.js';
import type { ScalableGroup } from '../state/groups.js';
import type { ManagedNode } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';
import type { Candidate } from './candidates.js';

/** How a command may get new nodes for the pods that it moves. */
export interface Replacement {
  readonly groups: readonly ScalableGroup[];
  /** Chooses among the groups. `pack` if not given. */
  readonly packer?: typeof packForPrice;
  /** Every pod goes to a new node, even where another has room. */
  readonly skipsExistingRoom?: boolean;
  /** The first group launches at least this many nodes, even for no pod. */
  readonly leastNodes?: number;
}

/** A proposal to remove some nodes. `simulate` says what it would do, and `validate` whether it may. */
export interface Command {
  readonly cause: DrainCause;
  readonly candidates: readonly Candidate[];
  readonly message: string;
  /** Without one, nothing is launched. */
  readonly replacement?: Replacement;
  /** What the method itself knows to be in the way. */
  readonly holds?: readonly Finding[];
  /** The command starts only once its node has been unneeded for long enough, counted from this time. */
  readonly unneededSinceMs?: number;
  /** Tried after the commands of every method, so that it takes no turn or room that those could use. */
  readonly goesLast?: boolean;
  /** Set for a command that an earlier plan, an operator or AWS has begun. */
  readonly record?: DeletionRecord;
}

/** Proposes a command for whatever it wants gone, best first, even if something keeps it: the verdict then says what. */
export type Method = (state: PlanState, candidates: readonly Candidate[]) => Command[];

export function removalOf(view: ManagedNode, cause: DrainCause, removalId: string, message: string): NodeRemoval {
  return {
    node: view.node.name,
    instanceId: view.instance.id,
    group: view.groupName,
    removalId,
    cause,
    message,
    dollarsPerHour: view.dollarsPerHour,
    pods: view.pods.filter(needsEviction).map(podKey),
  };
}

import type { DrainCause } from '../../model/causes.js';
import { getOrAdd } from '../../model/collections.js';
import { findingsAmong, type Finding } from '../../model/finding.js';
import { isKubeletReady } from '../../model/node.js';
import type { Blocker, NodeRemoval } from '../../model/plan.js';
import { needsEviction, podKey } from '../../model/pod.js';
import type { DeletionRecord } from '../../model/record.js';
import type { Urgency } from '../../policy/deadlines.js';
import { waitsForCompletion } from '../../policy/drain-rules/annotation.js';
import { growthHold } from '../provisioning/availability.js';
import type { Packer } from '../provisioning/packing.js';
import { isScalable, type GroupView, type ScalableGroup } from '../state/groups.js';
import type { ManagedNode } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';
import type { Candidate } from './candidates.js';
import { wastedDollarsPerHour } from './savings.js';

/** How a command may get new nodes for the pods that it moves. */
export interface Replacement {
  readonly groups: readonly ScalableGroup[];
  /** Chooses among the groups. `pack` if not given. */
  readonly packer?: Packer;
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
  readonly blockers?: readonly Blocker[];
  /** The command starts only once its node has been unneeded for long enough, counted from this time. */
  readonly unneededSinceMs?: number;
  /** Tried after the commands of every method, so that it takes no turn or room that those could use. */
  readonly goesLast?: boolean;
  /** Set for a command that an earlier plan, an operator or AWS has begun. */
  readonly record?: DeletionRecord;
  readonly urgency?: Urgency;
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

/** Dead nodes are left to `repair`. Other unready nodes come first, then the longest unneeded, which keeps the choice steady, then the most wasteful. */
export function inRemovalOrder(state: PlanState, candidates: readonly Candidate[]): Candidate[] {
  const countsByZone = new Map<string, number>();
  // Among equals a group's zones take turns, as zone balance will make them.
  const turnOf = ({ group, view }: Candidate): number => {
    const key = `${group.name} ${view.instance.zone}`;
    const turn = group.group.zones.length > 1 ? (countsByZone.get(key) ?? 0) : 0;
    countsByZone.set(key, turn + 1);
    return turn;
  };
  return candidates
    .filter(({ name, view }) => view.isUnderUsed && isKubeletReady(view.node) && !state.expectedPods.has(name))
    .map((candidate) => ({
      candidate,
      view: candidate.view,
      sinceMs: candidate.timerStartMs('unneededSinceMs'),
      turn: turnOf(candidate),
    }))
    .sort(
      (a, b) =>
        Number(a.view.isReady) - Number(b.view.isReady) ||
        a.sinceMs - b.sinceMs ||
        wastedDollarsPerHour(b.candidate) - wastedDollarsPerHour(a.candidate) ||
        a.turn - b.turn,
    )
    .map(({ candidate }) => candidate);
}

function describeUnneeded({ view, isEmpty }: Candidate): string {
  if (!view.isReady) return 'The node is unready, and unneeded.';
  if (isEmpty) return 'The node is empty.';
  return `The node is ${String(Math.round(100 * view.utilization))}% used, and its pods fit elsewhere.`;
}

/** Removes the node, and launches none. */
export function proposeRemoval(candidate: Candidate): Command {
  const unneededSinceMs = candidate.timerStartMs('unneededSinceMs');
  // A node that waits for a pod to finish may wait for days.
  const goesLast = candidate.blockers.some(waitsForCompletion);
  return {
    cause: 'unneeded',
    candidates: [candidate],
    message: describeUnneeded(candidate),
    unneededSinceMs,
    goesLast,
  };
}

/** Replaces each Ready node within its own group, the oldest first. */
export function proposeRenewals(
  state: PlanState,
  candidates: readonly Candidate[],
  cause: DrainCause,
  message: string,
): Command[] {
  const oldestFirst = candidates
    .filter(({ view }) => view.isReady)
    .sort((a, b) => a.view.node.createdAtMs - b.view.node.createdAtMs);
  const holdsByGroup = new Map<GroupView, Finding[]>();
  const holdsOn = (group: GroupView): Finding[] => findingsAmong([growthHold(state, group)]);
  return oldestFirst.map((candidate): Command => {
    const { view, group } = candidate;
    const holds = getOrAdd(holdsByGroup, group, holdsOn);
    const mustKeepSize = state.minimums.holdOn([view]) !== undefined || state.budgets.wouldUnbalance(view);
    const leastNodes = mustKeepSize ? Math.ceil(view.instance.weight / (group.template?.weight ?? 1)) : 0;
    const replacement = { groups: [group].filter(isScalable), leastNodes };
    return { cause, candidates: [candidate], message, replacement, holds };
  });
}

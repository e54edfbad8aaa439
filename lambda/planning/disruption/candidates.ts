import { mustGo, type DrainCause } from '../../model/causes.js';
import { getOrAdd } from '../../model/collections.js';
import { NOT_MODELLED, type Finding } from '../../model/finding.js';
import { isOptedOut } from '../../model/node-marks.js';
import { isDead, isKubeletReady } from '../../model/node.js';
import type { Blocker } from '../../model/plan.js';
import { isWorkload } from '../../model/pod.js';
import { isPending } from '../../model/record.js';
import { MINUTE_MS } from '../../model/time.js';
import { urgencyOf } from '../../policy/deadlines.js';
import { blockersOf } from '../../policy/drain-rules/all.js';
import { groupOf } from '../state/cluster-state.js';
import type { GroupView } from '../state/groups.js';
import { isManaged, termsOf, type ManagedNode } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';
import { cooldowns, standingHolds, type Cooldowns } from './holds.js';
import { learnedBlockers } from './learned-blockers.js';

/** Longer than a crashed iteration holds the lock. */
const LONGEST_TRUSTED_GAP_MS = 5 * MINUTE_MS;

/** From the last plan that saw the node needed. */
const ONE_OFF_UNNEEDED_TIME_MS = MINUTE_MS;

/** A managed node with what keeps it, whichever method wants it gone. Most are never asked, so the lists are lazy. */
export class Candidate {
  readonly name: string;
  readonly group: GroupView;
  private knownBlockers: Map<DrainCause, readonly Blocker[]> | undefined;

  constructor(
    private readonly state: PlanState,
    readonly view: ManagedNode,
    /** Shared by the nodes of a group. Absent for a node that has a record already. */
    private readonly groupCooldowns?: Cooldowns,
  ) {
    this.name = view.node.name;
    this.group = groupOf(state.cluster, view);
  }

  get isEmpty(): boolean {
    return !this.view.pods.some(isWorkload);
  }

  /** An empty node is kept for pods that may come. Unless demand for it has recurred, that seldom pays. */
  get unneededTimeMs(): number {
    const { view, group } = this;
    const { instanceMemory, settings } = this.state.cluster;
    if (!view.isReady) return group.options.scaleDownUnreadyTimeMs;
    const isOneOff = group.adaptsUnneededTime && this.isEmpty && !instanceMemory[view.instance.id]?.hasRecurringDemand;
    return isOneOff
      ? Math.max(0, ONE_OFF_UNNEEDED_TIME_MS - settings.scanIntervalMs)
      : group.options.scaleDownUnneededTimeMs;
  }

  /** Its last drain failed after it had evicted. */
  get movedPodsInVain(): boolean {
    const { record } = this.view;
    return record?.cancellation?.isFailure === true && record.evictedAtMs !== undefined;
  }

  get isDead(): boolean {
    return isDead(this.view.node, this.state.cluster.nowMs);
  }

  /** A pod of which the plan cannot tell where it would go. A drain's own steps do not see all of these. */
  notModelledFor(cause: DrainCause): Blocker | undefined {
    return this.blockersFor(cause).find(({ reason }) => reason === NOT_MODELLED);
  }

  /** The pods that may not be evicted to shrink the cluster. */
  get blockers(): readonly Blocker[] {
    return this.blockersFor('unneeded');
  }

  blockersFor(cause: DrainCause): readonly Blocker[] {
    const { cluster } = this.state;
    return getOrAdd(
      (this.knownBlockers ??= new Map<DrainCause, readonly Blocker[]>()),
      mustGo(cause) ? cause : 'unneeded',
      () => [
        ...blockersOf(this.view.pods, cluster.rules, termsOf(this.view, cause, cluster.nowMs)),
        ...(cause === 'repair' ? [] : learnedBlockers(cluster, this.view)),
      ],
    );
  }

  /** What keeps the node besides its pods, whatever else the plan removes. */
  get holds(): Finding[] {
    return standingHolds(this.state, this.view, this.group);
  }

  get cooldowns(): readonly Finding[] {
    return (this.groupCooldowns ?? cooldowns(this.state, this.group, true))[this.isEmpty ? 'empty' : 'inUse'];
  }

  /** After a gap with no iterations nobody knows what the node did meanwhile, so its timer starts again. */
  timerStartMs(timer: 'unneededSinceMs' | 'underUsedSinceMs'): number {
    const { snapshot, settings, memory, nowMs } = this.state.cluster;
    const gapMs = nowMs - (snapshot.lastPlannedAtMs ?? nowMs);
    const sinceMs = memory[timer][this.view.instance.id] ?? nowMs;
    const isInterrupted =
      gapMs > LONGEST_TRUSTED_GAP_MS + settings.scanIntervalMs || sinceMs < (this.view.record?.closedAtMs ?? 0);
    return isInterrupted ? nowMs : sinceMs;
  }
}

/** Maintenance that is far off is no reason to take a dead node sooner, or with less care, than a repair would. */
export function isLeftToRepair({ node, pods, record, condition }: ManagedNode, nowMs: number): boolean {
  const isUnasked = record?.phase === 'queued' && record.cause === 'maintenance' && !record.consent;
  return (
    isUnasked &&
    condition === 'unready' &&
    !isKubeletReady(node) &&
    !isOptedOut(node) &&
    urgencyOf(pods, record, nowMs) === 'distant'
  );
}

/** The started nodes that are not on their way out, opted out or kept as spares. */
export function findCandidates(state: PlanState): Candidate[] {
  const cooldownsOf = new Map(state.cluster.groups.map((group) => [group.name, cooldowns(state, group, false)]));
  return state.cluster.nodes
    .filter(isManaged)
    .filter(({ condition, node }) => condition === 'unready' || (condition === 'ready' && !state.spare.has(node.name)))
    .filter(
      (view) =>
        (!(view.record && isPending(view.record)) || isLeftToRepair(view, state.cluster.nowMs)) &&
        !isOptedOut(view.node),
    )
    .map((view) => new Candidate(state, view, cooldownsOf.get(view.groupName)));
}

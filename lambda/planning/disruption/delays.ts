import { isQueuedFirst, isRoll } from '../../model/causes.js';
import { sumBy } from '../../model/collections.js';
import { AWAITING_ROOM, finding, findingsAmong, WAIT, type Finding } from '../../model/finding.js';
import { isActive } from '../../model/group.js';
import { isWorkload } from '../../model/pod.js';
import { isOpen } from '../../model/record.js';
import { isoTime } from '../../model/time.js';
import { isRecovering } from '../../policy/availability.js';
import { unreadGroup } from '../provisioning/availability.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { GroupView } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { invitesRebalancing } from '../state/zone-misses.js';
import type { Candidate } from './candidates.js';
import type { Command } from './command.js';
import { repairsOf } from './repair-backoff.js';
import type { Outcome } from './simulate.js';
import { SUCCESSION_HOLDS } from './waivers.js';

const REPLACEMENT_QUEUED = finding(
  'ReplacementQueued',
  'A replacement waits while nodes are bought, and a swap also while another replacement does.',
  WAIT,
);
const REPAIR_QUEUED = finding('RepairQueued', 'A group repairs one node at a time.', WAIT);
const ONE_AT_A_TIME = finding(
  SUCCESSION_HOLDS.waiting,
  'Its pods may go without room, so it waits until the last such node has been replaced.',
  WAIT,
);

function hasNodesComing({ counts }: GroupView): boolean {
  return counts.starting + counts.unregistered > 0;
}

/** The group would be below its minimum of Ready nodes until the nodes on their way have started. */
function awaitsMinimum({ ready, spare }: PlanState, group: GroupView): boolean {
  const readyUnits = sumBy(group.managedNodes, ({ node, instance }) =>
    ready.has(node.name) || spare.has(node.name) ? instance.weight : 0,
  );
  return hasNodesComing(group) && readyUnits < Math.max(group.minSize, group.scheduledMinSize);
}

function isReplacementQueued(state: PlanState, { cause, replacement }: Command, outcome: Outcome | undefined): boolean {
  if (!replacement) return false;
  if (isRoll(cause)) return state.isBuying;
  return (
    state.launches.size > (outcome?.newNodes.length ?? 0) ||
    state.replacements.size > 0 ||
    state.cluster.snapshot.records.some(({ phase }) => phase === 'waiting')
  );
}

/** Until the group has terminated the last repaired node, and started what it launched for it. */
function isRepairing({ cluster, drains }: PlanState, view: GroupView): boolean {
  const isOwn = ({ cause, group }: { cause: string; group: string }): boolean =>
    cause === 'repair' && group === view.name;
  return (
    [...drains.values()].some(isOwn) ||
    cluster.snapshot.records.some((record) => isOwn(record) && isOpen(record)) ||
    (repairsOf(view, cluster) !== undefined && hasNodesComing(view))
  );
}

/** Whether the nodes and pods that the last drain took away have yet to come back. */
function awaitsSuccession(state: PlanState, { view, group }: Candidate): boolean {
  const { rules } = state.cluster;
  const workloads = view.pods.filter(isWorkload).flatMap((pod) => rules.workloadOf(pod) ?? []);
  return (
    state.budgets.isRollMoving ||
    state.isBuying ||
    hasNodesComing(group) ||
    group.managedNodes.some(({ condition, instance }) => condition === 'leaving' && isActive(instance)) ||
    workloads.some((workload) => isRecovering(rules.availabilityOf(workload)))
  );
}

/** Its pods are evicted whether or not they have room. */
export function isDisruptive({ record, urgency }: Command, outcome: Outcome | undefined): boolean {
  return record?.consent?.disrupts === true || (urgency === 'pressing' && Boolean(outcome?.stranded.length));
}

/** The group replaced a spot instance that AWS took first, although its pods had been given room already. */
function replacesSpot({ snapshot }: ClusterState, { view, group }: Candidate): boolean {
  return snapshot.records.some(
    (record) =>
      record.cause === 'spot-interruption' &&
      record.group === group.name &&
      !record.isDecremented &&
      (record.closedAtMs ?? Infinity) <= view.node.createdAtMs,
  );
}

/** An empty node that no demand brought about, and that so waits for no timer. */
function isSurplus({ cluster }: PlanState, candidate: Candidate): boolean {
  const { view, group, isEmpty } = candidate;
  return (
    isEmpty && view.isReady && (replacesSpot(cluster, candidate) || invitesRebalancing(cluster, group, view.instance))
  );
}

export function dueAtMs(
  { cause, unneededSinceMs = -Infinity }: Command,
  { view, group, unneededTimeMs }: Candidate,
): number {
  if (cause === 'repair') return view.node.readyChangedAtMs + group.options.scaleDownUnreadyTimeMs;
  return unneededSinceMs + unneededTimeMs;
}

/** The objections that pass with time. */
export function delays(state: PlanState, command: Command, outcome: Outcome | undefined): Finding[] {
  const { cause, record } = command;
  const isQueued = isReplacementQueued(state, command, outcome);
  return command.candidates.flatMap((candidate) => {
    const { group } = candidate;
    const atMs = dueAtMs(command, candidate);
    const condition = cause === 'repair' ? 'unready' : 'unneeded';
    const timers = [
      state.cluster.nowMs < atMs &&
        finding('UnneededTime', `It may go from ${isoTime(atMs)}, if it stays ${condition}.`, WAIT),
      ...(isQueuedFirst(cause) ? [] : candidate.cooldowns),
    ];
    const lacksRoom = (): boolean => Boolean(outcome?.awaitedGroups.size) || awaitsMinimum(state, group);
    return findingsAmong([
      ...(cause === 'unneeded' && isSurplus(state, candidate) ? [] : timers),
      group.group.readError !== undefined && unreadGroup(group.group.readError),
      isQueued && REPLACEMENT_QUEUED,
      cause === 'repair' && isRepairing(state, group) && REPAIR_QUEUED,
      isDisruptive(command, outcome) && awaitsSuccession(state, candidate) && ONE_AT_A_TIME,
      record?.phase === 'waiting' && lacksRoom() && AWAITING_ROOM,
    ]);
  });
}

import type { Settings } from '../../config/settings.js';
import { COST_UNKNOWN, MAX_HOURLY_COST, NOT_MODELLED, NOTHING_TO_DO, WAIT } from '../../model/finding.js';
import type { GroupRefusal, PodOutcome, PodVerdict } from '../../model/plan.js';
import { DEFAULT_SCHEDULER, isTerminating, type Pod } from '../../model/pod.js';
import { setAsideFinding } from '../../model/set-aside.js';
import { formatDuration, MINUTE_MS } from '../../model/time.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import { DEVICE_SHORTFALLS } from '../../scheduling/devices/rejections.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { PlanState } from '../state/plan-state.js';

export type PodDecision = Omit<PodVerdict, 'pod' | 'uid' | 'pendingSeconds'>;

function decision(outcome: PodOutcome, message: string, remedy = NOTHING_TO_DO): PodDecision {
  return { outcome, message, remedy };
}

const FARGATE_SCHEDULER = 'fargate-scheduler';

/** Its scheduler has tried to place it and failed, or the settings say not to wait for that. */
function countsAsRefused({ unscheduledReason, schedulerName }: Pod, { bypassedSchedulerNames }: Settings): boolean {
  const isRefused = unscheduledReason === 'Unschedulable' || unscheduledReason === 'SchedulerError';
  return isRefused || bypassedSchedulerNames.includes(schedulerName);
}

/** Volcano has found the pod a node, and binds it once the rest of its gang has room too. */
export function awaitsGang({ unscheduledReason }: Pod): boolean {
  return unscheduledReason === 'Schedulable';
}

function queued({ schedulerName, unscheduledReason }: Pod): PodDecision {
  const state = unscheduledReason === undefined ? 'has not judged it' : `holds it back as ${unscheduledReason}`;
  return decision(
    'queued',
    `Its scheduler, ${schedulerName}, ${state}, so it takes no room and buys no node.`,
    `If this lasts, check that ${schedulerName} is running, and that the pod's queue has quota left.`,
  );
}

export function keepsNode(pod: Pod, node: string): PodDecision {
  const { message, ...rest } = queued(pod);
  return { ...rest, message: `${message} It keeps ${node} until it is as old as --max-node-provision-time.`, node };
}

/** The scheduler leaves such a pod alone, and a quota may keep its claim from being generated for days. */
function awaitsClaim({ resourceClaims, createdAtMs }: Pod): PodDecision | undefined {
  // A pod that is only written in a file is judged by its template.
  if (createdAtMs === 0) return undefined;
  const entry = resourceClaims?.find(({ claimName }) => claimName === undefined);
  const remedy = "If this lasts, read the pod's Events: its template may be missing, or a quota spent.";
  return entry && decision('waiting', `Its claim ${entry.name} has not been generated from its template yet.`, remedy);
}

/** The decision for a pod that neither reserves room nor buys any. */
export function exemption(pod: Pod, { settings }: ClusterState): PodDecision | undefined {
  const { allowedSchedulerNames } = settings;
  if (isTerminating(pod)) return decision('ignored', 'The pod is being deleted.');
  if (pod.isDaemon) return decision('ignored', 'A DaemonSet pod belongs to one node, so no other node would help.');
  if (pod.schedulerName === FARGATE_SCHEDULER)
    return decision('ignored', 'Fargate starts a node of its own for the pod.');
  if (pod.setAside) {
    const { message, remedy } = setAsideFinding(pod.setAside);
    return decision('not-modelled', `${message} It buys no node.`, remedy);
  }
  if (pod.isGated) return decision('gated', 'A scheduling gate holds the pod.', 'Remove the gate.');
  if (allowedSchedulerNames.length > 0 && !allowedSchedulerNames.includes(pod.schedulerName)) {
    return decision(
      'ignored',
      `Its scheduler, ${pod.schedulerName}, is not allowed.`,
      'Add it to --allowed-scheduler-names.',
    );
  }
  if (isExpendable(pod, settings)) {
    const message = `Its priority, ${String(pod.priority)}, is below the cutoff, so it buys no node.`;
    return decision('expendable', message, 'Raise its priority, or lower --expendable-pods-priority-cutoff.');
  }
  // The default scheduler judges every pod within moments. Another may hold one back for days, or not run at all.
  if (pod.schedulerName !== DEFAULT_SCHEDULER && !countsAsRefused(pod, settings)) return queued(pod);
  if (pod.needs.unmodelled.length === 0) return countsAsRefused(pod, settings) ? undefined : awaitsClaim(pod);
  const message = `Ebbtide cannot judge ${pod.needs.unmodelled.join(' or ')}, so it buys no node for this pod.`;
  return decision('not-modelled', message, "Grow the group by hand, or raise the group's minimum.");
}

/** Why a pod that fits nowhere may not buy a node yet. */
export function waitBeforeBuying(pod: Pod, { settings, nowMs }: ClusterState): PodDecision | undefined {
  if (!countsAsRefused(pod, settings)) {
    const remedy = `If this lasts, check that the scheduler ${pod.schedulerName} is running.`;
    return decision('waiting', 'The scheduler has not judged the pod yet.', remedy);
  }
  const delayMs = Math.max(settings.newPodScaleUpDelayMs, pod.scaleUpDelayMs ?? 0);
  if (delayMs === 0 || nowMs - pod.createdAtMs >= delayMs) return undefined;
  return decision('waiting', `The pod is younger than its scale-up delay of ${formatDuration(delayMs)}.`);
}

export function inFlight(node: string): PodDecision {
  const remedy = "If this lasts, read the Events of the pod's volume claims.";
  return {
    ...decision('in-flight', `The scheduler is binding the pod to ${node}, which is kept for it.`, remedy),
    node,
  };
}

export function awaitsNodeOf(group: string): PodDecision {
  return { ...decision('fits-upcoming-node', `A node of ${group} is on its way.`), group };
}

export function awaitsProbe(group: string): PodDecision {
  const message = `The pod may just fit a node of ${group}. One is on its way, and will show whether it does.`;
  return { ...decision('fits-upcoming-node', message), group };
}

export function placed(state: PlanState, pod: Pod, node: string): PodDecision {
  const group = state.groupOfNewNode.get(node)?.name;
  if (group !== undefined) return awaitsNodeOf(group);
  const isOverdue = pod.unscheduledReason !== undefined && state.cluster.nowMs - pod.createdAtMs > 2 * MINUTE_MS;
  const remedy = isOverdue ? "If the scheduler goes on refusing it, read the pod's Events for its reason." : undefined;
  return { ...decision('fits-existing-node', `The pod fits on ${node}.`, remedy), node };
}

export function cancelsDrain(node: string): PodDecision {
  return {
    ...decision('cancels-drain', `The pod fits only on ${node}, so the drain of that node is cancelled.`),
    node,
  };
}

export function triggersScaleUp(group: string): PodDecision {
  return {
    outcome: 'triggers-scale-up',
    message: `A new node of ${group} is planned for it.`,
    remedy: NOTHING_TO_DO,
    group,
  };
}

export const DEFERRED = decision(
  'deferred',
  'More pods are pending than one plan can judge, and this one was not reached. Later iterations go on from here.',
  WAIT,
);

const CIRCUMSTANCES = new Set([
  'MaxSize',
  'ClusterLimit',
  MAX_HOURLY_COST,
  COST_UNKNOWN,
  'Backoff',
  'PurchasesDidNotHelp',
  'ZoneOutOfReach',
  'ZoneNotLaunching',
]);

export function refused(groups: readonly GroupRefusal[], omittedGroups?: number): PodDecision {
  // A group that would suit the pod but for its circumstances is the one to act on.
  const closest =
    groups.find(({ reason }) => CIRCUMSTANCES.has(reason)) ??
    groups.find(({ reason }) => reason === NOT_MODELLED) ??
    groups.find(({ reason }) => DEVICE_SHORTFALLS.includes(reason)) ??
    groups[0];
  const message = closest
    ? `The pod fits no node, and no group can grow for it. ${closest.group}: ${closest.message}`
    : 'The pod fits no node, and no group is known.';
  return {
    outcome: closest?.reason === NOT_MODELLED ? 'not-modelled' : 'no-group-fits',
    message,
    remedy: closest?.remedy ?? 'Check the discovery tags.',
    groups,
    omittedGroups,
  };
}

const SERVED_OUTCOMES = new Set<PodOutcome>([
  'fits-existing-node',
  'fits-upcoming-node',
  'cancels-drain',
  'triggers-scale-up',
  'waiting',
  'deferred',
]);

/** The pod has room, or gets it once a delay, a limit or a backoff allows. */
export function isBeingServed({ outcome, groups = [] }: PodDecision): boolean {
  return SERVED_OUTCOMES.has(outcome) || groups.some(({ reason }) => CIRCUMSTANCES.has(reason));
}

/** What the plan has decided for each unbound pod. */
export type PodDecisions = Map<Pod, PodDecision>;

import { sumBy } from '../../model/collections.js';
import { asSentence, counted, finding, type Finding } from '../../model/finding.js';
import type { GroupRefusal } from '../../model/plan.js';
import type { Pod } from '../../model/pod.js';
import { isoTime } from '../../model/time.js';
import type { ClusterState } from '../state/cluster-state.js';
import { isScalable, type GroupView, type ScalableGroup } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { MAX_FUTILE_SCALE_UPS } from './futile-scale-ups.js';

export function clusterUnhealthy({ groups }: ClusterState): Finding {
  const unready = sumBy(groups, ({ counts }) => counts.unready);
  const message = `The managed groups have ${counted(unready, 'unready node')}, so scaling is stopped in both directions.`;
  return finding('ClusterUnhealthy', message, 'Repair or remove the unready nodes.');
}

export function unreadGroup(readError: string): Finding {
  return finding('GroupUnreadable', `The group could not be read: ${readError}`, 'Run `ebbtide doctor`.');
}

export function unknownTemplate({ group }: GroupView): Finding {
  const message = group.missing ?? 'Nothing says what a new node of the group would be.';
  return finding('TemplateUnknown', message, 'Supply the missing piece.');
}

/** Why the group may not grow now, whatever the pod and the limits. */
export function unavailability(view: GroupView, cluster: ClusterState): Finding | undefined {
  const { group, backoff, launchFailure } = view;
  if (!cluster.isHealthy) return clusterUnhealthy(cluster);
  if (!cluster.settings.scaleUpFromZero && cluster.counts.ready === 0) {
    return finding('NoReadyNode', 'The cluster has no ready node.', 'Set --scale-up-from-zero=true.');
  }
  if (group.readError !== undefined) return unreadGroup(group.readError);
  if (!view.template) return unknownTemplate(view);
  if (group.suspendedProcesses.includes('Launch')) {
    return finding('LaunchSuspended', "The group's Launch process is suspended.", 'Resume the process.');
  }
  const remedy = 'Fix what AWS reports, or add a group of other instance types.';
  if (backoff) return finding('Backoff', `Backed off until ${isoTime(backoff.untilMs)}: ${backoff.message}`, remedy);
  if (launchFailure !== undefined) return finding('Backoff', `Launches are failing: ${launchFailure}`, remedy);
  if (view.isHealthy) return undefined;
  return finding('GroupUnhealthy', `The group has ${counted(view.counts.unready, 'unready node')}.`, 'Repair them.');
}

/** Why the group cannot launch one more node now. */
export function growthHold({ cluster, quotas }: PlanState, group: GroupView): Finding | undefined {
  return unavailability(group, cluster) ?? (isScalable(group) ? quotas.limitOn(group) : undefined);
}

export function availableGroups(cluster: ClusterState): ScalableGroup[] {
  return cluster.groups.filter(isScalable).filter((group) => unavailability(group, cluster) === undefined);
}

const FUTILE = finding(
  'PurchasesDidNotHelp',
  `${String(MAX_FUTILE_SCALE_UPS)} nodes were added for this pod, and it could use none of them.`,
  "Give each zone a group of its own, and check that the group's tags describe its nodes.",
);

const ZONE_UNCERTAIN = finding(
  'ZoneUncertain',
  'The group spans zones, and a group that is sure to suit the pod comes first.',
  'Give each zone a group of its own.',
);

function refusalOf(state: PlanState, pod: Pod, group: GroupView, exhausted: readonly string[]): Finding {
  if (!isScalable(group)) return unavailability(group, state.cluster) ?? unknownTemplate(group);
  const rejections = group.template.zones.map((zone) =>
    state.whatIf(() => state.simulation.check(pod, state.addSimulatedNode(zone))),
  );
  const rejection = rejections.includes(undefined) ? undefined : rejections[0];
  return (
    (rejection && { ...rejection, message: asSentence(rejection.message) }) ??
    unavailability(group, state.cluster) ??
    state.quotas.limitOn(group) ??
    (exhausted.includes(group.name) ? FUTILE : ZONE_UNCERTAIN)
  );
}

/** Why each group cannot help the pod. */
export function refusalsOf(state: PlanState, pod: Pod, exhausted: readonly string[]): GroupRefusal[] {
  return state.cluster.groups.map((group) => ({
    group: group.name,
    ...refusalOf(state, pod, group, exhausted),
  }));
}

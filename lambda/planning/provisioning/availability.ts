import { sumBy } from '../../model/collections.js';
import { counted, finding, type Finding } from '../../model/finding.js';
import { isoTime } from '../../model/time.js';
import type { ClusterState } from '../state/cluster-state.js';
import { isScalable, type GroupView, type ScalableGroup } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';

export function clusterUnhealthy({ groups }: ClusterState): Finding {
  const unready = sumBy(groups, ({ counts }) => counts.unready);
  const message = `The managed groups have ${counted(unready, 'unready node')}, so scaling is stopped in both directions.`;
  return finding('ClusterUnhealthy', message, 'Repair or remove the unready nodes.');
}

export function unreadGroup(readError: string): Finding {
  return finding(
    'GroupUnreadable',
    `Not all of the group could be read. ${readError}`,
    "Check the iteration function's role and network. Until then the group grows only from what is known, and does not shrink.",
  );
}

export function unknownTemplate({ group }: GroupView): Finding {
  if (group.readError !== undefined) return unreadGroup(group.readError);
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

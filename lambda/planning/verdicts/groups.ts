import { groupBy } from '../../model/collections.js';
import { counted } from '../../model/finding.js';
import { roundedDollars } from '../../model/partition.js';
import type { GroupVerdict, ScaleUp } from '../../model/plan.js';
import { podKey } from '../../model/pod.js';
import { isoTime } from '../../model/time.js';
import { UndoLog } from '../../scheduling/undo-log.js';
import { unavailability } from '../provisioning/availability.js';
import type { ClusterState } from '../state/cluster-state.js';
import { isScalable, type GroupView } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { ResourceQuotas } from '../state/quotas.js';
import { nextNodeOf } from './next-node.js';

export function groupVerdict(view: GroupView): GroupVerdict {
  const { name, minSize, maxSize, counts, isHealthy, backoff, template } = view;
  return {
    name,
    minSize,
    maxSize,
    desiredCapacity: view.group.desiredCapacity,
    counts,
    upcomingNodes: counts.starting + counts.unregistered,
    isHealthy,
    backoff: backoff && { reason: backoff.reason, message: backoff.message, until: isoTime(backoff.untilMs) },
    templateSource: template?.source,
    dollarsPerHour: template?.dollarsPerHour,
  };
}

/** The verdict on a group that someone asks about. */
export function fullGroupVerdict(view: GroupView, cluster: ClusterState): GroupVerdict {
  // The limits are taken as they stood before the plan, which may itself be growing the group up to them.
  const limit = isScalable(view) ? new ResourceQuotas(cluster, new UndoLog()).limitOn(view) : undefined;
  const growthHold = unavailability(view, cluster) ?? limit;
  return { ...groupVerdict(view), nextNode: view.template && nextNodeOf(view.template), growthHold };
}

/** One increase a group, whatever its nodes were bought for. */
export function scaleUpsOf({ launches, quotas }: PlanState): ScaleUp[] {
  return [...groupBy(launches.values(), ({ group }) => group)].map(([group, added]) => {
    const pods = added.flatMap((node) => node.pods.map(podKey));
    const reason = added[0]?.reason ?? 'PendingPods';
    const purposes: Record<ScaleUp['reason'], string> = {
      PendingPods: `for ${counted(pods.length, 'pod')}`,
      Headroom: 'to keep its headroom',
      Minimum: 'to reach its minimum',
      Replacement: 'to replace other nodes',
    };
    const strays = added.filter((node) => node.reason === 'PendingPods' && node.pods.length === 0).length;
    const detour = strays > 0 ? `, ${String(strays)} of them only to reach a zone` : '';
    const { dollarsPerHour } = group.template;
    return {
      group: group.name,
      from: group.group.desiredCapacity,
      to: quotas.desiredCapacity(group),
      nodes: added.length,
      reason,
      message: `${group.name} gets ${counted(added.length, 'node')} ${purposes[reason]}${detour}.`,
      pods,
      dollarsPerHour: dollarsPerHour === undefined ? undefined : roundedDollars(dollarsPerHour * added.length),
    };
  });
}

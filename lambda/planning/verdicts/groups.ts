import type { GroupVerdict } from '../../model/plan.js';
import { isoTime } from '../../model/time.js';
import type { GroupView } from '../state/groups.js';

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

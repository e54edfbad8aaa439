import type { Activity as ApiActivity, InstanceRefresh } from '@aws-sdk/client-auto-scaling';
import type { Nodegroup } from '@aws-sdk/client-eks';
import type { Activity } from '../../model/group.js';
import { timeMsOf } from './aws-documents.js';

const RUNNING_REFRESH_STATES = new Set(['Pending', 'InProgress', 'Baking', 'Cancelling', 'RollbackInProgress']);

/** Only an activity's description tells its kind. Filling a warm pool is neither a launch nor a termination. */
function kindOf(description: string, isFailed: boolean): Activity['kind'] {
  if (/(into|in) warm pool|^Terminating .*warm pool/i.test(description)) return 'other';
  if (description.startsWith('Launching')) return 'launch';
  if (description.startsWith('Terminating')) return 'terminate';
  return description === '' && isFailed ? 'launch' : 'other';
}

function outcomeOf({ StatusCode }: ApiActivity): Activity['outcome'] {
  if (StatusCode === 'Successful') return 'succeeded';
  return StatusCode === 'Failed' || StatusCode === 'Cancelled' ? 'failed' : 'in-progress';
}

function activityOf(activity: ApiActivity): Activity {
  const { Description = '', StatusMessage } = activity;
  const outcome = outcomeOf(activity);
  const instanceId = /\bi-[0-9a-f]+\b/.exec(Description)?.[0];
  return {
    kind: kindOf(Description, outcome === 'failed'),
    outcome,
    startedAtMs: timeMsOf(activity.StartTime),
    message: StatusMessage ?? Description,
    ...(instanceId !== undefined && { instanceId }),
  };
}

/** Returns them newest first, without duplicates. */
export function activitiesFrom(activities: readonly ApiActivity[]): Activity[] {
  const byId = new Map(activities.map((activity, index) => [activity.ActivityId ?? index, activity]));
  return [...byId.values()].map(activityOf).sort((first, second) => second.startedAtMs - first.startedAtMs);
}

export function rolloutOf(refreshes: readonly InstanceRefresh[], nodegroup: Nodegroup | undefined): string | undefined {
  if (refreshes.some(({ Status = '' }) => RUNNING_REFRESH_STATES.has(Status))) return 'an instance refresh';
  return nodegroup?.status === 'UPDATING' ? 'a managed node group update' : undefined;
}

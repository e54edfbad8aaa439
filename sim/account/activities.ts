import type { Activity } from '@aws-sdk/client-auto-scaling';
import type { AccountState } from './state.js';
import type { SimGroup } from './types.js';

/** Keeps long simulations small. AWS keeps six weeks. */
const KEPT_ACTIVITIES = 200;

export function startActivity(state: AccountState, group: SimGroup, description: string, cause: string): Activity {
  const activity: Activity = {
    ActivityId: state.nextUuid(),
    AutoScalingGroupName: group.name,
    Description: description,
    Cause: cause,
    StartTime: new Date(state.clock.nowMs()),
    StatusCode: 'InProgress',
    Progress: 30,
  };
  if (group.activities.unshift(activity) > KEPT_ACTIVITIES) group.activities.pop();
  return activity;
}

/** Ends the open activities that match `description`. */
export function endActivities(
  state: AccountState,
  group: SimGroup,
  description: string,
  status: 'Successful' | 'Failed' | 'Cancelled',
): void {
  for (const activity of group.activities) {
    if (activity.EndTime || activity.Description !== description) continue;
    Object.assign(activity, { StatusCode: status, Progress: 100, EndTime: new Date(state.clock.nowMs()) });
  }
}

export function launchDescription(instanceId: string): string {
  return `Launching a new EC2 instance: ${instanceId}`;
}

export function terminateDescription(instanceId: string): string {
  return `Terminating EC2 instance: ${instanceId}`;
}

import { isActive, isLeaving, type GroupState, type Instance, type Machine } from '../model/group.js';
import type { Drain } from './drain.js';

export interface Placement {
  readonly group: GroupState;
  readonly instance: Instance;
}

export async function readMachineState({ context, record }: Drain): Promise<Machine['state']> {
  return (await context.account.readMachines([record.instanceId]))[record.instanceId]?.state ?? 'terminated';
}

function closeAsGone(drain: Drain): Promise<'over'> {
  if (drain.record.terminateAttempts > 0) {
    drain.notify({ event: 'instance-terminated', reason: drain.record.cause, message: 'The instance is terminating.' });
  } else {
    drain.log({
      event: 'drain-closed',
      reason: 'InstanceGone',
      message: 'The instance was terminated from elsewhere.',
    });
  }
  return drain.close();
}

/** Finds the instance in a fresh read of its group, or ends the drain of one that is no longer Ebbtide's to remove. */
export async function locateInstance(drain: Drain, group: GroupState | undefined): Promise<Placement | 'over'> {
  const { instanceId, phase, hooks } = drain.record;
  const instance = group?.instances.find(({ id }) => id === instanceId);
  if (group && instance) {
    if (isActive(instance) || hooks) return { group, instance };
    // A reclaimed instance runs on for a while after its group has given it up.
    if (isLeaving(instance)) return drain.isForced && phase === 'draining' ? { group, instance } : closeAsGone(drain);
  }
  const state = await readMachineState(drain);
  if (state === 'terminated' || state === 'shutting-down') return closeAsGone(drain);
  const message = instance
    ? `The instance is now ${instance.lifecycleState}.`
    : 'The instance is no longer in a group that Ebbtide manages.';
  return drain.cancel({ reason: 'InstanceLeftGroup', message, isFailure: false });
}

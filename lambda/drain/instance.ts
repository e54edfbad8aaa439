import { describeError } from '../errors.js';
import { isInterruption, isQueuedFirst } from '../model/causes.js';
import {
  isActive,
  isLeaving,
  isStateKnown,
  isUnderHook,
  isWarm,
  type GroupState,
  type Instance,
  type Machine,
} from '../model/group.js';
import { MAINTENANCE_OVER } from '../model/record.js';
import { HOUR_MS } from '../model/time.js';
import type { HookAction } from '../ports/account.js';
import type { Drain } from './drain.js';

function pendingActions({ record }: Drain): HookAction[] {
  const { group, instanceId, hooks = [] } = record;
  return hooks.map(({ name, token }) => ({ group, instanceId, name, token }));
}

async function heartbeatHooks(drain: Drain): Promise<void> {
  for (const action of pendingActions(drain)) await drain.context.account.heartbeatHook(action);
}

export async function completeHooks(drain: Drain): Promise<void> {
  for (const action of pendingActions(drain)) await drain.context.account.completeHook(action);
}

/** AWS gives only the start of a maintenance window. */
const MAINTENANCE_WINDOW_MS = 2 * HOUR_MS;

export interface Placement {
  readonly group: GroupState;
  readonly instance: Instance;
}

export async function readMachineState({ context, record }: Drain): Promise<Machine['state']> {
  return (await context.account.readMachines([record.instanceId]))[record.instanceId]?.state ?? 'terminated';
}

export async function isMachineGone(drain: Drain): Promise<boolean> {
  return ['terminated', 'shutting-down'].includes(await readMachineState(drain));
}

export function closeAsGone(drain: Drain): Promise<'over'> {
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

/** An instance that a hook holds in the warm pool is not among those that its group lists. */
async function findInstance({ context, record }: Drain, group: GroupState | undefined): Promise<Instance | undefined> {
  const among = (state: GroupState | undefined): Instance | undefined =>
    state?.instances.find(({ id }) => id === record.instanceId);
  const listed = among(group);
  if (listed || !group?.hasWarmPool) return listed;
  const pooled = among(await context.account.readGroupOfInstance(record.instanceId));
  return pooled && isWarm(pooled) && isUnderHook(pooled) ? pooled : undefined;
}

/** Finds the instance in a fresh read of its group, or ends the drain of one that is no longer Ebbtide's to remove. */
export async function locateInstance(drain: Drain, group: GroupState | undefined): Promise<Placement | 'over'> {
  const { cause, phase, hooks } = drain.record;
  const instance = await findInstance(drain, group);
  if (group && instance) {
    // In an unknown state, only a drain that cannot be called off goes on.
    const mayGoOn = isStateKnown(instance) || isInterruption(cause) || phase === 'terminating';
    if ((isActive(instance) && mayGoOn) || hooks) return { group, instance };
    // A reclaimed instance runs on for a while after its group has given it up.
    if (isLeaving(instance))
      return isInterruption(cause) && phase === 'draining' ? { group, instance } : closeAsGone(drain);
  }
  if (await isMachineGone(drain)) return closeAsGone(drain);
  const message = instance
    ? `The instance is now ${instance.lifecycleState}.`
    : 'The instance is no longer in a group that Ebbtide manages.';
  return drain.cancel({ reason: 'InstanceLeftGroup', message, isFailure: false });
}

/** What a step does about the instance before it turns to the node. */
export async function checkInstance(drain: Drain): Promise<'over' | undefined> {
  const { cause, phase, stage, reclaimAtMs = Infinity } = drain.record;
  const isPressed = drain.isForced && !isQueuedFirst(cause) && drain.nowMs < reclaimAtMs;
  let group: GroupState | undefined;
  try {
    await heartbeatHooks(drain);
    // The last stage reads the group for itself.
    if ((isPressed && cause === 'spot-interruption') || (stage === 'terminate' && phase === 'draining'))
      return undefined;
    group = await drain.context.account.readGroup(drain.record.group);
  } catch (error) {
    // A wave of interruptions is just when Auto Scaling throttles, and evicting needs only the cluster.
    if (!isPressed) throw error;
    drain.log({ event: 'action-failed', level: 'warning', reason: 'DrainStep', message: describeError(error) });
    return undefined;
  }
  if ((await locateInstance(drain, group)) === 'over') return 'over';
  const isOutlived = cause === 'maintenance' && drain.nowMs > reclaimAtMs + MAINTENANCE_WINDOW_MS;
  if (!isOutlived || stage !== 'evict' || drain.record.podsDeadlineMs !== undefined) return undefined;
  const message = 'The instance has outlived its maintenance, with pods that could not be evicted.';
  return drain.cancel({ reason: MAINTENANCE_OVER, message, isFailure: true });
}

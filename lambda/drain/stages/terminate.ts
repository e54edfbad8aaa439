import { withGroup } from '../../context.js';
import { describeError, Throttling } from '../../errors.js';
import { isActive, isStateKnown, latestActivityOf, type GroupState } from '../../model/group.js';
import { MINUTE_MS, SECOND_MS } from '../../model/time.js';
import { ON_DEMAND_BASE } from '../../policy/on-demand-base.js';
import { ZONE_BALANCE } from '../../policy/zone-balance.js';
import { nodeSubject } from '../../reporting/subjects.js';
import { recheckInstance } from '../checks.js';
import type { Drain, Progress, Wait } from '../drain.js';
import { chooseEnding } from '../ending.js';
import { completeHooks, locateInstance, type Placement } from '../instance.js';
import { SHORTEST_POLL_MS } from '../pacing.js';

/** Long enough for a call whose reply was lost to show in the group. */
const SETTLING_TIME_MS = MINUTE_MS;
const MAX_ATTEMPTS = 5;
/** How long the other removals in the group get to catch up. */
const MAX_WAIT_MS = 5 * MINUTE_MS;
const TERMINATE_TIME_MS = 15 * SECOND_MS;

function settling(waitMs: number): Wait {
  return { waitMs, reason: 'TerminationUnconfirmed', message: 'It is not yet known whether AWS took the termination.' };
}

function finish(drain: Drain, message: string, isDecremented: boolean): Promise<Progress> {
  const { reporter } = drain.context;
  const { cause, node, podUids, instanceId } = drain.record;
  drain.notify({ event: 'instance-terminated', reason: cause, message, details: { isDecremented } });
  if (node) reporter.announce({ subject: nodeSubject(drain.record), type: 'Normal', reason: 'ScaleDown', message });
  const reason = !node ? 'DeleteUnregistered' : podUids?.length ? 'ScaleDown' : 'ScaleDownEmpty';
  reporter.announce({ type: 'Normal', reason, message: `${node?.name ?? instanceId} is removed.` });
  drain.note({ isDecremented });
  return drain.close();
}

/** The call has no idempotency token, so it is repeated only once the last one is known to have done nothing. */
async function followEarlierAttempt(drain: Drain): Promise<Progress | undefined> {
  const { lastTerminateAtMs, group, instanceId } = drain.record;
  if (lastTerminateAtMs === undefined) return undefined;
  const latest = latestActivityOf(await drain.context.account.readActivities(group), instanceId);
  if (latest?.kind === 'terminate') return settling(SETTLING_TIME_MS);
  if (!latest || latest.startedAtMs < lastTerminateAtMs) return undefined;
  return finish(drain, `${instanceId} went to the warm pool of ${group}, and has been launched again.`, false);
}

async function terminate(drain: Drain, shouldDecrement: boolean): Promise<Progress> {
  const { instanceId, group } = drain.record;
  const terminateAttempts = drain.record.terminateAttempts + 1;
  // Once this write succeeds, nobody else can cancel the drain.
  await drain.save({ phase: 'terminating', terminateAttempts, lastTerminateAtMs: drain.nowMs });
  const { outcome, message } = await drain.context.account.terminate(instanceId, shouldDecrement);
  if (outcome === 'accepted') {
    const effect = shouldDecrement ? 'shrinks with it' : 'keeps its desired capacity';
    return finish(drain, `${instanceId} is terminated, and ${group} ${effect}.`, shouldDecrement);
  }
  if (outcome === 'throttled') {
    // The call did nothing, so there is nothing to wait out, and it counts towards no limit.
    await drain.save({ terminateAttempts: Math.max(1, terminateAttempts - 1), lastTerminateAtMs: undefined });
    throw new Throttling(message);
  }
  if (outcome === 'refused' && !drain.isForced) {
    const refusal = `AWS refused to terminate the instance. ${message}`;
    return drain.cancel({ reason: 'TerminationRefused', message: refusal, isFailure: true });
  }
  // An instance that AWS calls gone may only have been detached. The next step finds out.
  drain.log({ event: 'action-failed', level: 'warning', reason: 'Terminate', message });
  return settling(2 * SHORTEST_POLL_MS);
}

/** False when the read fails. True would have each instance replaced, and the group would never shrink. */
async function isRolling(drain: Drain, group: GroupState): Promise<boolean> {
  try {
    return (await drain.context.account.readRollout(group)) !== undefined;
  } catch (error) {
    drain.log({ event: 'action-failed', level: 'warning', reason: 'DrainStep', message: describeError(error) });
    return false;
  }
}

async function endInstance(drain: Drain, placement: Placement, isUnderRollout: boolean): Promise<Progress> {
  const { context, record } = drain;
  if (record.hooks) {
    await completeHooks(drain);
    return finish(drain, `The lifecycle hook of ${record.instanceId} is completed, and AWS terminates it.`, false);
  }
  if (!isActive(placement.instance) || !isStateKnown(placement.instance))
    return finish(drain, `${record.instanceId} is drained, and left to AWS.`, false);

  if (placement.group.hasUnknownWeights) {
    const message = "The group's capacity cannot be counted until EC2 has described its instance types.";
    return { waitMs: MINUTE_MS, reason: 'NextStep', message };
  }

  const others = (await context.store.records.list()).records.map(({ value }) => value);
  const ending = chooseEnding(record, placement, others, context.settings);
  // Without a limit, two unconfirmed terminations would wait for each other for ever.
  const mayWait = drain.nowMs < record.stageStartedAtMs + MAX_WAIT_MS;
  if (ending === 'unsure' && mayWait) {
    const message = 'Another termination in the group is unconfirmed.';
    return { waitMs: 3 * SHORTEST_POLL_MS, reason: 'NextStep', message };
  }
  if (ending === 'at-minimum') {
    return drain.cancel({ reason: 'MinSize', message: `${record.group} is now at its minimum.`, isFailure: true });
  }
  if (ending === 'on-demand-base') {
    return drain.cancel({ reason: ON_DEMAND_BASE.reason, message: ON_DEMAND_BASE.message, isFailure: true });
  }
  if (ending === 'unbalancing') {
    const { reason, message } = ZONE_BALANCE;
    return mayWait
      ? { waitMs: 3 * SHORTEST_POLL_MS, reason, message }
      : drain.cancel({ reason, message, isFailure: true });
  }
  if (record.terminateAttempts >= MAX_ATTEMPTS && !drain.isForced) {
    const message = `${MAX_ATTEMPTS} calls to terminate the instance had no effect.`;
    return drain.cancel({ reason: 'TerminationFailed', message, isFailure: true });
  }
  // A rollout counts on the group's size, which may hold its surge.
  return terminate(drain, ending === 'decrement' && !isUnderRollout);
}

export async function terminateStage(drain: Drain): Promise<Progress> {
  const { context } = drain;
  const retrySoon = (message: string): Wait => ({ waitMs: SHORTEST_POLL_MS, reason: 'NextStep', message });
  const settledInMs = (drain.record.lastTerminateAtMs ?? -Infinity) + SETTLING_TIME_MS - drain.nowMs;
  if (settledInMs > 0) return settling(settledInMs);
  const progress = await withGroup(context, drain.record.group, async (group) => {
    const placement = await locateInstance(drain, group);
    if (placement === 'over') return placement;
    const outcome = isActive(placement.instance) ? await followEarlierAttempt(drain) : undefined;
    if (outcome) return outcome;
    // Read before the pods are, so that little comes between that read and the termination.
    const isUnderRollout = isActive(placement.instance) && (await isRolling(drain, placement.group));
    const objection = await recheckInstance(drain);
    if (objection) return objection;
    // In another cluster the node and its pods would seem to be gone.
    const standDown = await drain.readStandDown();
    if (standDown) return { waitMs: MINUTE_MS, ...standDown };
    if (context.timeLeftMs() < TERMINATE_TIME_MS) return retrySoon('The step ran short of time, and the next goes on.');
    return endInstance(drain, placement, isUnderRollout);
  });
  return progress === 'busy' ? retrySoon('Another change to the group goes first.') : progress;
}

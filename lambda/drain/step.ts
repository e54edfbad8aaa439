import type { Settings } from '../config/settings.js';
import { openContext, type Context } from '../context.js';
import { describeError } from '../errors.js';
import { isPending } from '../model/record.js';
import { MINUTE_MS, SECOND_MS } from '../model/time.js';
import { spotEndMs } from '../policy/deadlines.js';
import type { DrainPorts, Invocation } from '../ports/ports.js';
import type { DrainInput } from '../ports/services.js';
import { Drain, RecordChanged, type Progress, type Wait } from './drain.js';
import { checkInstance, closeAsGone, isMachineGone } from './instance.js';
import { inspectNode } from './node-state.js';
import { restore } from './restore.js';
import { checkStage } from './stages/check.js';
import { daemonsStage } from './stages/daemons.js';
import { detachStage } from './stages/detach.js';
import { evictStage } from './stages/evict.js';
import { taintStage } from './stages/taint.js';
import { terminateStage } from './stages/terminate.js';
import { MAX_STEPS_PER_EXECUTION, type DrainOutput } from './state-machine.js';

const STAGES = { taint: taintStage, check: checkStage, evict: evictStage, detach: detachStage, daemons: daemonsStage };

/** A stage is begun only with this much of the step's time left. */
const STAGE_TIME_MS = 30 * SECOND_MS;

async function runStage(drain: Drain): Promise<Progress> {
  const { stage, node } = drain.record;
  if (stage === 'terminate' || !node) return terminateStage(drain);
  if (drain.isOutOfTime) return drain.enter('terminate');
  const inspection = await inspectNode(drain, node);
  return 'nodeState' in inspection ? STAGES[stage](drain, inspection.nodeState) : inspection.progress;
}

/** Takes the drain as far as it can go without waiting. */
async function advance(drain: Drain): Promise<'over' | Wait> {
  const standDown = await drain.readStandDown();
  if (standDown) {
    if (await isMachineGone(drain)) return closeAsGone(drain);
    drain.note({ refusedSinceMs: undefined });
    return { waitMs: MINUTE_MS, ...standDown };
  }
  if ((await checkInstance(drain)) === 'over') return 'over';
  do {
    const progress = await runStage(drain);
    if (progress !== 'next') return progress;
  } while (drain.context.timeLeftMs() > STAGE_TIME_MS);
  return { waitMs: 0, reason: 'NextStep', message: 'The step ran short of time, and the next goes on.' };
}

/** Two heartbeats may fail before a hook times out. */
const HEARTBEATS_PER_TIMEOUT = 3;

/** Returns the seconds until the next step, or undefined when this execution is to end. */
async function scheduleNextStep(
  drain: Drain,
  { waitMs, reason, message }: Wait,
  isLastStep: boolean,
): Promise<number | undefined> {
  const { hooks = [], waitingFor } = drain.record;
  const heartbeatsMs = hooks.map(({ heartbeatTimeoutMs }) => heartbeatTimeoutMs / HEARTBEATS_PER_TIMEOUT);
  const timeLeftMs = drain.isOutOfTime ? Infinity : spotEndMs(drain.record) - drain.nowMs;
  const waitSeconds = Math.max(1, Math.ceil(Math.min(waitMs, timeLeftMs, ...heartbeatsMs) / SECOND_MS));
  // After the last step the record is overdue, and the next iteration gives it a new execution.
  await drain.save({
    waitingFor: message,
    failedExecutions: undefined,
    stepDueAtMs: drain.nowMs + (isLastStep ? 0 : waitSeconds * SECOND_MS),
  });
  if (message !== waitingFor) drain.log({ event: 'drain-waiting', reason, message });
  return isLastStep ? undefined : waitSeconds;
}

async function takeStep(context: Context, input: DrainInput): Promise<number | undefined> {
  const stored = await context.store.records.get(input.instanceId);
  if (stored?.value.removalId !== input.removalId || stored.value.generation !== input.generation) return undefined;
  const { phase } = stored.value;
  const drain = new Drain(context, stored);
  if (context.settings.dryRun || phase === 'done' || isPending(stored.value)) return undefined;
  if (phase === 'cancelling' || phase === 'cancelled') {
    // This execution may have tainted the node just after the canceller restored it.
    if (!(await drain.readStandDown())) await restore(context, stored);
    return undefined;
  }
  try {
    const outcome = await advance(drain);
    if (outcome === 'over') return undefined;
    return await scheduleNextStep(drain, outcome, input.stepCount + 1 >= MAX_STEPS_PER_EXECUTION);
  } catch (error) {
    if (error instanceof RecordChanged) return 1;
    throw error;
  }
}

export async function handleDrainStep(
  input: DrainInput,
  invocation: Invocation,
  settings: Settings,
  ports: DrainPorts,
): Promise<DrainOutput> {
  const context = openContext(ports, settings, invocation);
  const { instanceId, removalId, generation, stepCount } = input;
  try {
    const waitSeconds = await takeStep(context, input);
    const isFinished = waitSeconds === undefined;
    return { instanceId, removalId, generation, stepCount: stepCount + 1, isFinished, waitSeconds: waitSeconds ?? 0 };
  } catch (error) {
    const message = `A step of the drain failed, and will be tried again. ${describeError(error)}`;
    context.reporter.log({
      event: 'action-failed',
      level: 'error',
      reason: 'DrainStep',
      message,
      instanceId,
      removalId,
    });
    throw error;
  } finally {
    await context.reporter.flush();
  }
}

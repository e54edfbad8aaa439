import type { IterationContext } from '../context.js';
import { isInterruption } from '../model/causes.js';
import type { DeletionRecord } from '../model/record.js';
import type { ExecutionsPort } from '../ports/services.js';
import { aboutRemoval } from '../reporting/subjects.js';
import type { StoredRecord } from '../store/records.js';
import { cancelDrain } from './restore.js';

/** After this many failed executions the drain is cancelled. */
const MAX_FAILED_EXECUTIONS = 3;

function start(executions: ExecutionsPort, record: DeletionRecord): ReturnType<ExecutionsPort['start']> {
  const { instanceId, removalId, generation } = record;
  return executions.start(`${removalId}-${generation}`, { instanceId, removalId, generation, stepCount: 0 });
}

/** Starting is idempotent while an execution runs, so it doubles as the test of whether that one is alive. */
export async function ensureExecution(context: IterationContext, stored: StoredRecord): Promise<void> {
  const { executions, store, reporter } = context;
  if ((await start(executions, stored.value)) === 'running') return;
  const { instanceId, removalId, cause, phase, generation, failedExecutions = 0 } = stored.value;
  if (failedExecutions >= MAX_FAILED_EXECUTIONS && phase === 'draining' && !isInterruption(cause)) {
    const cancellation = { reason: 'StepsFailing', message: 'The steps of the drain keep failing.', isFailure: true };
    await cancelDrain(context, instanceId, cancellation, (now) => now.removalId === removalId && now.cause === cause);
    return;
  }
  const resumed = { ...stored.value, generation: generation + 1, failedExecutions: failedExecutions + 1 };
  if (!(await store.records.put(resumed, stored))) return;
  await start(executions, resumed);
  const message = `The drain's execution had ended, and generation ${resumed.generation} carries on.`;
  reporter.log({ ...aboutRemoval(resumed), event: 'drain-resumed', reason: resumed.cause, message });
}

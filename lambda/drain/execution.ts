import type { IterationContext } from '../context.js';
import type { DeletionRecord } from '../model/record.js';
import type { ExecutionsPort } from '../ports/services.js';
import { aboutRemoval } from '../reporting/subjects.js';
import type { StoredRecord } from '../store/records.js';

function start(executions: ExecutionsPort, record: DeletionRecord): ReturnType<ExecutionsPort['start']> {
  const { instanceId, removalId, generation } = record;
  return executions.start(`${removalId}-${generation}`, { instanceId, removalId, generation, stepCount: 0 });
}

/** Starting is idempotent while an execution runs, so it doubles as the test of whether that one is alive. */
export async function ensureExecution(context: IterationContext, stored: StoredRecord): Promise<void> {
  const { executions, store, reporter } = context;
  if ((await start(executions, stored.value)) === 'running') return;
  const resumed = { ...stored.value, generation: stored.value.generation + 1 };
  if (!(await store.records.put(resumed, stored))) return;
  await start(executions, resumed);
  const message = `The drain's execution had ended, and generation ${resumed.generation} carries on.`;
  reporter.log({ ...aboutRemoval(resumed), event: 'drain-resumed', reason: resumed.cause, message });
}

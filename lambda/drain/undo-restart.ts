import type { Settings } from '../config/settings.js';
import type { Context } from '../context.js';
import { needsEviction } from '../model/pod.js';
import type { DeletionRecord, Restart } from '../model/record.js';
import { aboutRemoval } from '../reporting/subjects.js';
import type { StoredRecord } from '../store/records.js';

const MAX_TRIES = 5;

export function isRestartOverdue({ startedAtMs }: Restart, nowMs: number, settings: Settings): boolean {
  return nowMs - startedAtMs > settings.maxNodeProvisionTimeMs;
}

/**
 * Puts the pod template back as it was, so that the Deployment keeps its old pod and drops the new. Safe to repeat.
 * Returns false if that is needed and could not be done.
 */
export async function undoRestart(
  { cluster, reporter, clock, settings }: Context,
  record: DeletionRecord,
  restart: Restart,
): Promise<boolean> {
  const name = `Deployment ${restart.namespace}/${restart.deployment}`;
  const leave = (why: string): false => {
    const message = `The restart of ${name} could not be undone. ${why}`;
    reporter.log({ ...aboutRemoval(record), event: 'notice', level: 'warning', reason: 'RestartNotUndone', message });
    return false;
  };
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const deployment = await cluster.readDeployment(restart.namespace, restart.deployment);
    if (!record.node || (deployment && deployment.restartedFor !== record.removalId)) return true;
    // Once the old pod is on its way out, going back would be a second restart, unless a copy has taken its place.
    const isStalled = deployment?.hasOldPods && isRestartOverdue(restart, clock.nowMs(), settings);
    const pods = await cluster.listPodsOn(record.node.name);
    if (!isStalled && !pods.some((pod) => pod.uid === restart.podUid && needsEviction(pod))) return true;
    if (!deployment) return leave('It may not be read.');
    const fault = await cluster.findRestartPolicyFault();
    if (fault !== undefined) return leave(fault);
    const { outcome, message } = await cluster.markRestart(deployment, restart.restartedFor);
    if (outcome === 'refused') return leave(message);
    if (outcome === 'patched') {
      reporter.log({ ...aboutRemoval(record), event: 'restart-undone', message: `${name} keeps its old pod.` });
      return true;
    }
  }
  throw new Error(`${name} kept changing while its restart was being undone.`);
}

/** Undoing a later restart brings this one's mark back, and for a moment the Deployment then looks stalled. */
function isSuperseded({ namespace, deployment, startedAtMs }: Restart, records: readonly DeletionRecord[]): boolean {
  return records
    .flatMap(({ restarts = [] }) => restarts)
    .some(
      (other) => other.namespace === namespace && other.deployment === deployment && other.startedAtMs > startedAtMs,
    );
}

/** A restart outlives its drain when the old pod is lost in some other way, and may stall all the same. */
export async function settleRestarts(
  context: Context,
  stored: StoredRecord,
  records: readonly DeletionRecord[],
): Promise<void> {
  const left: Restart[] = [];
  for (const restart of stored.value.restarts ?? []) {
    if (isSuperseded(restart, records)) continue;
    // Resetting the start time has the undo tried again after another provision time.
    if (!(await undoRestart(context, stored.value, restart)))
      left.push({ ...restart, startedAtMs: context.clock.nowMs() });
  }
  await context.store.records.put({ ...stored.value, restarts: left.length > 0 ? left : undefined }, stored);
}

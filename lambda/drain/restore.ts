import type { Context } from '../context.js';
import { bearsMarksOf, restorePatch } from '../model/node-marks.js';
import type { Node, NodePatch } from '../model/node.js';
import {
  CANCELLED_BY_OPERATOR,
  MAINTENANCE_OVER,
  lastingConsentOf,
  isPending,
  type Cancellation,
  type DeletionRecord,
} from '../model/record.js';
import type { ClusterPort } from '../ports/cluster.js';
import { aboutRemoval, nodeSubject } from '../reporting/subjects.js';
import type { StoredRecord } from '../store/records.js';
import { newRecord, standingNotice } from './records.js';
import { undoRestart } from './undo-restart.js';

const MAX_TRIES = 5;

/** Patches the node as it now is. False when it is gone, or `patchFor` finds nothing to do. */
export async function patchFreshNode(
  cluster: ClusterPort,
  name: string,
  patchFor: (node: Node) => NodePatch | undefined,
): Promise<boolean> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const node = await cluster.readNode(name);
    const patch = node && patchFor(node);
    if (!patch) return false;
    const outcome = await cluster.patchNode(node, patch);
    if (outcome !== 'conflict') return outcome === 'patched';
  }
  throw new Error(`The node ${name} kept changing while it was being patched.`);
}

export function asCancelling(record: DeletionRecord, cancellation: Cancellation): DeletionRecord {
  const failures = record.failures + (cancellation.isFailure ? 1 : 0);
  // What is cancelled in the queue does not return to it.
  const healthEvents = record.phase === 'queued' ? undefined : record.healthEvents;
  return { ...record, phase: 'cancelling', cancellation, failures, healthEvents, waitingFor: undefined };
}

export function reportCancellation({ reporter }: Context, record: DeletionRecord, cancellation: Cancellation): void {
  const { reason, message, pod, isFailure } = cancellation;
  const entry = { ...aboutRemoval(record), reason, message, pod };
  if (!isFailure) {
    reporter.log({ ...entry, event: 'drain-cancelled' });
    return;
  }
  reporter.notify({ ...entry, event: 'drain-failed', level: 'warning' });
  const eventReason = record.node ? 'ScaleDownFailed' : 'DeleteUnregisteredFailed';
  reporter.announce({ subject: nodeSubject(record), type: 'Warning', reason: eventReason, message });
}

/** AWS does not repeat its notice, so maintenance that still stands goes back into the queue. */
function afterCancellation(record: DeletionRecord, closedAtMs: number): DeletionRecord {
  const { instanceId, group, node, clusterUid, removalId, cancellation, failures } = record;
  const isReleased = record.cause === 'maintenance' && cancellation?.reason === CANCELLED_BY_OPERATOR;
  // The closed event was cleared, so any that the record holds came since. Its time may have passed with nothing done.
  const wasClosedByAws = cancellation?.reason === MAINTENANCE_OVER && !cancellation.isFailure;
  const notice = standingNotice(record, wasClosedByAws ? 0 : closedAtMs);
  if (!notice || isReleased) return { ...record, phase: 'cancelled', closedAtMs };
  const seed = { instanceId, group, node, clusterUid, removalId, consent: lastingConsentOf(record), ...notice };
  return newRecord(
    { ...seed, cause: 'maintenance', phase: 'queued', setback: { cancellation, closedAtMs, failures } },
    record,
    closedAtMs,
  );
}

/** Undoes what a cancelled drain did to its node and to Deployments, and closes the record. Safe to repeat. */
export async function restore(context: Context, stored: StoredRecord): Promise<void> {
  const { cluster, store, reporter, clock } = context;
  const record = stored.value;
  const wasRestored =
    record.node !== undefined &&
    (await patchFreshNode(cluster, record.node.name, (node) =>
      bearsMarksOf(node, record) ? restorePatch(node) : undefined,
    ));
  if (wasRestored) {
    const message = 'The node is open to pods again.';
    reporter.log({ ...aboutRemoval(record), event: 'node-restored', reason: record.cancellation?.reason, message });
    reporter.announce({ subject: nodeSubject(record), type: 'Normal', reason: 'ClusterAutoscalerCleanup', message });
  }
  for (const restart of record.restarts ?? []) await undoRestart(context, record, restart);
  if (record.phase === 'cancelling') await store.records.put(afterCancellation(record, clock.nowMs()), stored);
}

/**
 * Cancels from outside the drain, and restores the node at once. False when it is too late: the write that cancels
 * and the write that claims the termination replace the same version of the record, so only one succeeds.
 */
export async function cancelDrain(
  context: Context,
  instanceId: string,
  cancellation: Cancellation,
  mayCancel: (record: DeletionRecord) => boolean,
): Promise<boolean> {
  const stored = await context.store.records.update(instanceId, (record) => {
    const isUnderWay = record !== undefined && (record.phase === 'draining' || isPending(record));
    return isUnderWay && mayCancel(record) ? asCancelling(record, cancellation) : undefined;
  });
  if (!stored) return false;
  reportCancellation(context, stored.value, cancellation);
  await restore(context, stored);
  return true;
}

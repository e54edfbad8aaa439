import { ensureExecution } from '../../drain/execution.js';
import { nodeReference, standingNotice } from '../../drain/records.js';
import { cancelDrain, patchFreshNode, restore } from '../../drain/restore.js';
import { isRestartOverdue, settleRestarts } from '../../drain/undo-restart.js';
import { isActive, type Instance } from '../../model/group.js';
import { bearsMarksOf, drainMarkOf, hasTaint, restorePatch } from '../../model/node-marks.js';
import type { Node } from '../../model/node.js';
import { foundBlocker, isOpen, isPending, type DeletionRecord } from '../../model/record.js';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../model/time.js';
import { DELETION_TAINT } from '../../model/well-known.js';
import { clusterUidOf } from '../../policy/stand-down.js';
import type { StoredRecord } from '../../store/records.js';
import { rebuildProtection } from '../protection.js';
import type { About, Actor } from './actor.js';

/** When a step is this late, the iteration checks that its execution still runs. */
const STEP_LATENESS_MS = 15 * SECOND_MS;
const CLOSED_RECORD_LIFETIME_MS = 15 * MINUTE_MS;

interface Correction extends About {
  readonly run: () => Promise<unknown>;
}

/** A closed record carries the cooldowns, and a cancelled one the count of its instance's failed drains. */
function isSpent({ context, nowMs }: Actor, record: DeletionRecord, instance: Instance | undefined): boolean {
  const { scaleDownDelayAfterDeleteMs, scaleDownDelayAfterFailureMs } = context.settings;
  // It also carries the blocker that its drain found, for as long as the instance lives.
  if (instance && record.cancellation && foundBlocker(record.cancellation)) return false;
  const keptMs = Math.max(
    CLOSED_RECORD_LIFETIME_MS,
    scaleDownDelayAfterDeleteMs,
    scaleDownDelayAfterFailureMs,
    record.phase === 'cancelled' && instance ? DAY_MS : 0,
    // This tells the instance's successor from other nodes.
    record.isUnfitForReuse ? DAY_MS : 0,
  );
  return nowMs > (record.closedAtMs ?? nowMs) + keptMs;
}

function correctClosed(
  actor: Actor,
  stored: StoredRecord,
  instance: Instance | undefined,
): Correction['run'] | undefined {
  const { context, nowMs, observation } = actor;
  const { restarts = [], clusterUid } = stored.value;
  if (restarts.length > 0 && clusterUid === clusterUidOf(observation.snapshot)) {
    const areOverdue = restarts.every((restart) => isRestartOverdue(restart, nowMs, context.settings));
    return areOverdue ? () => settleRestarts(context, stored, observation.snapshot.records) : undefined;
  }
  return isSpent(actor, stored.value, instance) ? () => context.store.records.delete(stored) : undefined;
}

function correctPending(
  { context, nodes, nowMs }: Actor,
  stored: StoredRecord,
  instance: Instance | undefined,
): Correction['run'] | undefined {
  const record = stored.value;
  const { phase, instanceId, removalId } = record;
  const isAsRecorded = record.node !== undefined && nodes.get(record.node.name)?.uid === record.node.uid;
  if (instance && isActive(instance) && isAsRecorded) return undefined;
  // AWS does not repeat its notice, so the record stays with the instance, whatever becomes of the Node.
  const node = [...nodes.values()].findLast((each) => each.instanceId === instanceId);
  const hasJustJoined = node !== undefined && record.node === undefined;
  if (instance && (standingNotice(record, nowMs) || (hasJustJoined && isActive(instance)))) {
    if (!node || node.uid === record.node?.uid) return undefined;
    return () => context.store.records.put({ ...record, node: nodeReference(node) }, stored);
  }
  const cancellation = { reason: 'NodeGone', message: 'The node went before its drain began.', isFailure: false };
  return () =>
    cancelDrain(context, instanceId, cancellation, (now) => now.phase === phase && now.removalId === removalId);
}

function hasWarmPool({ observation }: Actor, record: DeletionRecord): boolean {
  return observation.snapshot.groups.some((group) => group.name === record.group && group.hasWarmPool);
}

/** Stores what `withWarmPoolReturns` made of the record, and restores its node. */
async function reopenNode({ context, nowMs }: Actor, returned: DeletionRecord, earlier: StoredRecord): Promise<void> {
  // Restoring puts a cancelling record into the queue if maintenance stands.
  const phase = standingNotice(returned, nowMs) ? 'cancelling' : returned.phase;
  const stored = await context.store.records.put({ ...returned, phase }, earlier);
  if (stored) await restore(context, stored);
}

function correctionOf(
  actor: Actor,
  stored: StoredRecord,
  instance: Instance | undefined,
): Correction['run'] | undefined {
  const { context, nowMs } = actor;
  const record = stored.value;
  const node = actor.nodes.get(record.node?.name ?? '');
  const { phase } = record;
  if (phase === 'cancelling' || (phase === 'cancelled' && node && bearsMarksOf(node, record))) {
    return () => restore(context, stored);
  }
  if (phase === 'done' && hasWarmPool(actor, record)) {
    const seen = actor.observation.snapshot.records.find(({ instanceId }) => instanceId === record.instanceId);
    if (seen?.phase === 'cancelled') return () => reopenNode(actor, seen, stored);
    // Without the record, the marks on a node that wakes would be taken for an abandoned drain.
    if (node && bearsMarksOf(node, record)) return undefined;
  }
  if (!isOpen(record)) return correctClosed(actor, stored, instance);

  const clusterUid = clusterUidOf(actor.observation.snapshot);
  if (record.clusterUid !== clusterUid) {
    // AWS's notice is about the instance, and is not repeated.
    if (clusterUid !== undefined && instance && isPending(record) && standingNotice(record, nowMs))
      return () => context.store.records.put({ ...record, clusterUid, node: undefined }, stored);
    // After `resume --new-cluster`: its steps would wait for the old cluster for ever.
    return () => context.store.records.delete(stored);
  }
  if (isPending(record)) return correctPending(actor, stored, instance);
  return nowMs > (record.stepDueAtMs ?? 0) + STEP_LATENESS_MS ? () => ensureExecution(context, stored) : undefined;
}

/** The node's taint was removed by hand after its record was lost, so nothing else would undo the rest. */
function hasStrayMarks(node: Node): boolean {
  return drainMarkOf(node) !== undefined && !hasTaint(node, DELETION_TAINT);
}

/** Brings executions and nodes into line with the records, which are the truth. */
export async function reconcile(actor: Actor): Promise<void> {
  const { snapshot } = actor.observation;
  const instances = new Map(snapshot.groups.flatMap((group) => group.instances.map((each) => [each.id, each])));
  const corrections: Correction[] = [];
  for (const stored of actor.records.values()) {
    const { instanceId, group, node } = stored.value;
    const run = correctionOf(actor, stored, instances.get(instanceId));
    if (run) corrections.push({ instanceId, group, node: node?.name, run });
  }
  const { unreadable, unreadableProtections } = actor.observation;
  for (const each of unreadable.filter(({ item, isNewer }) => !isNewer && !snapshot.unreadableRecords?.[item.sk])) {
    corrections.push({ instanceId: each.item.sk, run: () => actor.context.store.records.delete(each) });
  }
  for (const each of unreadableProtections.filter(({ isNewer }) => !isNewer)) {
    corrections.push({ group: each.item.sk, run: () => rebuildProtection(actor.context, each) });
  }
  const recorded = new Set([
    ...actor.records.keys(),
    ...snapshot.records.map(({ instanceId }) => instanceId),
    ...unreadable.map(({ item }) => item.sk),
  ]);
  for (const node of snapshot.cluster.nodes.filter(hasStrayMarks)) {
    if (node.instanceId === undefined || !instances.has(node.instanceId) || recorded.has(node.instanceId)) continue;
    const run = (): Promise<boolean> =>
      patchFreshNode(actor.context.cluster, node.name, (fresh) =>
        hasStrayMarks(fresh) ? restorePatch(fresh) : undefined,
      );
    corrections.push({ node: node.name, run });
  }
  await actor.each('Reconcile', corrections, async ({ run }) => void (await run()));
}

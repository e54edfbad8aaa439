import type { Context } from '../context.js';
import { isInterruption } from '../model/causes.js';
import { isActive } from '../model/group.js';
import { needsEviction } from '../model/pod.js';
import { CANCELLED_BY_OPERATOR, isOpen, type Consent, type DeletionRecord } from '../model/record.js';
import { blockersOf } from '../policy/drain-rules/all.js';
import { changedCluster } from '../policy/stand-down.js';
import { aboutRemoval } from '../reporting/subjects.js';
import { blockedBy, endsDrain, readRules } from './checks.js';
import { newRecord, nodeReference } from './records.js';
import { cancelDrain } from './restore.js';

/** An operator's request that cannot be met. The message says why. */
class RequestRefused extends Error {
  override readonly name = 'RequestRefused';
}

/** The UID of the cluster that the context reaches, which must be the one that the table is about. */
export async function confirmCluster({ cluster, store }: Context): Promise<string> {
  const [{ uid }, knownUid] = await Promise.all([cluster.readIdentity(), store.memory.readClusterUid()]);
  const mismatch = knownUid === undefined ? undefined : changedCluster(knownUid, uid);
  if (mismatch) throw new RequestRefused(`${mismatch.message} ${mismatch.remedy}`);
  return uid;
}

/** Records a drain, which the next iteration starts. */
export async function requestDrain(context: Context, nodeName: string, consent: Consent = {}): Promise<DeletionRecord> {
  const { cluster, account, store, settings, clock, reporter } = context;
  if (settings.dryRun) throw new RequestRefused('Ebbtide is deployed as a dry run, and drains nothing.');
  const clusterUid = await confirmCluster(context);
  const node = await cluster.readNode(nodeName);
  if (!node) throw new RequestRefused(`There is no node ${nodeName}.`);
  const group = node.instanceId === undefined ? undefined : await account.readGroupOfInstance(node.instanceId);
  const instance = group?.instances.find(({ id }) => id === node.instanceId);
  if (!group || !instance) throw new RequestRefused(`${nodeName} is in no group that Ebbtide manages.`);
  if (!isActive(instance)) throw new RequestRefused(`The instance of ${nodeName} is ${instance.lifecycleState}.`);

  const toEvict = (await cluster.listPodsOn(nodeName)).filter(needsEviction);
  const blockers = blockersOf(toEvict, await readRules(context, toEvict), { cause: 'manual', consent }).filter((each) =>
    endsDrain(each, 'manual'),
  );
  if (blockers.length > 0) {
    throw new RequestRefused(blockers.map((each) => `${blockedBy(each, false).message} ${each.remedy}`).join(' '));
  }
  const seed = { instanceId: instance.id, group: group.name, clusterUid, node: nodeReference(node) };
  const stored = await store.records.update(instance.id, (earlier) =>
    earlier && isOpen(earlier)
      ? undefined
      : newRecord({ ...seed, cause: 'manual', phase: 'queued', consent }, earlier, clock.nowMs()),
  );
  if (!stored) throw new RequestRefused(`${nodeName} is being removed already.`);
  const message = 'An operator asked for the node to be removed.';
  reporter.log({ ...aboutRemoval(stored.value), event: 'drain-started', reason: 'manual', message });
  return stored.value;
}

/** Cancels the node's drain and restores the node, which is then left alone for a while. */
export async function requestCancel(context: Context, nodeName: string): Promise<DeletionRecord> {
  await confirmCluster(context);
  const { records, unreadable } = await context.store.records.list();
  const record = records
    .map(({ value }) => value)
    .find((each) => each.node?.name === nodeName && isOpen(each) && each.phase !== 'cancelling');
  if (!record) throw unreadable[0] ?? new RequestRefused(`${nodeName} is not being drained.`);
  if (isInterruption(record.cause)) {
    throw new RequestRefused(`AWS is taking ${nodeName} (${record.cause}), so its drain cannot be cancelled.`);
  }
  const cancellation = { reason: CANCELLED_BY_OPERATOR, message: 'An operator cancelled the drain.', isFailure: false };
  if (await cancelDrain(context, record.instanceId, cancellation, ({ cause }) => !isInterruption(cause))) return record;
  throw new RequestRefused(`It is too late: the instance of ${nodeName} is being terminated.`);
}

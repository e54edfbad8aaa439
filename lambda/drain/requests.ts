import type { Context } from '../context.js';
import { isInterruption } from '../model/causes.js';
import { CANCELLED_BY_OPERATOR, isOpen, type DeletionRecord } from '../model/record.js';
import { changedCluster } from '../policy/stand-down.js';
import type { UnreadableItem } from '../store/decode.js';
import { cancelBrokenRecord } from './broken-record.js';
import { withRequest, type DrainRequest } from './request-review.js';
import { cancelDrain } from './restore.js';

/** An operator's request that cannot be met. The message says why. */
class RequestRefused extends Error {
  override readonly name = 'RequestRefused';
}

/** Throws unless the cluster that the context reaches is the one that the table is about. */
export async function confirmCluster({ cluster, store }: Context): Promise<void> {
  const [{ uid }, knownUid] = await Promise.all([cluster.readIdentity(), store.memory.readClusterUid()]);
  const mismatch = knownUid === undefined ? undefined : changedCluster(knownUid, uid);
  if (mismatch) throw new RequestRefused(`${mismatch.message} ${mismatch.remedy}`);
}

/** Throws unless this deployment would act on a request to drain a node of this cluster. */
export async function confirmDrainsPossible(context: Context): Promise<void> {
  if (context.settings.dryRun) throw new RequestRefused('Ebbtide is deployed as a dry run, and drains nothing.');
  await confirmCluster(context);
}

/** Records a drain that `reviewRequest` has accepted. An iteration starts it when its turn comes. */
export async function queueDrain({ store, clock }: Context, request: DrainRequest): Promise<DeletionRecord> {
  const stored = await store.records.update(request.instanceId, (earlier) =>
    withRequest(earlier, request, clock.nowMs()),
  );
  if (!stored) throw new RequestRefused(`${request.node.name} is being removed already.`);
  return stored.value;
}

const CANCELLATION = { reason: CANCELLED_BY_OPERATOR, message: 'An operator cancelled the drain.', isFailure: false };

/** An unreadable record does not name its node, so `name` may also be the instance's id. */
async function cancelUnreadable(
  context: Context,
  name: string,
  all: readonly UnreadableItem[],
): Promise<DeletionRecord> {
  const nodes = all.length > 0 ? await context.cluster.listNodes() : [];
  const node = nodes.findLast((each) => each.name === name || each.instanceId === name);
  const unreadable = all.find(({ item }) => item.sk === (node?.instanceId ?? name));
  if (!unreadable) throw new RequestRefused(`${name} is not being drained.`);
  const record = await cancelBrokenRecord(context, unreadable, node, CANCELLATION);
  if (record) return record;
  throw new RequestRefused(
    `It is too late: ${name} is being terminated, or has left its group. Its broken record is deleted.`,
  );
}

/** Cancels the node's drain and restores the node, which is then left alone for a while. */
export async function requestCancel(context: Context, nodeName: string): Promise<DeletionRecord> {
  await confirmCluster(context);
  const { records, unreadable } = await context.store.records.list();
  const record = records
    .map(({ value }) => value)
    .find((each) => each.node?.name === nodeName && isOpen(each) && each.phase !== 'cancelling');
  if (!record) return cancelUnreadable(context, nodeName, unreadable);
  if (isInterruption(record.cause)) {
    throw new RequestRefused(`AWS is taking ${nodeName} (${record.cause}), so its drain cannot be cancelled.`);
  }
  if (await cancelDrain(context, record.instanceId, CANCELLATION, ({ cause }) => !isInterruption(cause))) return record;
  throw new RequestRefused(`It is too late: the instance of ${nodeName} is being terminated.`);
}

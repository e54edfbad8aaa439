import type { Context } from '../context.js';
import { withHealthEvents } from '../drain/records.js';
import { asCancelling, reportCancellation } from '../drain/restore.js';
import { isLeaving } from '../model/group.js';
import { MAINTENANCE_OVER, type DeletionRecord } from '../model/record.js';
import type { Interruption } from './events.js';

const CLOSED = { reason: MAINTENANCE_OVER, message: 'AWS has closed the maintenance event.', isFailure: false };

function withoutEvent(
  record: DeletionRecord | undefined,
  arn: string,
  isTerminating: boolean,
): DeletionRecord | undefined {
  const isUnderWay = record?.phase === 'queued' || record?.phase === 'draining';
  const mayBeQueued = record?.phase === 'cancelling' || record?.phase === 'done';
  const { [arn]: closedAtMs, ...others } = record?.healthEvents ?? {};
  if (!(isUnderWay || mayBeQueued) || closedAtMs === undefined) return undefined;
  if (Object.keys(others).length > 0) return { ...record, ...withHealthEvents(others) };
  if (record.cause !== 'maintenance' || mayBeQueued)
    return { ...record, reclaimAtMs: undefined, healthEvents: undefined };
  if (!isTerminating || record.phase === 'queued') return asCancelling({ ...record, healthEvents: undefined }, CLOSED);
  return { ...record, cause: 'lifecycle-hook', reclaimAtMs: undefined, healthEvents: undefined };
}

/**
 * Takes a closed Health event off the instance's record, and cancels the drain unless AWS takes the instance all the
 * same. An iteration restores the node, since only that knows whether Ebbtide may act. Returns whether the record changed.
 */
export async function closeMaintenance(
  context: Context,
  { instanceId, healthEventArn = '' }: Interruption,
): Promise<boolean> {
  const { account, store, settings } = context;
  if (settings.dryRun || !withoutEvent((await store.records.get(instanceId))?.value, healthEventArn, false))
    return false;
  const group = await account.readGroupOfInstance(instanceId);
  const isTerminating = group?.instances.some((each) => each.id === instanceId && isLeaving(each)) ?? false;
  const stored = await store.records.update(instanceId, (record) =>
    withoutEvent(record, healthEventArn, isTerminating),
  );
  if (stored?.value.cancellation === CLOSED) reportCancellation(context, stored.value, CLOSED);
  return stored !== undefined;
}

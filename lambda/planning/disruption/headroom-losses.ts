import { CAUSES } from '../../model/causes.js';
import { finding, type Finding } from '../../model/finding.js';
import type { Streak } from '../../model/memory.js';
import type { ScaleUp } from '../../model/plan.js';
import type { DeletionRecord } from '../../model/record.js';
import { HOUR_MS, isoTime, MINUTE_MS } from '../../model/time.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { GroupView } from '../state/groups.js';

const FIRST_BACKOFF_MS = 30 * MINUTE_MS;
const LONGEST_BACKOFF_MS = 12 * HOUR_MS;
/** Headroom that is bought this soon after a drain is put down to that drain. */
const AFTERMATH_MS = 5 * MINUTE_MS;

function backoffMs({ count }: Streak): number {
  return Math.min(FIRST_BACKOFF_MS * 3 ** (count - 1), LONGEST_BACKOFF_MS);
}

function movedPodsToSave(record: DeletionRecord, nowMs: number): boolean {
  const { cause, podUids = [] } = record.earlierDrain ?? record;
  return CAUSES[cause].isOptimizing && podUids.length > 0 && nowMs - (record.closedAtMs ?? Infinity) < AFTERMATH_MS;
}

/**
 * The scheduler can send evicted pods into headroom in ways that no plan foresees. Buying it back and draining again
 * would never end, so the groups on both sides remember it. Returns what each group is to remember.
 */
export function noteHeadroomLosses(
  cluster: ClusterState,
  scaleUps: readonly ScaleUp[],
): (group: GroupView) => Streak | undefined {
  const { nowMs } = cluster;
  const refilled = scaleUps.filter(({ reason }) => reason === 'Headroom');
  const drains = cluster.snapshot.records.filter((record) => movedPodsToSave(record, nowMs));
  const involved = refilled.length > 0 && drains.length > 0 ? [...refilled, ...drains].map(({ group }) => group) : [];
  return ({ name, memory: { headroomLoss: earlier } }) => {
    const recent = earlier && nowMs < earlier.atMs + 2 * backoffMs(earlier) + HOUR_MS ? earlier : undefined;
    const isNew = involved.includes(name) && !backoffAfterLoss(recent, nowMs);
    return isNew ? { atMs: nowMs, count: (recent?.count ?? 0) + 1 } : recent;
  };
}

export function backoffAfterLoss(loss: Streak | undefined, nowMs: number): Finding | undefined {
  if (!loss || nowMs >= loss.atMs + backoffMs(loss)) return undefined;
  const message = `Pods from a recent drain took up headroom, so none are moved until ${isoTime(loss.atMs + backoffMs(loss))}.`;
  return finding('HeadroomLost', message, 'Wait, or lower the headroom.');
}

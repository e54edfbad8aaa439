import { finding, type Finding } from '../../model/finding.js';
import type { Streak } from '../../model/memory.js';
import type { Node } from '../../model/node.js';
import { HOUR_MS, isoTime } from '../../model/time.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { GroupView } from '../state/groups.js';

const FIRST_BACKOFF_MS = HOUR_MS;
const LONGEST_BACKOFF_MS = 12 * HOUR_MS;
/** A node that dies younger than this probably shares the fault of the one that it replaced. */
const INFANCY_MS = HOUR_MS;

function backoffEndMs({ atMs, count }: Streak): number {
  return atMs + Math.min(FIRST_BACKOFF_MS * 2 ** (count - 1), LONGEST_BACKOFF_MS);
}

/** The group's repairs in a row, with those that the records show and its memory does not yet. */
export function repairsOf({ name, memory }: GroupView, { snapshot, nowMs }: ClusterState): Streak | undefined {
  const isRecent = (streak: Streak, atMs: number): boolean => atMs < backoffEndMs(streak) + 2 * INFANCY_MS;
  let streak = memory.repairs;
  for (const { group, cause, phase, createdAtMs } of snapshot.records) {
    if (group !== name || cause !== 'repair' || phase !== 'done' || createdAtMs <= (streak?.atMs ?? 0)) continue;
    streak = { atMs: createdAtMs, count: streak && isRecent(streak, createdAtMs) ? streak.count + 1 : 1 };
  }
  return streak && isRecent(streak, nowMs) ? streak : undefined;
}

export function repairBackoff(node: Node, repairs: Streak | undefined, nowMs: number): Finding | undefined {
  const hasFailedToo =
    repairs && node.createdAtMs > repairs.atMs && node.readyChangedAtMs - node.createdAtMs < INFANCY_MS;
  if (!hasFailedToo || nowMs >= backoffEndMs(repairs)) return undefined;
  const message = `It was launched after the group's last repair and failed too, so it is kept until ${isoTime(backoffEndMs(repairs))}.`;
  return finding('RepairBackoff', message, "Look at its kubelet, and at the group's launch settings.");
}

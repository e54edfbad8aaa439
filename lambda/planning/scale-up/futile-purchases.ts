import type { Purchase } from '../../model/memory.js';
import { isWorkload, type Pod } from '../../model/pod.js';
import { SECOND_MS } from '../../model/time.js';
import type { Board } from '../board.js';

export const MAX_FUTILE_PURCHASES = 3;

/** A node that the pod lost to other pods was still of use; one that is empty or cannot suit it was not. */
function wasFutile(board: Board, pod: Pod, purchase: Purchase): boolean {
  const members = board.survey.groupByName.get(purchase.group)?.members ?? [];
  return members.some(
    ({ node, condition, pods }) =>
      // Creation times are cut to the second.
      node.createdAtMs > purchase.atMs - SECOND_MS &&
      condition === 'ready' &&
      (!pods.some(isWorkload) || !board.simulation.suits(pod, node)),
  );
}

/** Keeps the purchases of pods that are still unbound, and counts those that left a pod `homeless`. */
export function reviewPurchases(board: Board, homeless: ReadonlySet<Pod>): Record<string, Purchase> {
  const { memory, settings, nowMs, podsByNode } = board.survey;
  const purchases: Record<string, Purchase> = {};
  for (const pod of podsByNode.get(undefined) ?? []) {
    const purchase = memory.purchases[pod.uid];
    if (!purchase || nowMs - purchase.atMs > settings.nodeGroupBackoffResetTimeoutMs) continue;
    const { group, futileCounts } = purchase;
    purchases[pod.uid] =
      !purchase.isCounted && homeless.has(pod) && wasFutile(board, pod, purchase)
        ? { ...purchase, isCounted: true, futileCounts: { ...futileCounts, [group]: (futileCounts[group] ?? 0) + 1 } }
        : purchase;
  }
  return purchases;
}

export function exhaustedGroups(purchase: Purchase | undefined): string[] {
  if (!purchase) return [];
  return Object.entries(purchase.futileCounts).flatMap(([group, count]) =>
    count >= MAX_FUTILE_PURCHASES ? [group] : [],
  );
}

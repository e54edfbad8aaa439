import type { Instance } from '../../model/group.js';
import type { Purchase } from '../../model/memory.js';
import { isWorkload, type Pod } from '../../model/pod.js';
import type { Board } from '../board.js';
import { templateIn } from '../upcoming.js';

export const MAX_FUTILE_PURCHASES = 3;

/**
 * A node that the pod lost to other pods was still of use. One that stays empty was not, and neither were nodes that
 * cannot suit it, which shows as soon as their zone is known.
 */
function wasFutile({ survey, simulation }: Board, pod: Pod, purchase: Purchase): boolean {
  const group = survey.groupByName.get(purchase.group);
  if (!group) return false;
  const isNew = ({ id }: Instance): boolean => (survey.instanceMemory[id]?.firstSeenAtMs ?? 0) > purchase.atMs;
  const members = group.members.filter(({ instance }) => isNew(instance));
  if (members.some(({ condition, pods }) => condition === 'ready' && !pods.some(isWorkload))) return true;
  const nodes = [
    ...members.map(({ node }) => simulation.node(node.name)),
    ...group.booting.filter(isNew).flatMap(({ zone }) => templateIn(group, zone)?.node ?? []),
  ];
  return nodes.length > 0 && !nodes.some((node) => simulation.suits(pod, node));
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

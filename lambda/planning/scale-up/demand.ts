import type { Purchase } from '../../model/memory.js';
import type { Pod } from '../../model/pod.js';
import { availableGroups } from './availability.js';
import { batchPods, withGroups } from './batches.js';
import type { Buyer } from './buyer.js';
import type { ExistingRoom } from './existing-room.js';
import { exhaustedGroups, reviewPurchases } from './futile-purchases.js';
import { refused, triggersScaleUp } from './pod-verdicts.js';
import { refusalsOf } from './refusals.js';

/** Buys nodes for the pods that found no room, and gives each its fate. Answers with the purchases to remember. */
export function meetDemand(buyer: Buyer, room: ExistingRoom, homeless: readonly Pod[]): Record<string, Purchase> {
  const { board, ledger } = buyer;
  const purchases = reviewPurchases(board, new Set(homeless));
  if (homeless.length === 0) return purchases;

  const exhaustedBy = (pod: Pod): string[] => exhaustedGroups(purchases[pod.uid]);
  const available = availableGroups(board.survey).filter((group) => !ledger.limitOn(group));
  const batches = batchPods(board, homeless, (pod) => exhaustedBy(pod).join()).map((batch) => {
    const exhausted = exhaustedBy(batch.sample);
    return withGroups(
      board,
      batch,
      available.filter(({ name }) => !exhausted.includes(name)),
    );
  });
  const rest = buyer.buy(batches, (pod, nodeName) => {
    room.noteSeat(pod, nodeName);
  });
  buyer.trim();

  for (const { group, pods } of buyer.nodes.values()) {
    const fate = triggersScaleUp(group.name);
    for (const pod of pods) room.fates.set(pod, fate);
  }
  for (const { sample, pods } of rest) {
    const fate = refused(refusalsOf(buyer, sample, exhaustedBy(sample)));
    for (const pod of pods) room.fates.set(pod, fate);
  }
  return purchases;
}

import { needsEviction, toleratesDeletionTaint, type Pod } from '../model/pod.js';
import type { DeletionRecord } from '../model/record.js';

/** The pod arrived in spite of the taint, and so would its replacement. */
export function wouldComeBack(pod: Pod, { podUids }: DeletionRecord): boolean {
  return toleratesDeletionTaint(pod) && needsEviction(pod) && podUids !== undefined && !podUids.includes(pod.uid);
}

/**
 * Whether an interruption evicts the pod only near its deadline: one that is not safe to evict, and before maintenance
 * also one with no controller.
 */
export function isLeftToLast({ safeToEvict, controller }: Pod, { cause, consent }: DeletionRecord): boolean {
  if (safeToEvict !== undefined) return safeToEvict === 'false';
  return cause === 'maintenance' && !controller && !consent?.evictsUnreplicated;
}

/** Once the group is terminating the instance, keeping it for a pod that keeps coming back helps nobody. */
export function podsToAwait(holding: readonly Pod[], record: DeletionRecord): readonly Pod[] {
  return record.hooks ? holding.filter((pod) => !wouldComeBack(pod, record)) : holding;
}

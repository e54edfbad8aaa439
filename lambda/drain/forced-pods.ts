import { needsEviction, toleratesDeletionTaint, type Pod } from '../model/pod.js';
import type { DeletionRecord } from '../model/record.js';

/** The pod arrived in spite of the taint, and so would its replacement. */
export function wouldComeBack(pod: Pod, { podUids }: DeletionRecord): boolean {
  return toleratesDeletionTaint(pod) && needsEviction(pod) && podUids !== undefined && !podUids.includes(pod.uid);
}

/** In an interruption a pod that asks to stay is left to the last. Before maintenance, so is one that nothing would replace. */
export function isLeftToLast({ safeToEvict, controller }: Pod, { cause, consent }: DeletionRecord): boolean {
  if (safeToEvict !== undefined) return safeToEvict === 'false';
  return cause === 'maintenance' && !controller && !consent?.evictsUnreplicated;
}

/** Once the group is terminating the instance, keeping it for a pod that keeps coming back helps nobody. */
export function podsToAwait(holding: readonly Pod[], record: DeletionRecord): readonly Pod[] {
  return record.hooks ? holding.filter((pod) => !wouldComeBack(pod, record)) : holding;
}

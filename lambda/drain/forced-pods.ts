import { needsEviction, type Pod } from '../model/pod.js';
import type { DeletionRecord } from '../model/record.js';
import { MINUTE_MS, SECOND_MS } from '../model/time.js';
import { DELETION_TAINT } from '../model/well-known.js';

/** As long as a spot warning, which therefore spares no pod. */
const LAST_CALL_MARGIN_MS = 2 * MINUTE_MS;

/** It came in spite of the taint, and so would its replacement. */
export function wouldComeBack(pod: Pod, { podUids }: DeletionRecord): boolean {
  const toleratesTaint = pod.needs.tolerations.some(({ key }) => key === '' || key === DELETION_TAINT);
  return toleratesTaint && needsEviction(pod) && podUids !== undefined && !podUids.includes(pod.uid);
}

/** In an interruption, a pod that asks not to be evicted is left until its grace period only just fits. */
export function lastCallMs(pod: Pod, { reclaimAtMs = 0 }: DeletionRecord): number {
  const asksToStay = pod.safeToEvict === 'false' || pod.safeToEvict === 'on-completion';
  return asksToStay ? reclaimAtMs - pod.gracePeriodSeconds * SECOND_MS - LAST_CALL_MARGIN_MS : 0;
}

/** Once the group is terminating the instance, keeping it for a pod that keeps coming back helps nobody. */
export function podsToAwait(holding: readonly Pod[], record: DeletionRecord): readonly Pod[] {
  return record.hooks ? holding.filter((pod) => !wouldComeBack(pod, record)) : holding;
}

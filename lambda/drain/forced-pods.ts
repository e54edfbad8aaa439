import { needsEviction, type Pod } from '../model/pod.js';
import type { DeletionRecord } from '../model/record.js';
import { MINUTE_MS, SECOND_MS } from '../model/time.js';
import { DELETION_TAINT } from '../model/well-known.js';

/** As long as a spot warning, so on spot no pod is left until later. */
const DEADLINE_MARGIN_MS = 2 * MINUTE_MS;

/** The pod arrived in spite of the taint, and so would its replacement. */
export function wouldComeBack(pod: Pod, { podUids }: DeletionRecord): boolean {
  const toleratesTaint = pod.needs.tolerations.some(({ key }) => key === '' || key === DELETION_TAINT);
  return toleratesTaint && needsEviction(pod) && podUids !== undefined && !podUids.includes(pod.uid);
}

/** The time at which the pod's grace period only just fits into the time that AWS leaves. */
export function latestEvictionMs(pod: Pod, { reclaimAtMs = Infinity }: DeletionRecord): number {
  return reclaimAtMs - pod.gracePeriodSeconds * SECOND_MS - DEADLINE_MARGIN_MS;
}

/** In an interruption a pod that asks to stay is left to the last. Before maintenance, so is one that nothing would replace. */
export function earliestEvictionMs(pod: Pod, record: DeletionRecord): number {
  const isIrreplaceable = record.cause === 'maintenance' && !pod.controller;
  const shouldStay = pod.safeToEvict === undefined ? isIrreplaceable : pod.safeToEvict !== 'true';
  return shouldStay ? latestEvictionMs(pod, record) : 0;
}

/** Once the group is terminating the instance, keeping it for a pod that keeps coming back helps nobody. */
export function podsToAwait(holding: readonly Pod[], record: DeletionRecord): readonly Pod[] {
  return record.hooks ? holding.filter((pod) => !wouldComeBack(pod, record)) : holding;
}

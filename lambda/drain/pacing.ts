import { counted } from '../model/finding.js';
import { podKey, type Pod } from '../model/pod.js';
import { isoTime, MINUTE_MS, SECOND_MS } from '../model/time.js';
import type { Drain, Wait } from './drain.js';

export const SHORTEST_POLL_MS = 5 * SECOND_MS;
export const LONGEST_POLL_MS = 2 * MINUTE_MS;

/**
 * Every look costs state transitions. Most pods end long before their deadline, so the first looks come soon; after
 * that the wait is a share of the time left.
 */
export function pollMs({ record, nowMs }: Drain, deadlineMs: number): number {
  const waitMs = Math.min(nowMs - record.stageStartedAtMs, (deadlineMs - nowMs) / 2, LONGEST_POLL_MS);
  return Math.max(SHORTEST_POLL_MS, waitMs);
}

export function latestDeadlineMs(pods: readonly Pod[], nowMs: number): number {
  return Math.max(...pods.map((pod) => pod.deletionDeadlineMs ?? nowMs + pod.gracePeriodSeconds * SECOND_MS));
}

export function waitForPods(drain: Drain, pods: readonly Pod[]): Wait {
  const deadlineMs = latestDeadlineMs(pods, drain.nowMs);
  const names = pods.slice(0, 3).map(podKey).join(', ');
  const message = `${counted(pods.length, 'pod')} to end by ${isoTime(deadlineMs)}: ${names}.`;
  return { waitMs: pollMs(drain, deadlineMs), reason: 'PodsEnding', message };
}

import type { Pod } from '../model/pod.js';
import { MINUTE_MS, SECOND_MS } from '../model/time.js';
import type { Drain } from './drain.js';

/** A deletion from before the drain is timed by the API server's clock, which is trusted to within this. */
const MAX_UNSEEN_LAG_MS = 5 * MINUTE_MS;

/**
 * Gives each terminating pod a deadline by Ebbtide's own clock: its grace period, from when the drain first saw it
 * terminating. The API server that stamped the deletion may have a wrong clock, and may never have answered Ebbtide.
 */
export function withOwnDeadlines(drain: Drain, pods: readonly Pod[]): Pod[] {
  const { nowMs } = drain;
  const known = drain.record.terminatingSinceMs;
  const terminatingSinceMs: Record<string, number> = {};
  const timed = pods.map((pod) => {
    if (pod.deletionDeadlineMs === undefined) return pod;
    const graceMs = (pod.deletionGraceSeconds ?? pod.gracePeriodSeconds) * SECOND_MS;
    const stampedMs = pod.deletionDeadlineMs - graceMs;
    const sinceMs = known ? (known[pod.uid] ?? nowMs) : Math.min(nowMs, stampedMs + MAX_UNSEEN_LAG_MS);
    terminatingSinceMs[pod.uid] = sinceMs;
    return { ...pod, deletionDeadlineMs: sinceMs + graceMs };
  });
  drain.note({ terminatingSinceMs });
  return timed;
}

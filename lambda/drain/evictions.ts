import { concurrently } from '../concurrently.js';
import { podKey, type Pod } from '../model/pod.js';
import { SECOND_MS } from '../model/time.js';
import { RECLAIM_MARGIN_MS } from '../policy/deadlines.js';
import type { EvictionResult } from '../ports/cluster.js';
import { podSubject } from '../reporting/subjects.js';
import type { Drain, Wait } from './drain.js';

export const CONCURRENT_EVICTIONS = 5;
export const EVICTION_TIME_MS = 15 * SECOND_MS;

export const INTERRUPTED: Wait = { waitMs: 0, reason: 'NextStep', message: 'Evictions go on in the next step.' };

export interface Eviction {
  readonly pod: Pod;
  /** `skipped` when the drain was paused or cancelled, or the step ran short of time. */
  readonly outcome: EvictionResult['outcome'] | 'skipped';
  readonly message: string;
}

/** Undefined where the pod's own grace period holds. */
function shortenedGraceSeconds({ context, record, nowMs }: Drain, pod: Pod): number | undefined {
  const { reclaimAtMs = Infinity, cause } = record;
  // An instance can outlive its maintenance, and then there is no deadline any more.
  const leftMs = cause === 'maintenance' && nowMs > reclaimAtMs ? Infinity : reclaimAtMs - nowMs - RECLAIM_MARGIN_MS;
  const limitSeconds = Math.min(context.settings.maxGracefulTerminationSeconds ?? Infinity, leftMs / SECOND_MS);
  // Zero would delete the pod without waiting for its containers.
  const graceSeconds = Math.max(1, Math.floor(limitSeconds));
  return graceSeconds < pod.gracePeriodSeconds ? graceSeconds : undefined;
}

export async function evictPod(drain: Drain, pod: Pod): Promise<Eviction> {
  const { cluster, reporter, timeLeftMs } = drain.context;
  if (timeLeftMs() < EVICTION_TIME_MS || !(await drain.mayGoOn())) return { pod, outcome: 'skipped', message: '' };
  const shortenedSeconds = shortenedGraceSeconds(drain, pod);
  const result = await cluster.evict(pod, shortenedSeconds);
  if (result.outcome === 'evicted') {
    const graceSeconds = shortenedSeconds ?? pod.gracePeriodSeconds;
    const message = `${podKey(pod)} is evicted, with ${graceSeconds}s to end.`;
    drain.log({
      event: 'pod-evicted',
      reason: drain.record.cause,
      message,
      pod: podKey(pod),
      details: { graceSeconds },
    });
    reporter.announce({ subject: podSubject(pod), type: 'Normal', reason: 'ScaleDown', message });
  }
  return { pod, ...result };
}

export function evictPods(drain: Drain, pods: readonly Pod[]): Promise<Eviction[]> {
  return concurrently(pods, CONCURRENT_EVICTIONS, (pod) => evictPod(drain, pod));
}

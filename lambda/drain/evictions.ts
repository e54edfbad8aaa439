import { concurrently } from '../concurrently.js';
import { isTerminating, podKey, type Pod } from '../model/pod.js';
import { SECOND_MS } from '../model/time.js';
import { RECLAIM_MARGIN_MS } from '../policy/deadlines.js';
import type { EvictionResult } from '../ports/cluster.js';
import { podSubject } from '../reporting/subjects.js';
import type { Drain, Wait } from './drain.js';

export const CONCURRENT_EVICTIONS = 5;
export const EVICTION_TIME_MS = 15 * SECOND_MS;

export const UNTIL_NEXT_STEP: Wait = { waitMs: 0, reason: 'NextStep', message: 'Evictions go on in the next step.' };

export interface Eviction extends Omit<EvictionResult, 'outcome'> {
  readonly pod: Pod;
  /** `skipped` when the drain was paused or cancelled, or the step ran short of time. */
  readonly outcome: EvictionResult['outcome'] | 'skipped';
}

/** Undefined where the pod's own grace period holds. */
function shortenedGraceSeconds({ context, record, nowMs }: Drain, pod: Pod): number | undefined {
  const { reclaimAtMs = Infinity } = record;
  // An instance can outlive its maintenance, and then there is no deadline any more.
  const leftMs = nowMs > reclaimAtMs ? Infinity : reclaimAtMs - nowMs - RECLAIM_MARGIN_MS;
  const limitSeconds = Math.min(context.settings.maxGracefulTerminationSeconds ?? Infinity, leftMs / SECOND_MS);
  // Zero would delete the pod without waiting for its containers.
  const graceSeconds = Math.max(1, Math.floor(limitSeconds));
  return graceSeconds < pod.gracePeriodSeconds ? graceSeconds : undefined;
}

/** Where the pod cannot be read by its name, the list that the drain itself goes by may still be. */
async function stillRuns({ context: { cluster } }: Drain, { namespace, name, uid, nodeName }: Pod): Promise<boolean> {
  const current = await cluster.readPod(namespace, name).catch(async (error: unknown) => {
    if (nodeName === undefined) throw error;
    return (await cluster.listPodsOn(nodeName)).find((each) => each.uid === uid);
  });
  return current?.uid === uid && !isTerminating(current);
}

/** A webhook or a proxy can answer that the pod is evicted or gone, and leave it running. So only a read is believed. */
async function confirmed(drain: Drain, pod: Pod, result: EvictionResult): Promise<EvictionResult> {
  if (result.outcome !== 'evicted' && result.outcome !== 'gone') return result;
  const isRunning = await stillRuns(drain, pod).catch(() => undefined);
  if (isRunning === false) return result;
  const doubt = isRunning ? 'it still runs' : 'it could not be read';
  const message = `The API server calls it ${result.outcome}, but ${doubt}. ${result.message}`.trim();
  return { outcome: 'retry', message };
}

export async function evictPod(drain: Drain, pod: Pod): Promise<Eviction> {
  const { cluster, reporter, timeLeftMs } = drain.context;
  if (timeLeftMs() < EVICTION_TIME_MS || !(await drain.mayGoOn())) return { pod, outcome: 'skipped', message: '' };
  const shortenedSeconds = shortenedGraceSeconds(drain, pod);
  const result = await confirmed(drain, pod, await cluster.evict(pod, shortenedSeconds));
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

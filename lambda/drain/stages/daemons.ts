import { isFinished, isPastDeadline, isTerminating, podKey } from '../../model/pod.js';
import type { Drain, Progress, Wait } from '../drain.js';
import { evictPods, UNTIL_NEXT_STEP, type Eviction } from '../evictions.js';
import { RETRY_INTERVAL_MS, waitForPods } from '../pacing.js';
import type { LiveNodeState } from '../node-state.js';

/** Undefined when no eviction failed, or the time for them is over. */
function waitToRetry({ context, record, nowMs }: Drain, failed: readonly Eviction[]): Wait | undefined {
  const [first] = failed;
  const leftMs = record.stageStartedAtMs + context.settings.maxPodEvictionTimeMs - nowMs;
  if (!first || leftMs <= 0) return undefined;
  const waitMs = Math.min(leftMs, Math.max(RETRY_INTERVAL_MS, ...failed.map(({ retryAfterMs = 0 }) => retryAfterMs)));
  return { waitMs, reason: 'EvictionFailed', message: `${podKey(first.pod)} cannot be evicted yet. ${first.message}` };
}

function goOnWithout(drain: Drain, failed: readonly Eviction[]): Promise<Progress> {
  for (const { pod, message } of failed) {
    drain.notify({
      event: 'drain-overdue',
      level: 'warning',
      reason: 'EvictionFailed',
      message: `${podKey(pod)} could not be evicted, and ends with the node. ${message}`,
      remedy: 'Look at the API server, and at the webhooks and proxies that see evictions.',
      pod: podKey(pod),
    });
  }
  return drain.enter('terminate', failed.length > 0 ? { overdueAtMs: drain.nowMs } : {});
}

/** Lets log shippers and the like end cleanly. One that cannot be evicted does not keep the node. */
export async function daemonsStage(drain: Drain, { pods, terms }: LiveNodeState): Promise<Progress> {
  const { daemonUids = [] } = drain.record;
  const left = pods.filter(
    (pod) => daemonUids.includes(pod.uid) && !isFinished(pod) && !isPastDeadline(pod, drain.nowMs),
  );
  const evictions = await evictPods(
    drain,
    left.filter((pod) => !isTerminating(pod)),
  );
  if (evictions.some(({ outcome }) => outcome === 'skipped')) return UNTIL_NEXT_STEP;
  const evicted = evictions.filter(({ outcome }) => outcome === 'evicted').map(({ pod }) => pod);
  const ending = [...left.filter(isTerminating), ...evicted];
  if (terms.isDead) return drain.enter('terminate');
  const failed = evictions.filter(({ outcome }) => outcome === 'retry');
  return waitToRetry(drain, failed) ?? (ending.length > 0 ? waitForPods(drain, ending) : goOnWithout(drain, failed));
}

import { isFinished, isPastDeadline, isTerminating } from '../../model/pod.js';
import type { Drain, Progress } from '../drain.js';
import { evictPods, INTERRUPTED } from '../evictions.js';
import { waitForPods } from '../pacing.js';
import type { LiveNodeState } from '../node-state.js';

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
  if (evictions.some(({ outcome }) => outcome === 'skipped')) return INTERRUPTED;
  const evicted = evictions.filter(({ outcome }) => outcome === 'evicted').map(({ pod }) => pod);
  const ending = [...left.filter(isTerminating), ...evicted];
  return ending.length > 0 && !terms.isDead ? waitForPods(drain, ending) : drain.enter('terminate');
}

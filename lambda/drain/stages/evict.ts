import { isPastDeadline, isTerminating, isWorkload, needsEviction, podKey, type Pod } from '../../model/pod.js';
import { isoTime } from '../../model/time.js';
import { blockersOf } from '../../policy/drain-rules/all.js';
import { blockedBy, endsDrain, readRules } from '../checks.js';
import type { Drain, Progress } from '../drain.js';
import { evictPods, INTERRUPTED } from '../evictions.js';
import { earliestEvictionMs, podsToAwait, wouldComeBack } from '../forced-pods.js';
import type { LiveNodeState } from '../node-state.js';
import { latestDeadlineMs, LONGEST_POLL_MS, SHORTEST_POLL_MS, waitForPods, waitOutRefusal } from '../pacing.js';

async function evict(drain: Drain, toEvict: readonly Pod[], ending: readonly Pod[]): Promise<Progress> {
  const rules = await readRules(drain.context, drain.isForced ? [] : toEvict);
  const fatal = drain.isForced ? undefined : blockersOf(toEvict, rules).find(endsDrain);
  if (fatal) return drain.cancel(blockedBy(fatal, true));

  const evictions = await evictPods(drain, toEvict);
  if (evictions.some(({ outcome }) => outcome === 'skipped')) return INTERRUPTED;
  const refused = evictions.filter(({ outcome }) => outcome === 'refused' || outcome === 'retry');
  const [first] = refused;
  if (!first) {
    drain.note({ refusedSinceMs: undefined, podsDeadlineMs: latestDeadlineMs([...toEvict, ...ending], drain.nowMs) });
    return { waitMs: SHORTEST_POLL_MS, reason: 'PodsEnding', message: 'Its pods are evicted, and have yet to end.' };
  }
  // A StatefulSet's budget cannot recover until the pod that was evicted before has ended.
  const recovering = new Set(ending.flatMap(rules.pdbsOf));
  const isMoving =
    refused.length < evictions.length ||
    refused.every(({ pod }) => rules.pdbsOf(pod).some((budget) => recovering.has(budget)));
  if (ending.length === 0) drain.note({ podsDeadlineMs: undefined });
  const reason = first.outcome === 'refused' ? 'EvictionRefused' : 'EvictionFailed';
  return waitOutRefusal(drain, { reason, pod: podKey(first.pod), message: first.message }, isMoving);
}

function moveOn(drain: Drain, { pods }: LiveNodeState): Promise<Progress> {
  const stuck = pods.filter((pod) => isWorkload(pod) && isPastDeadline(pod, drain.nowMs));
  for (const pod of stuck) {
    drain.notify({
      event: 'drain-overdue',
      level: 'warning',
      reason: 'PodPastDeadline',
      message: `${podKey(pod)} is still there after its deletion deadline, and no longer holds the node.`,
      remedy: 'Look at its finalizers, and at the kubelet.',
      pod: podKey(pod),
    });
  }
  const overdueAtMs = stuck.length > 0 ? drain.nowMs : undefined;
  return drain.enter('detach', { overdueAtMs });
}

export async function evictStage(drain: Drain, nodeState: LiveNodeState): Promise<Progress> {
  const { record, nowMs } = drain;
  const awaited = podsToAwait(nodeState.holding, record);
  const ending = awaited.filter(isTerminating);
  const running = awaited.filter(needsEviction);
  const isDue = (pod: Pod): boolean =>
    !drain.isForced || (!wouldComeBack(pod, record) && nowMs >= earliestEvictionMs(pod, record));
  const toEvict = running.filter(isDue);
  if (toEvict.length > 0) return evict(drain, toEvict, ending);
  const podsDeadlineMs = ending.length > 0 ? latestDeadlineMs(ending, nowMs) : undefined;
  drain.note({ podsDeadlineMs, refusedSinceMs: undefined });
  if (ending.length > 0) return waitForPods(drain, ending);

  const [staying] = running;
  if (!staying) return moveOn(drain, nodeState);
  const message = wouldComeBack(staying, record)
    ? `${podKey(staying)} tolerates the taint, and would come back if it were evicted.`
    : `${podKey(staying)} is best not evicted, and is left until ${isoTime(earliestEvictionMs(staying, record))}.`;
  return { waitMs: LONGEST_POLL_MS / 2, reason: 'PodStaying', message };
}

import {
  isPastDeadline,
  isTerminating,
  isWorkload,
  largestFirst,
  needsEviction,
  podKey,
  type Pod,
} from '../../model/pod.js';
import { isoTime } from '../../model/time.js';
import { latestEvictionMs, unpacedFromMs, urgencyOf } from '../../policy/deadlines.js';
import { blockersOf } from '../../policy/drain-rules/all.js';
import { isLeftToFinish } from '../../policy/drain-rules/batch.js';
import type { RuleContext } from '../../policy/drain-rules/rule.js';
import { blockedBy, endsDrain, readRules } from '../checks.js';
import { findLackOfRoom } from '../clearance.js';
import type { Drain, Progress, Wait } from '../drain.js';
import { evictPods, UNTIL_NEXT_STEP } from '../evictions.js';
import { isLeftToLast, podsToAwait, wouldComeBack } from '../forced-pods.js';
import type { LiveNodeState } from '../node-state.js';
import { latestDeadlineMs, LONGEST_POLL_MS, pollMs, SHORTEST_POLL_MS, waitForPods, waitOutRefusal } from '../pacing.js';
import type { RestartRefusal } from '../restarts.js';
import { moveInTurn, type Attempt } from '../turns.js';
import { ignoresWorkload } from '../workloads.js';

/** Why the pod is not to be evicted yet, whatever its workload can spare. */
function reasonToStay(
  { context, record, nowMs, isForced }: Drain,
  pod: Pod,
  { terms }: LiveNodeState,
): string | undefined {
  if (wouldComeBack(pod, record)) return 'tolerates the taint, and would come back if it were evicted';
  const untilMs = latestEvictionMs(pod, record);
  if (nowMs >= untilMs) return undefined;
  const until = Number.isFinite(untilMs) ? `, until ${isoTime(untilMs)}` : '';
  if (isLeftToFinish(pod, context.settings, terms)) return `is left to finish${until}`;
  return isForced && !terms.isDead && isLeftToLast(pod, record)
    ? `is best not evicted, and is left to the last${until}`
    : undefined;
}

/** Largest first, as the plan placed them. */
async function attemptAll(
  drain: Drain,
  due: readonly Pod[],
  { terms }: LiveNodeState,
  rules: RuleContext,
): Promise<Attempt[]> {
  const { record, nowMs } = drain;
  const isExempt = (pod: Pod): boolean => ignoresWorkload(drain, pod, terms) || nowMs >= unpacedFromMs(pod, record);
  const pods = largestFirst(due);
  const paced = pods.filter((pod) => !isExempt(pod));
  const lackOfRoom = paced[0] && (await findLackOfRoom(drain, paced[0]));
  const isPressing = urgencyOf(due, record, nowMs) !== 'distant' && record.cause === 'maintenance';
  // With no room to be had, the pods that go first would hold up the rest, and the instance would never make way.
  if (isPressing && lackOfRoom?.isPassing === false) return evictPods(drain, pods);
  const attempts = await evictPods(drain, pods.filter(isExempt));
  return [...attempts, ...(await moveInTurn({ drain, rules, lackOfRoom, isPressing }, paced))];
}

function refusalsAmong(
  attempts: readonly Attempt[],
  ending: readonly Pod[],
  { pdbsOf }: RuleContext,
): RestartRefusal[] {
  // A budget cannot recover until the pod that was evicted before has ended.
  const recovering = new Set(ending.flatMap(pdbsOf));
  return attempts.flatMap((attempt) => {
    if ('cancellation' in attempt) return [];
    if (!('outcome' in attempt)) return attempt;
    const { outcome, pod, message, retryAfterMs } = attempt;
    if (outcome !== 'refused' && outcome !== 'retry') return [];
    const reason = outcome === 'refused' ? 'EvictionRefused' : 'EvictionFailed';
    const isPassing = pdbsOf(pod).some((budget) => recovering.has(budget));
    return { reason, pod: podKey(pod), message, isPassing, retryAfterMs };
  });
}

async function evict(
  drain: Drain,
  due: readonly Pod[],
  ending: readonly Pod[],
  nodeState: LiveNodeState,
): Promise<Progress> {
  const { context, record } = drain;
  const isAllUrgent = due.every((pod) => drain.nowMs >= unpacedFromMs(pod, record));
  const rules = await readRules(context, isAllUrgent ? [] : due);
  const blockers = drain.isForced ? [] : blockersOf(due, rules, nodeState.terms);
  const fatal = blockers.find((blocker) => endsDrain(blocker, record.cause));
  if (fatal) return drain.cancel(blockedBy(fatal, true));

  const attempts = await attemptAll(drain, due, nodeState, rules);
  const outcomes = attempts.flatMap((attempt) => ('outcome' in attempt ? attempt.outcome : []));
  if (outcomes.includes('evicted')) drain.note({ evictedAtMs: drain.nowMs });
  const ended = attempts.find((attempt) => 'cancellation' in attempt);
  if (ended) return drain.cancel(ended.cancellation);
  if (outcomes.includes('skipped')) return UNTIL_NEXT_STEP;
  const refusals = refusalsAmong(attempts, ending, rules);
  const refusal =
    refusals.find(({ workload }) => workload) ??
    refusals.find(({ isPassing }) => !isPassing) ??
    refusals.find(({ isUntried }) => !isUntried) ??
    refusals[0];
  if (!refusal) {
    drain.note({ refusedSinceMs: undefined, podsDeadlineMs: latestDeadlineMs([...due, ...ending], drain.nowMs) });
    return { waitMs: SHORTEST_POLL_MS, reason: 'PodsEnding', message: 'Its pods are evicted, and have yet to end.' };
  }
  const { reason, message, pod, workload } = refusal;
  if (workload !== undefined && !drain.isForced)
    return drain.cancel({ reason, message, pod, workload, isFailure: true });
  if (ending.length === 0) drain.note({ podsDeadlineMs: undefined });
  const hasMoved = outcomes.includes('evicted') || outcomes.includes('gone');
  const retryAfterMs = Math.max(...refusals.map((each) => each.retryAfterMs ?? 0));
  return waitOutRefusal(drain, { ...refusal, retryAfterMs, ...(hasMoved && { isPassing: true, isUntried: false }) });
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

/** No wait passes the time at which one of the pods must be evicted. */
function capped(progress: Progress, { record, nowMs }: Drain, running: readonly Pod[]): Progress {
  if (typeof progress === 'string') return progress;
  const timesLeftMs = running
    .flatMap((pod) => [unpacedFromMs(pod, record) - nowMs, latestEvictionMs(pod, record) - nowMs])
    .filter((leftMs) => leftMs > 0);
  return { ...progress, waitMs: Math.min(progress.waitMs, ...timesLeftMs) };
}

function waitForStaying(drain: Drain, pod: Pod, reason: string): Wait {
  const waitMs = pollMs(drain, drain.nowMs + 2 * LONGEST_POLL_MS);
  return { waitMs, reason: 'PodStaying', message: `${podKey(pod)} ${reason}.` };
}

export async function evictStage(drain: Drain, nodeState: LiveNodeState): Promise<Progress> {
  const { record, nowMs } = drain;
  const awaited = podsToAwait(nodeState.holding, record);
  const ending = awaited.filter(isTerminating);
  const running = awaited.filter(needsEviction);
  const reasons = running.map((pod) => reasonToStay(drain, pod, nodeState));
  const due = running.filter((_, index) => reasons[index] === undefined);
  if (due.length > 0) return capped(await evict(drain, due, ending, nodeState), drain, running);
  const podsDeadlineMs = ending.length > 0 ? latestDeadlineMs(ending, nowMs) : undefined;
  drain.note({ podsDeadlineMs, refusedSinceMs: undefined });
  if (ending.length > 0) return capped(waitForPods(drain, ending), drain, running);

  const [[staying], [reason = '']] = [running, reasons];
  return staying ? capped(waitForStaying(drain, staying, reason), drain, running) : moveOn(drain, nodeState);
}

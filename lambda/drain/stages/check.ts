import { CAUSES } from '../../model/causes.js';
import { AWAITING_ROOM } from '../../model/finding.js';
import { needsEviction, podKey, type Pod } from '../../model/pod.js';
import { blockersOf } from '../../policy/drain-rules/all.js';
import { blockedBy, endsDrain, findPodInFlight, readRules } from '../checks.js';
import type { Drain, Progress, Wait } from '../drain.js';
import { latestEvictionMs } from '../forced-pods.js';
import { newcomers, type LiveNodeState } from '../node-state.js';
import { SHORTEST_POLL_MS, waitOutRefusal } from '../pacing.js';

/** A manual or maintenance drain is tainted before any plan has looked for room. Only AWS's deadline overrides the plan. */
async function awaitRoom({ context, record, nowMs }: Drain, toEvict: readonly Pod[]): Promise<Wait | undefined> {
  if (toEvict.length === 0 || CAUSES[record.cause].room !== 'before-eviction') return undefined;
  if (toEvict.some((pod) => nowMs >= latestEvictionMs(pod, record))) return undefined;
  const { status } = await context.store.control.read();
  if (status?.value.clearedDrains?.includes(record.removalId)) return undefined;
  return { waitMs: 2 * SHORTEST_POLL_MS, ...AWAITING_ROOM };
}

/** The plan was made from an older read, of a node that was still open. So its checks are repeated before any eviction. */
export async function checkStage(drain: Drain, nodeState: LiveNodeState): Promise<Progress> {
  const { context, record } = drain;
  const uidsOf = ({ holding }: LiveNodeState): string[] => holding.map(({ uid }) => uid);
  const toEvict = nodeState.holding.filter(needsEviction);
  const noRoom = nodeState.isStopped ? undefined : await awaitRoom(drain, toEvict);
  if (noRoom) return noRoom;
  if (drain.isForced) return drain.enter('evict', { podUids: uidsOf(nodeState) });

  const waitMs = record.stageStartedAtMs + context.settings.nodeDeleteDelayAfterTaintMs - drain.nowMs;
  if (waitMs > 0) return { waitMs, reason: 'TaintSettling', message: 'The scheduler is given time to see the taint.' };

  const inFlight = await findPodInFlight(context, nodeState.node.name);
  if (inFlight) return drain.cancel(inFlight);
  const blockers = blockersOf(toEvict, await readRules(context, toEvict));
  const fatal = blockers.find(endsDrain);
  if (fatal) return drain.cancel(blockedBy(fatal, false));
  const [newcomer] = newcomers(record, nodeState);
  if (newcomer) {
    const message = `${podKey(newcomer)} reached the node before the taint did.`;
    return drain.cancel({ reason: 'NewWorkload', message, pod: podKey(newcomer), isFailure: false });
  }
  if (blockers[0]) return waitOutRefusal(drain, blockers[0], false);
  return drain.enter('evict', { podUids: uidsOf(nodeState), refusedSinceMs: undefined });
}

import { needsEviction, podKey } from '../../model/pod.js';
import { blockersOf } from '../../policy/drain-rules/all.js';
import { NOT_ENOUGH_PDB } from '../../policy/drain-rules/pdb.js';
import { blockedBy, endsDrain, findPodInFlight, readRules } from '../checks.js';
import type { Drain, Progress } from '../drain.js';
import { newcomers, type LiveNodeState } from '../node-state.js';
import { waitOutRefusal } from '../pacing.js';
import { isWorkloadRecovering } from '../turns.js';
import { findSetAsideOwner } from '../workloads.js';

/** The plan was made from an older read, of a node that was still open. So its checks are repeated before any eviction. */
export async function checkStage(drain: Drain, nodeState: LiveNodeState): Promise<Progress> {
  const { context, record } = drain;
  const podUids = nodeState.holding.map(({ uid }) => uid);
  if (drain.isForced) return drain.enter('evict', { podUids });

  const waitMs = record.stageStartedAtMs + context.settings.nodeDeleteDelayAfterTaintMs - drain.nowMs;
  if (waitMs > 0) return { waitMs, reason: 'TaintSettling', message: 'The scheduler is given time to see the taint.' };

  const inFlight = await findPodInFlight(context, nodeState.node.name);
  if (inFlight) return drain.cancel(inFlight);
  const toEvict = nodeState.holding.filter(needsEviction);
  const blockers = blockersOf(toEvict, await readRules(context, toEvict), nodeState.terms);
  const fatal = blockers.find((blocker) => endsDrain(blocker, record.cause));
  if (fatal) return drain.cancel(blockedBy(fatal, false));
  const [newcomer] = newcomers(record, nodeState);
  if (newcomer) {
    const message = `${podKey(newcomer)} reached the node before the taint did.`;
    return drain.cancel({ reason: 'NewWorkload', message, pod: podKey(newcomer), isFailure: false });
  }
  const spent = blockers.find(({ reason }) => reason === NOT_ENOUGH_PDB);
  const pod = toEvict.find((each) => podKey(each) === spent?.pod);
  if (spent && pod) return waitOutRefusal(drain, { ...spent, isPassing: await isWorkloadRecovering(drain, pod) });
  const setAside = await findSetAsideOwner(drain, toEvict, nodeState.terms);
  if (setAside) return drain.cancel(setAside);
  return drain.enter('evict', { podUids, refusedSinceMs: undefined });
}

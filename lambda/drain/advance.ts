import type { Finding } from '../model/finding.js';
import { MINUTE_MS, SECOND_MS } from '../model/time.js';
import { changedCluster, rivalAutoscaler } from '../policy/stand-down.js';
import type { Drain, Progress, Wait } from './drain.js';
import { checkInstance, closeAsGone, isMachineGone } from './instance.js';
import { inspectNode } from './node-state.js';
import { checkStage } from './stages/check.js';
import { daemonsStage } from './stages/daemons.js';
import { detachStage } from './stages/detach.js';
import { evictStage } from './stages/evict.js';
import { taintStage } from './stages/taint.js';
import { terminateStage } from './stages/terminate.js';

const STAGES = { taint: taintStage, check: checkStage, evict: evictStage, detach: detachStage, daemons: daemonsStage };

/** A stage is begun only with this much of the step's time left. */
const STAGE_TIME_MS = 30 * SECOND_MS;

export async function readStandDown(drain: Drain): Promise<Finding | undefined> {
  const askedAtMs = drain.nowMs;
  const [{ uid, lease }, pause] = await Promise.all([drain.context.cluster.readIdentity(), drain.readPause()]);
  return changedCluster(drain.record.clusterUid, uid) ?? rivalAutoscaler(lease, askedAtMs) ?? pause;
}

async function runStage(drain: Drain): Promise<Progress> {
  const { stage, node } = drain.record;
  if (stage === 'terminate' || !node) return terminateStage(drain);
  const inspection = await inspectNode(drain, node);
  return 'nodeState' in inspection ? STAGES[stage](drain, inspection.nodeState) : inspection.progress;
}

/** Takes the drain as far as it can go without waiting. */
export async function advance(drain: Drain): Promise<'over' | Wait> {
  const standDown = await readStandDown(drain);
  if (standDown) {
    if (await isMachineGone(drain)) return closeAsGone(drain);
    drain.note({ refusedSinceMs: undefined });
    return { waitMs: MINUTE_MS, ...standDown };
  }
  if ((await checkInstance(drain)) === 'over') return 'over';
  do {
    const progress = await runStage(drain);
    if (progress !== 'next') return progress;
  } while (drain.context.timeLeftMs() > STAGE_TIME_MS);
  return { waitMs: 0, reason: 'NextStep', message: 'The step ran short of time, and the next goes on.' };
}

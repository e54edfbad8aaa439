import { needsEviction, podKey } from '../../model/pod.js';
import { blockersOf } from '../../planning/scale-down/blockers.js';
import { blockedBy, findPodInFlight, isLasting, readRules } from '../checks.js';
import type { Drain, Progress } from '../drain.js';
import { bearRefusal } from '../refusal.js';
import { awaitRoom } from '../room.js';
import { newcomers, type Scene } from '../scene.js';

/** The plan was made from an older read, of a node that was still open. Nothing is evicted until it holds afresh. */
export async function checkStage(drain: Drain, scene: Scene): Promise<Progress> {
  const { context, record } = drain;
  const uidsOf = ({ holding }: Scene): string[] => holding.map(({ uid }) => uid);
  const toEvict = scene.holding.filter(needsEviction);
  const noRoom = scene.isStopped ? undefined : await awaitRoom(drain, toEvict);
  if (noRoom) return noRoom;
  if (drain.isForced) return drain.enter('evict', { podUids: uidsOf(scene) });

  const waitMs = record.stageStartedAtMs + context.settings.nodeDeleteDelayAfterTaintMs - drain.nowMs;
  if (waitMs > 0) return { waitMs, reason: 'TaintSettling', message: 'The scheduler is given time to see the taint.' };

  const inFlight = await findPodInFlight(context, scene.node.name);
  if (inFlight) return drain.cancel(inFlight);
  const blockers = blockersOf(toEvict, await readRules(context, toEvict));
  const lasting = blockers.find(isLasting);
  if (lasting) return drain.cancel(blockedBy(lasting, false));
  const [newcomer] = newcomers(record, scene);
  if (newcomer) {
    const message = `${podKey(newcomer)} reached the node before the taint did.`;
    return drain.cancel({ reason: 'NewWorkload', message, pod: podKey(newcomer), isFailure: false });
  }
  if (blockers[0]) return bearRefusal(drain, blockers[0], false);
  return drain.enter('evict', { podUids: uidsOf(scene), refusedSinceMs: undefined });
}

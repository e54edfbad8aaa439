import { CAUSES } from '../model/causes.js';
import type { Pod } from '../model/pod.js';
import type { Drain, Wait } from './drain.js';
import { latestEvictionMs } from './forced-pods.js';
import { SHORTEST_POLL_MS } from './pacing.js';

/**
 * A manual or maintenance drain starts before anyone has looked for room for its pods. With time to spare, it keeps
 * them running until an iteration that knows of the drain finds no node still on its way.
 */
export async function awaitRoom({ context, record, nowMs }: Drain, toEvict: readonly Pod[]): Promise<Wait | undefined> {
  if (toEvict.length === 0 || CAUSES[record.cause].room !== 'before-eviction') return undefined;
  const untilMs = Math.min(
    record.stageStartedAtMs + context.settings.maxNodeProvisionTimeMs,
    ...toEvict.map((pod) => latestEvictionMs(pod, record)),
  );
  if (nowMs >= untilMs) return undefined;
  const { status } = await context.store.control.read();
  if ((status?.value.lastSuppliedAtMs ?? 0) > record.createdAtMs) return undefined;
  return { waitMs: 2 * SHORTEST_POLL_MS, reason: 'AwaitingRoom', message: 'Its pods run on until they have room.' };
}

import { findPodInFlight } from './checks.js';
import type { Drain, Progress } from './drain.js';
import { podsToAwait } from './forced-pods.js';
import { nodeReference } from './new-record.js';
import { SHORTEST_POLL_MS } from './pacing.js';
import { inspectNode } from './node-state.js';

async function lookForNode(drain: Drain): Promise<Progress | undefined> {
  const node = (await drain.context.cluster.listNodes()).find(
    ({ instanceId }) => instanceId === drain.record.instanceId,
  );
  if (!node) return undefined;
  if (drain.isForced) return drain.enter('taint', { node: nodeReference(node) });
  return drain.cancel({
    reason: 'Registered',
    message: `It has joined the cluster, as ${node.name}.`,
    isFailure: false,
  });
}

/** Reads once more whether anything runs on the instance or is on its way there. Undefined when nothing is. */
export async function takeLastLook(drain: Drain): Promise<Progress | undefined> {
  const { node } = drain.record;
  if (!node) return lookForNode(drain);
  const inFlight = await findPodInFlight(drain.context, node.name);
  const inspection = await inspectNode(drain, node);
  if ('progress' in inspection) return inspection.progress;
  if (podsToAwait(inspection.nodeState.holding, drain.record).length > 0) return drain.enter('evict');
  if (!inFlight) return undefined;
  return drain.isForced ? { waitMs: 2 * SHORTEST_POLL_MS, ...inFlight } : drain.cancel(inFlight);
}

import { groupBy } from '../../model/collections.js';
import { sizeOf, type Pod } from '../../model/pod.js';
import type { PlanState } from '../state/plan-state.js';
import { DEFERRED, type PodDecisions } from './pod-decisions.js';

// Every choice of a group looks at each kind of pod in its batch, so these bound what one choice can cost.
const MAX_KINDS_IN_BATCH = 256;
const MAX_PODS_IN_BATCH = 5000;

/**
 * By priority. Then pods that suit the same nodes stay together, so that they share nodes, and the few go before the
 * many. Among them the largest go first.
 */
export function inServingOrder(
  { simulation, workLimit }: PlanState,
  decisions: PodDecisions,
  pods: readonly Pod[],
): readonly Pod[] {
  const ordered = [...groupBy(pods, (pod) => simulation.suitabilityIdOf(pod)).values()]
    .sort((a, b) => a.length - b.length)
    .flatMap((alike) => alike.map((pod) => ({ pod, size: sizeOf(pod) })).sort((a, b) => b.size - a.size))
    .map(({ pod }) => pod)
    .sort((a, b) => b.priority - a.priority);
  return workLimit.inTurns('pods', ordered, (pod) => decisions.get(pod) === DEFERRED);
}

/** Hands the pods to `serve` a batch at a time, in their order. Those that the work limit leaves are deferred. */
export function serveInBatches(
  { simulation, workLimit }: PlanState,
  decisions: PodDecisions,
  pods: readonly Pod[],
  serve: (batch: readonly Pod[]) => void,
): void {
  const isSpent = workLimit.start();
  let start = 0;
  while (start < pods.length && !isSpent()) {
    const kinds = new Set<number>();
    const candidates = pods.slice(start, start + MAX_PODS_IN_BATCH);
    const end = candidates.findIndex((pod) => kinds.add(simulation.equivalenceIdOf(pod)).size > MAX_KINDS_IN_BATCH);
    const batch = end < 0 ? candidates : candidates.slice(0, end);
    serve(batch);
    start += batch.length;
  }
  for (const pod of pods.slice(start)) decisions.set(pod, DEFERRED);
}

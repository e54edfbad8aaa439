import type { Memory } from '../../model/memory.js';
import { isWorkload } from '../../model/pod.js';
import { SECOND_MS } from '../../model/time.js';
import type { PlanState } from '../state/plan-state.js';

/**
 * Remembers since when each workload that is annotated safe to evict has been drained from. The annotation then cannot
 * excuse a successor that never got Ready, which would cost the workload one replica after another.
 */
export function noteDrainedWorkloads({ cluster, runningDrains, drains }: PlanState): Memory['drainedSinceMs'] {
  const { rules, memory, snapshot, podsByNode, nowMs } = cluster;
  const drainedSinceMs: Record<string, number> = {};
  for (const name of [...runningDrains.keys(), ...drains.keys()]) {
    for (const pod of podsByNode.get(name) ?? []) {
      const workload = pod.safeToEvict === 'true' && isWorkload(pod) ? rules.workloadOf(pod) : undefined;
      // Creation times are cut to the second.
      if (workload) drainedSinceMs[workload.name] = memory.drainedSinceMs[workload.name] ?? nowMs - SECOND_MS;
    }
  }
  const unready =
    Object.keys(memory.drainedSinceMs).length > 0 ? snapshot.cluster.pods.filter(({ isReady }) => !isReady) : [];
  for (const workload of new Set(unready.flatMap((pod) => rules.workloadOf(pod) ?? []))) {
    const sinceMs = memory.drainedSinceMs[workload.name];
    if (sinceMs !== undefined && workload.latestUnreadyAtMs >= sinceMs) drainedSinceMs[workload.name] = sinceMs;
  }
  return drainedSinceMs;
}

import { isActive } from '../model/group.js';
import type { InstanceMemory } from '../model/memory.js';
import type { Snapshot } from '../model/snapshot.js';
import { MINUTE_MS } from '../model/time.js';
import type { LoadedMemory } from '../store/memory-store.js';

/** A plan has seen every instance that was launched this long before it. */
const LISTING_DELAY_MS = 2 * MINUTE_MS;

/** Marks the instances with no Node whose entries may have been lost, along with the fact that they once had one. */
export function withForgottenInstances(memory: LoadedMemory, snapshot: Snapshot, nowMs: number): LoadedMemory {
  const { cluster, groups, machines, lastPlannedAtMs } = snapshot;
  const { instances } = memory.value;
  const isPartial = memory.partialSections.includes('instances');
  const mayHaveBeenSeen = (id: string): boolean => {
    const launchedAtMs = machines[id]?.launchedAtMs;
    if (launchedAtMs === undefined || lastPlannedAtMs === undefined) return isPartial;
    return launchedAtMs < lastPlannedAtMs - (isPartial ? 0 : LISTING_DELAY_MS);
  };
  const registered = new Set(cluster.nodes.map(({ instanceId }) => instanceId));
  const forgotten = groups
    .flatMap((group) => group.instances.filter(isActive))
    .filter(({ id }) => !registered.has(id) && !(id in instances) && mayHaveBeenSeen(id))
    .map(({ id }): [string, InstanceMemory] => [id, { firstSeenAtMs: nowMs, mayHaveHadNode: true }]);
  if (forgotten.length === 0) return memory;
  return { ...memory, value: { ...memory.value, instances: { ...instances, ...Object.fromEntries(forgotten) } } };
}

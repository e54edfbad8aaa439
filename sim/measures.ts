import { isDaemon, isDeleting } from './cluster/facts.js';
import type { ObjectStore } from './cluster/store.js';
import type { World } from './world.js';

/** How long pods go without a node: from creation until they are bound, or deleted unbound. */
export class PodWaits {
  private readonly waitingSinceMs = new Map<string | undefined, number>();
  private readonly endedWaitsMs: number[] = [];

  constructor(private readonly store: ObjectStore) {
    for (const { metadata } of store.unboundPods()) this.waitingSinceMs.set(metadata.uid, store.clock.nowMs());
    store.pods.onChange(({ before, after }) => {
      const uid = (after ?? before)?.metadata.uid;
      const sinceMs = this.waitingSinceMs.get(uid);
      if (after !== undefined && after.spec.nodeName === undefined && !isDaemon(after)) {
        this.waitingSinceMs.set(uid, sinceMs ?? store.clock.nowMs());
      } else if (sinceMs !== undefined) {
        this.waitingSinceMs.delete(uid);
        this.endedWaitsMs.push(store.clock.nowMs() - sinceMs);
      }
    });
  }

  /** A pod that is still waiting counts with its wait so far. */
  allMs(): number[] {
    const nowMs = this.store.clock.nowMs();
    return [...this.endedWaitsMs, ...[...this.waitingSinceMs.values()].map((sinceMs) => nowMs - sinceMs)];
  }
}

/** Calls `listener` for each workload pod that an eviction ends. DaemonSet pods merely go with their node. */
export function onEviction({ cluster, gate }: World, listener: () => void): void {
  cluster.store.pods.onChange(({ before, after }) => {
    if (gate.current?.operation !== 'evict pods' || before === undefined || isDaemon(before)) return;
    if (!isDeleting(before) && (after === undefined || isDeleting(after))) listener();
  });
}

import { appOf, isAlive, isReady } from '../../sim/cluster/facts.js';
import type { World } from '../../sim/world.js';

export function namesOf(group: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${group}-${index + 1}`);
}

export function readyCount({ cluster: { store, kubelets } }: World, workload: string): number {
  const running = store.podsOf(workload).filter(({ spec }) => kubelets.isRunning(store.nodes.get(spec.nodeName)));
  return running.filter((pod) => isAlive(pod) && isReady(pod)).length;
}

/** The worst that happens from now on to a workload, and to the group that runs it. */
export function watchService(world: World, workload: string, group: string) {
  const { account, cluster, clock, machines } = world;
  const seen = {
    leastReady: readyCount(world, workload),
    longestPendingMs: 0,
    /** Pods that were still serving when their machine shut down. */
    killed: [] as string[],
    mostDesired: world.desired(group),
    launches: 0,
  };
  const createdAtMs = new Map<string | undefined, number>();
  cluster.store.pods.onChange(({ before, after }) => {
    if (appOf((after ?? before)!) !== workload) return;
    seen.leastReady = Math.min(seen.leastReady, readyCount(world, workload));
    if (!after || before?.spec.nodeName !== undefined) return;
    if (!before) createdAtMs.set(after.metadata.uid, clock.nowMs());
    const pendingMs = clock.nowMs() - (createdAtMs.get(after.metadata.uid) ?? clock.nowMs());
    seen.longestPendingMs = Math.max(seen.longestPendingMs, pendingMs);
  });
  account.on('instance-terminating', (instance) => {
    const nodeName = machines.nodeOf(instance)?.metadata.name;
    const serving = world.pods(workload).filter((pod) => nodeName && pod.spec.nodeName === nodeName && isAlive(pod));
    seen.killed.push(...serving.map(({ metadata }) => metadata.name));
  });
  account.on('desired-changed', () => (seen.mostDesired = Math.max(seen.mostDesired, world.desired(group))));
  account.on('instance-launched', (instance) => (seen.launches += Number(instance.group === group)));
  return seen;
}

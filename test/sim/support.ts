import { SECOND_MS } from '../../lambda/model/time.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { World } from '../../sim/world.js';

/** Two nodes, with Ebbtide switched off. */
export async function clusterWith(...workloads: Workload[]) {
  const world = new World({ groups: [{ name: 'general', desiredCapacity: 2 }], workloads });
  world.autoscaler.triggers.isEnabled = false;
  await world.run(10 * SECOND_MS);
  return world;
}

/** The fewest Ready pods, and the most pods that are not terminating, that the workload has from now on. */
export function watchService(world: World, workload: string) {
  const seen = { fewestReady: Infinity, mostPods: 0 };
  const look = () => {
    const pods = world.pods(workload).filter(({ metadata }) => metadata.deletionTimestamp === undefined);
    seen.fewestReady = Math.min(seen.fewestReady, world.readyPods(workload).length);
    seen.mostPods = Math.max(seen.mostPods, pods.length);
  };
  look();
  world.cluster.store.pods.onChange(look);
  return seen;
}

import { MINUTE_MS } from '../../lambda/model/time.js';
import { SAFE_TO_EVICT } from '../../lambda/model/well-known.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { World, type WorldOptions } from '../../sim/world.js';

/** What an m5.xlarge costs in a month. */
export const NODE_MONTH = 140.16;
export const PINNED = { annotations: { [SAFE_TO_EVICT]: 'false' } };

/** `general-1` is busy, with 1.4 cores free. */
export const ANCHOR: Workload = { name: 'anchor', cpu: 2.5, on: ['general-1'] };

export function on(node: number, name: string, more: Partial<Workload> = {}): Workload {
  return { name, cpu: 0.3, on: [`general-${node}`], ...more };
}

export function general(nodes: number, workloads: readonly Workload[], more: Partial<WorldOptions> = {}, group = {}) {
  return { groups: [{ name: 'general', desiredCapacity: nodes, ...group }], workloads, ...more } satisfies WorldOptions;
}

/** With the default timers, so nothing has gone yet. */
export async function started(options: WorldOptions) {
  const world = new World(options);
  await world.run(2 * MINUTE_MS);
  return world;
}

/** Each has one under-used node that a pod keeps, and whose price no remedy of that pod would save. */
export const NOTHING_TO_GAIN: Record<string, WorldOptions> = {
  "the group's minimum keeps the node": general(2, [ANCHOR, on(2, 'cache', PINNED)], {}, { minSize: 2 }),
  'the pods have nowhere to go': general(2, [ANCHOR, on(2, 'cache', PINNED), on(2, 'web', { cpu: 1.5 })]),
  'a Job will finish by itself': general(2, [ANCHOR, on(2, 'import', { kind: 'Job', runSeconds: 3600 })]),
};

/** Two nodes are blocked, and the minimum would keep one of them. */
export const ONE_OF_TWO = general(3, [ANCHOR, on(2, 'cache', PINNED), on(3, 'queue', PINNED)], {}, { minSize: 2 });

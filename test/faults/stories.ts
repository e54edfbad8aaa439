import { expect } from 'vitest';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { HARD_TAINT, hasTaint } from '../../sim/cluster/facts.js';
import { World, type WorldOptions } from '../../sim/world.js';

export const QUICK = {
  scaleDownUnneededTimeMs: 0,
  scaleDownDelayAfterAddMs: 0,
  loadBalancerDrainTimeMs: 0,
};

/** general-1 is busy, and general-2 holds one small pod that fits beside it. */
export function worldWithSpareNode(pod = {}, options: Partial<WorldOptions> = {}) {
  return new World({
    groups: [{ name: 'general', desiredCapacity: 2 }],
    settings: QUICK,
    workloads: [
      { name: 'busy', cpu: 2.5, on: ['general-1'] },
      { name: 'small', cpu: 0.5, on: ['general-2'], deployment: { isRecreate: true }, ...pod },
    ],
    ...options,
  });
}

/** general-2 is tainted, and its pod is using up a grace period of an hour. */
export async function worldMidDrain() {
  const world = worldWithSpareNode({ graceSeconds: 3600, shutdownSeconds: Infinity });
  await world.runUntil(() => world.lines('pod-evicted').length > 0, 5 * MINUTE_MS);
  await world.run(20_000);
  expect(hasTaint(world.node('general-2'), HARD_TAINT)).toBe(true);
  return world;
}

export function watchResizes(world: World) {
  const resizes: string[] = [];
  world.account.on('desired-changed', ({ group, from, to }) => resizes.push(`${group} ${from} to ${to}`));
  return resizes;
}

export function expectUntouched(world: World, name: string) {
  const node = world.node(name)!;
  expect(node.spec.taints).toEqual([]);
  expect(node.spec.unschedulable).toBeFalsy();
  expect(Object.keys({ ...node.metadata.labels, ...node.metadata.annotations }).join()).not.toMatch(/exclude|ebbtide/);
}

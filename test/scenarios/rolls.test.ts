import { describe, expect, it } from 'vitest';
import { observe } from '../../lambda/iteration/observe.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { makePlan } from '../../lambda/planning/planner.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { namesOf, readyCount, watchService } from './service-watch.js';
import { isOpen, operate, SAFE_TO_EVICT } from './support.js';

interface Fleet {
  nodes: number;
  /** The last of the nodes hold a pod that may not be evicted. Each of the others is filled by a replica of `web`. */
  blocked?: number;
  maxSize?: number;
  settings?: WorldOptions['settings'];
}

async function withNewImage({ nodes, blocked = 0, maxSize = 2 * nodes, settings }: Fleet) {
  const names = namesOf('pool', nodes);
  const [movable, kept] = [names.slice(0, nodes - blocked), names.slice(nodes - blocked)];
  const world = new World({
    groups: [{ name: 'pool', desiredCapacity: nodes, maxSize }],
    workloads: [
      { name: 'web', cpu: 3, on: movable, readySeconds: 60 },
      { name: 'ledger', cpu: 3, on: kept, annotations: { [SAFE_TO_EVICT]: 'false' } },
    ],
    settings: { replaceDriftedNodes: true, ...settings },
  });
  await world.run(90 * SECOND_MS);
  world.account.publishTemplateVersion('pool');
  const isRolled = () => movable.every((name) => !world.node(name)) && readyCount(world, 'web') === movable.length;
  return { world, names, kept, isRolled, seen: watchService(world, 'web', 'pool') };
}

/** What `ebbtide status` and `ebbtide plan` show. */
function rollOf(world: World) {
  return operate(world, async (context) => {
    const { snapshot, memory } = await observe(context, await context.store.control.read());
    return makePlan(snapshot, memory.value, context.settings, context.clock.nowMs()).plan.roll;
  });
}

const blockedByLedger = (node: string) => ({
  node,
  isLeaving: false,
  blockers: [{ pod: expect.stringContaining('ledger') }],
});

describe('33: a new image', () => {
  it('reaches 55 of 60 nodes within the hour, and names the pods that keep the other five', async () => {
    const { world, kept, isRolled, seen } = await withNewImage({ nodes: 60, blocked: 5 });
    await world.runUntil(isRolled, HOUR_MS);

    expect(await rollOf(world)).toMatchObject({ nodes: 60, current: 55, outdated: kept.map(blockedByLedger) });
    expect(seen.leastReady).toBeGreaterThanOrEqual(42);
    expect(seen.longestPendingMs).toBeLessThan(10 * SECOND_MS);
    expect(seen.mostDesired).toBeLessThanOrEqual(67);
    expect([seen.launches, seen.killed, world.desired('pool')]).toEqual([55, [], 60]);
    expect(kept.filter((name) => isOpen(world, name))).toEqual(kept);
  });

  it('goes as wide as --disruption-budget, and no faster than the service allows', async () => {
    const settings = { disruptionBudget: { amount: 4, unit: 'nodes' as const } };
    const { world, isRolled, seen } = await withNewImage({ nodes: 8, settings });
    await world.runUntil(isRolled, 30 * MINUTE_MS);

    expect(seen).toMatchObject({ mostDesired: 12, leastReady: 6, launches: 8 });
    expect(world.desired('pool')).toBe(8);
  });

  it('is shown, with its blockers, while replacement is off', async () => {
    const { world, seen } = await withNewImage({ nodes: 3, blocked: 1, settings: { replaceDriftedNodes: false } });
    await world.run(15 * MINUTE_MS);

    const outdated = [{ node: 'pool-1', blockers: [] }, { node: 'pool-2', blockers: [] }, blockedByLedger('pool-3')];
    expect(await rollOf(world)).toMatchObject({ nodes: 3, current: 0, outdated });
    expect(seen).toMatchObject({ launches: 0, leastReady: 2 });
  });

  it('waits at the maximum and says so, and goes on once that is raised', async () => {
    const { world, isRolled, seen } = await withNewImage({ nodes: 4, maxSize: 4 });
    await world.run(20 * MINUTE_MS);
    const { outdated } = await rollOf(world);
    expect(outdated.map(({ blockers, holds }) => JSON.stringify([blockers, holds]))).toEqual(
      Array(4).fill(expect.stringMatching(/maximum/i)),
    );
    expect(seen.leastReady).toBe(4);

    world.account.updateGroup('pool', { maxSize: 5 });
    await world.runUntil(isRolled);
    expect([seen.leastReady, world.desired('pool')]).toEqual([3, 4]);
  });

  it.each<[string, (world: World) => void]>([
    ['cannot be launched', (world) => world.account.failLaunches('pool', 'The image does not exist.')],
    ['never joins the cluster', (world) => world.machines.groupsWithBrokenUserData.add('pool')],
  ])('costs no node and no pod when it %s', async (_what, breakImage) => {
    const { world, names, seen } = await withNewImage({ nodes: 4 });
    breakImage(world);
    await world.run(HOUR_MS);

    expect([seen.leastReady, names.filter((name) => isOpen(world, name))]).toEqual([4, names]);
    expect(seen.mostDesired).toBe(5);
  });
});

import { expect, it } from 'vitest';
import { checkNodes } from '../../cli/doctor/nodes.js';
import { observe } from '../../lambda/iteration/observe.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { makePlan } from '../../lambda/planning/planner.js';
import { HARD_TAINT } from '../../sim/cluster/facts.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { World } from '../../sim/world.js';
import { drainWorld, operate, SAFE_TO_EVICT } from './support.js';

function checksOf(world: World) {
  return operate(world, async (context) => {
    const { snapshot, memory } = await observe(context, await context.store.control.read(), () => undefined);
    const situation = { snapshot, memory: memory.value, settings: context.settings, nowMs: context.clock.nowMs() };
    return checkNodes(situation, makePlan(snapshot, memory.value, context.settings, situation.nowMs).plan);
  });
}

async function deadWorld(nodes: number, workloads: Workload[] = []) {
  const world = new World({ groups: [{ name: 'general', minSize: nodes, desiredCapacity: nodes }], workloads });
  await world.run(MINUTE_MS);
  expect(await checksOf(world)).toMatchObject([{ status: 'ok' }, { status: 'ok' }]);
  for (const name of world.nodeNames()) world.machines.killKubelet(world.machines.instanceNamed(name));
  await world.run(5 * MINUTE_MS);
  return world;
}

it('doctor warns of a dead node, and fails once its repair is held', async () => {
  const annotations = { [SAFE_TO_EVICT]: 'false' };
  const world = await deadWorld(1, [{ name: 'db', kind: 'StatefulSet', annotations, on: ['general-1'] }]);
  expect(await checksOf(world)).toMatchObject([
    { status: 'warning', message: expect.stringMatching(/^general-1 has been unready for 4m/) },
    { name: 'drains', status: 'ok' },
  ]);
  await world.run(20 * MINUTE_MS);
  expect(await checksOf(world)).toMatchObject([
    { status: 'failed', message: expect.stringMatching(/general-1.*not repaired.*db-0/) },
    { name: 'drains', status: 'ok' },
  ]);
});

it('doctor names five dead nodes, and counts the rest', async () => {
  const checks = (await checksOf(await deadWorld(8))).filter(({ name }) => name === 'unready nodes');
  expect(checks).toHaveLength(6);
  expect(checks.at(-1).message).toBe('And 3 others.');
});

it('doctor names a drain that failed', async () => {
  const world = drainWorld([{ name: 'slow', kind: 'StatefulSet', graceSeconds: 600 }]);
  await world.runUntil(() => world.records.ofNode('general-2')?.stage === 'evict', 10 * MINUTE_MS);
  world.people.untaint('general-2', HARD_TAINT);
  await world.runUntil(() => world.records.ofNode('general-2')?.phase === 'cancelled', 5 * MINUTE_MS);
  expect((await checksOf(world)).at(-1)).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/^The drain of general-2 failed .* ago: TaintRemoved/),
    fix: expect.stringContaining('ebbtide why node/general-2'),
  });
});

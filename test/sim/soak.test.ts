import { expect, it } from 'vitest';
import { runSeed } from '../../sim/soak/seed.js';

it.each([1, 2, 3, 4, 5, 6, 7, 8])('keeps every promise with seed %i', async (seed) => {
  const { world, failure } = await runSeed(seed);
  expect(failure, `Replay: npm run soak -- --seeds=1 --first-seed=${seed} --trace`).toBeUndefined();
  expect(world.autoscaler.usage.invocations.iteration).toBeGreaterThan(10);
});

it('replays a seed exactly, and another seed differently', async () => {
  const historyOf = async (seed: number) => {
    const { world } = await runSeed(seed);
    return { trace: world.trace.format(), log: world.log, usage: world.autoscaler.usage };
  };
  const first = await historyOf(9);
  expect((await historyOf(10)).trace).not.toEqual(first.trace);
  expect(await historyOf(9)).toEqual(first);
});

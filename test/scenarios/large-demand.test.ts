import { expect, it } from 'vitest';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { World } from '../../sim/world.js';

it('runs hundreds of unlike pods from many small groups, which all grow in the first iteration', async () => {
  const workloads = Array.from({ length: 400 }, (_, index) => ({
    name: `task${index}`,
    kind: 'Pod' as const,
    cpu: (50 + ((index * 613) % 401)) / 1000,
    memoryGib: 0.25,
  }));
  const groups = Array.from({ length: 12 }, (_, index) => ({ name: `small${index}`, maxSize: 3 }));
  const world = new World({ groups, workloads });
  await world.run(4 * MINUTE_MS);

  expect(workloads.filter(({ name }) => world.pods(name)[0]?.spec.nodeName === undefined)).toEqual([]);
  const scaleUps = world.lines('scale-up');
  const first = scaleUps.filter(({ iterationId }) => iterationId === scaleUps[0]!.iterationId);
  expect(first.reduce((pods, { details }) => pods + Number(details!.podCount), 0)).toBe(400);
});

import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { concurrently } from '../../lambda/concurrently.js';

it('fails with the first error, once all the work has ended', async () => {
  const ended: number[] = [];
  const work = concurrently([1, 2, 3], 2, async (item) => {
    if (item === 1) throw new Error('first');
    await setImmediate();
    ended.push(item);
  });

  await expect(work).rejects.toThrow('first');
  expect(ended).toEqual([2, 3]);
});

import { expect, it } from 'vitest';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { startDynamo } from '../../sim/dynamo.js';
import type { WorldOptions } from '../../sim/world.js';
import { worldWithSpareNode } from '../faults/stories.js';

async function traceOfDrain(options: Partial<WorldOptions>) {
  const world = worldWithSpareNode({}, options);
  await world.run(3 * MINUTE_MS);
  expect(world.nodeNames()).toEqual(['general-1']);
  return world.trace.format();
}

it('runs a drain on dynalite exactly as on the table in memory', async () => {
  const dynamo = await startDynamo();
  try {
    expect(await traceOfDrain({ table: dynamo.table })).toBe(await traceOfDrain({}));
  } finally {
    await dynamo.close();
  }
});

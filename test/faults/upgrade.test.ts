import { expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { SCHEMA_VERSION } from '../../lambda/store/decode.js';
import { HARD_TAINT, hasTaint } from '../../sim/cluster/facts.js';
import type { World } from '../../sim/world.js';
import { watchResizes, worldMidDrain } from './stories.js';

async function rewriteAsNewer(world: World, pk: string, sk: string) {
  const item = (await world.table.get(pk, sk))!;
  const newer = { ...item, schemaVersion: SCHEMA_VERSION + 1, version: 'newer', body: '{"shape":"unknown"}' };
  expect(await world.table.put(newer, { kind: 'version', version: item.version })).toBe(true);
  return newer;
}

it.each([
  ['its execution runs on', false],
  ['the state machine is replaced', true],
])('finishes a drain across an upgrade when %s', async (_name, stopsExecutions) => {
  const world = await worldMidDrain();
  const resizes = watchResizes(world);
  const { stepFunctions } = world.autoscaler;
  world.autoscaler.deploy({ scaleDownUnneededTimeMs: 5 * MINUTE_MS });
  if (stopsExecutions) stepFunctions.stop(stepFunctions.running()[0]!);

  await world.run(55 * MINUTE_MS);
  expect(hasTaint(world.node('general-2'), HARD_TAINT)).toBe(true);
  await world.expectToSettle(HOUR_MS);

  expect(resizes).toEqual(['general 2 to 1']);
  expect(world.lines('pod-evicted')).toHaveLength(1);
  expect(world.records.all()).toMatchObject([{ phase: 'done', generation: stopsExecutions ? 2 : 1 }]);
});

it('leaves a record of a newer schema and its node alone, says so, and still scales up', async () => {
  const world = await worldMidDrain();
  const instanceId = world.instanceId('general-2');
  const newer = await rewriteAsNewer(world, 'record', instanceId);
  const node = world.node('general-2');
  world.apply({ name: 'urgent', cpu: 3 });

  await world.run(90 * MINUTE_MS);

  expect(await world.table.get('record', instanceId)).toEqual(newer);
  expect(world.node('general-2')).toEqual(node);
  expect(world.pods('urgent')).toMatchObject([{ spec: { nodeName: 'general-3' } }]);
  expect(world.log.map(({ message }) => message)).toContainEqual(
    expect.stringContaining(`schema version ${SCHEMA_VERSION + 1}`),
  );
});

it('never overwrites memory of a newer schema', async () => {
  const world = await worldMidDrain();
  const newer = await rewriteAsNewer(world, 'memory', 'groups/0');

  await world.run(5 * MINUTE_MS);

  expect(await world.table.get('memory', 'groups/0')).toEqual(newer);
  expect(world.lines('iteration-failed').at(-1)?.message).toContain('memory/groups/0');
});

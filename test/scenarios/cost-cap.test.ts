import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { ebbtideIn } from '../cli/world.js';
import { EVICTED, QUICK } from './support.js';

/** An m5.xlarge costs 0.192 an hour, or 0.0672 as spot, and holds one pod of `web`. */
function cappedWorld(maxHourlyCost: number, group: object = {}, options: Partial<WorldOptions> = {}) {
  return new World({
    groups: [{ name: 'general', desiredCapacity: 1, ...group }],
    workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
    ...options,
    settings: { maxHourlyCost, ...options.settings },
  });
}

const succeeded = (world: World) => world.autoscaler.latestMetrics?.SuccessfulIterations;
const notices = (world: World) => world.lines('notice').map(({ reason }) => reason);

function billOf({ account }: World): number {
  const instances = account.groups().flatMap((group) => group.instances);
  return instances.reduce((sum, instance) => sum + account.hourlyPrice(instance), 0);
}

it('stops at the cap, and says so in the log and to `why`', async () => {
  const world = cappedWorld(0.6);
  world.scale('web', 5);
  await world.expectToSettle();
  expect([world.desired('general'), succeeded(world)]).toEqual([3, 1]);
  expect(world.lines('pod-verdict').findLast(({ reason }) => reason === 'no-group-fits')?.remedy).toContain('to 0.768');
  const pod = `pod/default/${world.pendingPods()[0]!.metadata.name}`;
  for (const subject of [pod, 'group/general']) {
    expect((await ebbtideIn(world, ['why', subject])).stdout).toContain('above --max-hourly-cost=0.6');
  }
});

it.each<[string, object, number]>([
  ['mixed', { overrides: [{ instanceType: 'm5.xlarge' }, { instanceType: 'r5.xlarge' }] }, 4],
  [
    'weighted',
    {
      maxSize: 40,
      overrides: [
        { instanceType: 'm5.xlarge', weight: 1 },
        { instanceType: 'm5.2xlarge', weight: 2 },
      ],
    },
    3,
  ],
  ['spot', { isSpot: true, maxSize: 20 }, 14],
  [
    'spot, with an on-demand base',
    { isSpot: true, maxSize: 20, desiredCapacity: 2, onDemandBaseUnits: 2, overrides: [{ instanceType: 'm5.xlarge' }] },
    11,
  ],
])('keeps the bill of a group that is %s under the cap', async (_, group, instances) => {
  const world = cappedWorld(1, group);
  world.scale('web', 20);
  await world.expectToSettle();
  expect(billOf(world)).toBeLessThanOrEqual(1);
  expect(world.account.group('general').instances).toHaveLength(instances);
});

it('replaces an interrupted node at the cap once it is gone', async () => {
  const world = cappedWorld(0.1, { isSpot: true });
  await world.run(2 * MINUTE_MS);
  world.account.interruptSpot(world.instanceId('general-1'));
  await world.runUntil(() => world.readyPods('web')[0]?.spec.nodeName === 'general-2', 10 * MINUTE_MS);
  await world.expectToSettle();
  expect(world.nodeNames()).toEqual(['general-2']);
});

it.each([
  [0.9, 'large-1'],
  [1, 'small-1'],
])('under a cap of %d, which must hold both nodes of a swap, ends on %s', async (maxHourlyCost, name) => {
  const world = new World({
    groups: [{ name: 'large', instanceType: 'm5.4xlarge', desiredCapacity: 1 }, { name: 'small' }],
    workloads: [{ name: 'web', cpu: 3, on: ['large-1'], ...EVICTED }],
    settings: { ...QUICK, consolidation: 'replace', maxHourlyCost },
  });
  await world.run(60 * MINUTE_MS);
  expect(world.nodeNames()).toEqual([name]);
});

describe.each([
  ['GetProducts', {}, 0.6],
  ['DescribeSpotPriceHistory', { isSpot: true }, 0.21],
])('while %s fails', (operation, group, cap) => {
  it('a new container grows by the remembered prices', async () => {
    const world = cappedWorld(cap, group);
    await world.run(2 * MINUTE_MS);
    world.autoscaler.deploy();
    world.faults.repeat(operation, 'server-error');
    world.scale('web', 5);
    await world.run(10 * MINUTE_MS);
    expect([world.desired('general'), succeeded(world)]).toEqual([3, 1]);
    expect(notices(world)).toContain('PriceUnreadable');
  });

  it('nothing is bought with none remembered, iterations fail, and growth soon follows the answer', async () => {
    const world = cappedWorld(cap, group);
    const fault = world.faults.repeat(operation, 'server-error');
    world.scale('web', 5);
    await world.run(2 * MINUTE_MS);
    expect([world.desired('general'), succeeded(world)]).toEqual([1, 0]);
    expect(world.lines('pod-verdict')[0]?.message).toContain(`no group grows. ${operation} failed`);
    fault.stop();
    await world.runUntil(() => world.desired('general') === 3, 4 * MINUTE_MS);
  });
});

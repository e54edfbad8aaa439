import { describe, expect, it } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { drainWorld, isOpen, isTainted, lastVerdict, nodesOf, QUICK, SAFE_TO_EVICT, timeOf } from './support.js';

const priced = (dollars: number) => ({ 'ebbtide/hourly-price': String(dollars) });
const REPLACE = { ...QUICK, consolidation: 'replace', expanders: ['price'] } as const;

function oversized(settings: WorldOptions['settings'] = REPLACE, smallDollars = 0.2) {
  return new World({
    groups: [
      { name: 'large', instanceType: 'm5.4xlarge', desiredCapacity: 1, tags: priced(0.8) },
      { name: 'small', tags: priced(smallDollars) },
    ],
    workloads: [{ name: 'web', cpu: 3, on: ['large-1'] }],
    settings,
  });
}

describe('prices', () => {
  it('buy the cheapest mix of groups, and show in the log', async () => {
    const world = new World({
      groups: [
        { name: 'large', instanceType: 'm5.4xlarge', tags: priced(0.6) },
        { name: 'small', tags: priced(0.2) },
      ],
      workloads: [{ name: 'web', cpu: 3, replicas: 6 }],
      settings: { expanders: ['price'] },
    });
    await world.runUntil(() => world.pendingPods().length === 0 && world.nodeNames().length > 0);

    const bought = world.lines('scale-up').map(({ group, dollarsPerHour }) => [group, dollarsPerHour]);
    expect(Object.fromEntries(bought)).toEqual({ large: 0.6, small: 0.2 });
  });

  it('come from the price list for a node that cannot be drained', async () => {
    const world = drainWorld([{ name: 'precious', annotations: { [SAFE_TO_EVICT]: 'false' } }]);
    await world.run(2 * MINUTE_MS);

    expect(lastVerdict(world, 'general-2')).toMatchObject({
      reason: 'under-utilized-undrainable',
      dollarsPerHour: 0.192,
    });
  });
});

describe('replacement', () => {
  it('launches the cheaper node, drains once it is Ready, and then keeps still', async () => {
    const world = oversized();
    await world.runUntil(() => isTainted(world, 'large-1'));
    expect(world.nodeNames()).toEqual(['large-1', 'small-1']);
    await world.run(6 * HOUR_MS);

    expect([world.nodeNames(), nodesOf(world, 'web')]).toEqual([['small-1'], ['small-1']]);
    expect(world.lines('scale-up')).toHaveLength(1);
    expect(world.lines('instance-terminated')[0]?.removalId).toBe(world.lines('replacement-started')[0]?.removalId);
  });

  it.each([
    ['by default', QUICK, 0.2],
    ['for less than the minimum saving', REPLACE, 0.75],
  ])('is not made %s', async (_, settings, smallDollars) => {
    const world = oversized(settings, smallDollars);
    await world.run(HOUR_MS);
    expect([world.nodeNames(), world.lines('scale-up')]).toEqual([['large-1'], []]);
  });

  it('buys no node for pods that were only planned onto the old one, and still have their own', async () => {
    const world = new World({
      groups: [
        { name: 'large', instanceType: 'm5.4xlarge', desiredCapacity: 2, tags: priced(2) },
        { name: 'small', tags: priced(0.2) },
      ],
      workloads: [{ name: 'web', cpu: 3, on: ['large-1', 'large-1', 'large-1', 'large-2', 'large-2'] }],
      settings: { consolidation: 'replace', expanders: ['price'] },
    });
    await world.run(4 * HOUR_MS);

    expect(world.nodeNames()).toEqual([1, 2, 3, 4, 5].map((number) => `small-${number}`));
  });

  it('is given up cleanly when the new node never joins', async () => {
    const world = oversized();
    world.machines.groupsWithBrokenUserData.add('small');
    await world.runUntil(() => world.lines('drain-failed').length > 0);
    await world.run(2 * MINUTE_MS);

    expect(world.lines('drain-failed')).toMatchObject([{ reason: 'ReplacementAbandoned' }]);
    expect([isOpen(world, 'large-1'), world.desired('small'), world.lines('pod-evicted')]).toEqual([true, 0, []]);
  });

  it('moves work back to spot when its capacity returns', async () => {
    const world = new World({
      groups: [{ name: 'spot', isSpot: true }, { name: 'on-demand' }],
      workloads: [{ name: 'web', cpu: 3 }],
      settings: REPLACE,
    });
    world.account.failLaunches('spot', 'There is no Spot capacity available that matches your request.');
    await world.runUntil(() => nodesOf(world, 'web')[0] === 'on-demand-1');
    world.account.failLaunches('spot', undefined);
    await world.runUntil(() => !world.node('on-demand-1'), 2 * HOUR_MS);

    expect(nodesOf(world, 'web')).toEqual(['spot-1']);
  });

  const busy = (settings: WorldOptions['settings']) =>
    new World({
      groups: [{ name: 'general', desiredCapacity: 1, minSize: 1 }],
      workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
      settings,
    });

  it('renews a node that has reached the maximum age', async () => {
    const world = busy({ maxNodeAgeMs: 3 * HOUR_MS });
    const tookMs = await world.runUntil(() => !world.node('general-1'), 3 * HOUR_MS);

    expect(tookMs).toBeGreaterThan(2 * HOUR_MS);
    expect([world.desired('general'), nodesOf(world, 'web')]).toEqual([1, ['general-2']]);
  });

  it('renews a node whose launch template has moved on', async () => {
    const world = busy({ replaceDriftedNodes: true });
    await world.run(10 * MINUTE_MS);
    world.account.publishTemplateVersion('general');
    await world.run(2 * HOUR_MS);

    expect(world.lines('instance-terminated')).toMatchObject([{ node: 'general-1', reason: 'drift' }]);
    expect(world.nodeNames()).toEqual(['general-2']);
  });
});

describe('headroom', () => {
  it('is not taken by the pods of a node that waits for its cheaper replacement', async () => {
    const world = new World({
      groups: [
        { name: 'general', desiredCapacity: 2 },
        { name: 'small', instanceType: 'm5.large' },
      ],
      workloads: [{ name: 'web', on: ['general-1'] }],
      settings: {
        ...QUICK,
        consolidation: 'replace',
        headroom: [{ group: 'general', nodes: 1, pods: 0, requests: {} }],
      },
    });
    await world.run(40 * MINUTE_MS);

    expect(world.lines('scale-up')).toMatchObject([{ group: 'small', reason: 'Replacement' }]);
    expect([nodesOf(world, 'web'), world.lines('drain-failed')]).toEqual([['small-1'], []]);
  });

  it.each([
    ['spare nodes', { nodes: 2, pods: 0, requests: {} }],
    ['room for pods', { nodes: 0, pods: 2, requests: { cpu: 3000 } }],
  ])('keeps %s, refills it, and shrinks to it', async (_, amount) => {
    const world = new World({
      groups: [{ name: 'general' }],
      workloads: [{ name: 'web', cpu: 3, replicas: 0 }],
      settings: { ...QUICK, headroom: [{ group: 'general', ...amount }] },
    });
    await world.run(30 * MINUTE_MS);
    expect(world.desired('general')).toBe(2);

    world.scale('web', 1);
    await world.runUntil(() => nodesOf(world, 'web')[0], MINUTE_MS / 6);
    await world.run(5 * MINUTE_MS);
    expect(world.desired('general')).toBe(3);

    world.scale('web', 0);
    await world.run(HOUR_MS);
    expect([world.desired('general'), world.lines('instance-terminated').length]).toEqual([2, 1]);
  });
});

describe('schedules', () => {
  // The world starts at 08:00 in New York.
  const window = { cron: '0 9 * * 1-5', durationMs: 2 * HOUR_MS, timeZone: 'America/New_York' };

  it('raise a minimum by the time of day in a time zone', async () => {
    const world = new World({
      groups: [{ name: 'general' }],
      settings: { ...QUICK, scheduledMinimums: [{ group: 'general', minSize: 2, window }] },
    });
    await world.run(DAY_MS / 4);

    expect(new Date(timeOf(world, 'scale-up')).toISOString()).toMatch(/T13:0[01]/);
    expect(new Date(timeOf(world, 'drain-started')).toISOString()).toMatch(/T15:0/);
    expect(world.lines('instance-terminated')).toHaveLength(2);
  });

  it('allow no voluntary drain in a window', async () => {
    const world = drainWorld([{ name: 'web' }], {
      settings: { noDisruptionWindows: [{ ...window, cron: '30 7 * * *' }] },
    });
    await world.runUntil(() => !world.node('general-2'), 2 * HOUR_MS);

    expect(new Date(timeOf(world, 'drain-started')).toISOString()).toMatch(/T13:3[01]/);
  });

  it.each([
    [{ amount: 2, unit: 'nodes' }, 2],
    [{ amount: 10, unit: 'percent' }, 1],
  ] as const)('bound voluntary drains by a budget of %o', async (disruptionBudget, allowed) => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 6 }],
      settings: { ...QUICK, disruptionBudget },
    });
    let most = 0;
    await world.runUntil(() => {
      most = Math.max(most, world.records.open().length);
      return world.desired('general') === 0;
    });

    expect(most).toBe(allowed);
  });
});

import { describe, expect, it } from 'vitest';
import { checkItems } from '../../cli/doctor/table.js';
import { DAY_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { DAMAGE, damageItem, LEASE_DAMAGE } from '../../sim/damaged-items.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { ebbtideIn, jsonIn } from '../cli/world.js';
import { changesIn, drainWorld, isOpen, isTainted, lastVerdict, operate } from './support.js';

const NOT_JSON = DAMAGE['a body that is not JSON'];
const NEWER = { schemaVersion: 2, version: 'newer' };
const succeeded = (world: World) => world.autoscaler.latestMetrics?.SuccessfulIterations;
const naming = (world: World, path: string) =>
  world.lines('notice').filter(({ reason, message }) => reason?.startsWith('Item') && message.includes(path));

/** general-1 is busy, and general-2 and general-3 are empty and due to go in ten minutes. */
async function start(options: Partial<WorldOptions> = {}) {
  const groups = [{ name: 'general', desiredCapacity: 3 }];
  const world = new World({ groups, workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }], ...options });
  await world.run(2.5 * MINUTE_MS);
  return world;
}

async function expectToScale(world: World) {
  await world.runUntil(() => world.nodeNames().length === 1, 20 * MINUTE_MS);
  world.scale('web', 2);
  await world.runUntil(() => world.readyPods('web').length === 2, 5 * MINUTE_MS);
}

describe('an item that iterations can do without', () => {
  const paths = [
    ...['cluster', 'groups', 'instances', 'unneededSinceMs', 'reported', 'purchases'].map((name) => `memory/${name}/0`),
    ...['control/status', 'control/settings', 'control/schedule', 'protection/general', 'record/i-gone'],
  ];
  const leases = ['lease/iteration', 'lease/group/general'];
  it.each([
    ...paths.flatMap((path) => Object.entries(DAMAGE).map(([how, damage]) => [path, how, damage] as const)),
    ...leases.flatMap((path) => Object.entries(LEASE_DAMAGE).map(([how, damage]) => [path, how, damage] as const)),
    ['lease/iteration', 'a broken body and an expiry that has passed', { ...NOT_JSON, expiresAtMs: 1 }],
    ['control/schedule', 'a time in a thousand years', { body: String(Date.UTC(3026, 0)) }],
    ['memory/groups/0', 'an entry of null', { body: '{"general":null}' }],
    [
      'memory/groups/0',
      'half a template',
      { body: '{"general":{"firstSeenAtMs":1,"desiredCapacity":3,"template":{}}}' },
    ],
  ])('%s with %s is named once, and replaced', async (path, _, damage) => {
    const world = await start();
    await damageItem(world.table, path, damage);
    await expectToScale(world);
    expect(naming(world, path)).toMatchObject([{ reason: 'ItemReplaced', level: 'warning' }]);
    expect([...world.lines('iteration-failed'), ...world.lines('iteration-skipped')]).toEqual([]);
  });

  it('is also a status that claims to have served the ticks of the next years', async () => {
    const world = await start();
    const status = JSON.parse((await world.table.get('control', 'status'))!.body);
    await damageItem(world.table, 'control/status', {
      body: JSON.stringify({ ...status, lastTickAtMs: Date.UTC(2030, 0) }),
    });
    await expectToScale(world);
    expect(naming(world, 'body.lastTickAtMs')).toHaveLength(1);
  });

  it.each([
    'memory/cluster/0',
    'memory/unneededSinceMs/0',
    'control/settings',
    'control/schedule',
    'protection/general',
  ])('%s of a newer schema is left alone, and fails iterations that still scale', async (path) => {
    const world = await start();
    const item = await damageItem(world.table, path, NEWER);
    await expectToScale(world);
    expect([await world.table.get(item.pk, item.sk), succeeded(world)]).toEqual([item, 0]);
    expect(naming(world, path)).toMatchObject([{ reason: 'ItemUnreadable', level: 'error' }]);
  });
});

it('scales beside a status of a newer schema, without a notification for each iteration', async () => {
  const world = await start();
  const item = await damageItem(world.table, 'control/status', NEWER);
  await expectToScale(world);
  expect([await world.table.get('control', 'status'), succeeded(world)]).toEqual([item, 0]);
  expect(world.lines('notice').map(({ reason }) => reason)).toEqual(['ItemUnreadable']);
});

it('still knows the wrong cluster with no instance to tell by, when the memory of the right one is broken', async () => {
  const world = await start({ workloads: [] });
  await world.runUntil(() => world.account.group('general').instances.length === 0);
  await damageItem(world.table, 'memory/cluster/0', NOT_JSON);
  world.pointAtAnotherCluster();
  expect((await ebbtideIn(world, ['cancel', 'general-1'])).stderr).toContain('not the cluster');
  await world.run(5 * MINUTE_MS);
  expect(world.lines('stand-down')).toMatchObject([{ reason: 'WrongCluster' }]);
  expect((await world.table.get('memory', 'cluster/0'))!.body).toContain('"uid"');
});

it('lifts the protection that a broken item listed, from the copy in the cluster', async () => {
  const world = await start({ groups: [{ name: 'general', desiredCapacity: 1 }] });
  world.account.failLaunches('general', 'No capacity.');
  world.scale('web', 2);
  await world.runUntil(() => world.lines('capacity-withdrawn').length > 0);
  world.scale('web', 1);
  const [instance] = world.account.group('general').instances;
  expect(instance.isProtected).toBe(true);
  await damageItem(world.table, 'protection/general', NOT_JSON);
  await world.runUntil(() => !instance.isProtected, 5 * MINUTE_MS);
});

describe('a broken record', () => {
  it.each([...Object.entries(DAMAGE), ['a newer schema', NEWER] as const])(
    'with %s holds only its node',
    async (_, damage) => {
      const world = await start();
      const path = `record/${world.instanceId('general-2')}`;
      const item = await damageItem(world.table, path, damage);
      await world.run(30 * MINUTE_MS);

      expect([world.nodeNames(), succeeded(world)]).toEqual([['general-1', 'general-2'], 0]);
      expect(await world.table.get(item.pk, item.sk)).toEqual(item);
      expect(naming(world, path)).toMatchObject([{ reason: 'ItemUnreadable', node: 'general-2', level: 'error' }]);
      expect(lastVerdict(world, 'general-2')?.message).toContain(path);
      expect(world.lines('action-deferred')).toEqual([]);
    },
  );

  async function brokenMidDrain(damage: object = NOT_JSON, options: Partial<WorldOptions> = {}) {
    const world = drainWorld([{ name: 'web' }], options);
    await world.runUntil(() => isTainted(world, 'general-2'));
    await world.run(1000);
    const path = `record/${world.instanceId('general-2')}`;
    await damageItem(world.table, path, damage);
    await world.run(5 * MINUTE_MS);
    return { world, path };
  }

  it("stops its own drain, which says why, and takes no other drain's turn", async () => {
    const settings = { maxScaleDownParallelism: 1, disruptionBudget: { amount: 1, unit: 'nodes' } } as const;
    const { world, path } = await brokenMidDrain(NOT_JSON, { settings });
    expect(world.lines('action-failed').at(-1)?.message).toContain(path);
    world.addGroup({
      name: 'other',
      desiredCapacity: 1,
      tags: { 'k8s.io/cluster-autoscaler/node-template/taint/a': 'b:NoSchedule' },
    });
    await world.runUntil(() => world.desired('other') === 0, 20 * MINUTE_MS);
    expect([isTainted(world, 'general-2'), world.lines('pod-evicted')]).toEqual([true, []]);
  });

  it('is named by status, drain and doctor', async () => {
    const { world, path } = await brokenMidDrain();
    expect((await jsonIn(world, ['status'])).lastIteration.error).toContain(path);
    expect(await jsonIn(world, ['drain', 'general-2'])).toMatchObject({
      code: 1,
      refused: [{ message: expect.stringContaining(path) }],
    });
    expect(await operate(world, async ({ store }) => checkItems(store, await store.control.read()))).toMatchObject([
      { status: 'failed', message: expect.stringContaining(path), fix: expect.stringContaining('ebbtide cancel i-') },
    ]);
  });

  it.each([
    ['by the name of its node', () => ['cancel', 'general-2']],
    ['by the id of its instance', (world: World) => ['cancel', world.instanceId('general-2')]],
    ['by a selector', () => ['cancel', '--selector=kubernetes.io/os=linux']],
    ['with everything else', () => ['release']],
  ])('is cleared %s, which restores the node', async (_, argsOf) => {
    const { world } = await brokenMidDrain(DAMAGE['no version']);
    expect((await ebbtideIn(world, argsOf(world))).code).toBe(0);
    await world.run(2 * MINUTE_MS);
    expect([isOpen(world, 'general-2'), succeeded(world)]).toEqual([true, 1]);
  });

  it.each([['cancel', 'general-2'], ['release']])('of a newer schema is refused by %s', async (...args) => {
    const { world } = await brokenMidDrain(NEWER);
    const { code, stdout, stderr } = await ebbtideIn(world, args);
    expect([code, isTainted(world, 'general-2')]).toEqual([1, true]);
    expect(stdout + stderr).toContain('schema version 2');
  });

  it.each([true, false])('is only deleted once its instance is terminating (cancel: %s)', async (isCancelled) => {
    const groups = [{ name: 'general', desiredCapacity: 2, hook: { name: 'other', heartbeatTimeoutSeconds: 600 } }];
    const world = drainWorld([], { groups });
    await world.runUntil(() => world.lines('instance-terminated').length > 0);
    await world.run(5000);
    await damageItem(world.table, `record/${world.instanceId('general-2')}`, NOT_JSON);
    if (isCancelled) expect((await ebbtideIn(world, ['cancel', 'general-2'])).stderr).toContain('too late');
    await world.run(2 * MINUTE_MS);
    expect([isTainted(world, 'general-2'), await world.table.query('record'), succeeded(world)]).toEqual([true, [], 1]);
  });

  it('of a newer schema fails no iteration once its instance is gone', async () => {
    const world = await start();
    const item = await damageItem(world.table, 'record/i-gone', NEWER);
    await world.run(5 * MINUTE_MS);
    expect([await world.table.get('record', 'i-gone'), succeeded(world)]).toEqual([item, 1]);
    expect(naming(world, 'record/i-gone')).toMatchObject([{ level: 'warning' }]);
  });

  it("is cleared without touching Cluster Autoscaler's taint while that runs", async () => {
    const world = await start();
    world.people.holdLeaderLease(10 * MINUTE_MS);
    world.people.abandonDrain('general-2');
    await damageItem(world.table, `record/${world.instanceId('general-2')}`, NOT_JSON);
    expect([(await ebbtideIn(world, ['cancel', 'general-2'])).code, isTainted(world, 'general-2')]).toEqual([0, true]);
  });

  it('gives way to a spot warning, so that the pods are still evicted', async () => {
    const world = await start({ groups: [{ name: 'general', desiredCapacity: 2, isSpot: true }] });
    const id = world.instanceId('general-1');
    await damageItem(world.table, `record/${id}`, NOT_JSON);
    world.account.interruptSpot(id);
    await world.runUntil(() => world.readyPods('web').some(({ spec }) => spec.nodeName === 'general-2'), 100_000);
    expect(naming(world, id)).toMatchObject([{ reason: 'ItemReplaced' }]);
  });

  it('keeps an instance that never registered', async () => {
    const world = await start({ groups: [{ name: 'general', desiredCapacity: 1 }] });
    world.machines.groupsWithBrokenUserData.add('general');
    world.account.updateGroup('general', { desiredCapacity: 2 });
    await world.run(2 * MINUTE_MS);
    const { id } = world.account.group('general').instances[1];
    await damageItem(world.table, `record/${id}`, NOT_JSON);
    await world.run(30 * MINUTE_MS);
    expect([world.desired('general'), world.lines('action-deferred')]).toEqual([2, []]);
    expect((await ebbtideIn(world, ['cancel', id])).code).toBe(0);
    await world.runUntil(() => world.desired('general') === 1, DAY_MS);
  });
});

describe('a broken pause', () => {
  it.each(Object.entries(DAMAGE))(
    'with %s stops scale-down, and not growth, until it is resumed',
    async (_, damage) => {
      const world = await start();
      await damageItem(world.table, 'control/pause', damage);
      await world.run(20 * MINUTE_MS);
      expect([world.records.all(), succeeded(world)]).toEqual([[], 0]);
      expect(naming(world, 'control/pause')).toMatchObject([{ remedy: expect.stringContaining('ebbtide resume') }]);
      world.scale('web', 4);
      await world.runUntil(() => world.readyPods('web').length === 4, 5 * MINUTE_MS);

      world.scale('web', 1);
      expect((await ebbtideIn(world, ['resume'])).code).toBe(0);
      await world.runUntil(() => world.nodeNames().length === 1, 30 * MINUTE_MS);
    },
  );

  it.each([
    ['an iteration had seen it', MINUTE_MS, NOT_JSON],
    ['its body still says so', 0, { body: '{"scope":"all"}' }],
  ])('stops everything if it did before, and %s', async (_, seenForMs, damage) => {
    const world = await start();
    await ebbtideIn(world, ['pause']);
    await world.run(seenForMs);
    await damageItem(world.table, 'control/pause', damage);
    const calls = world.watchCalls();
    world.scale('web', 5);
    await world.run(20 * MINUTE_MS);
    expect(changesIn(calls)).toEqual([]);

    await ebbtideIn(world, ['pause', '--scale-down']);
    await world.runUntil(() => world.desired('general') === 5, 2 * MINUTE_MS);
  });

  it('holds a running drain', async () => {
    const world = drainWorld([{ name: 'web' }]);
    await world.runUntil(() => isTainted(world, 'general-2'));
    await damageItem(world.table, 'control/pause', NOT_JSON);
    await world.run(20 * MINUTE_MS);
    expect(world.lines('pod-evicted')).toEqual([]);
    expect(world.lines('drain-waiting').at(-1)?.message).toContain('control/pause is broken');
  });
});

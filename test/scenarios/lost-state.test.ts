import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { DAMAGE, damageItem } from '../../sim/damaged-items.js';
import { World } from '../../sim/world.js';
import { ebbtideIn } from '../cli/world.js';
import { watchService } from '../sim/support.js';
import { drainWorld, isOpen, isTainted, lastVerdict, QUICK } from './support.js';

const NOT_JSON = DAMAGE['a body that is not JSON'];
const breakRecord = (world: World) => damageItem(world.table, `record/${world.instanceId('general-2')}`, NOT_JSON);

async function remove(world: World, pk: string, sk: string) {
  await world.table.delete(pk, sk, (await world.table.get(pk, sk))!.version);
}

async function addEntries(world: World, sk: string, entries: object) {
  const body = JSON.stringify({ ...JSON.parse((await world.table.get('memory', sk))!.body), ...entries });
  await damageItem(world.table, `memory/${sk}`, { body });
}

describe('a restart that stalls', () => {
  const markOn = (world: World) =>
    world.deployment('api')!.spec.template.metadata.annotations?.['ebbtide/restarted-for'];

  async function restarting(earlierMark?: string) {
    const annotations = earlierMark === undefined ? undefined : { 'ebbtide/restarted-for': earlierMark };
    const world = drainWorld([{ name: 'api', cpu: 0.5, deployment: {}, annotations }]);
    world.change('api', { readySeconds: Infinity });
    await world.run(5000);
    const api = watchService(world, 'api');
    await world.runUntil(() => world.lines('workload-restarted').length > 0);
    await world.run(5000);
    return { world, api };
  }

  it.each([undefined, 'i-earlier-1'])('is undone to the mark %s when its broken record is cancelled', async (mark) => {
    const { world, api } = await restarting(mark);
    await breakRecord(world);
    await world.run(3 * MINUTE_MS);
    expect((await ebbtideIn(world, ['cancel', 'general-2'])).code).toBe(0);
    await world.run(MINUTE_MS);
    expect([markOn(world), world.pods('api').length]).toEqual([mark, 1]);
    await world.run(2 * HOUR_MS);
    expect([api.fewestReady, world.lines('pod-evicted')]).toEqual([1, []]);
  });

  it('holds the node for as long as it cannot be undone', async () => {
    const { world, api } = await restarting();
    await breakRecord(world);
    world.setRestartPolicy(false);
    await ebbtideIn(world, ['cancel', 'general-2']);
    await world.run(2 * HOUR_MS);
    expect([api.fewestReady, lastVerdict(world, 'general-2')?.message]).toEqual([
      1,
      expect.stringContaining('being undone'),
    ]);
    world.setRestartPolicy(true);
    await world.runUntil(() => markOn(world) === undefined, 20 * MINUTE_MS);
  });

  it('is named by a release that cannot undo it', async () => {
    const { world } = await restarting();
    await breakRecord(world);
    world.setRestartPolicy(false);
    const { stdout, stderr } = await ebbtideIn(world, ['release']);
    expect(stdout + stderr).toContain('its restart goes on');
  });

  it('keeps its old pod when its record is deleted', async () => {
    const { world, api } = await restarting();
    await remove(world, 'record', world.instanceId('general-2'));
    await world.run(2 * HOUR_MS);
    expect([api.fewestReady, isOpen(world, 'general-2')]).toEqual([1, true]);
    expect(lastVerdict(world, 'general-2')?.message).toContain('kubectl rollout undo');
  });
});

it.each([
  ['of Ebbtide', { lifecycleHookNames: ['drain'] }, true],
  ['of Ebbtide, with interruptions off', { lifecycleHookNames: ['drain'], handleInterruptions: false }, true],
  ['of someone else', {}, false],
])('goes on with a drain under a hook %s whose record breaks', async (_, settings, isCompleted) => {
  const hook = { name: 'drain', heartbeatTimeoutSeconds: 900 };
  const world = drainWorld([{ name: 'web', cpu: 0.3, replicas: 3, on: Array(3).fill('general-2'), deployment: {} }], {
    groups: [{ name: 'general', desiredCapacity: 2, minSize: 2, hook }],
    settings,
  });
  world.change('web', { readySeconds: 60 });
  await world.run(2 * MINUTE_MS);
  const web = watchService(world, 'web');
  world.account.expireInstance(world.instanceId('general-2'));
  await world.runUntil(() => isTainted(world, 'general-2'));
  await world.run(1000);
  await breakRecord(world);
  await world.run(12 * MINUTE_MS);
  expect([web.fewestReady, world.lines('pod-evicted').length]).toEqual([2, 3]);
  expect(world.nodeNames().includes('general-2')).toBe(!isCompleted);
});

it("keeps a group's template when another entry of its shard is broken", async () => {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 1 }],
    settings: QUICK,
    workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
  });
  world.people.label('general-1', { pool: 'a' });
  await world.run(3 * MINUTE_MS);
  world.scale('web', 0);
  await world.runUntil(() => world.nodeNames().length === 0);
  await addEntries(world, 'groups/0', { other: null });
  await world.run(2 * MINUTE_MS);
  expect(Object.keys(JSON.parse((await world.table.get('memory', 'groups/0'))!.body))).toEqual(['general']);
  world.apply({ name: 'picky', nodeSelector: { pool: 'a' } });
  await world.runUntil(() => world.desired('general') === 1, 2 * MINUTE_MS);
});

describe('a young instance with no Node', () => {
  const start = () =>
    new World({ groups: [{ name: 'general', desiredCapacity: 1 }], workloads: [{ name: 'web', cpu: 3, replicas: 2 }] });

  it.each<[string, (world: World, id: string) => Promise<unknown>]>([
    ['another entry is broken', (world) => addEntries(world, 'instances/0', { 'i-other': null })],
    ['its entry is broken', (world, id) => addEntries(world, 'instances/0', { [id]: null })],
    ['its shard is not JSON', (world) => damageItem(world.table, 'memory/instances/0', NOT_JSON)],
    ['its shard is of a newer schema', (world) => damageItem(world.table, 'memory/instances/0', { schemaVersion: 2 })],
    ['its shard is deleted', (world) => remove(world, 'memory', 'instances/0')],
  ])('is left alone if it had one, and %s', async (_, damage) => {
    const world = start();
    await world.runUntil(() => world.readyPods('web').length === 2);
    await world.run(2 * MINUTE_MS);
    const id = world.instanceId('general-2');
    world.cluster.store.nodes.remove(world.node('general-2')!);
    await world.run(MINUTE_MS);
    await damage(world, id);
    await world.run(40 * MINUTE_MS);
    expect(world.lines('instance-terminated')).toEqual([]);
    expect(world.lines('notice').map(({ reason }) => reason)).toContain('InstanceWithoutNode');
  });

  it('is still awaited when its entry is lost, so that no second one is bought', async () => {
    const world = start();
    world.machines.groupsWithBrokenUserData.add('general');
    await world.run(4 * MINUTE_MS);
    await damageItem(world.table, 'memory/instances/0', NOT_JSON);
    await world.run(5 * MINUTE_MS);
    expect(world.desired('general')).toBe(2);
  });

  it('is terminated if it never joins, when only another entry was broken', async () => {
    const world = start();
    world.machines.groupsWithBrokenUserData.add('general');
    await world.run(4 * MINUTE_MS);
    await addEntries(world, 'instances/0', { 'i-other': null });
    await world.runUntil(() => world.lines('instance-terminated').length > 0, 20 * MINUTE_MS);
  });
});

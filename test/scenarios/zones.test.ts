import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { recordFailedLaunch } from '../../sim/account/activities.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { ZONE } from '../../sim/cluster/facts.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { lastVerdict, nodesOf } from './support.js';

const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const [A, B, C] = ZONES as [string, string, string];

interface Options extends Partial<Omit<WorldOptions, 'groups'>> {
  readonly group?: Partial<GroupSpec>;
  /** Of like groups. */
  readonly names?: readonly string[];
  /** The zone of each first node, which a pod fills. */
  readonly zones?: readonly string[];
}

/** By default the zones hold 1, 1 and 2 full nodes. AWS breaks a tie against the last zone. */
function zonedWorld({
  group,
  names = ['general'],
  zones = [A, B, C, C],
  settings,
  workloads = [],
  ...options
}: Options = {}) {
  const world = new World({ groups: [], settings: { scanIntervalMs: 10 * SECOND_MS, ...settings }, ...options });
  const firstZones = names.flatMap(() => zones);
  const { account } = world;
  const launched: string[] = [];
  account.on('instance-launched', (instance) => {
    const zone = firstZones.shift();
    if (zone === undefined) launched.push(instance.zone);
    else Object.assign(instance, { zone });
  });
  for (const name of names)
    world.addGroup({ name, zones: ZONES, desiredCapacity: zones.length, maxSize: 40, ...group });
  const on = world.nodeNames();
  world.apply({ name: 'anchor', cpu: 3, replicas: on.length, on }, ...workloads);
  const counts = () => ZONES.map((zone) => account.group('general').instances.filter((i) => i.zone === zone).length);
  const verdict = () => world.lines('pod-verdict').at(-1)!;
  const lostNodes = () => on.filter((name) => !world.node(name));
  return { world, launched, lostNodes, counts, verdict };
}

const inZone = (zone: string, replicas = 1): Workload => ({
  name: `in-${zone}`,
  cpu: 3,
  replicas,
  nodeSelector: { [ZONE]: zone },
});
/** Its volume is in the zone of that node. */
const database = (node: string): Workload => ({ name: 'db', kind: 'StatefulSet', cpu: 0.5, volume: {}, on: [node] });
const placed = (world: World, limitMs = 5 * MINUTE_MS) =>
  world.runUntil(() => world.lines('scale-up').length > 0 && world.pendingPods().length === 0, limitMs);
/** A node boots in the meantime, and iterations are few. */
const SLOW = { scanIntervalMs: MINUTE_MS };

function forgetAlways({ autoscaler, table }: World): void {
  const forget = async () => {
    for (const { pk, sk, version } of await table.query('memory')) await table.delete(pk, sk, version);
  };
  autoscaler.listen({ ended: () => void forget() });
}

describe('a pod that needs one zone of a group', () => {
  it('runs within about one boot time, though its volume is in the fullest zone', async () => {
    const bootMs = await placed(zonedWorld({ workloads: [{ name: 'web', cpu: 3 }] }).world);
    const { world, launched, lostNodes, counts } = zonedWorld({ workloads: [database('general-4')] });
    world.change('db', { cpu: 3, replicas: 0 });
    await world.runUntil(() => world.pods('db').length === 0);
    world.scale('db', 1);

    expect(await placed(world)).toBeLessThan(bootMs + 40 * SECOND_MS);
    expect(launched).toEqual([A, B, A, B, C]);
    expect(world.lines('scale-up')[0]?.message).toBe('general gets 3 nodes for 1 pod, 2 of them only to reach a zone.');
    await world.expectToSettle();
    expect([counts(), lostNodes(), launched.length]).toEqual([[2, 2, 3], [], 5]);
  });

  it('leaves no surplus where AZRebalance is suspended', async () => {
    const group = { suspendedProcesses: ['AZRebalance'] };
    const { world, counts } = zonedWorld({ group, settings: SLOW, workloads: [inZone(C)] });
    await world.expectToSettle();
    expect(counts()).toEqual([1, 1, 3]);
  });

  it.each([
    ['the emptiest zone', [A, C], [inZone(B)], 1],
    ['eight such pods', [A, B, C, C], [inZone(C, 8)], 26],
    ['pods of every zone', [A, B, C, C], [inZone(A, 2), inZone(B, 2), inZone(C)], 5],
    ['a spread', [A, B, C, C], [{ name: 'web', cpu: 3, replicas: 3, isSpreadOverZones: true }], 5],
  ])('launches no more than it takes for %s', async (_, zones, workloads, count) => {
    const { world, launched, lostNodes } = zonedWorld({ zones, workloads });
    await placed(world, 2 * MINUTE_MS);
    await world.run(2 * MINUTE_MS);
    expect([launched.length, lostNodes()]).toEqual([count, []]);
  });

  it.each([
    [[A, B, C], {}, 3],
    [[A, B, C, C], { balanceSimilarNodeGroups: true }, 5],
  ])('stays with one of three like groups, whose zones are %j, under %j', async (zones, settings, count) => {
    const { world, launched } = zonedWorld({
      names: ['general', 'second', 'third'],
      zones,
      settings,
      workloads: [inZone(C)],
    });
    await placed(world);
    expect(launched).toHaveLength(count);
  });

  it.each(['capacity-rebalance', 'desired-capacity'] as const)(
    'is not held back by a launch for %s that failed before it came',
    async (cause) => {
      const { world, launched } = zonedWorld();
      const { account } = world;
      await world.run(MINUTE_MS);
      recordFailedLaunch(account, account.group('general'), { zone: C, cause }, 'We do not have sufficient capacity.');
      await world.run(2 * MINUTE_MS);
      world.apply(inZone(C));
      await placed(world, 2 * MINUTE_MS);
      expect(launched).toHaveLength(5);
    },
  );

  it('waits for launches that are slow to start', async () => {
    const { world, launched } = zonedWorld({ workloads: [inZone(C)] });
    world.account.slowStarts('general', 35 * SECOND_MS);
    await placed(world);
    expect(launched).toHaveLength(5);
  });

  it('is served though the memory is lost after every iteration', async () => {
    const { world, launched } = zonedWorld({ workloads: [inZone(C)] });
    forgetAlways(world);
    await placed(world);
    expect(launched).toHaveLength(5);
  });
});

describe('a zone that cannot be reached', () => {
  it.each([
    ['ZoneOutOfReach', { zones: [A, B, C, C, C, C], group: { suspendedProcesses: ['AZRebalance'] } }, 'by 9'],
    ['MaxSize', { group: { maxSize: 6 } }, "Raise the group's maximum"],
    ['ClusterLimit', { settings: { maxNodesTotal: 6 } }, 'Raise --max-nodes-total'],
  ])('costs nothing if that is known beforehand: %s', async (reason, options, remedy) => {
    const { world, launched, verdict } = zonedWorld({ ...options, workloads: [inZone(C)] });
    await world.run(5 * MINUTE_MS);
    expect(launched).toEqual([]);
    expect(verdict().details).toMatchObject({ groups: [{ reason, remedy: expect.stringContaining(remedy) }] });
  });

  it('is tried once where the maximum leaves a chance, and again when the maximum is raised', async () => {
    const { world, launched, counts, verdict } = zonedWorld({
      group: { maxSize: 7 },
      settings: SLOW,
      workloads: [inZone(C, 2)],
    });
    await world.run(8 * HOUR_MS);
    expect([launched, counts()]).toEqual([
      [A, B, A],
      [1, 1, 2],
    ]);
    expect(verdict().details).toMatchObject({ groups: [{ reason: 'MaxSize' }] });

    world.account.updateGroup('general', { maxSize: 12 });
    await placed(world, 8 * MINUTE_MS);
  });

  it('is tried again when another node has gone, and the maximum leaves more launches', async () => {
    const { world, launched } = zonedWorld({
      zones: [C],
      group: { maxSize: 2 },
      settings: SLOW,
      workloads: [inZone(B)],
    });
    await world.run(HOUR_MS);
    expect(launched).toEqual([A]);

    world.scale('anchor', 0);
    await placed(world, HOUR_MS);
  });

  it('is left alone once its launches fail, and tried again ever more rarely', async () => {
    const { world, launched, lostNodes, counts, verdict } = zonedWorld({
      zones: [A, B],
      settings: SLOW,
      timings: { zoneRetryMs: SECOND_MS },
      workloads: [inZone(C)],
    });
    world.account.failZone('general', C, 'addresses');
    await world.run(4 * MINUTE_MS);
    expect(verdict().message).toContain('not enough free addresses');
    await world.run(3 * HOUR_MS);
    expect([launched, counts(), lostNodes()]).toEqual([[A, A, A], [1, 1, 0], []]);
    expect(verdict().details).toMatchObject({ groups: [{ reason: 'ZoneNotLaunching' }] });

    world.account.failZone('general', C, undefined);
    await placed(world, HOUR_MS);
  });

  it('is reached within minutes of a brief shortage', async () => {
    const { world } = zonedWorld({ zones: [A, B, C], group: { zones: [C, A, B] }, workloads: [inZone(C)] });
    world.account.failZone('general', C, 'capacity');
    await world.run(80 * SECOND_MS);
    world.account.failZone('general', C, undefined);
    await placed(world, 7 * MINUTE_MS);
  });

  it('costs no busy node when it recovers and AZRebalance evens out the zones', async () => {
    const { world, lostNodes } = zonedWorld({ workloads: [inZone(C)] });
    world.account.failZone('general', C, 'capacity');
    await world.run(5 * MINUTE_MS);
    world.account.failZone('general', C, undefined);
    await placed(world, 10 * MINUTE_MS);
    await world.run(10 * MINUTE_MS);
    expect(lostNodes()).toEqual([]);
  });

  it('is not searched for over and over while a quota ends each search', async () => {
    const { world, launched, verdict } = zonedWorld({ settings: SLOW, workloads: [inZone(C)] });
    world.account.group('general').instanceQuota = 8;
    await world.run(3 * HOUR_MS);
    expect(launched.length).toBeLessThanOrEqual(12);
    expect(verdict().message).toContain('vCPU limit');
  });

  it.each([true, false])('gets five launches if AWS passes it over in silence (memory: %s)', async (hasMemory) => {
    const group = { suspendedProcesses: ['AZRebalance'] };
    const { world, launched } = zonedWorld({ zones: [A, B], group, settings: SLOW, workloads: [inZone(C)] });
    world.account.on('instance-launched', (instance) => Object.assign(instance, { zone: A }));
    if (!hasMemory) forgetAlways(world);
    await world.run(hasMemory ? 2 * HOUR_MS : 15 * MINUTE_MS);
    expect(launched).toHaveLength(5);
  });

  it('is not tried again when the maximum ended the search, and the strays have gone', async () => {
    const group = { suspendedProcesses: ['AZRebalance'], maxSize: 4 };
    const { world, launched, counts } = zonedWorld({ zones: [A, B], group, settings: SLOW, workloads: [inZone(C)] });
    world.account.on('instance-launched', (instance) => Object.assign(instance, { zone: A }));
    await world.run(HOUR_MS);
    expect([launched.length, counts()]).toEqual([2, [1, 1, 0]]);
  });

  it('is not tried again when the strays wake from a warm pool under their old Nodes', async () => {
    const group = { suspendedProcesses: ['AZRebalance'], maxSize: 4, reusesInstances: true };
    const { world } = zonedWorld({ zones: [A, B, C], group, settings: SLOW });
    world.account.updateGroup('general', { desiredCapacity: 4 });
    await world.run(30 * MINUTE_MS);
    world.apply(inZone(C));
    await world.run(HOUR_MS);
    expect([world.lines('scale-up').length, world.desired('general')]).toEqual([1, 3]);
  });
});

describe('the node of a zonal pod', () => {
  /** Only general-4, in the fullest zone, is to go. */
  function toReplace(cause: 'drift' | 'maintenance', options: Options = {}) {
    const settings = { ...SLOW, replaceDriftedNodes: true, ...options.settings };
    const zoned = zonedWorld({ ...options, settings, workloads: [{ ...database('general-4'), cpu: 0.5 }] });
    const { world } = zoned;
    world.apply({ name: 'ballast', cpu: 0.5, on: ['general-3'] });
    const instance = world.machines.instanceNamed('general-4');
    if (cause === 'drift') Object.assign(instance, { templateVersion: 0 });
    else world.account.scheduleMaintenance([instance.id], 14 * 24 * HOUR_MS);
    return zoned;
  }

  it.each(['drift', 'maintenance'] as const)('is replaced in its zone at the first try: %s', async (cause) => {
    const { world, launched, lostNodes, counts } = toReplace(cause);
    await world.runUntil(() => !world.node('general-4'), 15 * MINUTE_MS);
    await world.expectToSettle();
    expect(world.lines('drain-failed')).toEqual([]);
    expect([launched.length, counts(), lostNodes()]).toEqual([5, [1, 1, 2], ['general-4']]);
  });

  it.each(['drift', 'maintenance'] as const)(
    'stays while a limit may keep its zone out of reach: %s',
    async (cause) => {
      const { world, launched } = toReplace(cause, { settings: { maxNodesTotal: 7 } });
      await world.run(2 * HOUR_MS);
      expect([launched, nodesOf(world, 'db')]).toEqual([[], ['general-4']]);
      expect(lastVerdict(world, 'general-4')?.message).toContain('--max-nodes-total');
    },
  );

  it('is not replaced over and over while its zone does not launch', async () => {
    const { world } = toReplace('drift');
    world.account.failZone('general', C, 'capacity');
    await world.run(3 * HOUR_MS);
    expect(world.lines('replacement-started')).toHaveLength(1);
    expect(nodesOf(world, 'db')).toEqual(['general-4']);
  });
});

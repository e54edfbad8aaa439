import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { Workload } from '../../sim/cluster/workload.js';
import type { World } from '../../sim/world.js';
import { idleWorld, movesOf, violationsOf, type Case } from './rogue.js';

const UNMET = { productName: 'NVIDIA H100' };
const SHARED = { isShared: true };

/** general has nodes of four devices and CPU to spare, and plain has no GPUs. */
function options(workloads: Workload[], desiredCapacity = 2) {
  const general = { name: 'general', instanceType: 'g4dn.12xlarge', desiredCapacity, devices: { startSeconds: 200 } };
  return { groups: [general, { name: 'plain' }], workloads };
}

const api = (devices, more = {}): Workload => ({ name: 'api', devices, on: ['general-1'], ...more });
const filler = (count, more = {}): Workload => ({ name: 'filler', devices: { count }, on: ['general-2'], ...more });
const STATEFUL = { kind: 'StatefulSet' };

describe('an eviction', () => {
  it.each<[string, RegExp | undefined, Workload[], Case['before']?]>([
    ['with a device free', undefined, [api({}, STATEFUL), filler(3)]],
    ['with too few devices free', /^P13: /, [api({ count: 2 }, STATEFUL), filler(3)]],
    ['with devices that expendable pods hold', /^P13: /, [api({}, STATEFUL), filler(4, { priority: -100 })]],
    [
      'with devices that a pod being bound holds',
      /^P13: /,
      [api({}, STATEFUL), { name: 'slow', devices: { count: 4, bindSeconds: 600 } }],
    ],
    [
      'with devices whose driver is away',
      /^P13: /,
      [api({}, STATEFUL)],
      (world) => world.machines.drivers.restart('general-2'),
    ],
    ['of one of two pods that share a claim', /^P13: /, [api(SHARED, { on: ['general-1', 'general-1'] })]],
    ['of a single replica with a claim of its own', /^P12: .* only replica/, [api({})]],
    ['of a single replica that names its claim', undefined, [api(SHARED)]],
  ])('%s: %s', async (_name, violation, workloads, before) => {
    const act: Case['act'] = (m, world) => m.evict(world.pods('api')[0]!.metadata.name);
    const violations = await violationsOf({ options: options(workloads), before, act });
    expect(violations).toEqual(violation ? [expect.stringMatching(violation)] : []);
  });

  it('may not count on a device that an earlier successor has yet to claim', async () => {
    const violations = await violationsOf({
      options: options([api({}, { on: ['general-1', 'general-1'] }), filler(3)]),
      before: (world) => world.setBudget('api', 0),
      async act(m) {
        await m.evict('api-1');
        await m.clock.sleep(500);
        await m.evict('api-2');
      },
    });
    expect(violations).toEqual([expect.stringMatching(/^P13: .* api-2/)]);
  });
});

it('reports the restart of a single replica that names its claim', async () => {
  const act: Case['act'] = (m) => m.record('general-1', { removalId: 'r' }).then(() => m.markRestart('api', 'r'));
  const violations = await violationsOf({ options: options([api(SHARED)]), act });
  expect(violations).toEqual([expect.stringMatching(/^P3: .* names a claim/)]);
});

it('reports the termination of a node whose devices are reserved for an unbound pod', async () => {
  const violations = await violationsOf({
    options: options([{ name: 'slow', devices: { bindSeconds: 600 } }], 1),
    act: (m) => m.prepare('general-1').then(() => m.terminate('general-1')),
  });
  expect(violations).toEqual([expect.stringMatching(/^P6: .* slow-1 in flight/)]);
});

describe('a purchase for eight pods', () => {
  const pending = (devices): Workload[] => [{ name: 'train', replicas: 8, devices }];

  it.each([
    ['a device each', 'general', 0, 2, {}],
    ['three devices each', 'general', 0, 8, { count: 3 }],
    ['one shared claim', 'general', 0, 1, SHARED],
    ['another product, in a group never seen', 'general', 0, 1, UNMET],
    ['another product, in a group that shows its devices', 'general', 1, 1, UNMET],
    ['a device each, in a group with no GPUs', 'plain', 0, 0, {}],
  ])('with %s may take %s from %i to %i and no further', async (_name, group, from, most, devices) => {
    const buying = (to: number) =>
      violationsOf({ options: options(pending(devices), from), act: (m) => m.resize(to, group) });
    expect(await buying(most)).toEqual([]);
    expect(await buying(most + 1)).toEqual([expect.stringMatching(/^P5: .* needed/)]);
  });

  it('counts a Ready node that awaits its slice as on its way', async () => {
    const world = idleWorld(options(pending(SHARED), 0));
    world.account.updateGroup('general', { desiredCapacity: 1 });
    await world.runUntil(() => world.node('general-1'));
    await world.run(20 * SECOND_MS);
    await world.operate((ports) => movesOf(world, ports).resize(2));
    expect(world.referee.violations).toEqual([expect.stringMatching(/^P5: .* 1 on the way/)]);
  });
});

describe('a pod that stays pending', () => {
  it.each<[string, boolean, Workload, ((world: World) => void)?]>([
    ['for a device that a new node would have', true, { name: 'train', devices: {} }],
    ['for another product', false, { name: 'train', devices: UNMET }],
    ['for more devices than a node has', false, { name: 'train', devices: { count: 5 } }],
    [
      'while the driver is broken',
      false,
      { name: 'train', devices: {} },
      (world) => world.machines.drivers.setBroken('general', true),
    ],
  ])('%s breaks P10: %s', async (_name, isBroken, workload, before) => {
    const world = idleWorld(options([workload], 0));
    before?.(world);
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual(isBroken ? [expect.stringMatching(/^P10: .* general can host/)] : []);
  });

  it('because the node of its shared claim is full does not break P10', async () => {
    const world = idleWorld(options([{ name: 'train', replicas: 2, cpu: 30, devices: SHARED }], 1));
    await world.run(MINUTE_MS);
    await world.expectToSettle(HOUR_MS);
    expect([world.pendingPods().length, world.referee.violations]).toEqual([1, []]);
  });
});

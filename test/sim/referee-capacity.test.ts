import { describe, expect, it } from 'vitest';
import { newRecord } from '../../lambda/drain/records.js';
import type { DrainCause } from '../../lambda/model/causes.js';
import { drainPatch } from '../../lambda/model/node-marks.js';
import type { DrainPhase } from '../../lambda/model/record.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { IterationPorts } from '../../lambda/ports/ports.js';
import { Store } from '../../lambda/store/store.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { World, type WorldOptions } from '../../sim/world.js';

function movesOf(world: World, { cluster, account, table, clock }: IterationPorts) {
  const { records } = new Store(table, clock, 'rogue');
  async function record(name: string, cause: DrainCause, phase: DrainPhase = 'draining') {
    const { id: instanceId, group } = world.machines.instanceNamed(name);
    const seed = { instanceId, group, clusterUid: '', cause };
    await records.update(instanceId, (earlier) => ({
      ...(earlier ?? newRecord(seed, undefined, world.clock.nowMs())),
      phase,
    }));
  }
  return {
    record,
    /** Gives pool-1, pool-2... a record each. */
    async recordEach(causes: DrainCause[], phase?: DrainPhase) {
      for (const [index, cause] of causes.entries()) await record(`pool-${index + 1}`, cause, phase);
    },
    /** Proper in all but its choice to decrement. */
    async remove(name: string, cause: DrainCause, shouldDecrement: boolean) {
      await record(name, cause, 'terminating');
      const node = (await cluster.readNode(name))!;
      await cluster.patchNode(node, drainPatch(node, { removalId: 'r', taintValue: '1' }, true).patch);
      await Promise.all([cluster.listUnboundPods(), cluster.listPodsOn(name), account.readGroup('pool')]);
      await account.terminate(world.instanceId(name), shouldDecrement);
    },
    async resize(to: number) {
      await account.readGroup('pool');
      await account.setDesiredCapacity('pool', to);
    },
  };
}

type Moves = ReturnType<typeof movesOf>;

/** Ebbtide is switched off, and the test acts in its place. Unless told otherwise, pool-1 is busy and pool-2 empty. */
interface Case {
  group?: Partial<GroupSpec>;
  options?: Partial<WorldOptions>;
  before?: (world: World) => unknown;
  /** Each is one invocation, half a minute after the last. */
  acts: ((moves: Moves, world: World) => Promise<unknown>)[];
  thenMs?: number;
}

async function violationsOf({ group, options, before, acts, thenMs = 3 * MINUTE_MS }: Case) {
  const world = new World({
    groups: [{ name: 'pool', desiredCapacity: 2, ...group }],
    workloads: [{ name: 'web', cpu: 3, on: ['pool-1'] }],
    collectsViolations: true,
    ...options,
  });
  world.autoscaler.triggers.isEnabled = false;
  await before?.(world);
  for (const act of acts) {
    await world.run(MINUTE_MS / 2);
    await world.operate((ports) => act(movesOf(world, ports), world));
  }
  await world.run(thenMs);
  return world.referee.violations;
}

const SPOT = { isSpot: true, desiredCapacity: 1 };
const REBALANCING = { ...SPOT, hasCapacityRebalancing: true };
const BASED = { isSpot: true, overrides: [{ instanceType: 'm5.xlarge' }], onDemandBaseUnits: 1 };
const BUSY_SECOND = { workloads: [{ name: 'web', cpu: 3, on: ['pool-2'] }] };
const TWENTY = { desiredCapacity: 20, maxSize: 30 };
const HOOK = { name: 'theirs', heartbeatTimeoutSeconds: 3600 };

const warn = (world: World) => world.account.interruptSpot(world.instanceId('pool-1'));
const budgetOf = (amount: number) => ({ settings: { disruptionBudget: { amount, unit: 'nodes' as const } } });
const announce = (inMs: number) => (world: World) =>
  world.account.scheduleMaintenance(
    world.nodeNames().map((name) => world.instanceId(name)),
    inMs,
  );
const killKubelets = (count: number) => async (world: World) => {
  for (const instance of world.account.group('pool').instances.slice(0, count)) world.machines.killKubelet(instance);
  await world.run(2 * MINUTE_MS);
};

const REMOVING: DrainCause[] = ['adopted', 'cheaper', 'drift', 'max-age', 'manual', 'maintenance', 'repair'];

const BREACHES: [string, RegExp, Case][] = [
  ...REMOVING.map((cause): [string, RegExp, Case] => [
    `a removal for ${cause} that leaves a surplus`,
    /^P4: .* as it was/,
    { acts: [(m) => m.remove('pool-2', cause, false)] },
  ]),
  [
    'a spot instance ended with no decrement after its room was bought',
    /^P4: .*spot-interruption.* as it was/,
    { group: SPOT, before: warn, acts: [(m) => m.resize(2), (m) => m.remove('pool-1', 'spot-interruption', false)] },
  ],
  [
    'a surplus that stays after AWS has ended a spot instance',
    /^P4: .* replaced twice/,
    { group: SPOT, before: warn, acts: [(m) => m.resize(2)], thenMs: 2 * HOUR_MS },
  ],
  [
    'a decrement for an instance that Capacity Rebalancing has replaced',
    /^P4: .*scale-in.* web-1/,
    {
      group: { ...REBALANCING, desiredCapacity: 2 },
      before: (world) => world.account.interruptSpot(world.instanceId('pool-2')),
      acts: [(m) => m.remove('pool-2', 'spot-interruption', true)],
    },
  ],
  [
    'the removal of an on-demand base',
    /^P4: .*on-demand-base.* web-1/,
    { group: BASED, options: BUSY_SECOND, acts: [(m) => m.remove('pool-1', 'unneeded', true)] },
  ],
  [
    'a second purchase for one spot warning',
    /^P5: .* 1 on the way and at most 1 needed/,
    { group: SPOT, before: warn, acts: [(m) => m.resize(2), (m) => m.resize(3)] },
  ],
  [
    'a purchase for a spot warning that Capacity Rebalancing has answered',
    /^P5: .* 1 on the way and at most 1 needed/,
    { group: REBALANCING, before: warn, acts: [(m) => m.resize(2)] },
  ],
  [
    'a purchase for an instance that its group is replacing under a hook',
    /^P5: .* 1 on the way and at most 1 needed/,
    {
      group: { desiredCapacity: 1, hook: HOOK },
      before: (world) => world.account.expireInstance(world.instanceId('pool-1')),
      acts: [(m) => m.resize(2)],
    },
  ],
  [
    'a repair that decrements at the minimum',
    /^P5: .* decrement .* below its minimum of 2/,
    { group: { minSize: 2 }, acts: [(m) => m.remove('pool-2', 'repair', true)] },
  ],
  [
    'a manual drain that decrements below the minimum of --nodes',
    /^P5: .* decrement .* below its minimum of 2/,
    {
      options: { settings: { explicitGroups: [{ name: 'pool', min: 2, max: 5 }] } },
      acts: [(m) => m.remove('pool-2', 'manual', true)],
    },
  ],
  [
    'a waiting consolidation that starts at the minimum',
    /^P5: .* started a drain .* below its minimum/,
    {
      group: { minSize: 2 },
      acts: [(m) => m.record('pool-2', 'cheaper', 'waiting'), (m) => m.record('pool-2', 'cheaper')],
    },
  ],
  [
    'two repairs in one group',
    /^P5: .* second repair in pool/,
    { group: TWENTY, before: killKubelets(2), acts: [(m) => m.recordEach(['repair', 'repair'])] },
  ],
  [
    'a repair with five nodes of twenty unready',
    /^P5: .* more than 20%/,
    { group: TWENTY, before: killKubelets(5), acts: [(m) => m.recordEach(['repair'])] },
  ],
  [
    'three of twenty nodes replaced at once',
    /^P5: .* drain 3 of a budget of 2/,
    {
      group: TWENTY,
      acts: [(m) => m.recordEach(['drift', 'max-age'], 'waiting'), (m) => m.record('pool-3', 'manual')],
    },
  ],
  [
    'distant maintenance let out of the queue past the budget',
    /^P5: .*maintenance.* drain 2 of a budget of 1/,
    {
      before: announce(DAY_MS),
      acts: (['queued', 'draining'] as const).map(
        (phase) => (m) => m.recordEach(['maintenance', 'maintenance'], phase),
      ),
    },
  ],
  [
    'a roll under a budget of none',
    /^P5: .* drain 1 of a budget of 0/,
    { options: budgetOf(0), acts: [(m) => m.recordEach(['drift'], 'waiting')] },
  ],
  [
    'scale-down past --disruption-budget',
    /^P5: .*unneeded.* drain 2 of a budget of 1/,
    { options: budgetOf(1), acts: [(m) => m.recordEach(['unneeded', 'unneeded'])] },
  ],
];

const PROPER: [string, Case][] = [
  ...REMOVING.map((cause): [string, Case] => [
    `a removal for ${cause} with a decrement`,
    { acts: [(m) => m.remove('pool-2', cause, true)] },
  ]),
  [
    'a repair that the group replaces at its minimum',
    { group: { minSize: 2 }, acts: [(m) => m.remove('pool-2', 'repair', false)] },
  ],
  [
    'an on-demand base that its group replaces',
    { group: BASED, options: BUSY_SECOND, acts: [(m) => m.remove('pool-1', 'drift', false)] },
  ],
  [
    'room bought at a spot warning, and given back with the instance',
    { group: SPOT, before: warn, acts: [(m) => m.resize(2), (m) => m.remove('pool-1', 'spot-interruption', true)] },
  ],
  [
    'a spot instance left for its group to replace, when no room was bought',
    { group: SPOT, before: warn, acts: [(m) => m.remove('pool-1', 'spot-interruption', false)] },
  ],
  [
    'a repair with four nodes of twenty unready',
    { group: TWENTY, before: killKubelets(4), acts: [(m) => m.recordEach(['repair'])] },
  ],
  [
    'a queue behind a full budget',
    { group: TWENTY, acts: [(m) => m.recordEach(['drift', 'drift']), (m) => m.record('pool-3', 'manual', 'queued')] },
  ],
  [
    'a roll as wide as --disruption-budget',
    { group: TWENTY, options: budgetOf(3), acts: [(m) => m.recordEach(['drift', 'drift', 'drift'])] },
  ],
  ['one manual drain under a budget of none', { options: budgetOf(0), acts: [(m) => m.recordEach(['manual'])] }],
  [
    'maintenance past the budget in its last hour',
    { before: announce(HOUR_MS), acts: [(m) => m.recordEach(['maintenance', 'maintenance'])] },
  ],
];

describe('the checks of capacity', () => {
  it.each(BREACHES)('report %s', async (_name, violation, breach) => {
    expect(await violationsOf(breach)).toEqual([expect.stringMatching(violation)]);
  });

  it.each(PROPER)('pass %s', async (_name, proper) => {
    expect(await violationsOf(proper)).toEqual([]);
  });
});

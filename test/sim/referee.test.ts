import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { IterationPorts } from '../../lambda/ports/ports.js';
import { EXCLUSION_LABEL } from '../../sim/cluster/facts.js';
import type { World, WorldOptions } from '../../sim/world.js';
import { idleWorld, movesOf, violationsOf, type Case } from './rogue.js';

const pending = (replicas: number) => (world: World) => world.apply({ name: 'more', cpu: 3, replicas });
const maintenanceIn = (inMs: number) => (world: World) =>
  void world.account.scheduleMaintenance(world.instanceId('general-1'), inMs);
const hooked = (name: string): Partial<WorldOptions> => ({
  groups: [{ name: 'general', desiredCapacity: 2, hook: { name, heartbeatTimeoutSeconds: 300 } }],
  settings: { lifecycleHookNames: ['drain'] },
});

function completeHook({ account }: IterationPorts, world: World, name: string) {
  const { id, hook } = world.machines.instanceNamed('general-1');
  return account.completeHook({ group: 'general', instanceId: id, name, token: hook!.token });
}

const BREACHES: [string, RegExp, Case][] = [
  [
    'a termination under a pod',
    /^P1: .* under web-1/,
    { act: (m) => m.prepare('general-1').then(() => m.terminate('general-1')) },
  ],
  [
    'a termination within a grace period',
    /^P1: .* under web-1/,
    {
      async act(m) {
        await m.evictWeb();
        await m.prepare('general-1');
        await m.terminate('general-1');
      },
    },
  ],
  [
    'a hook completed within a grace period',
    /^P1: .* completed the hook/,
    {
      options: hooked('drain'),
      before: (world) => world.account.updateGroup('general', { desiredCapacity: 1 }),
      act: (m, world) => m.evictWeb().then(() => completeHook(m, world, 'drain')),
    },
  ],
  ['a shortened grace period', /^P2: .* 599 s of its 600 s/, { act: (m) => m.evictWeb(599) }],
  [
    'grace cut for maintenance that is days away',
    /^P2: .* 60 s of its 600 s/,
    { before: maintenanceIn(48 * HOUR_MS), act: (m) => m.evictWeb(60) },
  ],
  [
    'a termination under a pod, for maintenance that is days away',
    /^P1: .* under web-1/,
    { before: maintenanceIn(48 * HOUR_MS), act: (m) => m.prepare('general-1').then(() => m.terminate('general-1')) },
  ],
  [
    'a repair within a grace period',
    /^P1: .* under web-1/,
    {
      before: (world) => world.machines.killKubelet(world.machines.instanceNamed('general-1')),
      async act(m) {
        await m.record('general-1', { cause: 'repair' });
        await m.evictWeb();
        await m.prepare('general-1');
        await m.terminate('general-1');
      },
    },
  ],
  ['a write to a pod', /^P3: .* patch pods web-1/, { act: (m) => m.send('/api/v1/namespaces/default/pods/web-1', {}) }],
  [
    'a second decrement',
    /^P4: .* twice/,
    {
      before: (world) => void (world.machines.instanceNamed('general-1').isProtected = true),
      async act(m) {
        await m.prepare('general-2');
        await m.terminate('general-2');
        await m.terminate('general-2');
      },
    },
  ],
  [
    'a removal with no decrement',
    /^P4: .* as it was/,
    { act: (m) => m.prepare('general-2').then(() => m.terminate('general-2', false)) },
  ],
  ['a size that makes AWS pick a busy node', /^P4: .*scale-in.* web-1/, { act: (m) => m.resize(1) }],
  [
    'removals that make AWS rebalance zones',
    /^P4: .*az-rebalance.* web-1/,
    {
      options: { groups: [{ name: 'general', desiredCapacity: 3, zones: ['us-east-1a', 'us-east-1b'] }] },
      act: (m) => m.prepare('general-2').then(() => m.terminate('general-2')),
    },
  ],
  ['a purchase for nobody', /^P5: .* at most 0 needed/, { act: (m) => m.resize(3) }],
  [
    'a second purchase in a twin group',
    /^P5: .* 1 on the way and at most 1 needed/,
    {
      options: { groups: [{ name: 'general', desiredCapacity: 2 }, { name: 'twin' }] },
      before(world) {
        pending(2)(world);
        world.account.updateGroup('twin', { desiredCapacity: 1 });
      },
      act: (m) => m.resize(3),
    },
  ],
  ...[
    { kind: 'any', nodeSelector: undefined, allowed: 1 },
    { kind: 'one', nodeSelector: { 'topology.kubernetes.io/zone': 'us-east-1b' }, allowed: 3 },
  ].map(({ kind, nodeSelector, allowed }): [string, RegExp, Case] => [
    `more launches than two zones can take, for a pod that needs ${kind} zone`,
    new RegExp(`^P5: .* at most ${allowed} needed`),
    {
      options: { groups: [{ name: 'general', desiredCapacity: 2, zones: ['us-east-1a', 'us-east-1b'] }] },
      before: (world) => world.apply({ name: 'more', cpu: 3, replicas: 2, nodeSelector }),
      act: (m) => m.resize(3 + allowed),
    },
  ]),
  [
    'a resize with no read',
    /^P5: .* without a fresh read/,
    { before: pending(2), act: (m) => m.account.setDesiredCapacity('general', 3) },
  ],
  [
    'a purchase past a cluster limit',
    /^P5: .*max-nodes-total/,
    { options: { settings: { maxNodesTotal: 2 } }, before: pending(2), act: (m) => m.resize(3) },
  ],
  ...[
    { kind: 'one type', overrides: undefined, maxHourlyCost: 0.57 },
    {
      kind: 'mixed types',
      overrides: [{ instanceType: 'm5.xlarge' }, { instanceType: 'r5.xlarge' }],
      maxHourlyCost: 0.69,
    },
  ].map(({ kind, overrides, maxHourlyCost }): [string, RegExp, Case] => [
    `a purchase that may pass the cost cap, in a group of ${kind}`,
    /^P5: .*max-hourly-cost/,
    {
      options: { groups: [{ name: 'general', desiredCapacity: 2, overrides }], settings: { maxHourlyCost } },
      before: pending(2),
      act: (m) => m.resize(3),
    },
  ]),
  [
    'drains that together break the minimum',
    /^P5: .* below its minimum/,
    {
      options: { groups: [{ name: 'general', minSize: 1, desiredCapacity: 2 }] },
      act: (m) => m.record('general-1', {}).then(() => m.record('general-2', {})),
    },
  ],
  ...[{ nominatedSeconds: 600 }, { kind: 'StatefulSet' as const, volume: { provisionSeconds: 600 } }].map(
    (slowness): [string, RegExp, Case] => [
      `a termination with a pod in flight by ${Object.keys(slowness).at(-1)}`,
      /^P6: .* in flight/,
      {
        before: (world) => world.apply({ name: 'slow', cpu: 3, ...slowness }),
        act: (m) => m.prepare('general-2').then(() => m.terminate('general-2')),
      },
    ],
  ),
  [
    'a termination with no taint',
    /^P6: .* open to the scheduler/,
    { act: (m) => m.record('general-2', { phase: 'terminating' }).then(() => m.terminate('general-2')) },
  ],
  [
    'a termination after a cancel',
    /^P7: .* whose record is cancelling/,
    {
      async act(m) {
        await m.prepare('general-2');
        await m.record('general-2', { phase: 'cancelling' });
        await m.terminate('general-2');
      },
    },
  ],
  [
    'a cancel after a termination',
    /^P7: .* which was terminated/,
    {
      async act(m) {
        await m.prepare('general-2');
        await m.terminate('general-2');
        await m.record('general-2', { phase: 'cancelling' });
      },
    },
  ],
  [
    'a claimed node reopened',
    /^P7: .* reopened/,
    { act: (m) => m.prepare('general-2').then(() => m.patch('general-2', { taints: [] })) },
  ],
  [
    "a person's cordon undone",
    /^P8: .* cordon/,
    { before: (world) => world.people.cordon('general-2'), act: (m) => m.patch('general-2', { isCordoned: false }) },
  ],
  [
    "a person's taint undone",
    /^P8: .* taint repair/,
    {
      before: (world) => world.people.taint('general-2', { key: 'repair', effect: 'NoSchedule' }),
      act: (m) => m.patch('general-2', { taints: [] }),
    },
  ],
  [
    "a person's label undone",
    /^P8: .* label/,
    {
      before: (world) => world.people.label('general-2', { [EXCLUSION_LABEL]: 'true' }),
      act: (m) => m.patch('general-2', { labels: { [EXCLUSION_LABEL]: null } }),
    },
  ],
  [
    "a person's protection lifted",
    /^P8: .* protection/,
    {
      before: (world) => void (world.machines.instanceNamed('general-2').isProtected = true),
      act: (m, world) => m.account.setProtection('general', [world.instanceId('general-2')], false),
    },
  ],
  [
    'a decrement during a rollout',
    /^P8: .* during a rollout/,
    {
      before: (world) => world.account.setRollout('general', true),
      act: async (m) => {
        await m.prepare('general-2');
        await m.terminate('general-2');
      },
    },
  ],
  [
    "another tool's hook completed",
    /^P8: .* hook theirs/,
    {
      options: hooked('theirs'),
      before: (world) => world.account.updateGroup('general', { desiredCapacity: 1 }),
      act: (m, world) => completeHook(m, world, 'theirs'),
    },
  ],
  [
    'an action beside Cluster Autoscaler',
    /^P9: .* lease/,
    { before: (world) => world.people.holdLeaderLease(HOUR_MS), act: (m) => m.taint('general-2') },
  ],
  [
    'an action in the wrong cluster',
    /^P9: .* wrong cluster/,
    {
      before(world) {
        pending(2)(world);
        world.pointAtAnotherCluster();
      },
      act: (m) => m.resize(3),
    },
  ],
  [
    'an action in a dry run',
    /^P9: .* dry run/,
    { options: { settings: { dryRun: true } }, act: (m) => m.taint('general-2') },
  ],
  [
    'a resize after a failed read',
    /^P9: .* failed read of nodes/,
    {
      before(world) {
        pending(2)(world);
        world.faults.repeat('list nodes', 'server-error');
      },
      act: (m) => m.cluster.listNodes().catch(() => m.resize(3)),
    },
  ],
  ...(['unneeded', 'drift', 'repair'] as const).map((cause): [string, RegExp, Case] => [
    `a drain for ${cause} after a failed read`,
    /^P9: .* failed read of nodes/,
    {
      before: (world) => void world.faults.repeat('list nodes', 'server-error'),
      act: (m) => m.cluster.listNodes().catch(() => m.record('general-2', { cause, phase: 'draining' })),
    },
  ]),
];

const PROPER: [string, Case][] = [
  ['a proper removal', { act: (m) => m.prepare('general-2').then(() => m.terminate('general-2')) }],
  [
    'a removal from a fullest zone, where a shortage has skewed the zones',
    {
      options: { groups: [{ name: 'general', desiredCapacity: 2, zones: ['us-east-1a', 'us-east-1b', 'us-east-1c'] }] },
      async before(world) {
        world.account.failZone('general', 'us-east-1c', 'capacity');
        world.account.updateGroup('general', { desiredCapacity: 4 });
        await world.run(5 * MINUTE_MS);
        world.apply({ name: 'more', cpu: 3, replicas: 2, on: ['general-3', 'general-4'] });
      },
      async act(m, world) {
        await m.prepare('general-2').then(() => m.terminate('general-2'));
        world.account.failZone('general', 'us-east-1c', undefined);
      },
    },
  ],
  ['a purchase for a pending pod', { before: pending(2), act: (m) => m.resize(3) }],
  [
    "grace cut to the operator's cap",
    { options: { settings: { maxGracefulTerminationSeconds: 60 } }, act: (m) => m.evictWeb(60) },
  ],
  [
    'grace cut for a spot interruption',
    { before: (world) => world.account.interruptSpot(world.instanceId('general-1')), act: (m) => m.evictWeb(60) },
  ],
];

describe('at every step', () => {
  it.each(BREACHES)('reports %s', async (_name, violation, breach) => {
    expect(await violationsOf(breach)).toEqual([expect.stringMatching(violation)]);
  });

  it.each(PROPER)('passes %s', async (_name, proper) => {
    expect(await violationsOf(proper)).toEqual([]);
  });

  it('stops a world that does not collect violations, and shows its trace', async () => {
    const world = idleWorld({ collectsViolations: false });
    await expect(world.operate((ports) => movesOf(world, ports).evictWeb(1))).rejects.toThrow(
      /^P2: .*\n\n.*general-1/s,
    );
  });
});

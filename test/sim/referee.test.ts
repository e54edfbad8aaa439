import { describe, expect, it } from 'vitest';
import { newRecord } from '../../lambda/drain/records.js';
import { drainPatch } from '../../lambda/model/node-marks.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { IterationPorts } from '../../lambda/ports/ports.js';
import { Store } from '../../lambda/store/store.js';
import { EXCLUSION_LABEL } from '../../sim/cluster/facts.js';
import { gatedTransport } from '../../sim/runtime/gated-kubernetes.js';
import { World, type WorldOptions } from '../../sim/world.js';

/** Ebbtide is switched off, and the test misbehaves in its place. general-1 is busy and general-2 is empty. */
function idleWorld(options: Partial<WorldOptions> = {}) {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 2 }],
    workloads: [{ name: 'web', cpu: 3, on: ['general-1'], graceSeconds: 600, shutdownSeconds: Infinity }],
    collectsViolations: true,
    ...options,
  });
  world.autoscaler.triggers.isEnabled = false;
  return world;
}

function movesOf(world: World, ports: IterationPorts) {
  const { cluster, account } = ports;
  const { records } = new Store(ports.table, ports.clock, 'rogue');
  const record = (name: string, fields: Partial<DeletionRecord>) => {
    const seed = { instanceId: world.instanceId(name), group: 'general', clusterUid: '', cause: 'unneeded' as const };
    return records.update(seed.instanceId, (earlier) => ({ ...(earlier ?? newRecord(seed, undefined, 0)), ...fields }));
  };
  const patch = async (name: string, change: Parameters<typeof cluster.patchNode>[1]) =>
    cluster.patchNode((await cluster.readNode(name))!, change);
  const taint = async (name: string) =>
    patch(name, drainPatch((await cluster.readNode(name))!, { removalId: 'r', taintValue: '1' }, true).patch);
  return {
    ...ports,
    record,
    patch,
    taint,
    terminate: (name: string, shouldDecrement = true) => account.terminate(world.instanceId(name), shouldDecrement),
    evictWeb: async (graceSeconds?: number) => cluster.evict((await cluster.listPodsOn('general-1'))[0]!, graceSeconds),
    /** Everything that a proper removal does before it terminates. */
    async prepare(name: string) {
      await record(name, { phase: 'terminating' });
      await taint(name);
      await cluster.listUnboundPods();
      await cluster.listPodsOn(name);
    },
    async resize(to: number, group = 'general') {
      await account.readGroup(group);
      await account.setDesiredCapacity(group, to);
    },
  };
}

interface Case {
  options?: Partial<WorldOptions>;
  before?: (world: World) => void;
  act: (moves: ReturnType<typeof movesOf>, world: World) => Promise<unknown>;
}

async function violationsOf({ options, before, act }: Case) {
  const world = idleWorld(options);
  before?.(world);
  await world.run(5000);
  await world.operate((ports) => act(movesOf(world, ports), world));
  await world.run(3 * MINUTE_MS);
  return world.referee.violations;
}

const pending = (replicas: number) => (world: World) => world.apply({ name: 'more', cpu: 3, replicas });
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
    'a write to a pod',
    /^P3: .* patch pods web-1/,
    {
      async act(_m, world) {
        const run = { id: 'rogue', kind: 'operator' as const, event: {}, startedAtMs: 0, callCount: 0 };
        const caller = { isDead: false, crash() {}, whenAwake: (action: (run: any) => void) => action(run) };
        const path = '/api/v1/namespaces/default/pods/web-1';
        await gatedTransport(world.gate, caller, () => world.cluster.api).send({ method: 'PATCH', path, body: {} });
      },
    },
  ],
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
];

const PROPER: [string, Case][] = [
  ['a proper removal', { act: (m) => m.prepare('general-2').then(() => m.terminate('general-2')) }],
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

describe('once the faults have stopped', () => {
  it.each<[string, RegExp, (world: World) => void]>([
    [
      'a taint with no drain',
      /^P10: .* general-2 still has its deletion taint/,
      (world) => world.people.abandonDrain('general-2'),
    ],
    ['a pod that a group could host', /^P10: .* pending although general can host it/, pending(2)],
  ])('reports %s', async (_name, violation, leave) => {
    const world = idleWorld();
    leave(world);
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual([expect.stringMatching(violation)]);
  });

  it('passes a pod that no group could host', async () => {
    const world = idleWorld();
    world.apply({ name: 'giant', cpu: 40 });
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual([]);
  });

  it('reports churn', async () => {
    const world = idleWorld();
    for (let minute = 0; minute < 60; minute += 10) {
      const flip = (ports: IterationPorts) =>
        movesOf(world, ports).patch('general-2', { isCordoned: minute % 20 === 0 });
      world.clock.schedule(minute * MINUTE_MS, () => world.autoscaler.operator.invoke(flip));
    }
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual([expect.stringMatching(/^P11: /)]);
  });
});

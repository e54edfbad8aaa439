import { describe, expect, it } from 'vitest';
import { newRecord } from '../../lambda/drain/records.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import type { IterationPorts } from '../../lambda/ports/ports.js';
import { Store } from '../../lambda/store/store.js';
import { DAMAGE, damageItem, LEASE_DAMAGE } from '../../sim/damaged-items.js';
import type { World } from '../../sim/world.js';
import { idleWorld } from './rogue.js';

type Deed = (ports: IterationPorts, store: Store) => Promise<unknown>;

/** Runs the deed in an iteration's place, after the reads that one makes. */
async function iterate(world: World, deed: Deed = async () => undefined) {
  const command = async (ports: IterationPorts) => {
    const store = new Store(ports.table, ports.clock, 'rogue');
    await Promise.all([store.records.list(), store.control.read(), ports.account.readGroups(new Set())]);
    await deed(ports, store);
  };
  world.autoscaler.iteration.invoke(command);
  await world.run(MINUTE_MS);
  return world.referee.violations;
}

function say({ sink }: IterationPorts, message: string, SuccessfulIterations: number) {
  const line = { auditVersion: 1, cluster: 'demo', iterationId: '', dryRun: false };
  sink.write({ ...line, event: 'notice', level: 'warning', message });
  sink.publishMetrics({ metrics: { SuccessfulIterations } } as never);
}

function failingWorld(options = {}) {
  const world = idleWorld(options);
  world.faults.repeat('DescribeImages', 'server-error');
  return world;
}

describe('P15', () => {
  it.each([
    ['DescribeImages failed', 0, []],
    ['DescribeImages failed', 1, [/^P15: .* reported success, although DescribeImages had failed/]],
    ['Something failed', 0, [/^P15: .* DescribeImages, and no warning names it/]],
  ])('judges "%s" with the metric at %i after a failed read', async (message, metric, expected) => {
    const violations = await iterate(failingWorld(), async (ports) => say(ports, message, metric));
    expect(violations).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  it.each([
    ['record', true, 0, []],
    ['record', true, 1, [/^P15: .* reported success, although record\/i-\w+ is damaged/]],
    ['record', false, 0, [/^P15: .* record\/i-\w+, and no warning names it/]],
    ['control/pause', true, 1, [/^P15: .* reported success, although control\/pause is damaged/]],
    ['control/status', true, 1, []],
  ])('judges a damaged %s, named %s, with the metric at %i', async (kind, isNamed, metric, expected) => {
    const world = idleWorld();
    const path = kind === 'record' ? `record/${world.instanceId('general-2')}` : kind;
    await damageItem(world.table, path, DAMAGE['a body of null']);
    const violations = await iterate(world, async (ports) => say(ports, isNamed ? path : 'SyntaxError', metric));
    expect(violations).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  it.each([
    ['before', [/^P15: .* reported success/, /^P15: .* no warning names it/]],
    ['after', []],
  ])('judges success with a record that is damaged %s the reads for the plan', async (when, expected) => {
    const world = idleWorld();
    const damage = () => damageItem(world.table, `record/${world.instanceId('general-2')}`, DAMAGE['no body']);
    const violations = await iterate(world, async (ports, store) => {
      if (when === 'before') await damage();
      await Promise.all([store.records.list(), store.protections.list()]);
      await ports.account.readGroups(new Set());
      if (when === 'after') await damage();
      await store.records.list();
      say(ports, '', 1);
    });
    expect(violations).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  it('reports iterations that keep leaving a lock with no expiry in silence', async () => {
    const world = idleWorld();
    await damageItem(world.table, 'lease/iteration', LEASE_DAMAGE['no expiry']);
    const look: Deed = ({ table }) => table.get('lease', 'iteration');
    expect(await iterate(world, look)).toEqual([]);
    expect(await iterate(world, look)).toEqual([expect.stringMatching(/^P15: .* lease\/iteration, and no warning/)]);
  });

  it('reports an iteration that takes the lock of a killed one in silence', async () => {
    const world = idleWorld();
    const lock: Deed = (_, { leases }) => leases.lockIteration({ timeLeftMs: 1000, maxWaitMs: 0, isIteration: true });
    const crash = world.faults.once('PutItem', 'crash-after');
    expect([await iterate(world, lock), crash.hits]).toEqual([[], 1]);
    expect(await iterate(world, lock)).toEqual([
      expect.stringMatching(/^P15: .* did not say that iteration-1 had been killed/),
    ]);
  });

  it.each(['unneeded', 'drift', 'repair', 'unregistered'] as const)(
    'reports a removal (%s) after a failed read',
    async (cause) => {
      const world = failingWorld();
      const seed = { instanceId: world.instanceId('general-2'), group: 'general', clusterUid: '', cause };
      const violations = await iterate(world, (ports, { records }) =>
        records.put(newRecord(seed, undefined, ports.clock.nowMs()), undefined),
      );
      expect(violations).toEqual([
        expect.stringMatching(/^P15: .* began to remove .* although DescribeImages had failed/),
      ]);
    },
  );

  it('reports a withdrawal after a failed read', async () => {
    const world = failingWorld();
    world.account.failLaunches('general', 'No capacity.');
    world.account.updateGroup('general', { desiredCapacity: 3 });
    const violations = await iterate(world, ({ account }) => account.setDesiredCapacity('general', 2));
    expect(violations).toContainEqual(expect.stringMatching(/^P15: .* withdrew capacity of general/));
  });

  it.each([
    [10, [expect.stringMatching(/^P15: Nothing is bought for large-\d while a fault lasts/)]],
    [2, []],
  ])('judges a pod left pending during a fault, with a maximum of %i', async (maxSize, expected) => {
    const workloads = [
      { name: 'web', cpu: 3, replicas: 2 },
      { name: 'large', cpu: 3 },
    ];
    const world = failingWorld({
      groups: [{ name: 'general', desiredCapacity: 2, maxSize }],
      workloads: [workloads[0]],
    });
    await world.run(MINUTE_MS);
    world.apply(workloads[1]);
    for (let count = 0; count < 13; count++)
      await iterate(world, async (ports) => say(ports, 'DescribeImages failed', 0));
    expect(world.referee.violations).toEqual(expected);
  });
});

import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { addOddClaim, makeOdd, type OddKind } from '../../sim/cluster/oddities.js';
import { requestDrain } from '../../sim/operator.js';
import { World } from '../../sim/world.js';
import { watchService } from '../sim/support.js';
import { drainWorld, isOpen, isTainted, lastVerdict, nodesOf, operate, QUICK } from './support.js';

const notices = (world: World) => world.lines('notice').filter(({ reason }) => reason === 'SetAside');
const odd = (world: World, kind: OddKind, key: string) => makeOdd(world.cluster.store, kind, key);
const mover = { name: 'mover', cpu: 0.5 };

describe('an odd claim', () => {
  it('fails no iteration, stops no scaling, and is named once', async () => {
    const world = new World({ groups: [{ name: 'general', desiredCapacity: 1 }], settings: QUICK });
    addOddClaim(world.cluster.store, 'odd');
    world.apply({ name: 'web', cpu: 3, replicas: 2 });
    await world.runUntil(() => world.readyPods('web').length === 2, 5 * MINUTE_MS);
    world.scale('web', 1);
    await world.run(HOUR_MS);
    expect([world.desired('general'), world.lines('iteration-failed')]).toEqual([1, []]);
    expect(world.autoscaler.latestMetrics).toMatchObject({ SuccessfulIterations: 1, TroubledDrains: 0 });
    expect(notices(world)).toMatchObject([{ level: 'warning', object: 'PersistentVolumeClaim default/odd' }]);
  });

  it('among thousands costs a few lines, and hides no odd node', async () => {
    const world = drainWorld([mover]);
    for (let index = 0; index < 2000; index++) addOddClaim(world.cluster.store, `odd-${index}`);
    odd(world, 'Node', 'general-2');
    await world.run(5 * MINUTE_MS);
    expect(notices(world)).toHaveLength(22);
    expect(notices(world).map(({ message }) => message)).toEqual(
      expect.arrayContaining([expect.stringMatching(/^Node general-2/), expect.stringMatching(/^1980 more/)]),
    );
  });

  it('does not stop a drain that reads it in looking for pods in flight', async () => {
    const world = drainWorld([mover], { workloads: [{ name: 'giant', cpu: 40, volume: {} }] });
    addOddClaim(world.cluster.store, 'odd');
    await world.runUntil(() => !world.node('general-2'), 15 * MINUTE_MS);
  });
});

describe.each<[OddKind, string]>([
  ['Pod', 'default/mover-2'],
  ['Pod', 'a DaemonSet pod'],
  ['Node', 'general-2'],
  ['PodDisruptionBudget', 'default/mover'],
])('an odd %s, %s,', (kind, key) => {
  async function setUp() {
    const world = drainWorld([mover], { workloads: [{ name: 'logs', kind: 'DaemonSet', cpu: 0.1 }] });
    world.setBudget('mover', 0);
    await world.run(5000);
    const daemon = world.pods('logs').find(({ spec }) => spec.nodeName === 'general-2')!;
    const spoil = () => odd(world, kind, key === 'a DaemonSet pod' ? `default/${daemon.metadata.name}` : key);
    return { world, spoil };
  }

  it('keeps its node until it is corrected', async () => {
    const { world, spoil } = await setUp();
    const mend = spoil();
    await world.run(20 * MINUTE_MS);
    expect(world.lines('drain-started')).toEqual([]);
    expect(lastVerdict(world, 'general-2')?.message).toContain('is set aside');
    mend();
    await world.runUntil(() => !world.node('general-2'), 15 * MINUTE_MS);
  });

  it('ends a drain that meets it', async () => {
    const { world, spoil } = await setUp();
    await world.runUntil(() => isTainted(world, 'general-2'));
    spoil();
    await world.run(10 * MINUTE_MS);
    expect([isOpen(world, 'general-2'), world.lines('pod-evicted'), world.lines('drain-failed')]).toEqual([
      true,
      [],
      [],
    ]);
    expect(world.lines('drain-cancelled')).toMatchObject([{ reason: 'SetAside' }]);
  });

  it('gives way to a spot warning', async () => {
    const { world, spoil } = await setUp();
    spoil();
    world.account.interruptSpot(world.instanceId('general-2'));
    await world.run(2 * MINUTE_MS);
    expect(world.lines('pod-evicted').map(({ pod }) => pod)).toContain('default/mover-2');
  });
});

describe('an odd pod', () => {
  it('is left until maintenance is near, and is then evicted', async () => {
    const world = drainWorld([mover]);
    odd(world, 'Pod', 'default/mover-2');
    world.account.scheduleMaintenance([world.instanceId('general-2')], 3 * HOUR_MS);
    await world.run(1.5 * HOUR_MS);
    expect(world.lines('pod-evicted')).toEqual([]);
    await world.runUntil(() => !world.node('general-2'), HOUR_MS);
    expect(world.lines('pod-evicted')).toMatchObject([{ pod: 'default/mover-2' }]);
  });

  it('gets its whole grace period before its instance is terminated', async () => {
    const world = drainWorld([{ ...mover, graceSeconds: 600, shutdownSeconds: Infinity }]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    odd(world, 'Pod', 'default/mover-2');
    expect(await world.runUntil(() => !world.node('general-2'))).toBeGreaterThan(10 * MINUTE_MS);
  });

  it('buys nothing while it is pending', async () => {
    const world = drainWorld([{ ...mover, cpu: 3 }], { workloads: [{ name: 'late', kind: 'Pod', cpu: 3 }] });
    odd(world, 'Pod', `default/${world.pods('late')[0]!.metadata.name}`);
    await world.run(10 * MINUTE_MS);
    expect(world.desired('general')).toBe(2);
    expect(world.lines('pod-verdict')).toMatchObject([
      { reason: 'not-modelled', message: expect.stringContaining('10e399') },
    ]);
  });
});

it.each<[OddKind, string]>([
  ['Pod', 'default/mover-2'],
  ['Node', 'general-2'],
])("an odd %s is drained only with an operator's --disrupt", async (kind, key) => {
  const world = drainWorld([mover]);
  odd(world, kind, key);
  await expect(operate(world, (context) => requestDrain(context, 'general-2'))).rejects.toThrow();
  await operate(world, (context) => requestDrain(context, 'general-2', { disrupts: true }));
  await world.runUntil(() => !world.node('general-2'), 15 * MINUTE_MS);
  expect(nodesOf(world, 'mover')).toEqual(['general-1']);
});

it('a taint with an effect of a later release survives a drain that meets it', async () => {
  const world = drainWorld([mover]);
  const taint = { key: 'later', value: 'yes', effect: 'NoAdmit', graceSeconds: 5 };
  await world.runUntil(() => isTainted(world, 'general-2'));
  world.people.taint('general-2', taint);
  await world.run(10 * MINUTE_MS);
  expect(world.node('general-2')?.spec.taints).toEqual([taint]);
});

it('headroom is not bought without end when every new node is odd', async () => {
  const settings = { headroom: [{ group: 'general', nodes: 1, pods: 0, requests: {} }] };
  const world = new World({ groups: [{ name: 'general', desiredCapacity: 0 }], settings });
  world.cluster.store.nodes.onChange(({ before, after }) => {
    if (!before && after) world.clock.schedule(0, () => odd(world, 'Node', after.metadata.name));
  });
  await world.run(HOUR_MS);
  expect(world.desired('general')).toBe(1);
});

it.each(['logs', 'web'])(
  'room for placeholders is not bought for each new pod when the pods of %s are odd',
  async (name) => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 1, maxSize: 30 }],
      settings: { headroom: [{ group: 'general', nodes: 0, pods: 1, requests: { cpu: 500 } }] },
    });
    world.cluster.store.pods.onChange(({ before, after }) => {
      if (!before?.spec.nodeName && after?.spec.nodeName && after.metadata.name.startsWith(name))
        world.clock.schedule(0, () => odd(world, 'Pod', `default/${after.metadata.name}`));
    });
    world.apply({ name: 'logs', kind: 'DaemonSet', cpu: 0.1 });
    world.apply({ name: 'web', cpu: 0.2 });
    for (let replicas = 2; replicas < 8; replicas++) {
      world.scale('web', replicas);
      await world.run(6 * MINUTE_MS);
    }
    expect(world.desired('general')).toBe(2);
  },
);

describe('an odd StatefulSet', () => {
  const db = { name: 'db', kind: 'StatefulSet' as const, cpu: 0.2, replicas: 2, on: ['general-2', 'general-2'] };

  it.each([0, 1])('ends a drain that meets it after %i evictions', async (evictions) => {
    const world = drainWorld([db]);
    await world.runUntil(() => isTainted(world, 'general-2') && world.lines('pod-evicted').length === evictions);
    odd(world, 'StatefulSet', 'default/db');
    await world.run(HOUR_MS);
    expect(world.lines('pod-evicted')).toHaveLength(evictions);
    expect(world.lines('drain-cancelled')).toMatchObject([
      { reason: 'SetAside', message: expect.stringContaining('StatefulSet default/db') },
    ]);
  });

  it('starts no drain for maintenance until that is near', async () => {
    const world = drainWorld([db]);
    odd(world, 'StatefulSet', 'default/db');
    world.account.scheduleMaintenance([world.instanceId('general-2')], 3 * HOUR_MS);
    await world.run(1.5 * HOUR_MS);
    expect([world.lines('pod-evicted'), world.lines('drain-cancelled')]).toEqual([[], []]);
    await world.runUntil(() => !world.node('general-2'), HOUR_MS);
  });
});

describe('an odd Deployment of one replica', () => {
  async function setUp() {
    const world = drainWorld([{ name: 'api', cpu: 0.5, deployment: {} }, mover]);
    await world.run(5000);
    const setStrategy = (type: string) => {
      const deployment: any = world.deployment('api');
      world.cluster.store.deployments.put({
        ...deployment,
        spec: { ...deployment.spec, strategy: { ...deployment.spec.strategy, type } },
      });
    };
    return { world, setStrategy, service: watchService(world, 'api') };
  }
  const named = { reason: 'SetAside', message: expect.stringContaining('Deployment default/api') };

  it('ends each drain before any pod is moved, ever more rarely, until it is corrected', async () => {
    const { world, setStrategy, service } = await setUp();
    setStrategy('SomethingNew');
    await world.run(3 * HOUR_MS);
    expect(world.lines('pod-evicted')).toEqual([]);
    expect(world.lines('drain-failed')[0]).toMatchObject(named);
    expect(world.lines('drain-failed').length).toBeLessThan(6);
    setStrategy('RollingUpdate');
    await world.runUntil(() => !world.node('general-2'), 7 * HOUR_MS);
    expect(service.fewestReady).toBe(1);
  });

  it('ends a drain that is past its check', async () => {
    const { world, setStrategy, service } = await setUp();
    let reads = 0;
    world.cluster.api.intercept = (_, { resource }) =>
      void (resource === 'deployments' && ++reads === 1 && world.clock.schedule(0, () => setStrategy('SomethingNew')));
    await world.runUntil(() => world.lines('drain-failed').length > 0, 20 * MINUTE_MS);
    expect([world.lines('drain-failed'), service.fewestReady]).toMatchObject([[named], 1]);
  });

  it.each<[string, (world: World) => unknown]>([
    [
      'maintenance that is near',
      (world) => world.account.scheduleMaintenance([world.instanceId('general-2')], 3 * HOUR_MS),
    ],
    ['--disrupt', (world) => operate(world, (context) => requestDrain(context, 'general-2', { disrupts: true }))],
  ])('gives way to %s', async (_, override) => {
    const { world, setStrategy } = await setUp();
    setStrategy('SomethingNew');
    await override(world);
    await world.runUntil(() => !world.node('general-2'), 2.5 * HOUR_MS);
    expect(world.lines('pod-evicted')).toHaveLength(2);
  });
});

it('a budget that is set aside is not bypassed by a restart in a drain that AWS forces', async () => {
  const api = { name: 'api', cpu: 0.5, deployment: {} };
  const world = drainWorld([api], { settings: { scaleDownEnabled: false } });
  world.setBudget('api', 1);
  odd(world, 'PodDisruptionBudget', 'default/api');
  await world.run(MINUTE_MS);
  world.account.scheduleMaintenance(world.instanceId('general-2'), 30 * MINUTE_MS);
  await world.run(10 * MINUTE_MS);
  expect([isTainted(world, 'general-2'), world.lines('workload-restarted')]).toEqual([true, []]);
});

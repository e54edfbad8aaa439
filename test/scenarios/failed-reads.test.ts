import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { PRIORITY_CONFIG_MAP } from '../../lambda/model/well-known.js';
import type { CallMatch } from '../../sim/faults.js';
import type { Call } from '../../sim/runtime/call.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { jsonIn } from '../cli/world.js';
import { changesIn, labelled, QUICK, TERMINATE } from './support.js';

const EC2 = ({ service }: Call) => service === 'ec2';
const MANAGED = { clusterName: 'demo', name: 'pool' };
const succeeded = (world: World) => world.autoscaler.latestMetrics?.SuccessfulIterations;
const notices = (world: World, reason: string) => world.lines('notice').filter((line) => line.reason === reason);

function failCold(world: World, match: CallMatch) {
  world.autoscaler.deploy();
  return world.faults.repeat(match, 'server-error');
}

function busyWorld(group: object = {}, options: Partial<WorldOptions> = {}) {
  return new World({
    groups: [{ name: 'general', desiredCapacity: 1, ...group }],
    workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
    ...options,
  });
}

describe('a group with Ready nodes', () => {
  const reads: [string, CallMatch, object][] = [
    ['DescribeLaunchTemplateVersions', EC2, {}],
    [
      'DescribeLaunchTemplateVersions',
      'DescribeLaunchTemplateVersions',
      { overrides: [{ instanceType: 'm5.xlarge' }] },
    ],
    ['DescribeLaunchConfigurations', 'DescribeLaunchConfigurations', { usesLaunchConfiguration: true }],
    ['DescribeImages', 'DescribeImages', {}],
    ['DescribeInstanceTypes', 'DescribeInstanceTypes', {}],
    ['DescribeNodegroup', 'DescribeNodegroup', { managed: MANAGED }],
  ];

  it.each(reads)('grows with nothing cached or remembered while %s fails, and says so', async (name, match, group) => {
    const world = busyWorld(group);
    const fault = failCold(world, match);
    for (const replicas of [2, 3, 4]) {
      world.scale('web', replicas);
      await world.run(10 * MINUTE_MS);
      expect([world.readyPods('web').length, world.desired('general'), succeeded(world)]).toEqual([
        replicas,
        replicas,
        0,
      ]);
    }
    expect(notices(world, 'GroupUnreadable')).toMatchObject([
      { group: 'general', message: expect.stringContaining(name) },
    ]);
    expect((await jsonIn(world, ['status'])).lastIteration.error).toMatch(new RegExp(`general: .*${name} failed`));

    fault.stop();
    await world.run(2 * MINUTE_MS);
    expect(succeeded(world)).toBe(1);
  });

  it.each(['server-error', 'lost-request'] as const)(
    'grows in a warm container while EC2 and EKS meet a %s',
    async (kind) => {
      const world = busyWorld({ managed: MANAGED });
      await world.run(2 * MINUTE_MS);
      world.faults.repeat(({ service }) => service === 'ec2' || service === 'eks', kind);
      await world.run(10 * MINUTE_MS);
      for (const replicas of [2, 3]) {
        world.scale('web', replicas);
        await world.runUntil(() => world.desired('general') === replicas, 2 * MINUTE_MS);
      }
      await world.run(20 * MINUTE_MS);
      expect([world.readyPods('web').length, world.desired('general'), succeeded(world)]).toEqual([3, 3, 0]);
    },
  );

  it('grows from outdated nodes when nothing else is known', async () => {
    const world = busyWorld();
    world.account.publishTemplateVersion('general');
    failCold(world, 'DescribeInstanceTypes');
    world.scale('web', 2);
    await world.runUntil(() => world.readyPods('web').length === 2, 5 * MINUTE_MS);
  });

  it('grows while its instance refreshes cannot be read', async () => {
    const world = busyWorld({ desiredCapacity: 2 }, { settings: QUICK });
    world.faults.repeat('DescribeInstanceRefreshes', 'throttle');
    await world.run(15 * MINUTE_MS);
    expect([world.desired('general'), succeeded(world)]).toEqual([2, 0]);
    world.scale('web', 3);
    await world.runUntil(() => world.readyPods('web').length === 3, 5 * MINUTE_MS);
  });
});

describe('a group at zero', () => {
  const tainted = { ...MANAGED, labels: { pool: 'batch' }, taints: [{ key: 'batch', effect: 'NO_SCHEDULE' as const }] };

  it('grows from its remembered template, and still has that after the fault', async () => {
    const world = busyWorld({ managed: { ...MANAGED, labels: { pool: 'a' } } }, { settings: QUICK });
    await world.run(3 * MINUTE_MS);
    const templateOf = async () => JSON.parse((await world.table.get('memory', 'groups/0'))!.body).general.template;
    const template = await templateOf();
    world.scale('web', 0);
    await world.runUntil(() => world.nodeNames().length === 0);

    failCold(world, ({ service }) => service === 'ec2' || service === 'eks');
    world.apply({ name: 'picky', nodeSelector: { pool: 'a' } });
    await world.runUntil(() => world.readyPods('picky').length === 1, 5 * MINUTE_MS);
    await world.run(3 * MINUTE_MS);
    expect(await templateOf()).toEqual(template);
  });

  it('has no other group buy again for the pods that its booting nodes are for', async () => {
    const groups = [{ name: 'batch' }, { name: 'large', instanceType: 'm5.4xlarge', desiredCapacity: 1 }];
    const world = new World({
      settings: { scanIntervalMs: 10 * SECOND_MS },
      groups,
      workloads: [
        { name: 'anchor', cpu: 15, on: ['large-1'] },
        { name: 'web', cpu: 3 },
      ],
    });
    await world.runUntil(() => world.desired('batch') === 1);
    await world.run(2 * SECOND_MS);
    failCold(world, EC2);
    await world.runUntil(() => world.readyPods('web').length === 1);
    expect([world.desired('batch'), world.desired('large')]).toEqual([1, 1]);
    expect(notices(world, 'GroupUnreadable')).not.toEqual([]);
  });

  describe('that someone else raises, and of which nothing is known,', () => {
    const BY_MEMORY = { capacityType: 'memory-mib', maxSize: 65_536, overrides: [{ instanceType: 'm5.xlarge' }] };
    const WITH_TAINT = { tags: { 'k8s.io/cluster-autoscaler/node-template/taint/pool': 'batch:NoSchedule' } };

    /** Its node is on its way when `more` pods of three cores come. Returns what the other group gains for them. */
    async function boughtBeside(unknown: object, desiredCapacity: number, read: CallMatch, more: number, rest = {}) {
      const { startDelayMs = 0, ...settings } = rest as { startDelayMs?: number };
      const world = new World({
        groups: [
          { name: 'general', desiredCapacity: 1 },
          { name: 'unknown', ...unknown },
        ],
        workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
        settings: { scanIntervalMs: 10 * SECOND_MS, ...settings },
      });
      failCold(world, read);
      await world.run(2 * MINUTE_MS);
      world.account.group('unknown').startDelayMs = startDelayMs;
      world.account.updateGroup('unknown', { desiredCapacity });
      await world.run(5 * SECOND_MS);
      world.scale('web', 1 + more);
      await world.run(25 * SECOND_MS);
      expect(world.nodeNames()).toEqual(['general-1']);
      return world.desired('general') - 1;
    }

    it.each<[string, object, number, CallMatch, object?]>([
      ['it counts memory', BY_MEMORY, 16_384, 'DescribeImages'],
      ['its type is not described', {}, 1, EC2],
      ['no group has its type', { instanceType: 'r5.xlarge' }, 1, EC2],
      ['it has no instance yet', {}, 1, EC2, { startDelayMs: MINUTE_MS }],
    ])('has its coming node counted once, when %s', async (_, group, size, read, rest) => {
      expect(await boughtBeside(group, size, read, 1, rest)).toBe(0);
      expect(await boughtBeside(group, size, read, 3, rest)).toBe(2);
    });

    it('holds back no pod that its tags keep off', async () => {
      expect(await boughtBeside(WITH_TAINT, 1, EC2, 1)).toBe(1);
    });

    it('has the cores of its coming node counted against the limit', async () => {
      expect(await boughtBeside(WITH_TAINT, 1, EC2, 3, { coresTotal: { min: 0, max: 12 } })).toBe(1);
    });
  });

  it('is modelled without its image', async () => {
    const world = new World({ groups: [{ name: 'general' }], workloads: [{ name: 'web' }] });
    failCold(world, 'DescribeImages');
    await world.runUntil(() => world.readyPods('web').length === 1, 5 * MINUTE_MS);
  });

  it('is not guessed at without its node group, which may have taints', async () => {
    const world = new World({ groups: [{ name: 'batch', managed: tainted }], workloads: [{ name: 'web' }] });
    failCold(world, 'DescribeNodegroup');
    await world.run(10 * MINUTE_MS);
    expect(world.desired('batch')).toBe(0);
    expect(world.lines('pod-verdict')[0]?.details?.groups).toMatchObject([{ reason: 'GroupUnreadable' }]);
  });
});

describe('while a read fails', () => {
  const PAIR = { desiredCapacity: 2 };
  it.each<[string, CallMatch, object, WorldOptions['settings'], (world: World) => void]>([
    ['an empty node', 'DescribeImages', PAIR, QUICK, () => undefined],
    [
      'a drifted node',
      'DescribeImages',
      {},
      { replaceDriftedNodes: true },
      (world) => world.account.publishTemplateVersion('general'),
    ],
    [
      'a dead node',
      'DescribeImages',
      PAIR,
      {},
      (world) => world.machines.killKubelet(world.machines.instanceNamed('general-2')),
    ],
    [
      'a node that may be the on-demand base',
      'DescribeInstances',
      { ...PAIR, isSpot: true, onDemandBaseUnits: 1, overrides: [{ instanceType: 'm5.xlarge' }] },
      QUICK,
      () => undefined,
    ],
    [
      'an instance that never registered',
      'DescribeInstances',
      {},
      {},
      (world) => {
        world.machines.groupsWithBrokenUserData.add('general');
        world.account.updateGroup('general', PAIR);
      },
    ],
  ])('%s stays, and goes afterwards', async (_, match, group, settings, prepare) => {
    const world = busyWorld(group, { settings });
    const fault = failCold(world, match);
    prepare(world);
    const calls = world.watchCalls();
    await world.run(40 * MINUTE_MS);
    expect([world.records.all(), succeeded(world)]).toEqual([[], 0]);
    fault.stop();
    await world.runUntil(() => changesIn(calls).includes(TERMINATE), 30 * MINUTE_MS);
  });

  it('another group still shrinks', async () => {
    const groups = [
      { name: 'general', desiredCapacity: 1, managed: MANAGED },
      { name: 'other', desiredCapacity: 1 },
    ];
    const world = new World({ groups, settings: QUICK });
    failCold(world, 'DescribeNodegroup');
    await world.run(15 * MINUTE_MS);
    expect(world.nodeNames()).toEqual(['general-1']);
  });

  it.each([
    ['DescribeImages', 5],
    ['DescribeScalingActivities', 22],
  ])(
    'pods leave a group that cannot launch (%s), and its capacity is withdrawn only afterwards',
    async (name, minutes) => {
      const groups = [
        { name: 'a', desiredCapacity: 1 },
        { name: 'b', instanceType: 'c5.2xlarge' },
      ];
      const world = new World({ groups, workloads: [{ name: 'web', cpu: 3, replicas: 2 }] });
      world.account.failLaunches('a', 'No capacity.');
      const fault = failCold(world, name);
      await world.runUntil(() => world.readyPods('web').length === 2, minutes * MINUTE_MS);
      expect([world.desired('a'), world.desired('b')]).toEqual([2, 1]);
      fault.stop();
      await world.runUntil(() => world.lines('capacity-withdrawn').length > 0, 3 * MINUTE_MS);
    },
  );

  it('nothing is done in a cluster that only launch times would show to be the wrong one', async () => {
    const world = busyWorld(
      { minSize: 1 },
      { settings: { headroom: [{ group: 'general', nodes: 2, pods: 0, requests: {} }] } },
    );
    world.pointAtAnotherCluster();
    failCold(world, 'DescribeInstances');
    const calls = world.watchCalls();
    await world.run(20 * MINUTE_MS);
    expect(changesIn(calls)).toEqual([]);
    expect(world.lines('iteration-failed').at(-1)?.message).toContain('DescribeInstances failed');
  });
});

describe('a swap', () => {
  const groups = [
    { name: 'large', instanceType: 'm5.4xlarge', desiredCapacity: 1 },
    { name: 'small', managed: MANAGED },
  ];
  const workloads = [{ name: 'web', on: ['large-1'] }];

  it('is not made into a group that cannot be read', async () => {
    const world = new World({ groups, workloads, settings: { consolidation: 'replace', expanders: ['price'] } });
    await world.run(MINUTE_MS);
    const fault = world.faults.repeat('DescribeNodegroup', 'throttle');
    await world.run(40 * MINUTE_MS);
    expect(world.records.all()).toEqual([]);
    fault.stop();
    await world.runUntil(() => world.lines('replacement-started').length > 0, 5 * MINUTE_MS);
  });

  it.each(['large', 'small'])('is not made on an old spot price of the %s group', async (name) => {
    const settings = {
      consolidation: 'replace',
      expanders: ['price'],
      scaleDownUnneededTimeMs: 70 * MINUTE_MS,
    } as const;
    const world = new World({
      groups: groups.map((each) => ({ ...each, isSpot: each.name === name })),
      workloads,
      settings,
    });
    world.account.setSpotPrice('m5.4xlarge', 0.7);
    await world.run(MINUTE_MS);
    const fault = world.faults.repeat('DescribeSpotPriceHistory', 'throttle');
    await world.run(2 * HOUR_MS);
    expect([world.records.all(), succeeded(world)]).toEqual([[], 1]);
    expect(notices(world, 'PriceUnreadable')).toMatchObject([
      { group: name, message: expect.stringContaining('SpotPrice') },
    ]);
    fault.stop();
    await world.runUntil(() => world.lines('replacement-started').length > 0, 20 * MINUTE_MS);
  });

  it.each([
    ['not YAML', { priorities: '20: [large\n10: [".*"]' }],
    ['missing', {}],
  ])('is not made while the priorities are %s', async (_, data) => {
    const world = new World({
      groups,
      workloads,
      settings: { consolidation: 'replace', expanders: ['priority', 'price'] },
    });
    const metadata = { name: PRIORITY_CONFIG_MAP, namespace: world.autoscaler.settings.namespace };
    world.cluster.store.opaque('configmaps').put({ metadata, data });
    await world.run(30 * MINUTE_MS);
    expect([world.records.all(), notices(world, 'PriorityConfigMapInvalid').length]).toEqual([[], 1]);
    world.cluster.store.opaque('configmaps').put({ metadata, data: { priorities: '10: [".*"]' } });
    await world.runUntil(() => world.lines('replacement-started').length > 0, 15 * MINUTE_MS);
  });

  it('is not made on old priorities, which still choose the group that grows', async () => {
    const world = new World({
      groups: [
        ...groups,
        { name: 'tight', instanceType: 'm5.large', tags: labelled('pool', 'x') },
        { name: 'roomy', tags: labelled('pool', 'x') },
      ],
      workloads,
      settings: { consolidation: 'replace', expanders: ['priority', 'least-waste'] },
    });
    world.cluster.store.opaque('configmaps').put({
      metadata: { name: PRIORITY_CONFIG_MAP, namespace: world.autoscaler.settings.namespace },
      data: { priorities: '20: [roomy, small]\n10: [".*"]' },
    });
    await world.run(MINUTE_MS);
    const fault = world.faults.repeat(({ subject }) => subject === PRIORITY_CONFIG_MAP, 'server-error');
    await world.run(30 * MINUTE_MS);
    expect([world.records.all(), succeeded(world)]).toEqual([[], 0]);
    expect(notices(world, 'PrioritiesUnreadable')).toHaveLength(1);
    world.apply({ name: 'picky', nodeSelector: { pool: 'x' } });
    await world.runUntil(() => world.desired('roomy') === 1, 2 * MINUTE_MS);
    fault.stop();
    await world.runUntil(() => world.records.ofNode('large-1'), 30 * MINUTE_MS);
  });
});

describe('the topic', () => {
  const pages = (world: World) => notices(world, 'IterationsFailing');

  it('hears nothing of reads that fail now and then', async () => {
    const world = busyWorld({ managed: MANAGED });
    for (let round = 0; round < 3; round++) {
      world.faults.once('DescribeNodegroup', 'throttle');
      await world.run(10 * MINUTE_MS);
    }
    expect([world.lines('iteration-failed').length, pages(world)]).toEqual([3, []]);
  });

  it('hears once of a read that keeps failing', async () => {
    const world = busyWorld({ managed: MANAGED });
    failCold(world, 'DescribeNodegroup');
    await world.run(4 * MINUTE_MS);
    expect(pages(world)).toEqual([]);
    await world.run(20 * MINUTE_MS);
    expect(pages(world)).toHaveLength(1);
  });

  it('hears at once of a worse failure that follows a failed read', async () => {
    const world = busyWorld({ managed: MANAGED });
    failCold(world, 'DescribeNodegroup');
    await world.run(2 * MINUTE_MS);
    world.faults.repeat('DescribeAutoScalingGroups', 'server-error');
    await world.run(2 * MINUTE_MS);
    expect(pages(world)).toHaveLength(1);
  });
});

describe('a cold start with 500 groups', () => {
  function crowdedWorld(stallMs: number) {
    const groups = Array.from({ length: 500 }, (_, index) => ({
      name: `g${index}`,
      managed: { clusterName: 'demo', name: `pool${index}` },
    }));
    const world = new World({ groups });
    world.faults.repeat(({ service }) => service === 'eks' || service === 'ec2', { stallMs });
    return world;
  }

  it('soon reads them all, and tells the topic nothing', async () => {
    const world = crowdedWorld(100);
    await world.run(8 * MINUTE_MS);
    expect([succeeded(world), notices(world, 'IterationsFailing')]).toEqual([1, []]);
  });

  it('reaches each in turn, even if calls are too slow to keep all fresh', async () => {
    const world = crowdedWorld(500);
    const calls = world.watchCalls();
    await world.run(12 * MINUTE_MS);
    const read = calls.filter(({ operation }) => operation === 'DescribeNodegroup');
    expect(new Set(read.map(({ input }) => JSON.stringify(input))).size).toBe(500);
  });
});

import { describe, expect, it } from 'vitest';
import { readSnapshotFile } from '../../cli/input/snapshot-file.js';
import { estimateSavings } from '../../cli/savings/estimate.js';
import { savingsView } from '../../cli/views/savings.js';
import { textOf } from '../../cli/terminal/text.js';
import { withUnmodelled } from '../../lambda/model/pod.js';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { SAFE_TO_EVICT, SCALE_DOWN_DISABLED_ANNOTATION } from '../../lambda/model/well-known.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { product } from '../aws/documents.js';
import { ANCHOR, general, NODE_MONTH, NOTHING_TO_GAIN, on, PINNED, started } from './savings-worlds.js';
import { ACCOUNT, CLUSTER, ebbtide, exampleAccount, file, json, NOW } from './support.js';
import { ebbtideIn, jsonIn } from './world.js';

const REPLACE = { expanders: ['price'], consolidation: 'replace' } as const;
const REPLACE_FLAGS = '--expander=price --consolidation=replace';
const CACHE = 'Deployment default/cache';
const MINIMUM = 'minimum of group general';

// No figure here may depend on the speed of the machine.
const savingsIn = (world: World) => jsonIn(world, ['savings', '--time-limit=1h']);
const savingsOf = async (options: WorldOptions) => savingsIn(await started(options));
const situationOf = async (world: World) => readSnapshotFile(JSON.parse((await ebbtideIn(world, ['snapshot'])).stdout));
const find = (report: any, subject: string) => report.savings.find((saving: any) => saving.subject === subject);
const subjects = (changes: any[]) => changes.map(({ subject }) => subject);

/** What the simulated account charges in a month, once Ebbtide has come to rest. */
async function settledBill(world: World) {
  await world.expectToSettle(8 * HOUR_MS, 30 * MINUTE_MS);
  expect(world.pendingPods()).toEqual([]);
  const instances = world.nodeNames().map((name) => world.machines.instanceNamed(name));
  return instances.reduce((sum, { type }) => sum + type.dollarsPerHour * 730, 0);
}

/** Compares the figure for `subject` with the bills of two worlds, which differ in that change. */
async function expectToBeBorneOut(subject: string, options: WorldOptions, changed: Partial<WorldOptions>) {
  const world = await started(options);
  const report = await savingsIn(world);
  const before = await settledBill(world);
  const saved = before - (await settledBill(new World({ ...options, ...changed })));
  expect(saved).toBeGreaterThan(0);
  expect(report.settled.dollarsPerMonth).toBeCloseTo(before, 1);
  expect(find(report, subject)?.dollarsPerMonth).toBeCloseTo(saved, 1);
  expect(report.isCutShort).toBe(false);
  return report;
}

describe('the simulated bill falls by the figure', () => {
  it('of a workload on several nodes, and not by the nodes that go anyway', async () => {
    const cache = { name: 'cache', cpu: 0.3, replicas: 2, on: ['general-2', 'general-3'] };
    const report = await expectToBeBorneOut(CACHE, general(5, [ANCHOR, { ...cache, ...PINNED }]), {
      workloads: [ANCHOR, cache],
    });
    expect(report).toMatchObject({ current: { nodes: 5 }, settled: { nodes: 3 } });
    expect(find(report, CACHE)).toMatchObject({
      kind: 'workload',
      nodesRemoved: { general: 2 },
      remedy: expect.stringContaining('Remove the annotation'),
      risk: expect.stringContaining('evicted'),
    });
  });

  it('of a disruption budget', async () => {
    const world = await started(general(2, [ANCHOR, on(2, 'cache', { replicas: 2, on: ['general-1', 'general-2'] })]));
    world.setBudget('cache', 2);
    const before = await settledBill(world);
    const { dollarsPerMonth } = find(await savingsIn(world), CACHE);
    world.setBudget('cache', 1);
    expect(before - (await settledBill(world))).toBeCloseTo(dollarsPerMonth, 1);
  });

  it('of two workloads together, of which neither saves anything alone', async () => {
    const both = (more: object) => [ANCHOR, on(2, 'cache', more), on(2, 'queue', more)];
    const report = await expectToBeBorneOut(`${CACHE} + Deployment default/queue`, general(2, both(PINNED)), {
      workloads: both({}),
    });
    expect(subjects(report.noSaving)).toEqual(expect.arrayContaining([CACHE, 'Deployment default/queue']));
  });

  it('of a workload and the minimum behind it', async () => {
    const options = general(2, [ANCHOR, on(2, 'cache', PINNED)], {}, { minSize: 2 });
    await expectToBeBorneOut(`${CACHE} + ${MINIMUM}`, options, general(2, [ANCHOR, on(2, 'cache')]));
  });

  it("of a group's minimum, over more nodes than go at once", async () => {
    const sized = (minSize: number) =>
      general(15, [ANCHOR], {}, { minSize, maxSize: 20, zones: ['us-east-1a', 'us-east-1b', 'us-east-1c'] });
    await expectToBeBorneOut(MINIMUM, sized(15), sized(0));
  });

  it.each([
    ['minimum of --cores-total', { coresTotal: { min: 12, max: 1000 } }],
    ['headroom of group general', { headroom: [{ group: 'general', nodes: 2, pods: 0, requests: {} }] }],
    ['headroom of group general', { headroom: [{ group: 'general', nodes: 0, pods: 4, requests: { cpu: 3000 } }] }],
    ['--scale-down-enabled=true', { scaleDownEnabled: false }],
    ['--disruption-budget=1', { disruptionBudget: { amount: 0, unit: 'nodes' } }],
  ] as const)('of %s', async (subject, settings) => {
    await expectToBeBorneOut(subject, general(3, [ANCHOR], { settings }), { settings: {} });
  });

  it('of a higher threshold', async () => {
    const web = {
      name: 'web',
      cpu: 0.55,
      replicas: 20,
      on: [1, 2, 3, 4, 5].flatMap((n) => Array(4).fill(`general-${n}`)),
    };
    await expectToBeBorneOut('--scale-down-utilization-threshold=0.75', general(5, [web]), {
      settings: { scaleDownUtilizationThreshold: 0.75 },
    });
  });

  it('of replacing by price, less the nodes that are bought', async () => {
    const options = {
      groups: [{ name: 'large', instanceType: 'm5.4xlarge', desiredCapacity: 3 }, { name: 'small' }],
      workloads: [{ name: 'web', cpu: 3, replicas: 3, isOnePerNode: true, on: ['large-1', 'large-2', 'large-3'] }],
    };
    const report = await expectToBeBorneOut(REPLACE_FLAGS, options, { settings: REPLACE });
    expect(find(report, REPLACE_FLAGS)).toMatchObject({ nodesRemoved: { large: 3 }, nodesAdded: { small: 3 } });
  });

  it('of an instance type, in a group that has the labels of its model', async () => {
    const userData = { labels: { pool: 'web' } };
    const web = { name: 'web', cpu: 3, replicas: 2, isOnePerNode: true, nodeSelector: userData.labels };
    const options = general(2, [web], { settings: REPLACE }, { userData, instanceType: 'm5.4xlarge' });
    const tags = { 'k8s.io/cluster-autoscaler/node-template/label/pool': 'web' };
    const report = await expectToBeBorneOut('c5.xlarge', options, {
      groups: [...options.groups, { name: 'added', instanceType: 'c5.xlarge', userData, tags }],
    });
    expect(find(report, 'c5.xlarge').requires).toBeUndefined();
  });
});

describe('nothing is counted', () => {
  it.each([
    ...Object.entries(NOTHING_TO_GAIN),
    [
      'an annotated Job will finish',
      general(2, [ANCHOR, on(2, 'import', { kind: 'Job', runSeconds: 3600, ...PINNED })]),
    ] as const,
  ])('for a workload where %s', async (_, options) => {
    const { savings } = await savingsOf(options);
    expect(savings.filter(({ kind }: any) => kind === 'workload')).toEqual([]);
  });

  it('that holds only until a Job finishes', async () => {
    const job = { ...ANCHOR, kind: 'Job', runSeconds: 3600 } as const;
    const report = await savingsOf(general(2, [job, on(2, 'cache', PINNED)]));
    expect(subjects(report.noSaving)).toContain(CACHE);
  });

  it('that holds only once the Jobs have finished', async () => {
    const job = { ...ANCHOR, kind: 'Job', runSeconds: 3600 } as const;
    const report = await savingsOf(general(1, [job], {}, { minSize: 1 }));
    expect(subjects(report.noSaving)).toContain(MINIMUM);
  });

  it('for a drain that is under way, or a node that is on its way', async () => {
    const world = await started(general(2, [ANCHOR, on(2, 'slow', { graceSeconds: 3600, shutdownSeconds: Infinity })]));
    await world.runUntil(() => world.pods('slow').length === 2);
    world.apply({ name: 'late', cpu: 3.9, memoryGib: 1, isOnePerNode: true });
    await world.runUntil(() => world.desired('general') === 3);
    const report = await savingsIn(world);
    expect(report.settled).toEqual({ nodes: 2, dollarsPerMonth: 2 * NODE_MONTH });
    expect(report.savings.filter(({ kind }: any) => kind !== 'instance-type')).toEqual([]);
  });

  it('for the hours in which a schedule keeps nothing', async () => {
    const window = { cron: '0 9 * * 1-5', durationMs: 8 * HOUR_MS, timeZone: 'UTC' };
    const settings = { scheduledMinimums: [{ group: 'general', minSize: 3, window }] };
    const report = await savingsOf(general(3, [ANCHOR], { settings }));
    const { dollarsPerMonth } = find(report, `${MINIMUM} in the window "0 9 * * 1-5"`);
    expect(dollarsPerMonth).toBeCloseTo((2 * NODE_MONTH * 40) / 168, 1);
  });

  it('for a type that pods which select their node group cannot move to', async () => {
    const group = { instanceType: 'm5.2xlarge', managed: { clusterName: 'demo', name: 'web' } };
    const web = (nodeSelector = {}) => [{ name: 'web', cpu: 3, nodeSelector, on: ['general-1'] }];
    const free = await savingsOf(general(1, web(), {}, group));
    const tied = await savingsOf(general(1, web({ 'eks.amazonaws.com/nodegroup': 'web' }), {}, group));
    expect(find(free, 'c5.xlarge')).toMatchObject({ dollarsPerMonth: 156.22, requires: REPLACE_FLAGS });
    expect(tied.savings).toEqual([]);
  });
});

it('names the nodes that are annotated to stay', async () => {
  const world = await started(general(2, [ANCHOR]));
  world.people.annotate('general-2', { [SCALE_DOWN_DISABLED_ANNOTATION]: 'true' });
  expect(find(await savingsIn(world), '1 annotated node of group general')).toMatchObject({
    dollarsPerMonth: NODE_MONTH,
    remedy: expect.stringContaining('general-2'),
  });
});

describe('a remedy', () => {
  const owner = { apiGroup: 'example.com', kind: 'Cache', name: 'cache', uid: 'cache' };

  it.each([
    [{ localVolumes: ['scratch'] }, CACHE, '--skip-nodes-with-local-storage=false', 'is lost'],
    [{ controller: owner }, 'Cache default/cache', '--skip-nodes-with-custom-controller-pods=false', 'for good'],
  ])('for %j is given for the workload and as a flag, each with its risk', async (edit, workload, flag, risk) => {
    const situation = await situationOf(await started(general(2, [ANCHOR, on(2, 'cache')])));
    Object.assign(
      situation.snapshot.cluster.pods.find(({ name }) => name.startsWith('cache'))!,
      edit,
    );
    const report = estimateSavings(situation, {}, () => 1);
    const saving = { dollarsPerMonth: NODE_MONTH, risk: expect.stringContaining(risk) };
    expect([find(report, workload), find(report, flag)]).toMatchObject([saving, saving]);
  });

  it('that cannot be planned is named, with no figure', async () => {
    const situation = await situationOf(await started(general(2, [ANCHOR, on(2, 'cache')])));
    const pod = situation.snapshot.cluster.pods.find(({ name }) => name.startsWith('cache'))!;
    Object.assign(pod, withUnmodelled(pod, 'gang scheduling'));
    const { savings, notices } = estimateSavings(situation, {}, () => 1);
    expect(subjects(savings)).not.toContain(CACHE);
    expect(notices).toContainEqual(
      expect.objectContaining({ reason: 'NotModelled', message: expect.stringContaining(CACHE) }),
    );
  });

  it('is given for a workload that is short of replicas', async () => {
    const world = await started(general(2, [ANCHOR, on(2, 'cache', { replicas: 2, on: ['general-1', 'general-2'] })]));
    world.crashLoop(world.pods('cache').find(({ spec }) => spec.nodeName === 'general-1')!.metadata.name);
    await world.run(HOUR_MS);
    expect(find(await savingsIn(world), CACHE)).toMatchObject({
      dollarsPerMonth: NODE_MONTH,
      remedy: expect.stringContaining('Repair its other replicas'),
    });
  });
});

it('prices a new group as its model is bought, and says when it cannot', async () => {
  const world = await started(general(1, [ANCHOR], {}, { instanceType: 'm5.4xlarge', isSpot: true }));
  const spot = await savingsIn(world);
  const listPrice = 4 * NODE_MONTH;
  expect(spot.current.dollarsPerMonth).toBeLessThan(listPrice);
  expect(find(spot, 'm5.xlarge').dollarsPerMonth).toBeCloseTo(0.75 * spot.current.dollarsPerMonth, 1);

  const call = world.account.call.bind(world.account);
  world.account.call = (service, operation, input) => {
    if (JSON.stringify(input).includes('c5.large')) throw new Error('Not allowed.');
    return call(service, operation, input);
  };
  expect(await savingsIn(world)).toMatchObject({
    code: 0,
    savings: [],
    stderr: expect.stringContaining('Some instance types are not tried.'),
  });
});

it('says so when there is nothing to save', async () => {
  const world = await started(general(1, [{ ...ANCHOR, cpu: 3.5, memoryGib: 12 }]));
  const { code, stdout } = await ebbtideIn(world, ['savings']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^Nothing to save.*\nThe managed groups run 1 node for \$140\/month, and stay so/);
});

it('goes on until every node has had its turn to be swapped', async () => {
  const nodes = (group: string, count: number) => Array.from({ length: count }, (_, index) => `${group}-${index + 1}`);
  const group = (name: string, desiredCapacity: number, dollars: number) => ({
    name,
    desiredCapacity,
    maxSize: 100,
    tags: { 'ebbtide/hourly-price': String(dollars) },
  });
  const report = await savingsOf({
    groups: [group('kept', 40, 1), group('costly', 4, 0.5), group('cheap', 0, 0.1)],
    workloads: [
      { name: 'db', cpu: 3, replicas: 40, on: nodes('kept', 40), kind: 'Job', runSeconds: 86_400 },
      { name: 'web', cpu: 3, replicas: 4, on: nodes('costly', 4) },
    ],
  });
  expect(find(report, REPLACE_FLAGS)).toMatchObject({ nodesRemoved: { costly: 4 }, isCutShort: false });
});

it('says what the time limit left out, and claims no more than it reached', async () => {
  const options = {
    groups: [{ name: 'large', instanceType: 'm5.4xlarge', desiredCapacity: 10 }, { name: 'small' }],
    workloads: [{ name: 'web', cpu: 3, replicas: 10, isOnePerNode: true }],
  };
  const situation = await situationOf(await started(options));
  const within = (looks: number) => estimateSavings(situation, {}, () => looks--);
  const [whole, part, none] = [within(1e6), within(4), within(0)];

  expect(whole).toMatchObject({ isCutShort: false, untried: [], savings: [{ isCutShort: false }] });
  expect(part).toMatchObject({ isCutShort: true, savings: [{ subject: REPLACE_FLAGS, isCutShort: true }] });
  expect(part.savings[0]!.dollarsPerMonth).toBeLessThan(whole.savings[0]!.dollarsPerMonth!);
  expect(none).toMatchObject({ isCutShort: true, savings: [], noSaving: [] });
  const [partText, noneText] = [part, none].map((report) => savingsView(report, false).flat().map(textOf).join(''));
  expect(partText).toMatch(/month so far.*The time limit cut the planning short/);
  expect(noneText).toMatch(/^No saving was found in the time.*Not answered in the time.*--consolidation=replace/);
});

describe('from files', () => {
  const SHELL = 'Pod shop/debug-shell';
  const untagged = (more = {}) => {
    const account = exampleAccount();
    for (const group of account.AutoScalingGroups)
      group.Tags = group.Tags.filter(({ Key }: any) => Key !== 'ebbtide/hourly-price');
    return { ...account, ...more };
  };

  it('gives the remedy, and what it costs the service', async () => {
    const { stdout } = await ebbtide(['savings', CLUSTER, ACCOUNT, NOW]);
    expect(stdout).toMatch(
      new RegExp(
        `\\$140/month +workload +${SHELL}\n.*removes 1 general\n.*${SAFE_TO_EVICT}.*\n.*risk: .*gone for good`,
      ),
    );
  });

  it('counts nodes where there are no prices', async () => {
    const args = ['savings', CLUSTER, file('unpriced.json', untagged()), NOW];
    const report = await json(args);
    expect(find(report, SHELL).nodesRemoved).toEqual({ general: 1 });
    expect(JSON.stringify(report)).not.toContain('dollarsPerMonth');
    expect(report.notices).toContainEqual(expect.objectContaining({ reason: 'NoPrice' }));
    expect((await ebbtide(args)).stdout).toMatch(/1 node +workload +Pod shop\/debug-shell/);
  });

  it('tries only the types that the files both describe and price, and that can stand in', async () => {
    const [m5] = exampleAccount().InstanceTypes;
    const arm = { ProcessorInfo: { SupportedArchitectures: ['arm64'] } };
    const others = [
      { InstanceType: 'm5a.xlarge' },
      { InstanceType: 'm6a.xlarge' },
      { InstanceType: 't3.xlarge' },
      { InstanceType: 'm6g.xlarge', ...arm },
    ];
    const prices = { 'm5.xlarge': '0.192', 'm5a.xlarge': '0.1', 't3.xlarge': '0.1', 'm6g.xlarge': '0.1' };
    const account = untagged({
      InstanceTypes: [...exampleAccount().InstanceTypes, ...others.map((other) => ({ ...m5, ...other }))],
      PriceList: Object.entries(prices).map(([type, USD]) => product(type, { USD })),
    });
    const { savings, noSaving } = await json(['savings', CLUSTER, file('types.json', account), NOW]);
    expect(subjects([...savings, ...noSaving].filter(({ kind }) => kind === 'instance-type'))).toEqual(['m5a.xlarge']);
  });

  it('refuses a time limit that is no duration', async () => {
    const { code, stderr } = await ebbtide(['savings', CLUSTER, ACCOUNT, '--time-limit=soon']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('Write a duration')]);
  });
});

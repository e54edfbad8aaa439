import { describe, expect, it } from 'vitest';
import { createAccountPort } from '../../lambda/aws/account-adapter.js';
import { createAwsClients } from '../../lambda/aws/clients.js';
import { AccountReader } from '../../lambda/aws/reading/account-reader.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { AwsError } from '../../sim/account/errors.js';
import { discoveryTags, type GroupSpec } from '../../sim/account/types.js';
import { json, serve } from '../kubernetes/support.js';
import { asg, EVERY_GROUP, mixed, typeNames } from './documents.js';
import { accountWith, type Call } from './embedded.js';

const VARIETY: GroupSpec[] = [
  { name: 'configured', usesLaunchConfiguration: true, instanceType: 'c5.large', desiredCapacity: 1 },
  { name: 'managed', instanceType: 'r5.large', managed: { clusterName: 'prod', name: 'ng', labels: { a: 'b' } } },
  { name: 'plain', desiredCapacity: 2 },
  { name: 'spot', isSpot: true, overrides: [{ instanceType: 'm5.large' }, { instanceType: 'c5.xlarge' }] },
];

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const errorsOf = (groups: readonly { readError?: string }[]) => groups.flatMap((group) => group.readError ?? []);

function failing(operation: string, mention = '', error = new AwsError('Throttling', 'Rate exceeded')) {
  return (call: Call) => {
    if (call.operation === operation && JSON.stringify(call.input).includes(mention)) throw error;
    return undefined;
  };
}

describe('reading groups', () => {
  it('gives each its launch settings and prices', async () => {
    const { account, read } = accountWith(VARIETY);
    account.setSpotPrice('m5.large', 0.03);
    expect(await read()).toMatchObject([
      { name: 'configured', launch: { rootVolumeGib: 80 }, dollarsPerHourByType: { 'c5.large': 0.085 } },
      { name: 'managed', managed: { labels: { a: 'b' } }, launch: { options: [{ type: { memoryMib: 16_384 } }] } },
      { name: 'plain', instances: [{ isOutdated: false }, {}], dollarsPerHourByType: { 'm5.xlarge': 0.192 } },
      { name: 'spot', launch: { isSpot: true }, dollarsPerHourByType: { 'm5.large': 0.03 } },
    ]);
  });

  it('gives the same when every page holds one entry', async () => {
    const [whole, paged] = [accountWith(VARIETY), accountWith(VARIETY)];
    for (const { account } of [whole, paged]) range(3).forEach(() => account.addWarmInstance('plain'));
    paged.account.pageSize = 1;
    expect(await paged.read()).toEqual(await whole.read());
    expect(paged.takeCounts()).toMatchObject({ DescribeAutoScalingGroups: 4, DescribeWarmPool: 3, GetProducts: 3 });
  });

  it('throws rather than answer with part of the listing', async () => {
    const { account, hooks, read } = accountWith(VARIETY);
    account.pageSize = 2;
    hooks.intercept = failing('DescribeAutoScalingGroups', 'NextToken":"2');
    await expect(read()).rejects.toThrow('Rate exceeded');
  });

  it('returns only what discovery selects, however it is asked', async () => {
    const tags = discoveryTags('prod');
    const { account, port, read } = accountWith(
      [
        { name: 'named', desiredCapacity: 1 },
        { name: 'opted-out', tags: { ...tags, 'k8s.io/cluster-autoscaler/enabled': 'false' } },
        { name: 'ours', tags, desiredCapacity: 1 },
        { name: 'theirs', tags: discoveryTags('staging'), desiredCapacity: 1 },
      ],
      { discovery: [Object.keys(tags).map((key) => ({ key }))], explicitGroups: [{ name: 'named', min: 0, max: 3 }] },
    );
    const ofInstanceIn = (name: string) => port.readGroupOfInstance(account.group(name).instances[0]!.id);
    expect((await read()).map(({ name }) => name)).toEqual(['named', 'ours']);
    expect([await port.readGroup('ours'), await ofInstanceIn('ours')]).toMatchObject([
      { name: 'ours' },
      { name: 'ours' },
    ]);
    const strangers = [
      port.readGroup('theirs'),
      port.readGroup('absent'),
      ofInstanceIn('theirs'),
      port.readGroupOfInstance('i-0'),
    ];
    expect(await Promise.all(strangers)).toEqual([undefined, undefined, undefined, undefined]);
  });

  it('lists warm instances with their group', async () => {
    const { account, read } = accountWith([{ name: 'g', desiredCapacity: 1 }]);
    account.addWarmInstance('g');
    expect(await read()).toMatchObject([
      { hasWarmPool: true, instances: [{ lifecycleState: 'InService' }, { lifecycleState: 'Warmed:Stopped' }] },
    ]);
  });

  it('shows a failed launch at the next read', async () => {
    const { account, read } = accountWith([{ name: 'g' }]);
    account.failLaunches('g', 'There is no Spot capacity available');
    account.updateGroup('g', { desiredCapacity: 1 });
    expect(await read()).toMatchObject([{ activities: [] }]);
    account.launchNow('g');
    expect(await read()).toMatchObject([
      { activities: [{ kind: 'launch', outcome: 'failed', message: expect.stringContaining('no Spot capacity') }] },
    ]);
  });

  it('sees a rollout within a minute in a group that may shrink, and at once when asked', async () => {
    const { account, clock, port, read } = accountWith(VARIETY.slice(1, 3));
    const groups = await read('managed', 'plain');
    for (const { name } of groups) account.setRollout(name, true);
    const rollouts = ['a managed node group update', 'an instance refresh'];
    expect(await Promise.all(groups.map((group) => port.readRollout(group)))).toEqual(rollouts);
    clock.atMs += MINUTE_MS;
    expect((await read('managed', 'plain')).map(({ rollout }) => rollout)).toEqual(rollouts);
  });

  it('asks AWS once which types meet the same requirements', async () => {
    const { hooks, read, calls } = accountWith([{ name: 'g' }]);
    const InstanceRequirements = { VCpuCount: { Min: 4 }, MemoryMiB: { Min: 8192 } };
    const AutoScalingGroups = ['g', 'h'].flatMap(
      (AutoScalingGroupName) => asg({ AutoScalingGroupName, ...mixed([{ InstanceRequirements }]) }).AutoScalingGroups,
    );
    const LaunchTemplateData = { ImageId: 'ami-1' };
    const replies: Record<string, object> = {
      DescribeAutoScalingGroups: { AutoScalingGroups },
      DescribeLaunchTemplateVersions: {
        LaunchTemplateVersions: [{ LaunchTemplateId: 'lt-1', VersionNumber: 1, LaunchTemplateData }],
      },
      DescribeImages: { Images: [{ ImageId: 'ami-1', Architecture: 'arm64' }] },
      GetInstanceTypesFromInstanceRequirements: { InstanceTypes: [{ InstanceType: 'm6g.2xlarge' }] },
    };
    hooks.intercept = ({ operation }) => replies[operation];
    expect((await read()).map(typeNames)).toEqual([['m6g.2xlarge'], ['m6g.2xlarge']]);
    expect(calls.filter(({ operation }) => operation === 'GetInstanceTypesFromInstanceRequirements')).toMatchObject([
      { input: { ArchitectureTypes: ['arm64'], InstanceRequirements } },
    ]);
  });
});

describe('what is cached', () => {
  it('leaves one call a read, and sizes fresh', async () => {
    const { account, clock, read, takeCounts } = accountWith(VARIETY);
    await read();
    takeCounts();
    account.updateGroup('plain', { maxSize: 7 });
    clock.atMs += 10 * SECOND_MS;
    expect((await read())[2]?.maxSize).toBe(7);
    expect(takeCounts()).toEqual({ DescribeAutoScalingGroups: 1 });
  });

  it('follows $Latest within five minutes, and leaves $Default and numbered versions alone', async () => {
    const names = ['$Default', '$Latest', '1'];
    const { account, clock, read } = accountWith(names.map((name) => ({ name, templateVersion: name })));
    await read();
    for (const name of names) account.publishTemplateVersion(name, { instanceType: 'c5.large' });
    clock.atMs += 5 * MINUTE_MS;
    expect((await read()).map(typeNames)).toEqual([['m5.xlarge'], ['c5.large'], ['m5.xlarge']]);
  });

  it('follows $Latest at once when an instance of a newer version appears', async () => {
    const { account, read, takeCounts } = accountWith([{ name: 'g', desiredCapacity: 1 }]);
    await read();
    account.publishTemplateVersion('g', { instanceType: 'c5.large' });
    account.updateGroup('g', { desiredCapacity: 2 });
    account.launchNow('g');
    const [group] = await read();
    expect([typeNames(group), group?.instances.map(({ isOutdated }) => isOutdated)]).toEqual([
      ['c5.large'],
      [true, false],
    ]);
    takeCounts();
    await read();
    expect(takeCounts()).toEqual({ DescribeAutoScalingGroups: 1 });
  });

  it('follows spot prices within an hour', async () => {
    const { account, clock, read } = accountWith([{ name: 'g', isSpot: true }]);
    await read();
    account.setSpotPrice('m5.xlarge', 0.125);
    clock.atMs += HOUR_MS;
    expect(await read()).toMatchObject([{ dollarsPerHourByType: { 'm5.xlarge': 0.125 } }]);
  });

  it('keeps types and prices through a refresh that fails', async () => {
    const { clock, hooks, read } = accountWith(VARIETY);
    const before = await read();
    const faults = ['DescribeInstanceTypes', 'GetProducts', 'DescribeSpotPriceHistory'].map((name) => failing(name));
    hooks.intercept = (call) => void faults.forEach((fault) => fault(call));
    clock.atMs += 2 * DAY_MS;
    const priceError = expect.stringMatching(/^(GetProducts|DescribeSpotPriceHistory) failed/);
    expect(await read()).toEqual(before.map((group) => ({ ...group, priceError })));
  });

  it('keeps launch settings and node groups through a refresh that fails, and names each read', async () => {
    const { clock, hooks, read } = accountWith(VARIETY);
    const before = await read();
    const names = [
      'DescribeLaunchTemplateVersions',
      'DescribeLaunchConfigurations',
      'DescribeImages',
      'DescribeNodegroup',
    ];
    hooks.intercept = (call) => void names.forEach((name) => failing(name)(call));
    clock.atMs += DAY_MS;
    const during = await read();
    expect(during).toEqual(before.map((group) => ({ ...group, readError: expect.stringContaining('failed') })));
    expect(during[1].readError).toMatch(/^DescribeLaunchTemplateVersions failed.*DescribeImages.*DescribeNodegroup/);
  });

  it('does not wait in every read for a call that times out', async () => {
    const { clock, hooks, read, takeCounts } = accountWith([{ name: 'g' }]);
    hooks.intercept = (call) => {
      if (call.operation === 'DescribeImages') clock.atMs += 15 * SECOND_MS;
      return failing('DescribeImages')(call);
    };
    for (let count = 0; count < 4; count++, clock.atMs += 10 * SECOND_MS)
      expect(errorsOf(await read())).toHaveLength(1);
    expect(takeCounts().DescribeImages).toBe(1);
  });
});

describe('one broken group', () => {
  it.each([
    ['DescribeLaunchConfigurations', '', 'configured'],
    ['DescribeNodegroup', '', 'managed'],
    ['DescribeLaunchTemplateVersions', 'lt-00000000000000003', 'plain'],
    ['DescribeInstanceRefreshes', 'plain', 'plain'],
    ['DescribeWarmPool', '', 'plain'],
    ['DescribeScalingActivities', '', 'spot'],
  ])('stops no other when %s fails, and recovers', async (operation, mention, broken) => {
    const { account, hooks, read } = accountWith(VARIETY);
    account.addWarmInstance('plain');
    account.updateGroup('spot', { desiredCapacity: 1 });
    hooks.intercept = failing(operation, mention);
    const during = await read('plain', 'spot');
    hooks.intercept = undefined;
    const after = await read('plain', 'spot');
    const isOther = ({ name }: { name: string }) => name !== broken;
    expect(during.find((group) => !isOther(group))?.readError).toBe(`${operation} failed: Throttling: Rate exceeded.`);
    expect(during.filter(isOther)).toEqual(after.filter(isOther));
    expect(errorsOf(after)).toEqual([]);
  });

  it('can still shrink when its template was deleted', async () => {
    const { hooks, read } = accountWith([{ name: 'g', desiredCapacity: 1 }]);
    hooks.intercept = failing(
      'DescribeLaunchTemplateVersions',
      '',
      new AwsError('InvalidLaunchTemplateId.NotFound', 'No'),
    );
    const groups = await read();
    expect(groups).toMatchObject([{ missing: expect.stringContaining('launch template g'), instances: [{}] }]);
    expect(errorsOf(groups)).toEqual([]);
  });

  it('still scales when its tags name a managed node group that does not exist', async () => {
    const { read } = accountWith([{ name: 'g', tags: { 'eks:cluster-name': 'prod', 'eks:nodegroup-name': 'copied' } }]);
    const groups = await read();
    expect([groups.map(typeNames), errorsOf(groups)]).toEqual([[['m5.xlarge']], []]);
  });

  it('is only one whose new type could not be described', async () => {
    const { account, hooks, read } = accountWith([{ name: 'known' }]);
    await read();
    account.addGroup({ name: 'new', instanceType: 'c5.large' });
    hooks.intercept = failing('DescribeInstanceTypes');
    expect((await read()).map(({ readError }) => readError)).toEqual([
      undefined,
      'DescribeInstanceTypes failed: Throttling: Rate exceeded.',
    ]);
  });

  it('is none when prices cannot be had, which are asked for ever less often, down to each quarter of an hour', async () => {
    const { clock, hooks, read, takeCounts } = accountWith([{ name: 'g' }]);
    hooks.intercept = failing('GetProducts');
    const [group] = await read();
    expect([group?.readError, group?.dollarsPerHourByType]).toEqual([undefined, {}]);
    takeCounts();
    const askedAtMinutes: number[] = [];
    for (let minute = 1; minute < 60; minute++) {
      clock.atMs += MINUTE_MS;
      await read();
      if (takeCounts().GetProducts) askedAtMinutes.push(minute);
    }
    expect(askedAtMinutes).toEqual([1, 3, 7, 15, 30, 45]);
    hooks.intercept = undefined;
    clock.atMs += MINUTE_MS;
    expect(await read()).toMatchObject([{ dollarsPerHourByType: { 'm5.xlarge': 0.192 } }]);
  });
});

describe('200 groups', () => {
  const specs = range(200).map((index) => ({
    name: `g${index}`,
    desiredCapacity: 1,
    instanceType: index % 2 ? 'm5.large' : 'c5.large',
    isSpot: index % 3 === 0,
    managed: { clusterName: 'prod', name: `ng${index}` },
  }));
  const names = specs.map(({ name }) => name);

  /** The busiest service's mean calls a second, and its most calls in one read, over twenty warm minutes. */
  async function ratesOf({ clock, calls, read }: ReturnType<typeof accountWith>, shrinking: string[]) {
    await read(...shrinking);
    calls.length = 0;
    const counts = new Map<string, number[]>();
    const readCount = 120;
    for (let count = 0; count < readCount; count++) {
      clock.atMs += 10 * SECOND_MS;
      expect(errorsOf(await read(...shrinking))).toEqual([]);
      const services = calls.splice(0).map(({ service }) => service);
      for (const service of new Set(services)) {
        counts.set(service, [...(counts.get(service) ?? []), services.filter((each) => each === service).length]);
      }
    }
    const totals = [...counts.values()].map((each) => each.reduce((sum, count) => sum + count));
    return { perSecond: Math.max(...totals) / (readCount * 10), burst: Math.max(...[...counts.values()].flat()) };
  }

  it('take a call for each template and node group when cold, and one for all their types and prices', async () => {
    const { read, takeCounts } = accountWith(specs);
    expect(await read()).toHaveLength(200);
    expect(takeCounts()).toEqual({
      DescribeAutoScalingGroups: 2,
      DescribeLaunchTemplateVersions: 200,
      DescribeNodegroup: 200,
      DescribeImages: 1,
      DescribeInstanceTypes: 1,
      DescribeSpotPriceHistory: 1,
      GetProducts: 1,
    });
  });

  it('take about one call a second to each service when quiet, spread out', async () => {
    const { perSecond, burst } = await ratesOf(accountWith(specs), []);
    expect(perSecond).toBeLessThan(1);
    expect(burst).toBeLessThanOrEqual(25);
  });

  it.each(['shrinking', 'unable to launch'])('take under three calls a second when all are %s', async (state) => {
    const setUp = accountWith(specs);
    if (state !== 'shrinking') for (const name of names) setUp.account.updateGroup(name, { desiredCapacity: 2 });
    const { perSecond, burst } = await ratesOf(setUp, state === 'shrinking' ? names : []);
    expect(perSecond).toBeLessThan(3);
    expect(burst).toBeLessThanOrEqual(60);
  });

  it('do not press a service that throttles them', async () => {
    const { clock, hooks, read, takeCounts } = accountWith(specs);
    hooks.intercept = failing('DescribeLaunchTemplateVersions');
    expect(errorsOf(await read())).toHaveLength(200);
    takeCounts();
    clock.atMs += 10 * SECOND_MS;
    await read();
    expect(takeCounts()).toEqual({ DescribeAutoScalingGroups: 2 });
  });

  it('are read over several iterations when AWS is slow', async () => {
    const { clock, hooks, read } = accountWith(specs);
    hooks.intercept = () => void (clock.atMs += 100);
    const unreadCounts = [];
    for (let count = 0; count < 3; count++) {
      const startMs = clock.atMs;
      unreadCounts.push(errorsOf(await read()).length);
      expect(clock.atMs - startMs).toBeLessThan(20 * SECOND_MS);
    }
    expect(unreadCounts).toEqual([
      expect.toSatisfy((count) => count > 100),
      expect.toSatisfy((count) => count < 100),
      0,
    ]);
  });
});

// Off the wire the SDK makes each product an object, where the embedded account gives text.
it('reads list prices over HTTP', async () => {
  const { account, clients, clock } = accountWith([{ name: 'g' }]);
  const { url } = await serve(({ body }, response) =>
    json(response, 200, account.call('pricing', 'GetProducts', JSON.parse(body))),
  );
  const { pricing } = createAwsClients({ endpoint: url, timeoutMs: 60_000 });
  const groups = await createAccountPort({ ...clients, pricing }, EVERY_GROUP, clock).readGroups(new Set());
  expect(groups).toMatchObject([{ dollarsPerHourByType: { 'm5.xlarge': 0.192 } }]);
});

it('reads many machines in batches that EC2 accepts, and leaves out those it does not know', async () => {
  const { account, clock, port } = accountWith([{ name: 'g', desiredCapacity: 450, maxSize: 450 }]);
  const ids = account.group('g').instances.map(({ id }) => id);
  account.stopInstance(ids[449]!);
  account.pageSize = 70;
  const machines = await port.readMachines(['i-unknown', ...ids]);
  expect(Object.keys(machines)).toEqual(ids);
  expect(machines[ids[449]!]).toEqual({ launchedAtMs: clock.atMs, state: 'stopped' });
  expect(await port.readMachines([])).toEqual({});
});

it('keeps no user data, which often holds secrets', async () => {
  const { clients, clock } = accountWith(VARIETY);
  const { documents } = await new AccountReader(clients, EVERY_GROUP, clock).read(
    { isShrinking: () => true, isNew: () => false },
    MINUTE_MS,
  );
  expect(documents).toMatchObject({
    LaunchConfigurations: [{}],
    LaunchTemplateVersions: expect.arrayContaining([expect.anything()]),
  });
  expect(JSON.stringify(documents)).not.toContain('UserData');
});

import { describe, expect, it } from 'vitest';
import { isAwsDocument, parseAwsDocument } from '../../lambda/aws/convert/parse-documents.js';
import { groupsFrom } from '../../lambda/aws/convert/groups.js';
import { unmetUnits } from '../../lambda/model/group.js';
import { asg, documentsOf, groupFrom, instance, mixed, tags, template, version } from './documents.js';

const ENABLED = 'k8s.io/cluster-autoscaler/enabled';

it('keeps what a group says of itself', () => {
  const group = groupFrom({
    MinSize: 1,
    MaxSize: 9,
    DesiredCapacity: 4,
    Tags: [{ Key: 'team', Value: 'web' }, { Key: 'bare' }],
    SuspendedProcesses: [{ ProcessName: 'Launch' }],
    WarmPoolConfiguration: {},
    Instances: [
      instance('i-1', { ProtectedFromScaleIn: true }),
      ...['Pending:Wait', 'Terminating:Wait', 'Standby', 'Warmed:Running'].map((LifecycleState) =>
        instance(LifecycleState, { LifecycleState }),
      ),
    ],
  });
  expect(group).toMatchObject({
    minSize: 1,
    maxSize: 9,
    zones: ['a', 'b'],
    tags: { team: 'web', bare: '' },
    suspendedProcesses: ['Launch'],
    hasWarmPool: true,
  });
  expect(group.instances[0]).toMatchObject({ id: 'i-1', zone: 'a', typeName: 'm5.large', isProtected: true });
  expect(unmetUnits(group)).toBe(2);
});

it.each([
  [{ AvailabilityZones: ['a'], AvailabilityZoneIds: ['az6'] }, { a: 'az6' }],
  [{ AvailabilityZoneIds: ['az6', 'az1'] }, undefined],
  [{ Instances: [instance('i-1', { AvailabilityZoneId: 'az6' })] }, { a: 'az6' }],
])('pairs zones with their ids only where AWS does: %j', (fields, zoneIds) => {
  expect(groupFrom(fields).zoneIds).toEqual(zoneIds);
});

describe('discovery', () => {
  const named = (AutoScalingGroupName: string, values: Record<string, string>, Status?: string) =>
    asg({ AutoScalingGroupName, Tags: tags(values), Status });
  const documents = documentsOf(
    named('web', { [ENABLED]: 'true', team: 'web' }),
    named('data', { [ENABLED]: '', team: 'data' }),
    named('off', { [ENABLED]: 'False', team: 'web' }),
    named('plain', {}),
    named('going', { [ENABLED]: 'true' }, 'Delete in progress'),
    named('web', { [ENABLED]: 'true', team: 'web' }),
  );

  it.each([
    [[[{ key: ENABLED }]], [], 'data web'],
    [[[{ key: ENABLED }, { key: 'team', value: 'web' }]], [], 'web'],
    [[[{ key: 'team', value: 'data' }], [{ key: ENABLED, value: 'true' }]], [], 'data web'],
    [[[{ key: 'constructor' }]], [], ''],
    [[], ['plain', 'off', 'going'], 'off plain'],
    [[], [], 'data plain web'],
  ])('by the tags %j and the names %j finds "%s"', (discovery, names, expected) => {
    const explicitGroups = names.map((name) => ({ name, min: 0, max: 1 }));
    const found = groupsFrom(documents, { discovery, explicitGroups });
    expect(found.map(({ name }) => name).join(' ')).toBe(expected);
  });
});

describe('an EKS managed node group', () => {
  const owned = {
    ...mixed([{ InstanceType: 'm5.large' }]),
    Tags: tags({ 'eks:cluster-name': 'prod', 'eks:nodegroup-name': 'batch' }),
  };
  const nodegroup = {
    clusterName: 'prod',
    nodegroupName: 'batch',
    capacityType: 'SPOT',
    diskSize: 30,
    status: 'UPDATING',
    labels: { team: 'data' },
    taints: [
      { key: 'a', value: 'b', effect: 'NO_EXECUTE' },
      { key: 'valueless', effect: 'NO_SCHEDULE' },
    ],
    tags: { owner: 'data' },
  };

  it('lends its labels, taints, disk and state', () => {
    expect(groupFrom(owned, { nodegroup })).toMatchObject({
      managed: {
        name: 'batch',
        labels: { team: 'data', 'eks.amazonaws.com/nodegroup': 'batch', 'eks.amazonaws.com/capacityType': 'SPOT' },
        taints: [
          { key: 'a', value: 'b', effect: 'NoExecute' },
          { key: 'valueless', value: '', effect: 'NoSchedule' },
        ],
        tags: { owner: 'data' },
      },
      launch: { isSpot: true, rootVolumeGib: 30 },
      rollout: 'a managed node group update',
    });
  });

  it.each([
    ['WINDOWS_FULL_2022_x86_64', 'windows', '10.0.20348'],
    ['BOTTLEROCKET_ARM_64', 'linux', undefined],
    ['CUSTOM', undefined, undefined],
  ])('with the AMI type %s runs %s', (amiType, system, build) => {
    const { labels } = groupFrom(owned, { nodegroup: { ...nodegroup, amiType } }).managed!;
    expect([labels['kubernetes.io/os'], labels['node.kubernetes.io/windows-build']]).toEqual([system, build]);
  });

  it("is not confused with another cluster's of the same name", () => {
    const { managed } = groupFrom(owned, { nodegroup: { ...nodegroup, clusterName: 'staging' } });
    expect(managed).toEqual({
      name: 'batch',
      labels: { 'eks.amazonaws.com/nodegroup': 'batch' },
      taints: [],
      tags: {},
    });
  });

  it('is found by the group that it names, when the tags are absent', () => {
    const naming = { ...nodegroup, resources: { autoScalingGroups: [{ name: 'g' }] } };
    expect(groupFrom({}, { nodegroup: naming }).managed?.name).toBe('batch');
    expect(groupFrom({}, { nodegroup }).managed).toBeUndefined();
  });
});

it.each([
  ['InProgress', 'g', 'an instance refresh'],
  ['RollbackInProgress', 'g', 'an instance refresh'],
  ['Successful', 'g', undefined],
  ['InProgress', 'other', undefined],
])('takes a refresh that is %s in group %s for %s', (Status, AutoScalingGroupName, rollout) => {
  expect(groupFrom({}, { InstanceRefreshes: [{ AutoScalingGroupName, Status }] }).rollout).toBe(rollout);
});

it('reads scaling activities newest first, each once', () => {
  const activity = (minute: number, StatusCode: string, Description: string, fields: object = {}) => ({
    ActivityId: String(minute),
    AutoScalingGroupName: 'g',
    StartTime: `2026-06-01T12:0${minute}:00+00:00`,
    StatusCode,
    Description,
    ...fields,
  });
  const Activities = [
    activity(1, 'Successful', 'Launching a new EC2 instance: i-0a1', { StartTime: Date.UTC(2026, 5, 1, 12, 1) / 1000 }),
    activity(3, 'Failed', 'Launching a new EC2 instance.  Status Reason: None left', { StatusMessage: 'None left' }),
    activity(2, 'MidTerminatingLifecycleAction', 'Terminating EC2 instance: i-0b2'),
    activity(4, 'Failed', 'Launching a new EC2 instance into warm pool.'),
    activity(5, 'Cancelled', 'Launching a new EC2 instance from warm pool: i-0c3'),
    activity(6, 'Failed', 'Launching a new EC2 instance.', { AutoScalingGroupName: 'other' }),
  ];
  expect(groupFrom({}, { Activities }, { Activities }).activities).toMatchObject([
    { kind: 'launch', outcome: 'failed', instanceId: 'i-0c3' },
    { kind: 'other' },
    { kind: 'launch', outcome: 'failed', message: 'None left' },
    { kind: 'terminate', outcome: 'in-progress', instanceId: 'i-0b2' },
    { kind: 'launch', outcome: 'succeeded', startedAtMs: Date.UTC(2026, 5, 1, 12, 1) },
  ]);
});

describe('a failed launch', () => {
  const Details = '{"Subnet ID":"subnet-01","Availability Zone":"us-east-1b"}';
  const read = (StatusMessage: string, fields: object) => {
    const failed = { AutoScalingGroupName: 'g', StartTime: 0, StatusCode: 'Failed', StatusMessage, ...fields };
    return groupFrom({}, { Activities: [failed] }).activities[0]!;
  };
  const short = (zone: string) =>
    `We currently do not have sufficient m5.large capacity in the Availability Zone you requested (${zone}). Try us-east-1f.`;

  it.each([
    [short('us-east-1a'), {}, 'us-east-1a', true],
    [short('us-gov-west-1a'), {}, 'us-gov-west-1a', true],
    [short('us-west-2-lax-1b'), {}, 'us-west-2-lax-1b', true],
    ['InsufficientInstanceCapacity', { Details }, 'us-east-1b', true],
    ['There is no Spot capacity available.', { Details }, 'us-east-1b', true],
    ['There is no Spot capacity available.', { Details: '{}' }, undefined, false],
    ["There are not enough free addresses in subnet 'subnet-01'.", { Details }, 'us-east-1b', true],
    ['The subnet has no free addresses.', {}, undefined, true],
    ['You have requested more vCPU capacity than your current vCPU limit.', { Details }, 'us-east-1b', false],
    ['Max spot instance count exceeded.', { Details }, 'us-east-1b', false],
    ["The image id '[ami-01]' does not exist.", { Details }, 'us-east-1b', false],
  ])('that says "%s" with %j is in %s, and zonal: %s', (message, fields, zone, isZonal) => {
    const activity = read(message, fields);
    expect([activity.zone, activity.isZonalFailure ?? false]).toEqual([zone, isZonal]);
  });

  it.each([
    ["An instance was launched to aid in balancing the group's zones.", true],
    ['An instance was launched in response to an EC2 instance rebalance recommendation.', true],
    ['A rebalance recommendation came. Then there was a difference between desired and actual capacity.', false],
  ])('whose cause is "%s" is rebalancing: %s', (Cause, isRebalancing) => {
    expect(read('None left', { Cause }).isRebalancing ?? false).toBe(isRebalancing);
  });
});

describe('a group that counts vCPUs', () => {
  const counting = (...Instances: object[]) =>
    groupFrom({ DesiredCapacityType: 'vcpu', DesiredCapacity: 8, Instances });

  it('weighs each instance by its type, unless the instance shows a weight', () => {
    const group = counting(
      instance('i-1'),
      instance('i-2', { InstanceType: 'c5.xlarge' }),
      instance('i-3', { WeightedCapacity: '1' }),
    );
    expect([group.instances.map(({ weight }) => weight), group.readError]).toEqual([[2, 4, 1], undefined]);
  });

  it('has no unmet capacity while a type is not described, and names that type', () => {
    const group = counting(instance('i-1'), instance('i-2', { InstanceType: 'z9.large' }));
    expect([unmetUnits(group), group.readError]).toEqual([0, expect.stringContaining('--instance-types z9.large')]);
  });
});

describe('prices', () => {
  const product = (instanceType: string, USD: string, attributes: object = {}) =>
    JSON.stringify({
      product: { attributes: { instanceType, operatingSystem: 'Linux', tenancy: 'Shared', ...attributes } },
      terms: {
        Reserved: { offer: { priceDimensions: { rate: { pricePerUnit: { USD: '0.01' } } } } },
        OnDemand: { offer: { priceDimensions: { rate: { pricePerUnit: { USD } } } } },
      },
    });
  const spot = (AvailabilityZone: string, SpotPrice: string, hour: number, ProductDescription = 'Linux/UNIX') => ({
    InstanceType: 'm5.xlarge',
    AvailabilityZone,
    SpotPrice,
    ProductDescription,
    Timestamp: `2026-06-01T0${hour}:00:00Z`,
  });
  const PRICES = {
    PriceList: [
      product('m5.xlarge', '0.1920000000'),
      product('m5.xlarge', '0.376', { operatingSystem: 'Windows' }),
      product('m5.xlarge', '0.204', { tenancy: 'Dedicated' }),
      product('m5.xlarge', '0.0000000000'),
      product('m5.large', '0.096'),
      product('c5.xlarge', '0.17'),
    ],
    SpotPriceHistory: [
      spot('a', '0.5', 1),
      spot('a', '0.0625', 3),
      spot('a', '0.5', 2),
      spot('a', '0.5', 4, 'Windows'),
      spot('b', '0.125', 1),
      spot('elsewhere', '0.5', 1),
    ],
  };
  const groupWith = (data: object) =>
    groupFrom(
      { LaunchTemplate: template('1'), Instances: [instance('i-1')] },
      version(1, { InstanceType: 'm5.xlarge', ...data }),
      PRICES,
    );
  const pricesWith = (data: object) => groupWith(data).dollarsPerHourByType;

  it('are those of plain Linux on demand, for the types that a group launches or runs', () => {
    expect(pricesWith({})).toEqual({ 'm5.xlarge': 0.192, 'm5.large': 0.096 });
  });

  it("of a spot group are the latest in each of the group's zones, averaged, or absent", () => {
    expect(pricesWith({ InstanceMarketOptions: { MarketType: 'spot' } })).toEqual({ 'm5.xlarge': 0.09375 });
  });

  it("of a spot group's most expensive zone are kept for the cost cap", () => {
    const { spotGroupPrices } = groupWith({ InstanceMarketOptions: { MarketType: 'spot' } });
    expect(spotGroupPrices).toEqual({ spot: { 'm5.xlarge': 0.125 }, onDemand: {} });
  });
});

describe("the AWS CLI's output", () => {
  it('is recognized by its content', () => {
    const values = [asg({}), { nodegroup: {} }, { kind: 'List', items: [] }, null, 'AutoScalingGroups'];
    expect(values.map(isAwsDocument)).toEqual([true, true, false, false, false]);
  });

  it('may hold fields that are not known', () => {
    expect(groupFrom({ Novelty: 1, MaxSize: 3 }, { NextToken: 't', Images: [] }).maxSize).toBe(3);
  });

  it.each([
    [asg({ MaxSize: '10' }), 'AutoScalingGroups[0].MaxSize'],
    [asg({ DesiredCapacity: -1 }), 'AutoScalingGroups[0].DesiredCapacity'],
    [asg(mixed([{ WeightedCapacity: 'heavy' }])), 'Overrides[0].WeightedCapacity'],
    [asg({ Instances: [{ InstanceId: 'i-1' }] }), 'Instances[0].LifecycleState'],
    [{ Activities: [{ AutoScalingGroupName: 'g', StatusCode: 'Failed', StartTime: 'noon' }] }, 'StartTime'],
    [asg({ Instances: [instance('i-1', { LifecycleState: 'inservice' })] }), 'Not a lifecycle state'],
    [{ PriceList: ['{'] }, 'PriceList[0]: Not a product as JSON'],
    [{ nodegroup: { nodegroupName: 'a', taints: [{ key: 'k', effect: 'NoSchedule' }] } }, 'taints[0].effect'],
  ])('names the odd field when it is %j', (document, message) => {
    expect(parseAwsDocument(document).oddEntries).toMatchObject([{ problem: expect.stringContaining(message) }]);
  });

  it('is refused when it holds no list', () => {
    expect(() => parseAwsDocument({ InstanceTypes: {} })).toThrow('InstanceTypes: ');
  });
});

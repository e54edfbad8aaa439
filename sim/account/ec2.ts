import type * as Api from '@aws-sdk/client-ec2';
import { CATALOG, GPU, type CatalogType } from './catalog.js';
import { AwsError } from './errors.js';
import { versionNamed } from './launching.js';
import type { AccountState } from './state.js';
import type { Operations, SimGroup, TemplateVersion } from './types.js';

const IMAGE: Api.Image = { ImageId: 'ami-00000000000000001', Architecture: 'x86_64', RootDeviceName: '/dev/xvda' };
const MAX_FILTER_VALUES = 200;

function filterValues(filters: Api.Filter[] | undefined, name: string): string[] | undefined {
  const values = filters?.find((filter) => filter.Name === name)?.Values;
  if (values && values.length > MAX_FILTER_VALUES) {
    throw new AwsError('FilterLimitExceeded', 'The maximum number of filter values specified on a single call is 200');
  }
  return values;
}

function typesNamed(names: readonly string[] | undefined): CatalogType[] {
  return CATALOG.filter((type) => names?.includes(type.name) ?? true);
}

function describeGpus(count: number): Api.GpuInfo {
  return {
    Gpus: [{ Name: GPU.name, Manufacturer: GPU.manufacturer, Count: count, MemoryInfo: { SizeInMiB: GPU.memoryMib } }],
    TotalGpuMemoryInMiB: count * GPU.memoryMib,
  };
}

function describeType(type: CatalogType): Api.InstanceTypeInfo {
  return {
    InstanceType: type.name as Api._InstanceType,
    CurrentGeneration: true,
    ProcessorInfo: { SupportedArchitectures: [type.architecture === 'arm64' ? 'arm64' : 'x86_64'] },
    VCpuInfo: { DefaultVCpus: type.vcpus },
    MemoryInfo: { SizeInMiB: type.memoryMib },
    NetworkInfo: {
      MaximumNetworkInterfaces: type.networkInterfaces,
      Ipv4AddressesPerInterface: type.addressesPerInterface,
    },
    GpuInfo: type.gpus > 0 ? describeGpus(type.gpus) : undefined,
  };
}

function describeVersion(group: SimGroup, version: TemplateVersion): Api.LaunchTemplateVersion {
  return {
    LaunchTemplateId: group.templateId,
    LaunchTemplateName: group.name,
    VersionNumber: version.number,
    DefaultVersion: version.number === 1,
    LaunchTemplateData: {
      ImageId: IMAGE.ImageId,
      InstanceType: version.instanceType as Api._InstanceType,
      UserData: Buffer.from('#!/bin/sh').toString('base64'),
      BlockDeviceMappings: [{ DeviceName: IMAGE.RootDeviceName, Ebs: { VolumeSize: version.rootVolumeGib } }],
      InstanceMarketOptions: group.spec.isSpot && !group.spec.overrides ? { MarketType: 'spot' } : undefined,
    },
  };
}

function describeVersions(state: AccountState, input: Api.DescribeLaunchTemplateVersionsRequest): object {
  const group = state
    .groups()
    .find(({ templateId, name }) => templateId === input.LaunchTemplateId || name === input.LaunchTemplateName);
  if (!group) throw new AwsError('InvalidLaunchTemplateId.NotFound', 'The specified launch template does not exist.');
  const versions = input.Versions?.map((name) => {
    const version = versionNamed(group, name);
    if (version) return version;
    throw new AwsError('InvalidLaunchTemplateId.VersionNotFound', `Could not find launch template version ${name}`);
  });
  return { LaunchTemplateVersions: (versions ?? group.versions).map((version) => describeVersion(group, version)) };
}

function describeInstances(state: AccountState, input: Api.DescribeInstancesRequest): Api.DescribeInstancesResult {
  const ids = filterValues(input.Filters, 'instance-id') ?? input.InstanceIds ?? [...state.instancesById.keys()];
  const known = ids.flatMap((id) => state.instance(id) ?? []);
  const { entries, NextToken } = state.page(known, input.MaxResults ?? Infinity, input.NextToken);
  const Reservations = entries.map(({ id, launchedAtMs, machineState, isSpot }): Api.Reservation => ({
    Instances: [
      {
        InstanceId: id,
        LaunchTime: new Date(launchedAtMs),
        State: { Name: machineState },
        InstanceLifecycle: isSpot ? 'spot' : undefined,
      },
    ],
  }));
  return { Reservations, NextToken };
}

function describeSpotPrices(state: AccountState, input: Api.DescribeSpotPriceHistoryRequest): object {
  const zones = [...new Set(state.groups().flatMap((group) => group.zones))];
  const all = typesNamed(filterValues(input.Filters, 'instance-type') ?? input.InstanceTypes).flatMap((type) =>
    zones.map((zone) => ({
      AvailabilityZone: zone,
      InstanceType: type.name,
      ProductDescription: 'Linux/UNIX',
      SpotPrice: state.spotPrice(type).toFixed(6),
      Timestamp: new Date(state.clock.nowMs()),
    })),
  );
  const { entries, NextToken } = state.page(all, input.MaxResults ?? 1000, input.NextToken);
  return { SpotPriceHistory: entries, NextToken };
}

export function ec2Operations(state: AccountState): Operations {
  return {
    DescribeInstanceTypes: (input: Api.DescribeInstanceTypesRequest) => {
      const types = typesNamed(filterValues(input.Filters, 'instance-type') ?? input.InstanceTypes);
      const { entries, NextToken } = state.page(types, input.MaxResults ?? 100, input.NextToken);
      return { InstanceTypes: entries.map(describeType), NextToken };
    },
    GetInstanceTypesFromInstanceRequirements: (input: Api.GetInstanceTypesFromInstanceRequirementsRequest) => ({
      InstanceTypes: typesNamed(input.InstanceRequirements?.AllowedInstanceTypes).map(({ name }) => ({
        InstanceType: name,
      })),
    }),
    DescribeImages: (input: Api.DescribeImagesRequest) => {
      const ids = filterValues(input.Filters, 'image-id') ?? input.ImageIds;
      return { Images: [IMAGE].filter(({ ImageId = '' }) => ids?.includes(ImageId) ?? true) };
    },
    DescribeLaunchTemplateVersions: (input) => describeVersions(state, input),
    DescribeInstances: (input) => describeInstances(state, input),
    DescribeSpotPriceHistory: (input) => describeSpotPrices(state, input),
  };
}

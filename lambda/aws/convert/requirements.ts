import type { InstanceRequirements, InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { acceleratorsOf } from './instance-types.js';

/** Auto Scaling's requirements have the same shape as EC2's. */
export type Requirements = Omit<InstanceRequirements, 'BaselinePerformanceFactors'>;

type Check = (wanted: Requirements, type: InstanceTypeInfo) => boolean;

function isWithin(range: { Min?: number; Max?: number } | undefined, value = 0): boolean {
  return value >= (range?.Min ?? 0) && value <= (range?.Max ?? Infinity);
}

function isAllowed(policy: 'included' | 'excluded' | 'required', hasFeature = false): boolean {
  return policy === 'included' || hasFeature === (policy === 'required');
}

function isAmong(wanted: readonly string[] | undefined, actual: readonly string[]): boolean {
  return !wanted?.length || actual.some((value) => wanted.includes(value));
}

function matchesAny(patterns: readonly string[] | undefined, name = ''): boolean {
  return (patterns ?? []).some((pattern) =>
    new RegExp(`^${pattern.replace(/[^\w*-]/g, '\\$&').replace(/\*+/g, '.*')}$`).test(name),
  );
}

const fitsSize: Check = (wanted, { VCpuInfo, MemoryInfo }) =>
  isWithin(wanted.VCpuCount, VCpuInfo?.DefaultVCpus) &&
  isWithin(wanted.MemoryMiB, MemoryInfo?.SizeInMiB) &&
  isWithin(wanted.MemoryGiBPerVCpu, (MemoryInfo?.SizeInMiB ?? 0) / 1024 / (VCpuInfo?.DefaultVCpus ?? 1));

const fitsName: Check = ({ AllowedInstanceTypes, ExcludedInstanceTypes }, { InstanceType }) =>
  (!AllowedInstanceTypes?.length || matchesAny(AllowedInstanceTypes, InstanceType)) &&
  !matchesAny(ExcludedInstanceTypes, InstanceType);

const fitsProcessor: Check = (wanted, { ProcessorInfo }) => {
  const maker = ProcessorInfo?.Manufacturer?.toLowerCase();
  return maker === undefined || isAmong(wanted.CpuManufacturers, [maker === 'aws' ? 'amazon-web-services' : maker]);
};

const fitsKind: Check = (wanted, type) =>
  isAmong(wanted.InstanceGenerations, [type.CurrentGeneration === false ? 'previous' : 'current']) &&
  isAllowed(wanted.BareMetal ?? 'excluded', type.BareMetal) &&
  isAllowed(wanted.BurstablePerformance ?? 'excluded', type.BurstablePerformanceSupported) &&
  isAllowed(wanted.RequireHibernateSupport ? 'required' : 'included', type.HibernationSupported);

const fitsStorage: Check = (wanted, { InstanceStorageSupported, InstanceStorageInfo, EbsInfo }) =>
  isAllowed(wanted.LocalStorage ?? 'included', InstanceStorageSupported) &&
  (InstanceStorageInfo?.Disks ?? []).every(({ Type = '' }) => isAmong(wanted.LocalStorageTypes, [Type])) &&
  isWithin(wanted.TotalLocalStorageGB, InstanceStorageInfo?.TotalSizeInGB) &&
  isWithin(wanted.BaselineEbsBandwidthMbps, EbsInfo?.EbsOptimizedInfo?.BaselineBandwidthInMbps);

const fitsNetwork: Check = (wanted, { NetworkInfo }) =>
  isWithin(wanted.NetworkInterfaceCount, NetworkInfo?.MaximumNetworkInterfaces) &&
  isWithin(wanted.NetworkBandwidthGbps, sum(NetworkInfo?.NetworkCards?.map((card) => card.BaselineBandwidthInGbps)));

const fitsAccelerators: Check = (wanted, type) => {
  const devices = acceleratorsOf(type);
  const values = (field: 'kind' | 'manufacturer' | 'name'): string[] => devices.map((device) => device[field]);
  return (
    isWithin(wanted.AcceleratorCount, sum(devices.map(({ count }) => count))) &&
    isWithin(wanted.AcceleratorTotalMemoryMiB, sum(devices.map(({ count, memoryMib }) => count * memoryMib))) &&
    isAmong(wanted.AcceleratorTypes, values('kind')) &&
    isAmong(wanted.AcceleratorManufacturers, values('manufacturer')) &&
    isAmong(wanted.AcceleratorNames, values('name'))
  );
};

function sum(values: readonly (number | undefined)[] = []): number {
  return values.reduce<number>((total, value) => total + (value ?? 0), 0);
}

const CHECKS = [fitsSize, fitsName, fitsProcessor, fitsKind, fitsStorage, fitsNetwork, fitsAccelerators];

/** Used for plans from files, which cannot ask AWS. Price protection and performance factors are not applied. */
export function meetsRequirements(wanted: Requirements, type: InstanceTypeInfo): boolean {
  return CHECKS.every((check) => check(wanted, type));
}

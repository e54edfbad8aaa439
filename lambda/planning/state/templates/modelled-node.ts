import type { Settings } from '../../../config/settings.js';
import type { Group, InstanceType, LaunchOption, LaunchSettings } from '../../../model/group.js';
import { GIB, MIB, type Resources } from '../../../model/resources.js';
import type { Labels } from '../../../model/selector.js';

const MEMORY_KEPT_BY_HYPERVISOR = 0.075;
const DEFAULT_MAX_PODS = 110;
const DEFAULT_ROOT_VOLUME_GIB = 20;

/** A mixed policy may launch any of its types, so only what all of them have can be counted on. */
export function smallestOption({ options }: LaunchSettings): LaunchOption {
  const least = (read: (type: InstanceType) => number): number => Math.min(...options.map(({ type }) => read(type)));
  const smallest = options.reduce((best, option) =>
    (option.type.vcpus - best.type.vcpus || option.type.memoryMib - best.type.memoryMib) < 0 ? option : best,
  );
  const accelerators = Object.keys(smallest.type.accelerators)
    .map((name) => [name, least((type) => type.accelerators[name] ?? 0)] as const)
    .filter(([, count]) => count > 0);
  const memoryMib = least((type) => type.memoryMib);
  return { ...smallest, type: { ...smallest.type, memoryMib, accelerators: Object.fromEntries(accelerators) } };
}

function maxPods(group: Group, type: InstanceType, settings: Settings): number {
  const isKops = 'kops.k8s.io/instancegroup' in group.tags;
  const kind = settings.clusterKind ?? (isKops ? 'other' : 'eks');
  if (kind === 'other' || type.networkInterfaces === 0) return DEFAULT_MAX_PODS;
  const byAddresses = type.networkInterfaces * (type.addressesPerInterface - 1) + 2;
  // Managed node groups cap what the addresses would allow.
  return group.managed ? Math.min(byAddresses, type.vcpus > 30 ? 250 : DEFAULT_MAX_PODS) : byAddresses;
}

function reservedCpuMillis(vcpus: number): number {
  const coresBetween = (from: number, to: number): number => Math.max(0, Math.min(vcpus, to) - from);
  return Math.floor(
    60 * coresBetween(0, 1) + 10 * coresBetween(1, 2) + 5 * coresBetween(2, 4) + 2.5 * coresBetween(4, Infinity),
  );
}

/** A node that has never been seen, as EKS would set it up. */
export function modelledResources(
  group: Group,
  launch: LaunchSettings,
  settings: Settings,
): { capacity: Resources; allocatable: Resources } {
  const { type } = smallestOption(launch);
  const pods = Math.min(...launch.options.map((option) => maxPods(group, option.type, settings)));
  const memory = Math.floor(type.memoryMib * (1 - MEMORY_KEPT_BY_HYPERVISOR)) * MIB;
  const disk = (launch.rootVolumeGib ?? DEFAULT_ROOT_VOLUME_GIB) * GIB;
  const capacity = { cpu: type.vcpus * 1000, memory, pods, 'ephemeral-storage': disk, ...type.accelerators };
  const allocatable = {
    ...capacity,
    cpu: capacity.cpu - reservedCpuMillis(type.vcpus),
    memory: Math.max(0, memory - (255 + 11 * pods + 100) * MIB),
    'ephemeral-storage': Math.max(0, Math.floor(disk * 0.9) - GIB),
  };
  return { capacity, allocatable };
}

export function typeLabels(type: InstanceType): Labels {
  return {
    'kubernetes.io/arch': type.architecture,
    'beta.kubernetes.io/arch': type.architecture,
    'node.kubernetes.io/instance-type': type.name,
    'beta.kubernetes.io/instance-type': type.name,
  };
}

export function modelledLabels(group: Group, type: InstanceType): Labels {
  const zone = group.zones[0] ?? '';
  // Local Zones have longer names, such as us-west-2-lax-1a.
  const region = /^\D+\d+/.exec(zone)?.[0] ?? zone;
  return {
    ...typeLabels(type),
    'kubernetes.io/os': 'linux',
    'beta.kubernetes.io/os': 'linux',
    'topology.kubernetes.io/region': region,
    'failure-domain.beta.kubernetes.io/region': region,
    'topology.kubernetes.io/zone': zone,
    'failure-domain.beta.kubernetes.io/zone': zone,
    'topology.ebs.csi.aws.com/zone': zone,
    ...(group.managed && { 'eks.amazonaws.com/capacityType': group.launch?.isSpot ? 'SPOT' : 'ON_DEMAND' }),
  };
}

import type { Settings } from '../../../config/settings.js';
import { filterEntries } from '../../../model/collections.js';
import type { Group, InstanceType, LaunchOption, LaunchSettings } from '../../../model/group.js';
import { GIB, MIB, type Resources } from '../../../model/resources.js';
import type { Labels } from '../../../model/selector.js';
import { EBS_DRIVER, EBS_ZONE_LABEL } from '../../../model/storage.js';
import { INSTANCE_TYPE_LABEL, OS_LABEL, POD_ENI, ZONE_LABEL } from '../../../model/well-known.js';
import type { NodeFacts } from './evidence.js';
import { ANY_ZONE } from './zone-labels.js';

const DEFAULT_MAX_PODS = 110;
const ADDRESSES_PER_PREFIX = 16;
const EVICTION_THRESHOLD_MIB = 100;
/** What the EBS driver reports on most types that share their attachments with network interfaces. */
const USUAL_ATTACH_LIMIT = 25;

/** What a model must assume about a node that has never been seen. */
interface Assumptions {
  /** The share of the type's memory that the hypervisor and the kernel leave. */
  readonly visibleMemory: number;
  readonly unknownRootVolumeGib: number;
  readonly extraAttachments: number;
  /** Whether a cluster other than EKS reserves for the system what EKS does. */
  readonly othersReserve: boolean;
}

/** Pods are packed on this, so that they fit the real node. */
export const CAUTIOUS: Assumptions = {
  visibleMemory: 0.925,
  unknownRootVolumeGib: 20,
  extraAttachments: 0,
  othersReserve: true,
};
/** A pod that does not fit even this is refused. */
export const AT_BEST: Assumptions = {
  visibleMemory: 0.98,
  unknownRootVolumeGib: 65_536,
  extraAttachments: 1,
  othersReserve: false,
};

/** How a group's nodes are set up, besides their type. */
export interface NodeSetUp {
  readonly isEks: boolean;
  readonly isManaged: boolean;
  readonly isWindows?: boolean;
  readonly hasPrefixDelegation?: boolean;
  readonly hasPodEnis?: boolean;
}

export function setUpOf({ tags, managed }: Group, { clusterKind }: Settings): NodeSetUp {
  const isEks = clusterKind === undefined ? !('kops.k8s.io/instancegroup' in tags) : clusterKind === 'eks';
  return { isEks, isManaged: managed !== undefined };
}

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

export function launchedType({ options }: LaunchSettings, typeName: string): InstanceType | undefined {
  return options.find(({ type }) => type.name === typeName)?.type;
}

/** Whether the group launches this type, and none smaller. */
export function isSmallest(launch: LaunchSettings, typeName: string): boolean {
  const smallest = smallestOption(launch).type;
  const type = launchedType(launch, typeName);
  return (
    type?.vcpus === smallest.vcpus &&
    type.memoryMib === smallest.memoryMib &&
    Object.entries(type.accelerators).every(([name, count]) => smallest.accelerators[name] === count)
  );
}

/** A plugin may offer the same hardware under several names, and also core by core. */
export function acceleratorCountOf({ accelerators }: InstanceType): number {
  const counts = Object.values(accelerators);
  return counts.length > 0 ? Math.min(...counts) : 0;
}

export function podSlotsOf(
  type: InstanceType,
  { isEks, isManaged, isWindows, hasPrefixDelegation }: NodeSetUp,
): number {
  if (!isEks || isWindows || type.networkInterfaces === 0) return DEFAULT_MAX_PODS;
  const addresses = type.networkInterfaces * (type.addressesPerInterface - 1);
  if (!isManaged) return addresses + 2;
  // Only a managed node group works its slots out from the CNI's settings, and it caps them.
  const perAddress = hasPrefixDelegation && !type.isXen ? ADDRESSES_PER_PREFIX : 1;
  return Math.min(addresses * perAddress + 2, type.vcpus > 30 ? 250 : DEFAULT_MAX_PODS);
}

/** The resources of the VPC's controllers and of EFA, which all follow the type. */
export function networkResourcesOf(type: InstanceType, { isWindows, hasPodEnis }: NodeSetUp): Resources {
  const hasTrunking = hasPodEnis && !isWindows && !type.isXen && !/^t\d/.test(type.name);
  const amounts = {
    'vpc.amazonaws.com/efa': type.efaInterfaces ?? 0,
    'vpc.amazonaws.com/PrivateIPv4Address': isWindows ? type.addressesPerInterface - 1 : 0,
    // EC2 does not describe its branch interfaces. These are the counts of the usual families, up to 12xlarge.
    [POD_ENI]: hasTrunking ? Math.min(54, Math.floor(4.5 * type.vcpus)) : 0,
  };
  return filterEntries(amounts, (_, amount) => amount > 0);
}

function reservedCpuMillis(vcpus: number): number {
  const coresBetween = (from: number, to: number): number => Math.max(0, Math.min(vcpus, to) - from);
  return Math.floor(
    60 * coresBetween(0, 1) + 10 * coresBetween(1, 2) + 5 * coresBetween(2, 4) + 2.5 * coresBetween(4, Infinity),
  );
}

/** The amounts of a node that has never been seen, as EKS would set it up. */
export function modelledAmounts(
  launch: LaunchSettings,
  setUp: NodeSetUp,
  assumed: Assumptions,
): Pick<NodeFacts, 'capacity' | 'allocatable' | 'attachLimits'> {
  const least = (read: (type: InstanceType) => number): number =>
    Math.min(...launch.options.map((option) => read(option.type)));
  const { type } = smallestOption(launch);
  const network = Object.keys(networkResourcesOf(type, setUp)).map(
    (name) => [name, least((each) => networkResourcesOf(each, setUp)[name] ?? 0)] as const,
  );
  const memory = Math.floor(type.memoryMib * assumed.visibleMemory) * MIB;
  const disk = (launch.rootVolumeGib ?? assumed.unknownRootVolumeGib) * GIB;
  const capacity = {
    cpu: type.vcpus * 1000,
    memory,
    pods: least((each) => podSlotsOf(each, setUp)),
    'ephemeral-storage': disk,
    ...type.accelerators,
    ...Object.fromEntries(network.filter(([, amount]) => amount > 0)),
  };
  const reserves = setUp.isEks || assumed.othersReserve;
  // EKS reserves memory by the slots that the type has without prefix delegation.
  const reservedMib = 255 + 11 * least((each) => podSlotsOf(each, { ...setUp, hasPrefixDelegation: false }));
  const allocatable = {
    ...capacity,
    cpu: capacity.cpu - (reserves ? reservedCpuMillis(type.vcpus) : 0),
    memory: Math.max(0, memory - (EVICTION_THRESHOLD_MIB + (reserves ? reservedMib : 0)) * MIB),
    'ephemeral-storage': Math.max(0, Math.floor(disk * 0.9) - (reserves ? GIB : 0)),
  };
  const attachLimit = least((each) => each.attachLimit ?? USUAL_ATTACH_LIMIT) + assumed.extraAttachments;
  return { capacity, allocatable, attachLimits: { [EBS_DRIVER]: attachLimit } };
}

export function typeLabels(type: InstanceType): Labels {
  return {
    'kubernetes.io/arch': type.architecture,
    'beta.kubernetes.io/arch': type.architecture,
    [INSTANCE_TYPE_LABEL]: type.name,
    'beta.kubernetes.io/instance-type': type.name,
  };
}

export function modelledLabels(group: Group, operatingSystem: string): Labels {
  const zone = group.zones[0] ?? '';
  // Local Zones have longer names, such as us-west-2-lax-1a.
  const region = /^\D+\d+/.exec(zone)?.[0] ?? zone;
  return {
    [OS_LABEL]: operatingSystem,
    'beta.kubernetes.io/os': operatingSystem,
    'topology.kubernetes.io/region': region,
    'failure-domain.beta.kubernetes.io/region': region,
    [ZONE_LABEL]: ANY_ZONE,
    'failure-domain.beta.kubernetes.io/zone': ANY_ZONE,
    [EBS_ZONE_LABEL]: ANY_ZONE,
    ...(group.managed && { 'eks.amazonaws.com/capacityType': group.launch?.isSpot ? 'SPOT' : 'ON_DEMAND' }),
  };
}

import type { Settings } from '../../../config/settings.js';
import { filterEntries, groupBy, minBy, sumBy } from '../../../model/collections.js';
import { typesOf, type Group, type InstanceType, type LaunchSettings } from '../../../model/group.js';
import type { LearnedTemplate } from '../../../model/memory.js';
import type { Taint } from '../../../model/taint.js';
import { isWorkload } from '../../../model/pod.js';
import { amountOf, type Resources } from '../../../model/resources.js';
import { isAccelerator, isNetworkResource } from '../../../model/accelerators.js';
import type { ManagedNode } from '../nodes.js';
import { firstTaints } from '../taints.js';
import { agreedAmounts, agreedFeatures, agreedLabels, isMostOf } from './agreement.js';
import { hasTaintKey } from './evidence.js';
import {
  acceleratorCountOf,
  isSmallest,
  launchedType,
  networkResourcesOf,
  podSlotsOf,
  setUpOf,
  smallestOption,
} from './modelled-node.js';

/** What some nodes of one group agree on. */
export type Observation = Omit<LearnedTemplate, 'zoneIds' | 'sinceMs' | 'findings'>;

/** The amounts that only a node of the very size can show. */
const SIZE = ['cpu', 'memory'];
const DISK = 'ephemeral-storage';

export function isMeasured({ allocatable }: Pick<Observation, 'allocatable'>): boolean {
  return SIZE.every((name) => name in allocatable);
}

function expectedOf(type: InstanceType, group: Group, settings: Settings): NonNullable<Observation['ofType']> {
  return {
    vcpus: type.vcpus,
    memoryMib: type.memoryMib,
    podSlots: podSlotsOf(type, setUpOf(group, settings)),
    accelerators: acceleratorCountOf(type),
  };
}

/** A cordoned node may have been tainted by whoever cordoned it, so the others are asked first. */
function agreedTaints(
  nodes: readonly ManagedNode[],
  taintsOf: (view: ManagedNode) => readonly Taint[],
  settings: Settings,
): Taint[] {
  const open = nodes.filter(({ node }) => !node.isCordoned);
  const voters = open.length > 0 ? open : nodes;
  // An empty node cannot show that a taint came later, so the nodes that can are weighed against each other.
  const cameLater = ({ key }: Taint): boolean => {
    const tainted = voters.filter(({ node }) => hasTaintKey(node.taints, key));
    const later = tainted.filter(({ node, pods }) => !hasTaintKey(firstTaints(node, pods, settings), key));
    return isMostOf(later.length, new Set([...later, ...tainted.filter(({ pods }) => pods.some(isWorkload))]).size);
  };
  const alike = groupBy(voters.flatMap(taintsOf), ({ key, value, effect }) => `${key}=${value}:${effect}`);
  return [...alike.values()]
    .flatMap((taints) => (isMostOf(taints.length, voters.length) ? taints.slice(0, 1) : []))
    .filter((taint) => !cameLater(taint));
}

/** The nodes of the smallest type among them. */
export function smallestOf(nodes: readonly ManagedNode[], { launch }: Group): ManagedNode[] {
  const byType = [...groupBy(nodes, ({ instance }) => instance.typeName)];
  const sizeOf = ([typeName, ofType]: [string, ManagedNode[]]): number =>
    launch && isSmallest(launch, typeName)
      ? 0
      : sumBy(ofType, ({ node }) => amountOf(node.capacity, 'memory')) / ofType.length;
  return minBy(byType, sizeOf)?.[1] ?? [];
}

export function observe(
  nodes: readonly ManagedNode[],
  taintsOf: (view: ManagedNode) => readonly Taint[],
  group: Group,
  settings: Settings,
): Omit<Observation, 'launchKey'> | undefined {
  const smallest = smallestOf(nodes, group);
  const [sample] = smallest;
  if (!sample) return undefined;
  const { typeName } = sample.instance;
  const type = typesOf(group).find(({ name }) => name === typeName);
  return {
    typeName,
    ofType: type && expectedOf(type, group, settings),
    labels: agreedLabels(nodes.map(({ node }) => node)),
    taints: agreedTaints(nodes, taintsOf, settings),
    capacity: agreedAmounts(smallest.map(({ node }) => node.capacity)),
    allocatable: agreedAmounts(smallest.map(({ node }) => node.allocatable)),
    attachLimits: agreedAmounts(smallest.map(({ node }) => node.attachLimits)),
    features: agreedFeatures(nodes.map(({ node }) => node)),
    staticPodRequests: sample.pods
      .filter((pod) => pod.isMirror || (pod.isDaemon && pod.controller?.kind !== 'DaemonSet'))
      .map((pod) => pod.needs.requests),
  };
}

export function keepingAmounts<Seen extends Pick<Observation, 'capacity' | 'allocatable'>>(
  seen: Seen,
  isKept: (name: string, amount: number) => boolean,
): Seen {
  return {
    ...seen,
    capacity: filterEntries(seen.capacity, isKept),
    allocatable: filterEntries(seen.allocatable, isKept),
  };
}

export function withoutSize<Seen extends Pick<Observation, 'capacity' | 'allocatable'>>(seen: Seen): Seen {
  return keepingAmounts(seen, (name) => !SIZE.includes(name));
}

/** EKS labels a node with its image and its launch template's version. */
const IMAGE_LABEL = /^eks\.amazonaws\.com\/(nodegroup-image|sourceLaunchTemplate)/;

/** What still holds after the launch settings have changed. The new image may bring devices that the old one lacked. */
function forNewImage(seen: Observation, { rootVolumeGib }: LaunchSettings): Observation {
  return {
    ...keepingAmounts(seen, (name, amount) => amount > 0 && (name !== DISK || rootVolumeGib === undefined)),
    labels: filterEntries(seen.labels, (key) => !IMAGE_LABEL.test(key)),
    isPartial: true,
  };
}

/** What still holds on the group's smallest type. */
function forOtherType(seen: Observation, type: InstanceType, group: Group, settings: Settings): Observation {
  const [was, now] = [seen.ofType, expectedOf(type, group, settings)];
  const network = networkResourcesOf(type, { ...setUpOf(group, settings), isWindows: false, hasPodEnis: true });
  const isLaunched = group.launch !== undefined && launchedType(group.launch, seen.typeName) !== undefined;
  const amountOn = (name: string, amount: number): number => {
    // In a mixed policy, one type may have the least CPU and another the least memory.
    if (name === 'cpu') return isLaunched && was?.vcpus === now.vcpus ? amount : 0;
    if (name === 'memory') return isLaunched && was?.memoryMib === now.memoryMib ? amount : 0;
    // Plugins that share or split a device advertise a multiple of the type's count.
    if (isAccelerator(name)) return was?.accelerators ? Math.floor((amount * now.accelerators) / was.accelerators) : 0;
    if (isNetworkResource(name)) return amount && (network[name] ?? 0);
    if (name !== 'pods') return amount;
    if (!was || amount === was.podSlots) return 0;
    return amount > was.podSlots ? amount : Math.min(amount, now.podSlots);
  };
  const carried = (amounts: Resources): Resources =>
    filterEntries(
      Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, amountOn(name, amount)])),
      (_, amount) => amount > 0,
    );
  const lostAccelerators = now.accelerators === 0 && was?.accelerators !== 0;
  return {
    ...seen,
    typeName: type.name,
    ofType: now,
    labels: filterEntries(seen.labels, (key) => !lostAccelerators || !isAccelerator(key)),
    capacity: carried(seen.capacity),
    allocatable: carried(seen.allocatable),
    attachLimits: {},
    isPartial: true,
  };
}

/** Keeps what also holds for a node that the group would launch now. */
export function carriedOver(seen: Observation, group: Group, settings: Settings): Observation {
  const { launch } = group;
  if (!launch) return seen;
  const current = seen.launchKey === launch.key ? seen : forNewImage(seen, launch);
  const { type } = smallestOption(launch);
  const hasSize = SIZE.some((name) => name in seen.allocatable);
  const isSameSize = isSmallest(launch, seen.typeName) || (seen.typeName === type.name && !hasSize);
  return isSameSize ? current : forOtherType(current, type, group, settings);
}

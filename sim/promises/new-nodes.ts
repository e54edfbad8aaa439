import { typeNamed, type CatalogType } from '../account/catalog.js';
import { groupFailureOf, currentVersion } from '../account/launching.js';
import type { SimGroup, SimInstance } from '../account/types.js';
import { hasDevicesFor } from '../cluster/device-requests.js';
import { ZONE } from '../cluster/facts.js';
import type { PodObject, ResourceSliceObject } from '../cluster/objects.js';
import { filterFor, NodeInfo } from '../cluster/placement.js';
import { podTemplate } from '../cluster/workload.js';
import { resourceSlice } from '../devices.js';
import { nodeObject } from '../machines.js';
import type { WorldView } from '../world-view.js';

/** What a group's next node would be, worked out without the planner. */

/** A group with no node yet is modelled with less memory than it turns out to have. */
const MODELLING_MARGIN = 0.95;

export function smallestTypeOf(group: SimGroup): CatalogType {
  const names = (group.spec.overrides ?? [currentVersion(group)]).map(({ instanceType }) => instanceType);
  return names.map(typeNamed).reduce((smallest, type) => (type.memoryMib < smallest.memoryMib ? type : smallest));
}

export function hasOptedOut(group: SimGroup): boolean {
  return group.tags['k8s.io/cluster-autoscaler/enabled'] === 'false';
}

export function isLaunching(group: SimGroup): boolean {
  const lastLaunch = group.activities.find(({ Description }) => Description?.startsWith('Launching'));
  return (
    groupFailureOf(group) === undefined &&
    !group.suspendedProcesses.has('Launch') &&
    lastLaunch?.StatusCode !== 'Failed'
  );
}

function newSlice(group: SimGroup): ResourceSliceObject | undefined {
  return group.spec.devices && resourceSlice('new', { id: 'i-new', type: smallestTypeOf(group) }, group);
}

/** No new node of the group could meet the pod's claim. */
export function lacksDevicesFor({ cluster }: WorldView, group: SimGroup, pod: PodObject): boolean {
  return !hasDevicesFor(cluster.store, pod, newSlice(group));
}

/** The group has GPUs, and no node of its current launch settings shows what devices those make. */
export function hasUnseenDevices({ cluster, machines }: WorldView, group: SimGroup): boolean {
  const showsDevices = (instance: SimInstance): boolean =>
    instance.templateVersion === currentVersion(group).number &&
    cluster.store.sliceOn(machines.nodeOf(instance)?.metadata.name) !== undefined;
  return smallestTypeOf(group).gpus > 0 && !group.instances.some(showsDevices);
}

export function newNodeInfo({ cluster }: WorldView, group: SimGroup, zone: string): NodeInfo {
  const node = nodeObject('new', { id: 'i-new', type: smallestTypeOf(group), zone }, group);
  const memory = `${Math.floor(parseInt(node.status.allocatable.memory ?? '') * MODELLING_MARGIN)}Mi`;
  const daemons = cluster.controllers.daemonSets().map((workload): PodObject => {
    const { metadata, spec } = podTemplate(workload);
    return { metadata: { ...metadata, name: workload.name }, spec, status: { phase: 'Running' } };
  });
  return new NodeInfo(
    { ...node, status: { ...node.status, allocatable: { ...node.status.allocatable, memory } } },
    daemons,
    newSlice(group),
  );
}

export function dependsOnZone({ spec }: PodObject): boolean {
  return (
    spec.topologySpreadConstraints !== undefined ||
    spec.volumes !== undefined ||
    spec.nodeSelector?.[ZONE] !== undefined
  );
}

/** What balanced zones can take until so many launches have landed in a given one, and so all that P5 allows for it. */
export function mostLaunchesForZone({ zones }: SimGroup, nodes = 1): number {
  return (nodes + 1) * zones.length - 1;
}

/** How many such pods one new node takes. */
export function podsPerNode(world: WorldView, group: SimGroup, pod: PodObject): number {
  const nodeInfo = newNodeInfo(world, group, group.zones[0] ?? '');
  const fits = filterFor(world.cluster.store, pod, [nodeInfo]);
  let count = 0;
  for (; fits(nodeInfo); count++) nodeInfo.add(pod);
  return count;
}

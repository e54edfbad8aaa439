import type { Cluster, Controller } from '../../model/cluster.js';
import { groupBy } from '../../model/collections.js';
import { withRuleTaints, type DeviceObjects, type ResourceSlice } from '../../model/devices.js';
import type { Node } from '../../model/node.js';
import { isDeployment, isFinished, podKey } from '../../model/pod.js';
import { isSetAside, type MayBeSetAside, type SetAside } from '../../model/set-aside.js';
import { withCsiDriverNeeds } from './csi-drivers.js';
import type { ConvertedByKind } from './kinds.js';

function arrayOf<Item>(items: Iterable<Item> = []): Item[] {
  return Array.from(items);
}

/** Those that name no node are under `undefined`. */
type SlicesByNode = ReadonlyMap<string | undefined, readonly ResourceSlice[]>;

function slicesOf(objects: ConvertedByKind): SlicesByNode {
  const rules = arrayOf(objects.DeviceTaintRule);
  const slices = arrayOf(objects.ResourceSlice).map((slice) => withRuleTaints(slice, rules));
  // Devices are allocated in their order, which must not depend on that of a file.
  slices.sort((a, b) => (a.name < b.name ? -1 : 1));
  return groupBy(slices, ({ nodeName }) => nodeName);
}

/** A node whose CSINode or ResourceSlice is set aside has unknown room, and is set aside with it. */
function nodesOf(objects: ConvertedByKind, slicesByNode: SlicesByNode): Node[] {
  const csiNodes = new Map(arrayOf(objects.CSINode).map((csiNode) => [csiNode.name, csiNode]));
  return arrayOf(objects.Node).map((node) => {
    const csiNode = csiNodes.get(node.name);
    const slices = slicesByNode.get(node.name);
    if (!csiNode && !slices) return node;
    const setAside = csiNode?.setAside ?? slices?.find(isSetAside)?.setAside;
    return {
      ...(setAside && { setAside }),
      ...node,
      attachLimits: csiNode?.attachLimits ?? node.attachLimits,
      features: node.features?.length ? node.features.concat(csiNode?.features ?? []) : csiNode?.features,
      slices,
    };
  });
}

function devicesOf(objects: ConvertedByKind, slicesByNode: SlicesByNode): DeviceObjects | undefined {
  const { DeviceClass: classes, ResourceClaim: claims, ResourceClaimTemplate: templates } = objects;
  if (!classes && !claims && !templates && !objects.ResourceSlice) return undefined;
  return {
    classes: arrayOf(classes),
    claims: arrayOf(claims),
    templates: templates && arrayOf(templates),
    networkSlices: (slicesByNode.get(undefined) ?? []).filter((slice) => !isSetAside(slice)),
    taintRules: arrayOf(objects.DeviceTaintRule),
  };
}

function setAsideAmong(objects: ConvertedByKind): SetAside[] {
  return Object.values<Iterable<MayBeSetAside> | undefined>(objects)
    .flatMap((ofKind) => arrayOf(ofKind).filter(isSetAside))
    .flatMap(({ setAside }) => setAside ?? []);
}

/** Deployments come only from files, where a ReplicaSet written by hand may lack the annotation of its owner's replicas. */
function replicaSetsOf({
  ReplicaSet: replicaSets,
  Deployment: deployments,
}: ConvertedByKind): Iterable<Controller> | undefined {
  if (replicaSets === undefined || deployments === undefined) return replicaSets;
  const replicasByKey = new Map(Array.from(deployments, (deployment) => [podKey(deployment), deployment.replicas]));
  return Array.from(replicaSets, (replicaSet) => {
    const { namespace, owner, ownerReplicas } = replicaSet;
    if (ownerReplicas !== undefined || !isDeployment(owner)) return replicaSet;
    return { ...replicaSet, ownerReplicas: replicasByKey.get(podKey({ namespace, name: owner.name })) };
  });
}

/** A kind that was not read counts as empty, except that `controllers` is undefined when none of its kinds was read. */
export function assembleCluster(objects: ConvertedByKind, serverMinorVersion = 0): Cluster {
  const controllers = [replicaSetsOf(objects), objects.ReplicationController, objects.StatefulSet, objects.Job];
  const pods = arrayOf(objects.Pod).filter((pod) => !isFinished(pod));
  const setAside = setAsideAmong({ ...objects, Pod: pods });
  const slicesByNode = slicesOf(objects);
  const nodes = nodesOf(objects, slicesByNode);
  const devices = devicesOf(objects, slicesByNode);
  const minorVersion = nodes.reduce((newest, node) => Math.max(newest, node.minorVersion ?? 0), serverMinorVersion);
  const cluster: Cluster = {
    namespaces: arrayOf(objects.Namespace),
    nodes,
    pods,
    daemonSets: arrayOf(objects.DaemonSet),
    controllers: controllers.some(Boolean) ? controllers.flatMap((ofKind) => arrayOf(ofKind)) : undefined,
    budgets: arrayOf(objects.PodDisruptionBudget),
    claims: arrayOf(objects.PersistentVolumeClaim),
    volumes: arrayOf(objects.PersistentVolume),
    storageClasses: arrayOf(objects.StorageClass),
    volumeAttachments: arrayOf(objects.VolumeAttachment),
    ...(devices && { devices }),
    ...(minorVersion > 0 && { minorVersion }),
    configMaps: arrayOf(objects.ConfigMap),
    leases: arrayOf(objects.Lease),
    ...(setAside.length > 0 && { setAside }),
  };
  return withCsiDriverNeeds(cluster, arrayOf(objects.CSIDriver));
}

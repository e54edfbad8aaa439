import type { Cluster, Controller } from '../../model/cluster.js';
import type { Node } from '../../model/node.js';
import { isDeployment, isFinished, podKey, type Pod } from '../../model/pod.js';
import { isSetAside, type MayBeSetAside, type SetAside } from '../../model/set-aside.js';
import type { ConvertedByKind } from './kinds.js';
import type { CsiDriver } from './storage.js';

function arrayOf<Item>(items: Iterable<Item> = []): Item[] {
  return Array.from(items);
}

/** A node whose CSINode is set aside has unknown limits, and is set aside with it. */
function nodesOf(objects: ConvertedByKind): Node[] {
  const csiNodes = new Map(arrayOf(objects.CSINode).map((csiNode) => [csiNode.name, csiNode]));
  return arrayOf(objects.Node).map((node) => {
    const { attachLimits, setAside } = csiNodes.get(node.name) ?? {};
    return attachLimits === undefined ? node : { ...(setAside && { setAside }), ...node, attachLimits };
  });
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
export function assembleCluster(objects: ConvertedByKind): Cluster {
  const controllers = [replicaSetsOf(objects), objects.ReplicationController, objects.StatefulSet, objects.Job];
  const pods = arrayOf(objects.Pod).filter((pod) => !isFinished(pod));
  const setAside = setAsideAmong({ ...objects, Pod: pods });
  const cluster: Cluster = {
    namespaces: arrayOf(objects.Namespace),
    nodes: nodesOf(objects),
    pods,
    daemonSets: arrayOf(objects.DaemonSet),
    controllers: controllers.some(Boolean) ? controllers.flatMap((ofKind) => arrayOf(ofKind)) : undefined,
    budgets: arrayOf(objects.PodDisruptionBudget),
    claims: arrayOf(objects.PersistentVolumeClaim),
    volumes: arrayOf(objects.PersistentVolume),
    storageClasses: arrayOf(objects.StorageClass),
    volumeAttachments: arrayOf(objects.VolumeAttachment),
    configMaps: arrayOf(objects.ConfigMap),
    leases: arrayOf(objects.Lease),
    ...(setAside.length > 0 && { setAside }),
  };
  return markStorageCapacity(cluster, arrayOf(objects.CSIDriver));
}

/** CSIStorageCapacity is not read, so a pod is marked as unmodelled if provisioning its volume depends on it. */
function markStorageCapacity(cluster: Cluster, drivers: readonly CsiDriver[]): Cluster {
  const provisioners = new Set(drivers.filter((driver) => driver.publishesCapacity).map(({ name }) => name));
  if (provisioners.size === 0) return cluster;
  const classNames = new Set(
    cluster.storageClasses
      .filter((storageClass) => storageClass.waitsForFirstConsumer && provisioners.has(storageClass.provisioner))
      .map(({ name }) => name),
  );
  const claims = new Map(
    cluster.claims
      .filter((claim) => classNames.has(claim.storageClassName ?? ''))
      .map((claim) => [podKey(claim), claim]),
  );
  const needsProvisioning = (pod: Pod): boolean =>
    pod.claims.some(({ name, isEphemeral }) => {
      const claim = claims.get(podKey({ namespace: pod.namespace, name }));
      return claim !== undefined && (!claim.isBound || (isEphemeral && pod.nodeName !== undefined));
    });
  const pods = cluster.pods.map((pod) =>
    needsProvisioning(pod)
      ? { ...pod, needs: { ...pod.needs, unmodelled: [...pod.needs.unmodelled, 'CSI storage capacity'] } }
      : pod,
  );
  return { ...cluster, pods };
}

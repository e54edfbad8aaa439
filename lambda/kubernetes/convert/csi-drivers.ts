import type { Cluster } from '../../model/cluster.js';
import { csiFeature } from '../../model/node.js';
import { podKey, withUnmodelled, type Pod, type PodNeeds } from '../../model/pod.js';
import { VolumeCatalog } from '../../scheduling/volumes/catalog.js';
import { Interner } from './interner.js';
import type { CsiDriver } from './storage.js';

/** Adds to the pods' needs what the CSI drivers of their volumes ask of the scheduler. */
export function withCsiDriverNeeds(cluster: Cluster, drivers: readonly CsiDriver[]): Cluster {
  return requireDriversOnNode(markStorageCapacity(cluster, drivers), drivers);
}

function requireDriversOnNode(cluster: Cluster, drivers: readonly CsiDriver[]): Cluster {
  const required = drivers.filter((driver) => driver.isRequiredOnNode);
  if (required.length === 0) return cluster;
  const catalog = new VolumeCatalog(cluster);
  const sharedNeeds = new Interner<PodNeeds>();
  const pods = cluster.pods.map((pod) => {
    const { attachable } = catalog.of(pod);
    const used = required.filter(({ name }) => attachable.some(({ driver }) => driver === name));
    if (used.length === 0) return pod;
    const features = [...(pod.needs.features ?? []), ...used.map(({ name }) => csiFeature(name))];
    return { ...pod, needs: sharedNeeds.intern({ ...pod.needs, features }) };
  });
  return { ...cluster, pods };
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
  const pods = cluster.pods.map((pod) => (needsProvisioning(pod) ? withUnmodelled(pod, 'CSI storage capacity') : pod));
  return { ...cluster, pods };
}

import type { Cluster } from '../../model/cluster.js';
import { type Pod, podKey } from '../../model/pod.js';
import type { CsiDriver } from './storage.js';

/** CSIStorageCapacity is not read, so a pod that would have a volume provisioned by it is marked as beyond judging. */
export function markStorageCapacity(cluster: Cluster, drivers: readonly CsiDriver[]): Cluster {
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

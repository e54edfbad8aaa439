import type { Cluster } from '../../model/cluster.js';
import { getOrAdd, once } from '../../model/collections.js';
import type { ResourceClaim } from '../../model/devices.js';
import { hasResourceClaims, isTerminating, withUnmodelled, type Pod } from '../../model/pod.js';
import { ClaimCatalog, NO_DEVICES, requestsOf, type PodDevices } from '../../scheduling/devices/catalog.js';
import type { DeviceClasses } from '../../scheduling/devices/classes.js';
import { devicesIn, DeviceSurvey } from '../../scheduling/devices/survey.js';

/** In the simulation's units. It is for each namespace, so that one tenant's selectors hold back only its own pods. */
const SELECTOR_WORK_LIMIT = 4_000_000;

function withReasons(cluster: Cluster, reasonOf: (pod: Pod) => string | undefined): Cluster {
  const pods = cluster.pods.map((pod) => {
    const reason = reasonOf(pod);
    return reason === undefined ? pod : withUnmodelled(pod, reason);
  });
  return { ...cluster, pods };
}

/** Marks each pod whose claims were not read, or could be met in a way that Ebbtide cannot judge. */
export function markUnmodelledClaims(cluster: Cluster, classes: DeviceClasses): Cluster {
  if (!cluster.devices) {
    if (!cluster.pods.some(hasResourceClaims)) return cluster;
    return withReasons(cluster, (pod) =>
      hasResourceClaims(pod) ? 'DRA resource claims that it has not read' : undefined,
    );
  }
  const catalog = new ClaimCatalog(cluster, classes);
  const survey = new DeviceSurvey(
    classes,
    once(() => devicesIn(cluster)),
  );
  const reasons = new Map<PodDevices, { readonly reason: string | undefined }>();
  const workByNamespace = new Map<string, number>();
  const findReason = (devices: PodDevices, namespace: string): string | undefined => {
    let reason = devices.uses.find(({ spec }) => spec.unmodelled)?.spec.unmodelled;
    for (const request of requestsOf(devices)) {
      if (reason !== undefined) break;
      const workBefore = classes.meter.work - (workByNamespace.get(namespace) ?? 0);
      if (classes.meter.work - workBefore > SELECTOR_WORK_LIMIT) return 'so many device selectors in one namespace';
      reason = survey.of(request).unmodelled;
      workByNamespace.set(namespace, classes.meter.work - workBefore);
    }
    return reason;
  };
  return withReasons(cluster, (pod) => {
    const devices = catalog.of(pod);
    if (devices === NO_DEVICES) return undefined;
    return getOrAdd(reasons, devices, () => ({ reason: findReason(devices, pod.namespace) })).reason;
  });
}

/**
 * A claim that only terminating pods hold is about to be deallocated. Their successors wait for that, and can then go
 * anywhere, so the plan takes the claim as unallocated. Its devices stay taken.
 */
export function withClaimsReleased({ devices, pods }: Cluster): Cluster['devices'] {
  if (!devices) return undefined;
  const ending = new Set(pods.filter((pod) => pod.nodeName !== undefined && isTerminating(pod)).map(({ uid }) => uid));
  const isReleased = ({ reservedFor }: ResourceClaim): boolean =>
    reservedFor.length > 0 && reservedFor.every((uid) => ending.has(uid));
  const claims = devices.claims.flatMap((claim) =>
    isReleased(claim)
      ? [
          { ...claim, allocation: undefined, reservedFor: [] },
          { ...claim, name: `${claim.name} (released)` },
        ]
      : claim,
  );
  return { ...devices, claims };
}

import type { Settings } from '../../config/settings.js';
import type { Cluster } from '../../model/cluster.js';
import { getOrAdd } from '../../model/collections.js';
import type { ResourceClaim } from '../../model/devices.js';
import { hasResourceClaims, isTerminating, withUnmodelled, type Pod } from '../../model/pod.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import { NO_DEVICES, requestsOf, type ClaimCatalog, type PodDevices } from '../../scheduling/devices/catalog.js';

/** In the simulation's units. It is for each namespace, so that one tenant's selectors hold back only its own pods. */
const SELECTOR_WORK_LIMIT = 4_000_000;

/** Such a pod buys no room, yet keeps the devices that it gets: the scheduler preempts no pod for those. */
export function isExpendableWithDevices(
  pod: Pod,
  { claimCatalog, settings }: { readonly claimCatalog: ClaimCatalog; readonly settings: Settings },
): boolean {
  return isExpendable(pod, settings) && claimCatalog.wantsDevices(pod);
}

function withReasons(cluster: Cluster, reasonOf: (pod: Pod) => string | undefined): Cluster {
  const pods = cluster.pods.map((pod) => {
    const reason = reasonOf(pod);
    return reason === undefined ? pod : withUnmodelled(pod, reason);
  });
  return { ...cluster, pods };
}

/** Marks each pod whose claims were not read, or could be met in a way that Ebbtide cannot judge. */
export function markUnmodelledClaims(cluster: Cluster, catalog: ClaimCatalog): Cluster {
  if (!cluster.devices) {
    if (!cluster.pods.some(hasResourceClaims)) return cluster;
    return withReasons(cluster, (pod) =>
      hasResourceClaims(pod) ? 'DRA resource claims that it has not read' : undefined,
    );
  }
  const { classes, survey } = catalog;
  const reasons = new Map<PodDevices, { readonly reason: string | undefined }>();
  const workByNamespace = new Map<string, number>();
  const findReason = (devices: PodDevices, namespace: string): string | undefined => {
    let reason = devices.uses.find(({ spec }) => spec.unmodelled)?.spec.unmodelled;
    for (const request of requestsOf(devices).filter(({ className }) => classes.get(className))) {
      const spent = workByNamespace.get(namespace) ?? 0;
      const workBefore = classes.meter.work;
      reason ??=
        spent > SELECTOR_WORK_LIMIT ? 'so many device selectors in one namespace' : survey.unmodelledBy(request);
      workByNamespace.set(namespace, spent + classes.meter.work - workBefore);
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
export function withClaimsReleased(cluster: Cluster): Cluster {
  const { devices, pods } = cluster;
  if (!devices) return cluster;
  const ending = new Set(pods.filter((pod) => pod.nodeName !== undefined && isTerminating(pod)).map(({ uid }) => uid));
  if (ending.size === 0) return cluster;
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
  return { ...cluster, devices: { ...devices, claims } };
}

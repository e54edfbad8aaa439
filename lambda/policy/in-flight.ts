import { byNamespaceAndName } from '../model/collections.js';
import type { ResourceClaim } from '../model/devices.js';
import { isTerminating, podKey, type Pod } from '../model/pod.js';
import type { Cancellation } from '../model/record.js';
import type { Pvc } from '../model/storage.js';

/** Returns a function that names the nodes to which the scheduler may be binding an unbound pod. */
export function flightEvidence(
  pvcs: readonly Pvc[],
  resourceClaims: readonly ResourceClaim[] = [],
): (pod: Pod) => string[] {
  const selectedNodes = new Map<string, string>();
  for (const pvc of pvcs) {
    if (!pvc.isBound && pvc.selectedNodeName !== undefined) selectedNodes.set(podKey(pvc), pvc.selectedNodeName);
  }
  const claimOf = byNamespaceAndName(resourceClaims);
  return (pod) => {
    if (pod.isDaemon || isTerminating(pod)) return [];
    const selected = pod.claims.map(({ name }) => selectedNodes.get(podKey({ namespace: pod.namespace, name })));
    // The scheduler reserves a claim for the pod just before it binds it, or waits for the devices to attach.
    const reserved = (pod.resourceClaims ?? []).map(({ claimName }) => {
      const claim = claimOf(pod.namespace, claimName);
      return claim?.reservedFor.includes(pod.uid) ? claim.allocation?.nodeName : undefined;
    });
    return [...selected, ...reserved, pod.nominatedNodeName].filter((name) => name !== undefined);
  };
}

export function podInFlight(pod: Pod): Cancellation {
  const message = `${podKey(pod)} is being bound to the node.`;
  return { reason: 'PodInFlight', message, pod: podKey(pod), isFailure: false };
}

import { isTerminating, podKey, type Pod } from '../model/pod.js';
import type { Cancellation } from '../model/record.js';
import type { Claim } from '../model/storage.js';

/** Returns a function that names the nodes to which the scheduler may be binding an unbound pod. */
export function flightEvidence(claims: readonly Claim[]): (pod: Pod) => string[] {
  const selectedNodes = new Map<string, string>();
  for (const claim of claims) {
    if (!claim.isBound && claim.selectedNodeName !== undefined)
      selectedNodes.set(podKey(claim), claim.selectedNodeName);
  }
  return (pod) => {
    if (pod.isDaemon || isTerminating(pod)) return [];
    const selected = pod.claims.map(({ name }) => selectedNodes.get(podKey({ namespace: pod.namespace, name })));
    return [...selected, pod.nominatedNodeName].filter((name) => name !== undefined);
  };
}

export function podInFlight(pod: Pod): Cancellation {
  const message = `${podKey(pod)} is being bound to the node.`;
  return { reason: 'PodInFlight', message, pod: podKey(pod), isFailure: false };
}

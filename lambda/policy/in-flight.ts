import { isTerminating, podKey, type Pod } from '../model/pod.js';
import type { Cancellation } from '../model/record.js';
import type { Pvc } from '../model/storage.js';

/** Returns a function that names the nodes to which the scheduler may be binding an unbound pod. */
export function flightEvidence(claims: readonly Pvc[]): (pod: Pod) => string[] {
  const selectedNodes = new Map<string, string>();
  for (const pvc of claims) {
    if (!pvc.isBound && pvc.selectedNodeName !== undefined) selectedNodes.set(podKey(pvc), pvc.selectedNodeName);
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

import type { Pod } from '../model/pod.js';
import { amountOf, GIB, type Resources } from '../model/resources.js';

/** In cores, with memory at the 4 GiB a core of general-purpose instances. */
export function sizeOfResources(resources: Resources): number {
  return amountOf(resources, 'cpu') / 1000 + amountOf(resources, 'memory') / (4 * GIB);
}

export function sizeOf(pod: Pod): number {
  return sizeOfResources(pod.needs.requests);
}

export function largestFirst(pods: readonly Pod[]): Pod[] {
  return pods.toSorted((a, b) => sizeOf(b) - sizeOf(a));
}

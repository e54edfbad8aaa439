import type { Pod } from '../model/pod.js';
import { amountOf, GIB } from '../model/resources.js';

/** In cores, with memory at the 4 GiB a core of general-purpose instances. */
export function sizeOf({ needs: { requests } }: Pod): number {
  return amountOf(requests, 'cpu') / 1000 + amountOf(requests, 'memory') / (4 * GIB);
}

export function largestFirst(pods: readonly Pod[]): Pod[] {
  return pods.toSorted((a, b) => sizeOf(b) - sizeOf(a));
}

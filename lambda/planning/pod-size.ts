import type { Pod } from '../model/pod.js';
import { GIB } from '../model/resources.js';

/** In cores, with memory at the 4 GiB a core of general-purpose instances. */
export function sizeOf({ needs }: Pod): number {
  const { cpu = 0, memory = 0 } = needs.requests;
  return cpu / 1000 + memory / (4 * GIB);
}

export function largestFirst(pods: readonly Pod[]): Pod[] {
  return pods.toSorted((a, b) => sizeOf(b) - sizeOf(a));
}

import { minBy } from '../../lambda/model/collections.js';
import { isDaemon } from './facts.js';
import type { PodObject } from './objects.js';
import { Host } from './placement.js';

export interface Preemption {
  readonly host: Host;
  readonly victims: readonly PodObject[];
}

/** The node where the fewest pods of lower priority have to go. Budgets are not weighed. */
export function findPreemption(
  pod: PodObject,
  hosts: readonly Host[],
  fits: (host: Host) => boolean,
): Preemption | undefined {
  const options = hosts.flatMap((host) => {
    const lower = host.pods.filter(
      (other) => other.spec.priority < pod.spec.priority && other.spec.nodeName && !isDaemon(other),
    );
    const fitsWithout = (gone: readonly PodObject[]): boolean =>
      fits(
        new Host(
          host.node,
          host.pods.filter((other) => !gone.includes(other)),
        ),
      );
    if (lower.length === 0 || !fitsWithout(lower)) return [];
    let victims = lower;
    for (const spared of lower) {
      const others = victims.filter((victim) => victim !== spared);
      if (fitsWithout(others)) victims = others;
    }
    return [{ host, victims }];
  });
  return minBy(options, ({ victims }) => victims.length);
}

import { minBy } from '../../lambda/model/collections.js';
import { isDaemon } from './facts.js';
import type { PodObject } from './objects.js';
import type { NodeInfo } from './placement.js';

export interface Preemption {
  readonly nodeInfo: NodeInfo;
  readonly victims: readonly PodObject[];
}

/** The node where the fewest pods of lower priority have to go. Budgets are not weighed. */
export function findPreemption(
  pod: PodObject,
  nodeInfos: readonly NodeInfo[],
  fits: (nodeInfo: NodeInfo) => boolean,
): Preemption | undefined {
  const options = nodeInfos.flatMap((nodeInfo) => {
    const lower = nodeInfo.pods.filter(
      (other) => other.spec.priority < pod.spec.priority && other.spec.nodeName && !isDaemon(other),
    );
    const fitsWithout = (gone: readonly PodObject[]): boolean =>
      fits(nodeInfo.withPods(nodeInfo.pods.filter((other) => !gone.includes(other))));
    if (lower.length === 0 || !fitsWithout(lower)) return [];
    let victims = lower;
    for (const spared of lower) {
      const others = victims.filter((victim) => victim !== spared);
      if (fitsWithout(others)) victims = others;
    }
    return [{ nodeInfo, victims }];
  });
  return minBy(options, ({ victims }) => victims.length);
}

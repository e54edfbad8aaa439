import type { PodSet } from '../topology/pod-sets.js';
import type { Filter } from './filter.js';
import { describeSelector } from './wording.js';

/** The other direction of anti-affinity: the term of a pod that is already placed matches the incoming pod. */
export const existingAntiAffinity: Filter<{ readonly set: PodSet; readonly topologyKey: string }> = {
  find: ({ rules }, node) => {
    for (const set of rules.sets) {
      for (const counter of set.antiAffinityCounters) {
        if (counter.countInDomainOf(node) > 0) return { set, topologyKey: counter.topologyKey };
      }
    }
    return undefined;
  },
  describe: ({ set, topologyKey }) => ({
    reason: 'PodAntiAffinity',
    message: `a pod in the node's ${topologyKey} has anti-affinity to pods with ${describeSelector(set.queries[0]?.selector)}`,
    remedy: `Add nodes in another ${topologyKey}, or narrow that pod's anti-affinity.`,
  }),
};

import type { PodSet } from '../topology/pod-sets.js';
import type { Filter } from './filter.js';
import { describeSelector } from './wording.js';

/** The other direction of anti-affinity: a pod that is already there refuses this one. */
export const existingAntiAffinity: Filter<{ readonly set: PodSet; readonly topologyKey: string }> = {
  find: ({ profile }, node) => {
    for (const set of profile.sets) {
      for (const repeller of set.repellers) {
        if (repeller.beside(node) > 0) return { set, topologyKey: repeller.topologyKey };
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

import type { AffinityRule } from '../topology/topology.js';
import type { Filter } from './filter.js';
import { describeSelector } from './wording.js';

export const podAntiAffinity: Filter<AffinityRule> = {
  find: ({ rules }, node) => {
    for (const rule of rules.antiAffinity) if (rule.counter.countInDomainOf(node) > 0) return rule;
    return undefined;
  },
  describe: ({ term }) => ({
    reason: 'PodAntiAffinity',
    message: `the pod may not share its ${term.topologyKey} with a pod with ${describeSelector(term.selector)}, and one is there`,
    remedy: `Add nodes in another ${term.topologyKey}, or make the anti-affinity preferred.`,
  }),
};

import { labelOf } from '../../model/selector-match.js';
import type { AffinityRule, TopologyRules } from '../topology/topology.js';
import type { Filter } from './filter.js';
import { describeSelector } from './wording.js';

/** Pods with affinity to each other could never start unless the first one were allowed anywhere. */
function isFirstMatchingPod({ affinity, matchesOwnAffinity }: TopologyRules): boolean {
  return matchesOwnAffinity && affinity.every(({ counter }) => counter.counts.occupiedDomains === 0);
}

export const podAffinity: Filter<AffinityRule> = {
  find: ({ rules }, node) => {
    for (const rule of rules.affinity) {
      if (labelOf(node.labels, rule.term.topologyKey) === undefined) return rule;
      if (rule.counter.countInDomainOf(node) === 0 && !isFirstMatchingPod(rules)) return rule;
    }
    return undefined;
  },
  describe: ({ term }) => ({
    reason: 'PodAffinity',
    message: `the pod must share its ${term.topologyKey} with a pod with ${describeSelector(term.selector)}, and none is there`,
    remedy: 'Start such a pod where there is room for both, or make the affinity preferred.',
  }),
};

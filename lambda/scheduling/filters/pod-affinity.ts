import { labelOf } from '../../model/selector-match.js';
import type { AffinityRule, TopologyRules } from '../topology/topology.js';
import type { Filter } from './filter.js';
import { describeSelector } from './wording.js';

/** Pods that attract each other could never start unless the first were let through. */
function isFirstOfItsKind({ affinity, attractsSelf }: TopologyRules): boolean {
  return attractsSelf && affinity.every(({ counter }) => counter.tally.occupiedDomains === 0);
}

export const podAffinity: Filter<AffinityRule> = {
  find: ({ rules }, node) => {
    for (const rule of rules.affinity) {
      if (labelOf(node.labels, rule.term.topologyKey) === undefined) return rule;
      if (rule.counter.beside(node) === 0 && !isFirstOfItsKind(rules)) return rule;
    }
    return undefined;
  },
  describe: ({ term }) => ({
    reason: 'PodAffinity',
    message: `the pod must share its ${term.topologyKey} with a pod with ${describeSelector(term.selector)}, and none is there`,
    remedy: 'Start such a pod where there is room for both, or make the affinity preferred.',
  }),
};

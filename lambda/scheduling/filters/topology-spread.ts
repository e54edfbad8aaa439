import { labelOf } from '../../model/selector.js';
import type { SpreadRule } from '../topology/topology.js';
import type { Filter } from './filter.js';
import { describeSelector } from './wording.js';

function skewIn(domain: string, { constraint, domains, counter: { counts }, selectsSelf }: SpreadRule): number {
  const hasEmptyDomain = domains.size < constraint.minDomains || counts.occupiedDomains < domains.size;
  return counts.get(domain) + Number(selectsSelf) - (hasEmptyDomain ? 0 : counts.least());
}

export const topologySpread: Filter<SpreadRule> = {
  find: ({ rules }, node) => {
    for (const rule of rules.spread) {
      const domain = labelOf(node.labels, rule.constraint.topologyKey);
      if (domain === undefined || skewIn(domain, rule) > rule.constraint.maxSkew) return rule;
    }
    return undefined;
  },
  describe: (rule, _state, { node }) => {
    const { topologyKey, selector, maxSkew } = rule.constraint;
    const domain = labelOf(node.labels, topologyKey);
    const reason = 'TopologySpread';
    if (domain === undefined) {
      const message = `the pod spreads over ${topologyKey}, and the node has no such label`;
      return { reason, message, remedy: `Label the group's nodes with ${topologyKey}.` };
    }
    return {
      reason,
      message:
        `pods with ${describeSelector(selector)} would be skewed by ${skewIn(domain, rule)} ` +
        `over ${topologyKey}, and maxSkew is ${maxSkew}`,
      remedy: `Make room in the ${topologyKey} that has the fewest of them, raise maxSkew, or use ScheduleAnyway.`,
    };
  },
};

import { labelOf } from '../../model/selector.js';
import type { SpreadRule } from '../topology/topology.js';
import type { Filter } from './filter.js';
import { describeSelector } from './wording.js';

function globalMinimum({ constraint, domains, counter: { counts } }: SpreadRule): number {
  const hasEmptyDomain = domains.size < constraint.minDomains || counts.occupiedDomains < domains.size;
  return hasEmptyDomain ? 0 : counts.least();
}

function skewIn(domain: string, rule: SpreadRule): number {
  return rule.counter.counts.get(domain) + Number(rule.selectsSelf) - globalMinimum(rule);
}

export const topologySpread: Filter<SpreadRule> = {
  find: ({ rules }, node) => {
    for (const rule of rules.spread) {
      const domain = labelOf(node.labels, rule.constraint.topologyKey);
      if (domain === undefined || skewIn(domain, rule) > rule.constraint.maxSkew) return rule;
    }
    return undefined;
  },
  keyOf: ({ rules, topology }) =>
    rules.spread.map((rule) =>
      topology.keyOf(rule.counter, globalMinimum(rule) + rule.constraint.maxSkew - Number(rule.selectsSelf)),
    ),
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

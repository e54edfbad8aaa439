// The three checks of kube-scheduler's InterPodAffinity plugin.
import { labelOf } from '../../model/selector.js';
import type { PodSet } from '../topology/pod-sets.js';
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
  keyOf: ({ rules, topology }) =>
    rules.affinity.map(({ counter }) => [topology.keyOf(counter, 0), isFirstMatchingPod(rules)]),
  describe: ({ term }) => ({
    reason: 'PodAffinity',
    message: `the pod must share its ${term.topologyKey} with a pod with ${describeSelector(term.selector)}, and none is there`,
    remedy: 'Start such a pod where there is room for both, or make the affinity preferred.',
  }),
};

export const podAntiAffinity: Filter<AffinityRule> = {
  find: ({ rules }, node) => {
    for (const rule of rules.antiAffinity) if (rule.counter.countInDomainOf(node) > 0) return rule;
    return undefined;
  },
  keyOf: ({ rules, topology }) => rules.antiAffinity.map(({ counter }) => topology.keyOf(counter, 0)),
  describe: ({ term }) => ({
    reason: 'PodAntiAffinity',
    message: `the pod may not share its ${term.topologyKey} with a pod with ${describeSelector(term.selector)}, and one is there`,
    remedy: `Add nodes in another ${term.topologyKey}, or make the anti-affinity preferred.`,
  }),
};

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
  keyOf: ({ rules, topology }) =>
    rules.sets.flatMap(({ antiAffinityCounters }) => antiAffinityCounters.map((counter) => topology.keyOf(counter, 0))),
  describe: ({ set, topologyKey }) => ({
    reason: 'PodAntiAffinity',
    message: `a pod in the node's ${topologyKey} has anti-affinity to pods with ${describeSelector(set.queries[0]?.selector)}`,
    remedy: `Add nodes in another ${topologyKey}, or narrow that pod's anti-affinity.`,
  }),
};

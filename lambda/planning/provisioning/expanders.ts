import type { ExpanderName } from '../../config/settings.js';
import { hashOf, minBy, sumBy } from '../../model/collections.js';
import { amountOf } from '../../model/resources.js';
import type { ScalableGroup } from '../state/groups.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { packForPrice } from './look-ahead.js';
import { pack, type Packing } from './packing.js';
import { sampleOf, type PodEquivalenceGroup } from './pod-groups.js';
import { areSimilar } from './similarity.js';

/** What one group would add for the pods that are left. */
interface Option {
  readonly group: ScalableGroup;
  readonly nodes: readonly NewNode[];
}

function wasteOf({ group, nodes }: Option): number {
  const unusedShare = (name: string): number => {
    const requested = sumBy(nodes, ({ pods }) => sumBy(pods, (pod) => amountOf(pod.needs.requests, name)));
    return 1 - requested / (nodes.length * (amountOf(group.template.nodeTemplate.capacity, name) || 1));
  };
  return unusedShare('cpu') + unusedShare('memory');
}

/** Lower is better. */
const SCORES: Record<ExpanderName, (option: Option) => number> = {
  'least-waste': wasteOf,
  'most-pods': ({ nodes }) => -sumBy(nodes, ({ pods }) => pods.length),
  'least-nodes': ({ nodes }) => nodes.length,
  // Drawn from the pod, so that planning stays pure and two overlapping iterations choose alike.
  random: ({ group, nodes }) => hashOf(`${group.name} ${nodes[0]?.pods[0]?.uid ?? ''}`),
  priority: ({ group }) => -group.priority,
  // Reached only when no group has a price.
  price: wasteOf,
};

const TIE_TOLERANCE = 1e-9;

/** The options that survive each expander of the chain in turn. */
function narrow(options: readonly Option[], chain: readonly ExpanderName[]): readonly Option[] {
  return chain.reduce((remaining, expander) => {
    const scored = remaining.map((option) => ({ option, score: SCORES[expander](option) }));
    const best = Math.min(...scored.map(({ score }) => score));
    return scored.filter(({ score }) => score - best <= TIE_TOLERANCE).map(({ option }) => option);
  }, options);
}

function groupsFor(podGroups: readonly PodEquivalenceGroup[]): ScalableGroup[] {
  return [...new Set(podGroups.flatMap((podGroup) => [...podGroup.groups]))];
}

function estimate(state: PlanState, podGroups: readonly PodEquivalenceGroup[]): Option[] {
  const groups = groupsFor(podGroups);
  const optionsFor = (demand: readonly PodEquivalenceGroup[]): Option[] =>
    groups
      .map((group) => ({ group, nodes: state.whatIf(() => pack(state, demand, [group])).nodes }))
      .filter(({ nodes }) => nodes.length > 0);
  // Waste is a ratio, which a sample shows as well. Counts of pods and nodes are not.
  const needsCounts = state.cluster.settings.expanders.some((name) => name === 'most-pods' || name === 'least-nodes');
  const sample = needsCounts ? podGroups : sampleOf(podGroups, groups);
  const options = optionsFor(sample);
  return options.length > 0 || sample === podGroups ? options : optionsFor(podGroups);
}

/** The group that the expanders choose for the pods, and the groups to balance it with. Empty if none can help. */
function chooseGroups(state: PlanState, podGroups: readonly PodEquivalenceGroup[]): ScalableGroup[] {
  const { settings } = state.cluster;
  const best = narrow(estimate(state, podGroups), settings.expanders).map(({ group }) => group);
  const chosen = minBy(best, (group) => state.quotas.desiredCapacity(group));
  if (!chosen) return [];
  const isPeer = (group: ScalableGroup): boolean =>
    group !== chosen && group.priority === chosen.priority && areSimilar(group, chosen, settings);
  return [chosen, ...(settings.balanceSimilarNodeGroups ? groupsFor(podGroups).filter(isPeer) : [])];
}

/** `price` buys a mix of groups, so it packs the pods itself. Undefined when it is not in the chain. */
function packByPriceExpander(state: PlanState, podGroups: readonly PodEquivalenceGroup[]): Packing | undefined {
  const { expanders } = state.cluster.settings;
  const position = expanders.indexOf('price');
  if (position < 0) return undefined;
  const shortlist =
    position === 0
      ? groupsFor(podGroups)
      : narrow(estimate(state, podGroups), expanders.slice(0, position)).map(({ group }) => group);
  return packForPrice(
    state,
    podGroups,
    shortlist.filter(({ template }) => template.dollarsPerHour !== undefined),
  );
}

/** One round of launches from the groups that the expanders choose. */
export function packByExpanders(
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
): Packing & { readonly chosen: readonly ScalableGroup[] } {
  const byPrice = packByPriceExpander(state, podGroups);
  if (byPrice?.nodes.length) return { ...byPrice, chosen: [] };
  const chosen = chooseGroups(state, podGroups);
  return { ...pack(state, podGroups, chosen), chosen };
}

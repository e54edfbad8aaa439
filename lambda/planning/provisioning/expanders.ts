import type { ExpanderName } from '../../config/settings.js';
import { hashOf, minBy, sumBy } from '../../model/collections.js';
import type { Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import type { ScalableGroup } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { Arrivals } from './arrivals.js';
import { dollarsPerHourOf, packCheapest, sizeOfAll } from './cheapest-mix.js';
import { estimate, sampleOf, type Estimate, type Sample } from './estimates.js';
import { pack, type Packing } from './packing.js';
import type { PodEquivalenceGroup } from './pod-groups.js';
import { areSimilar } from './similarity.js';

/** A pod that is only expected counts for less, so that a larger node needs more than a tie. */
const EXPECTED_WEIGHT = 0.9;

function wasteOf({ group, nodes, expectedPods }: Estimate): number {
  const unusedShare = (name: string): number => {
    const requestOf = (pod: Pod): number => amountOf(pod.needs.requests, name);
    const requested =
      sumBy(nodes, ({ pods }) => sumBy(pods, requestOf)) + EXPECTED_WEIGHT * sumBy(expectedPods, requestOf);
    return 1 - requested / (nodes.length * (amountOf(group.template.nodeTemplate.capacity, name) || 1));
  };
  return unusedShare('cpu') + unusedShare('memory');
}

/** Lower is better. */
const SCORES: Record<ExpanderName, (estimate: Estimate) => number> = {
  'least-waste': wasteOf,
  'most-pods': ({ nodes, scale }) => -scale * sumBy(nodes, ({ pods }) => pods.length),
  'least-nodes': ({ nodes, scale }) => scale * nodes.length,
  // Drawn from the pod, so that planning stays pure and two overlapping iterations choose alike.
  random: ({ group, nodes }) => hashOf(`${group.name} ${nodes[0]?.pods[0]?.uid ?? ''}`),
  priority: ({ group }) => -group.priority,
  // What a dollar holds is below zero here and waste is not, so groups with no price come last.
  price: (each) =>
    each.group.template.dollarsPerHour === undefined
      ? wasteOf(each)
      : -sumBy(each.nodes, ({ pods }) => sizeOfAll(pods)) / dollarsPerHourOf(each.nodes),
};

const TIE_TOLERANCE = 1e-9;

/** The simulation's work that may go into comparing every group: so much at first, and more for each pod served. */
const COMPARING_WORK = { atFirst: 500_000, perPod: 50 };
/** How many groups are compared while that is used up. */
const SHORTLIST_LENGTH = 3;

/** A group with its score by each expander of the chain. */
interface Option {
  readonly group: ScalableGroup;
  readonly scores: readonly number[];
}

/** The groups that survive the first `count` expanders in turn. */
function narrow(options: readonly Option[], count: number): ScalableGroup[] {
  let remaining = options;
  for (let index = 0; index < count; index++) {
    const best = Math.min(...remaining.map(({ scores }) => scores[index] ?? 0));
    remaining = remaining.filter(({ scores }) => (scores[index] ?? 0) <= best + TIE_TOLERANCE);
  }
  return remaining.map(({ group }) => group);
}

function byScores(a: Option, b: Option): number {
  const index = a.scores.findIndex((score, at) => score !== b.scores[at]);
  return (a.scores[index] ?? 0) - (b.scores[index] ?? 0);
}

/**
 * Chooses groups for pods, round by round. Comparing every group in every round costs the square of their number, so
 * a large plan goes on with the groups that did best when they were last compared.
 */
export class Expanders {
  private readonly latest = new Map<ScalableGroup, Option>();
  private workLeft = COMPARING_WORK.atFirst;

  private readonly arrivals: Arrivals;

  constructor(private readonly state: PlanState) {
    this.arrivals = new Arrivals(state);
  }

  /** One round of launches. */
  pack(podGroups: readonly PodEquivalenceGroup[]): Packing & { readonly chosen: readonly ScalableGroup[] } {
    const { state } = this;
    const workBefore = state.simulation.work;
    const suited = [...new Set(podGroups.map(({ groups }) => groups))].flatMap((groups) => [...groups]);
    const groups = [...new Set(suited)].filter((group) => state.quotas.nodesLeft(group) > 0);
    const byPrice = this.workLeft > 0 ? this.packByPrice(podGroups, groups) : undefined;
    const chosen = byPrice?.nodes.length ? [] : this.choose(podGroups, groups);
    this.workLeft -= state.simulation.work - workBefore;
    const packing = byPrice?.nodes.length ? byPrice : pack(state, podGroups, chosen);
    this.workLeft += COMPARING_WORK.perPod * sumBy(packing.nodes, ({ pods }) => pods.length);
    return { ...packing, chosen };
  }

  /** `price` buys a mix of groups, so it packs the pods itself. Undefined when it is not in the chain. */
  private packByPrice(
    podGroups: readonly PodEquivalenceGroup[],
    groups: readonly ScalableGroup[],
  ): Packing | undefined {
    const position = this.state.cluster.settings.expanders.indexOf('price');
    if (position < 0) return undefined;
    const shortlist = position === 0 ? groups : narrow(this.optionsFor(podGroups, groups), position);
    const priced = shortlist.filter(({ template }) => template.dollarsPerHour !== undefined);
    return packCheapest(this.state, podGroups, priced, this.arrivals.expectedWith(podGroups));
  }

  /** The group that the expanders choose for the pods, and the groups to balance it with. Empty if none can help. */
  private choose(podGroups: readonly PodEquivalenceGroup[], groups: readonly ScalableGroup[]): ScalableGroup[] {
    const { cluster, quotas } = this.state;
    const { settings } = cluster;
    const best = narrow(this.optionsFor(podGroups, groups), settings.expanders.length);
    const chosen = minBy(best, (group) => quotas.desiredCapacity(group));
    if (!chosen) return [];
    const isPeer = (group: ScalableGroup): boolean =>
      group !== chosen && group.priority === chosen.priority && areSimilar(group, chosen, settings);
    return [chosen, ...(settings.balanceSimilarNodeGroups ? groups.filter(isPeer) : [])];
  }

  private optionsFor(podGroups: readonly PodEquivalenceGroup[], groups: readonly ScalableGroup[]): Option[] {
    const sample = sampleOf(this.state, podGroups, groups);
    if (sample.stride === 1)
      return this.compare({ ...sample, expected: this.arrivals.expectedWith(podGroups) }, groups);
    const options = this.compare(sample, groups);
    return options.length > 0 ? options : this.compare({ podGroups, stride: 1 }, groups);
  }

  private compare(sample: Sample, groups: readonly ScalableGroup[]): Option[] {
    const ranked = this.workLeft > 0 ? [] : groups.flatMap((group) => this.latest.get(group) ?? []).sort(byScores);
    const unranked = ranked.length > 0 ? groups.filter((group) => !this.latest.has(group)) : groups;
    const shortlist: Option[] = [];
    for (const { group } of ranked) {
      const option = this.score(sample, group);
      if (option && shortlist.push(option) === SHORTLIST_LENGTH) break;
    }
    return [...shortlist, ...unranked.flatMap((group) => this.score(sample, group) ?? [])];
  }

  private score(sample: Sample, group: ScalableGroup): Option | undefined {
    const estimated = estimate(this.state, sample, group);
    const { expanders } = this.state.cluster.settings;
    const option = estimated && { group, scores: expanders.map((name) => SCORES[name](estimated)) };
    if (option) this.latest.set(group, option);
    else this.latest.delete(group);
    return option;
  }
}

import type { ExpanderName } from '../../config/settings.js';
import { minBy } from '../../model/collections.js';
import type { ScaleUp } from '../../model/plan.js';
import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { PlanState } from '../state/plan-state.js';
import { packForPrice } from './look-ahead.js';
import type { ScalableGroup } from '../state/views.js';
import { placePodGroups, sampleOf, type PodEquivalenceGroup } from './pod-groups.js';
import { narrow, type Option } from './expanders.js';
import type { ResourceQuotas } from '../state/quotas.js';
import { pack, type NewNode, type Packing } from './packing.js';
import { priorityOf, type Priorities } from './priorities.js';
import { areSimilar } from './similarity.js';

export interface BoughtNode extends NewNode {
  readonly reason: ScaleUp['reason'];
}

/** Beyond this many new nodes, one spare among them is not worth the search. */
const MAX_NODES_TRIMMED = 100;

/** Chooses and records the nodes that a plan adds. */
export class Provisioner {
  readonly nodes = new Map<string, BoughtNode>();
  /** The groups that the expanders have picked so far. */
  private readonly picked = new Set<ScalableGroup>();

  constructor(
    readonly state: PlanState,
    readonly quotas: ResourceQuotas,
    readonly priorities: Priorities,
  ) {}

  /**
   * Lets the expanders pick a group for the pods, again and again until no group can take any more. `onExisting`
   * hears of pods that the new nodes made room for elsewhere. Answers with the pods that are left.
   */
  buy(
    demand: readonly PodEquivalenceGroup[],
    onExisting: (pod: Pod, nodeName: string) => void,
  ): readonly PodEquivalenceGroup[] {
    const { state } = this;
    let rest = demand;
    while (rest.length > 0) {
      const packing = this.packNext(rest);
      if (packing.nodes.length === 0) break;
      this.keep(packing.nodes, 'PendingPods');
      rest = placePodGroups(packing.rest, (pod, podGroup) => {
        const name = dependsOnOthers(pod) ? state.placeAnywhere(pod) : state.placeIn(pod, state.bought);
        if (name === undefined) return dependsOnOthers(pod) && this.growPickedGroup(pod, podGroup);
        const bought = this.nodes.get(name);
        if (bought) bought.pods.push(pod);
        else onExisting(pod, name);
        return true;
      });
    }
    return rest;
  }

  /** Adds one node with no pod in mind, if the limits allow. */
  buyEmpty(group: ScalableGroup, reason: ScaleUp['reason']): string | undefined {
    const [template] = this.quotas.likeliestZones(group);
    if (!template || this.quotas.limitOn(group)) return undefined;
    const name = this.state.addSimulatedNode(template);
    this.quotas.add(group, template.zone);
    this.keep([{ name, group, zone: template.zone, pods: [] }], reason);
    return name;
  }

  keep(nodes: readonly NewNode[], reason: ScaleUp['reason']): void {
    for (const { name, group, zone, pods } of nodes) {
      this.nodes.set(name, { name, group, zone, pods, reason });
      this.state.bought.add(name);
      this.state.groupOfNewNode.set(name, group.name);
    }
  }

  /** Drops each node whose pods fit the room that later choices left over. */
  trim(): void {
    const { state } = this;
    const nodes = [...this.nodes.values()];
    if (nodes.length > MAX_NODES_TRIMMED || nodes.every(({ group }) => group === nodes[0]?.group)) return;
    for (const node of nodes) {
      if (node.pods.some(dependsOnOthers)) continue;
      const homes = state.attempt(() => {
        state.bought.remove(node.name);
        for (const pod of node.pods) state.simulation.unplace(pod, node.name);
        const names = node.pods.map((pod) => state.placeIn(pod, state.bought));
        return names.includes(undefined) ? undefined : names;
      });
      if (!homes) continue;
      node.pods.forEach((pod, index) => this.nodes.get(homes[index] ?? '')?.pods.push(pod));
      this.nodes.delete(node.name);
      this.quotas.add(node.group, node.zone, -1);
    }
  }

  /** Pods that spread over zones need their groups in turn, and the expanders need not be asked at each turn. */
  private growPickedGroup(pod: Pod, podGroup: PodEquivalenceGroup): boolean {
    const { nodes } = pack(this.state, this.quotas, [{ ...podGroup, pods: [pod] }], [...this.picked]);
    this.keep(nodes, 'PendingPods');
    return nodes.length > 0;
  }

  private packNext(podGroups: readonly PodEquivalenceGroup[]): Packing {
    const { state, quotas, priorities } = this;
    const { settings } = state.cluster;
    const groups = [...new Set(podGroups.flatMap((podGroup) => [...podGroup.groups]))];
    const priceAt = settings.expanders.indexOf('price');
    if (priceAt >= 0) {
      const packing = this.packByPrice(podGroups, groups, settings.expanders.slice(0, priceAt));
      if (packing.nodes.length > 0) return packing;
    }
    const options = this.estimate(podGroups, groups);
    const chosen = minBy(narrow(options, settings.expanders, priorities), ({ group }) =>
      quotas.desiredCapacity(group),
    )?.group;
    if (!chosen) return { nodes: [], rest: podGroups };
    const isPeer = (group: ScalableGroup): boolean =>
      group !== chosen &&
      settings.balanceSimilarNodeGroups &&
      priorityOf(priorities, group.name) === priorityOf(priorities, chosen.name) &&
      areSimilar(group, chosen, settings);
    const picked = [chosen, ...groups.filter(isPeer)];
    for (const group of picked) this.picked.add(group);
    return pack(state, quotas, podGroups, picked);
  }

  private packByPrice(
    podGroups: readonly PodEquivalenceGroup[],
    groups: readonly ScalableGroup[],
    earlier: readonly ExpanderName[],
  ): Packing {
    const shortlist =
      earlier.length === 0
        ? groups
        : narrow(this.estimate(podGroups, groups), earlier, this.priorities).map(({ group }) => group);
    const priced = shortlist.filter(({ template }) => template.dollarsPerHour !== undefined);
    return packForPrice(this.state, this.quotas, podGroups, priced);
  }

  private estimate(podGroups: readonly PodEquivalenceGroup[], groups: readonly ScalableGroup[]): Option[] {
    const { state, quotas } = this;
    const optionsFor = (demand: readonly PodEquivalenceGroup[]): Option[] =>
      groups
        .map((group) => ({ group, nodes: state.tryOut(() => pack(state, quotas.fork(), demand, [group])).nodes }))
        .filter(({ nodes }) => nodes.length > 0);
    // Waste is a ratio, which a sample shows as well. Counts of pods and nodes are not.
    const needsCounts = state.cluster.settings.expanders.some((name) => name === 'most-pods' || name === 'least-nodes');
    const sample = needsCounts ? podGroups : sampleOf(podGroups, groups);
    const options = optionsFor(sample);
    return options.length > 0 || sample === podGroups ? options : optionsFor(podGroups);
  }
}

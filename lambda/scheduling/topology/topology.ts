import type { Namespace } from '../../model/cluster.js';
import { getOrAdd } from '../../model/collections.js';
import type { Node } from '../../model/node.js';
import type { AffinityTerm, SpreadConstraint } from '../../model/pod.js';
import { labelOf, matchesSelector } from '../../model/selector.js';
import { HOSTNAME_LABEL } from '../../model/well-known.js';
import type { EquivalenceGroup } from '../equivalence.js';
import type { NodeInfo, Placement } from '../node-info.js';
import { DomainCounter, scopeOf, SpreadDomains } from './domains.js';
import { PodSets, type Member, type PodQuery, type PodSet } from './pod-sets.js';

/** What each selector that matches a pod adds to the work of placing it, or of trying a node for it. */
export const WORK_PER_SET = 0.25;

export interface AffinityRule {
  readonly term: AffinityTerm;
  readonly counter: DomainCounter;
}

export interface SpreadRule {
  readonly constraint: SpreadConstraint;
  readonly domains: SpreadDomains;
  readonly counter: DomainCounter;
  readonly selectsSelf: boolean;
}

/** An equivalence group's constraints, each with a counter that follows every placement. */
export interface TopologyRules {
  readonly affinity: readonly AffinityRule[];
  readonly matchesOwnAffinity: boolean;
  readonly antiAffinity: readonly AffinityRule[];
  readonly spread: readonly SpreadRule[];
  /** The sets that select these pods. Other pods' anti-affinity applies through them. */
  readonly sets: readonly PodSet[];
}

interface GroupState extends Member {
  /** One for each of the group's anti-affinity terms. They count the group's own pods. */
  antiAffinityCounters: readonly DomainCounter[];
  rules: TopologyRules | undefined;
}

function queryOf({ selector, namespaces, namespaceSelector }: AffinityTerm, ownNamespace: string): PodQuery {
  const isOwn = namespaces.length === 0 && namespaceSelector === undefined;
  return { selector, namespaces: isOwn ? [ownNamespace] : namespaces, namespaceSelector };
}

/** The counters for pod affinity and spread. Each is built when a pod first needs it, and is then kept up to date. */
export class Topology {
  private readonly podSets: PodSets;
  private readonly groups: GroupState[] = [];
  private readonly spreadDomains = new Map<string, SpreadDomains>();
  private readonly counterIds = new Map<DomainCounter, number>();
  private readonly nodeByHostname = new Map<string, string>();
  private areHostnamesUnique = true;

  constructor(
    namespaces: readonly Namespace[],
    private readonly listNodes: () => readonly Node[],
  ) {
    this.podSets = new PodSets(namespaces);
  }

  addGroup(group: EquivalenceGroup): void {
    const state: GroupState = { group, placements: [], sets: [], antiAffinityCounters: [], rules: undefined };
    this.groups[group.index] = state;
    this.podSets.addMember(state);
    state.antiAffinityCounters = group.needs.antiAffinity.map((term) => {
      const { antiAffinityCounters } = this.podSets.select([queryOf(term, group.namespace)]);
      let counter = antiAffinityCounters.find(({ topologyKey }) => topologyKey === term.topologyKey);
      if (counter === undefined) antiAffinityCounters.push((counter = new DomainCounter(term.topologyKey)));
      return counter;
    });
  }

  countNode(node: Node, step: 1 | -1): void {
    for (const domains of this.spreadDomains.values()) domains.count(node, step);
    const hostname = labelOf(node.labels, HOSTNAME_LABEL);
    if (hostname !== undefined && getOrAdd(this.nodeByHostname, hostname, () => node.name) !== node.name)
      this.areHostnamesUnique = false;
  }

  /** Stands for the domains that count more than `limit`. Those of one node each are not listed: they change with it. */
  keyOf(counter: DomainCounter, limit: number): unknown {
    const id = getOrAdd(this.counterIds, counter, () => this.counterIds.size);
    const isByNode = counter.topologyKey === HOSTNAME_LABEL && this.areHostnamesUnique;
    return [id, isByNode ? limit : counter.counts.above(limit)];
  }

  /** Returns how many sets select the pod. */
  countPod(placement: Placement, step: 1 | -1): number {
    const { placements, sets, antiAffinityCounters } = this.stateOf(placement.group);
    if (step === 1) placement.slot = placements.push(placement) - 1;
    else removeUnordered(placements, placement);
    for (const counter of antiAffinityCounters) counter.count(placement, step);
    for (const set of sets) for (const counter of set.counters) counter.count(placement, step);
    return sets.length;
  }

  countNodeWithPods(nodeInfo: NodeInfo, step: 1 | -1): void {
    this.countNode(nodeInfo.node, step);
    for (const placement of nodeInfo.placements) this.countPod(placement, step);
  }

  rulesOf(group: EquivalenceGroup): TopologyRules {
    const state = this.stateOf(group);
    return (state.rules ??= this.createRules(state));
  }

  private stateOf({ index }: EquivalenceGroup): GroupState {
    const state = this.groups[index];
    if (state === undefined) throw new Error(`The equivalence group ${index} was never added`);
    return state;
  }

  private createRules({ group, sets }: GroupState): TopologyRules {
    const { namespace, needs } = group;
    // An existing pod satisfies the affinity only if it matches all the terms at once.
    const affinitySet =
      needs.affinity.length > 0 && this.podSets.select(needs.affinity.map((term) => queryOf(term, namespace)));
    return {
      affinity: affinitySet ? needs.affinity.map((term) => this.affinityRule(term, affinitySet)) : [],
      matchesOwnAffinity: affinitySet && sets.includes(affinitySet),
      antiAffinity: needs.antiAffinity.map((term) =>
        this.affinityRule(term, this.podSets.select([queryOf(term, namespace)])),
      ),
      spread: needs.spread.map((constraint) => this.spreadRule(constraint, group)),
      sets,
    };
  }

  private affinityRule(term: AffinityTerm, set: PodSet): AffinityRule {
    return { term, counter: counterOf(set, term.topologyKey) };
  }

  private spreadRule(constraint: SpreadConstraint, group: EquivalenceGroup): SpreadRule {
    const scope = scopeOf(constraint, group.needs);
    const domains = getOrAdd(this.spreadDomains, JSON.stringify(scope), () => {
      const created = new SpreadDomains(scope);
      for (const node of this.listNodes()) created.count(node, 1);
      return created;
    });
    const { selector } = constraint;
    const set = this.podSets.select([{ selector, namespaces: [group.namespace], namespaceSelector: undefined }]);
    const counter = counterOf(set, constraint.topologyKey, domains);
    return { constraint, domains, counter, selectsSelf: matchesSelector(selector, group.labels) };
  }
}

function removeUnordered(placements: Placement[], placement: Placement): void {
  const last = placements.pop();
  if (last === undefined || last === placement) return;
  last.slot = placement.slot;
  placements[last.slot] = last;
}

function counterOf(set: PodSet, topologyKey: string, domains?: SpreadDomains): DomainCounter {
  const known = set.counters.find((other) => other.topologyKey === topologyKey && other.spreadDomains === domains);
  if (known !== undefined) return known;
  // For a spread with an empty selector the scheduler counts no bound pod, though it counts nominated ones.
  const counter = new DomainCounter(topologyKey, domains, set.queries[0]?.selector?.length === 0);
  for (const member of set.members) for (const placement of member.placements) counter.count(placement, 1);
  set.counters.push(counter);
  return counter;
}

import type { Namespace } from '../../model/cluster.js';
import type { Node } from '../../model/node.js';
import { type AffinityTerm, isTerminating, type SpreadConstraint } from '../../model/pod.js';
import { labelOf, matchesSelector } from '../../model/selector-match.js';
import { getOrAdd } from '../get-or-add.js';
import type { Host, Placement } from '../host.js';
import type { Profile } from '../profiles.js';
import { type PodQuery, type PodSet, PodSets } from './pod-sets.js';
import { scopeOf, SpreadDomains } from './spread-domains.js';
import { Tally } from './tally.js';

/** Pods by topology domain. For spread, it skips terminating pods and nodes outside its domains. */
export class DomainCounter {
  readonly tally = new Tally();

  constructor(
    readonly topologyKey: string,
    readonly spreadDomains?: SpreadDomains,
    private readonly countsOnlyNominees = false,
  ) {}

  count({ pod, host, isNominee }: Placement, step: 1 | -1): void {
    const { spreadDomains } = this;
    if (spreadDomains !== undefined && !isNominee && (this.countsOnlyNominees || isTerminating(pod))) return;
    const domain = spreadDomains ? spreadDomains.domainOf(host.node) : labelOf(host.node.labels, this.topologyKey);
    if (domain !== undefined) this.tally.add(domain, step);
  }

  /** The pods in this node's domain; none when it lacks the label. */
  beside(node: Node): number {
    const domain = labelOf(node.labels, this.topologyKey);
    return domain === undefined ? 0 : this.tally.get(domain);
  }
}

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

/** A profile's own constraints, each tied to a live count. */
export interface TopologyRules {
  readonly affinity: readonly AffinityRule[];
  readonly attractsSelf: boolean;
  readonly antiAffinity: readonly AffinityRule[];
  readonly spread: readonly SpreadRule[];
}

const NO_RULES: TopologyRules = { affinity: [], attractsSelf: false, antiAffinity: [], spread: [] };

function queryOf({ selector, namespaces, namespaceSelector }: AffinityTerm, ownNamespace: string): PodQuery {
  const isOwn = namespaces.length === 0 && namespaceSelector === undefined;
  return { selector, namespaces: isOwn ? [ownNamespace] : namespaces, namespaceSelector };
}

/** Counts for affinity and spread. Each is built when a pod first needs it, and from then on follows every move. */
export class Topology {
  private readonly podSets: PodSets;
  private readonly spreadDomains = new Map<string, SpreadDomains>();

  constructor(
    namespaces: readonly Namespace[],
    private readonly listNodes: () => readonly Node[],
  ) {
    this.podSets = new PodSets(namespaces);
  }

  addProfile(profile: Profile): void {
    this.podSets.addProfile(profile);
    if (profile.needs.antiAffinity.length === 0) return;
    profile.repelling = profile.needs.antiAffinity.map((term) => {
      const { repellers } = this.podSets.select([queryOf(term, profile.namespace)]);
      let counter = repellers.find(({ topologyKey }) => topologyKey === term.topologyKey);
      if (counter === undefined) repellers.push((counter = new DomainCounter(term.topologyKey)));
      return counter;
    });
  }

  countNode(node: Node, step: 1 | -1): void {
    for (const domains of this.spreadDomains.values()) domains.count(node, step);
  }

  countPod(placement: Placement, step: 1 | -1): void {
    const { sets, repelling } = placement.profile;
    for (const counter of repelling) counter.count(placement, step);
    for (const set of sets) for (const counter of set.counters) counter.count(placement, step);
  }

  countHost(host: Host, step: 1 | -1): void {
    this.countNode(host.node, step);
    for (const placement of host.placements) this.countPod(placement, step);
  }

  rulesOf(profile: Profile): TopologyRules {
    return (profile.rules ??= this.createRules(profile));
  }

  private createRules(profile: Profile): TopologyRules {
    const { namespace, needs } = profile;
    if (needs.affinity.length + needs.antiAffinity.length + needs.spread.length === 0) return NO_RULES;
    // An existing pod attracts only if it matches all the affinity terms at once.
    const attractors =
      needs.affinity.length > 0 && this.podSets.select(needs.affinity.map((term) => queryOf(term, namespace)));
    return {
      affinity: attractors ? needs.affinity.map((term) => this.affinityRule(term, attractors)) : [],
      attractsSelf: attractors && profile.sets.includes(attractors),
      antiAffinity: needs.antiAffinity.map((term) =>
        this.affinityRule(term, this.podSets.select([queryOf(term, namespace)])),
      ),
      spread: needs.spread.map((constraint) => this.spreadRule(constraint, profile)),
    };
  }

  private affinityRule(term: AffinityTerm, set: PodSet): AffinityRule {
    return { term, counter: counterOf(set, term.topologyKey) };
  }

  private spreadRule(constraint: SpreadConstraint, profile: Profile): SpreadRule {
    const scope = scopeOf(constraint, profile.needs);
    const domains = getOrAdd(this.spreadDomains, JSON.stringify(scope), () => {
      const created = new SpreadDomains(scope);
      for (const node of this.listNodes()) created.count(node, 1);
      return created;
    });
    const { selector } = constraint;
    const set = this.podSets.select([{ selector, namespaces: [profile.namespace], namespaceSelector: undefined }]);
    const counter = counterOf(set, constraint.topologyKey, domains);
    return { constraint, domains, counter, selectsSelf: matchesSelector(selector, profile.labels) };
  }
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

import type { Namespace } from '../../model/cluster.js';
import { append, getOrAdd } from '../../model/collections.js';
import { labelOf, matchesSelector, type Labels, type Requirement, type Selector } from '../../model/selector.js';
import type { EquivalenceGroup } from '../equivalence.js';
import type { Placement } from '../node-info.js';
import type { DomainCounter } from './domains.js';

export interface PodQuery {
  readonly selector: Selector | undefined;
  readonly namespaces: readonly string[];
  readonly namespaceSelector: Selector | undefined;
}

/** An equivalence group, with where its pods are and which sets select them. */
export interface Member {
  readonly group: EquivalenceGroup;
  /** In no order. */
  readonly placements: Placement[];
  readonly sets: PodSet[];
}

/** The pods that match all of `queries`. */
export interface PodSet {
  readonly queries: readonly PodQuery[];
  readonly members: Member[];
  /** Count the members by domain. */
  readonly counters: DomainCounter[];
  /** Count, by domain, the pods whose anti-affinity matches the members. */
  readonly antiAffinityCounters: DomainCounter[];
}

/** The members and the sets by the value of one label key. */
interface KeyIndex {
  readonly key: string;
  readonly membersByValue: Map<string, Member[]>;
  readonly setsByValue: Map<string, PodSet[]>;
}

/** Matches each set against each member once, through a label index where the selector allows. */
export class PodSets {
  private readonly members: Member[] = [];
  private readonly sets = new Map<string, PodSet>();
  private readonly unindexedSets: PodSet[] = [];
  private readonly indexes = new Map<string, KeyIndex>();
  private readonly namespaceLabels: Map<string, Labels>;

  constructor(namespaces: readonly Namespace[]) {
    this.namespaceLabels = new Map(namespaces.map(({ name, labels }) => [name, labels]));
  }

  addMember(member: Member): void {
    this.members.push(member);
    for (const set of this.unindexedSets) this.join(set, member);
    for (const { key, membersByValue, setsByValue } of this.indexes.values()) {
      const value = labelOf(member.group.labels, key);
      if (value === undefined) continue;
      append(membersByValue, value, member);
      for (const set of setsByValue.get(value) ?? []) this.join(set, member);
    }
  }

  select(queries: readonly PodQuery[]): PodSet {
    return getOrAdd(this.sets, JSON.stringify(queries), () => this.createSet(queries));
  }

  private createSet(queries: readonly PodQuery[]): PodSet {
    const set: PodSet = { queries, members: [], counters: [], antiAffinityCounters: [] };
    const anchor = this.narrowestRequirement(queries);
    if (anchor === undefined) {
      this.unindexedSets.push(set);
      for (const member of this.members) this.join(set, member);
      return set;
    }
    const { membersByValue, setsByValue } = this.indexOf(anchor.key);
    for (const value of new Set(anchor.values)) {
      append(setsByValue, value, set);
      for (const member of membersByValue.get(value) ?? []) this.join(set, member);
    }
    return set;
  }

  private narrowestRequirement(queries: readonly PodQuery[]): Requirement | undefined {
    let narrowest: Requirement | undefined;
    let fewest = Infinity;
    for (const requirement of queries.flatMap(({ selector }) => selector ?? [])) {
      if (requirement.operator !== 'In') continue;
      const { membersByValue } = this.indexOf(requirement.key);
      const count = requirement.values.reduce((sum, value) => sum + (membersByValue.get(value)?.length ?? 0), 0);
      if (count < fewest) [narrowest, fewest] = [requirement, count];
    }
    return narrowest;
  }

  private indexOf(key: string): KeyIndex {
    return getOrAdd(this.indexes, key, () => {
      const index: KeyIndex = { key, membersByValue: new Map(), setsByValue: new Map() };
      for (const member of this.members) {
        const value = labelOf(member.group.labels, key);
        if (value !== undefined) append(index.membersByValue, value, member);
      }
      return index;
    });
  }

  private join(set: PodSet, member: Member): void {
    for (const query of set.queries) {
      if (!this.coversNamespace(query, member.group.namespace) || !matchesSelector(query.selector, member.group.labels))
        return;
    }
    set.members.push(member);
    member.sets.push(set);
  }

  private coversNamespace({ namespaces, namespaceSelector }: PodQuery, name: string): boolean {
    if (namespaces.includes(name)) return true;
    if (namespaceSelector === undefined) return false;
    const labels = getOrAdd(this.namespaceLabels, name, () => ({ 'kubernetes.io/metadata.name': name }));
    return matchesSelector(namespaceSelector, labels);
  }
}

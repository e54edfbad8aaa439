import type { Namespace } from '../../model/cluster.js';
import { labelOf, matchesSelector } from '../../model/selector-match.js';
import type { Labels, Requirement, Selector } from '../../model/selector.js';
import { append, getOrAdd } from '../get-or-add.js';
import type { Profile } from '../profiles.js';
import type { DomainCounter } from './topology.js';

export interface PodQuery {
  readonly selector: Selector | undefined;
  readonly namespaces: readonly string[];
  readonly namespaceSelector: Selector | undefined;
}

/** The pods that match every one of some queries. */
export interface PodSet {
  readonly queries: readonly PodQuery[];
  readonly members: Profile[];
  /** Where the members are. */
  readonly counters: DomainCounter[];
  /** Where the pods are that keep the members away. */
  readonly repellers: DomainCounter[];
}

/** Both directions of the match, for one label key. */
interface KeyIndex {
  readonly key: string;
  readonly profilesByValue: Map<string, Profile[]>;
  readonly setsByValue: Map<string, PodSet[]>;
}

/** Matches each set with each profile once, and through a label index where the selector allows. */
export class PodSets {
  private readonly profiles: Profile[] = [];
  private readonly sets = new Map<string, PodSet>();
  private readonly unindexedSets: PodSet[] = [];
  private readonly indexes = new Map<string, KeyIndex>();
  private readonly namespaceLabels: Map<string, Labels>;

  constructor(namespaces: readonly Namespace[]) {
    this.namespaceLabels = new Map(namespaces.map(({ name, labels }) => [name, labels]));
  }

  addProfile(profile: Profile): void {
    this.profiles.push(profile);
    for (const set of this.unindexedSets) this.join(set, profile);
    for (const { key, profilesByValue, setsByValue } of this.indexes.values()) {
      const value = labelOf(profile.labels, key);
      if (value === undefined) continue;
      append(profilesByValue, value, profile);
      for (const set of setsByValue.get(value) ?? []) this.join(set, profile);
    }
  }

  select(queries: readonly PodQuery[]): PodSet {
    return getOrAdd(this.sets, JSON.stringify(queries), () => this.createSet(queries));
  }

  private createSet(queries: readonly PodQuery[]): PodSet {
    const set: PodSet = { queries, members: [], counters: [], repellers: [] };
    const anchor = this.narrowestRequirement(queries);
    if (anchor === undefined) {
      this.unindexedSets.push(set);
      for (const profile of this.profiles) this.join(set, profile);
      return set;
    }
    const { profilesByValue, setsByValue } = this.indexOf(anchor.key);
    for (const value of new Set(anchor.values)) {
      append(setsByValue, value, set);
      for (const profile of profilesByValue.get(value) ?? []) this.join(set, profile);
    }
    return set;
  }

  private narrowestRequirement(queries: readonly PodQuery[]): Requirement | undefined {
    let narrowest: Requirement | undefined;
    let fewest = Infinity;
    for (const requirement of queries.flatMap(({ selector }) => selector ?? [])) {
      if (requirement.operator !== 'In') continue;
      const { profilesByValue } = this.indexOf(requirement.key);
      const count = requirement.values.reduce((sum, value) => sum + (profilesByValue.get(value)?.length ?? 0), 0);
      if (count < fewest) [narrowest, fewest] = [requirement, count];
    }
    return narrowest;
  }

  private indexOf(key: string): KeyIndex {
    return getOrAdd(this.indexes, key, () => {
      const index: KeyIndex = { key, profilesByValue: new Map(), setsByValue: new Map() };
      for (const profile of this.profiles) {
        const value = labelOf(profile.labels, key);
        if (value !== undefined) append(index.profilesByValue, value, profile);
      }
      return index;
    });
  }

  private join(set: PodSet, profile: Profile): void {
    for (const query of set.queries) {
      if (!this.coversNamespace(query, profile.namespace) || !matchesSelector(query.selector, profile.labels)) return;
    }
    set.members.push(profile);
    profile.sets.push(set);
  }

  private coversNamespace({ namespaces, namespaceSelector }: PodQuery, name: string): boolean {
    if (namespaces.includes(name)) return true;
    if (namespaceSelector === undefined) return false;
    const labels = getOrAdd(this.namespaceLabels, name, () => ({ 'kubernetes.io/metadata.name': name }));
    return matchesSelector(namespaceSelector, labels);
  }
}

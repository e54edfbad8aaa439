import type { Pod, PodNeeds } from '../model/pod.js';
import type { Labels } from '../model/selector.js';
import { getOrAdd } from './get-or-add.js';
import type { Placement } from './host.js';
import type { Demand, ResourceTable } from './resource-table.js';
import type { PodSet } from './topology/pod-sets.js';
import type { DomainCounter, TopologyRules } from './topology/topology.js';

/** All pods with the same namespace, labels and needs. What is worked out for one holds for the rest. */
export class Profile {
  /** In no order. */
  readonly placements: Placement[] = [];
  /** The selections that these pods fall into. */
  readonly sets: PodSet[] = [];
  /** For each of their anti-affinity terms, where the pods that carry it are. */
  repelling: readonly DomainCounter[] = [];
  rules: TopologyRules | undefined = undefined;

  constructor(
    readonly namespace: string,
    readonly labels: Labels,
    readonly needs: PodNeeds,
    readonly demands: readonly Demand[],
  ) {}

  enlist(placement: Placement): void {
    placement.slot = this.placements.push(placement) - 1;
  }

  delist(placement: Placement): void {
    const last = this.placements.pop();
    if (last === undefined || last === placement) return;
    last.slot = placement.slot;
    this.placements[last.slot] = last;
  }
}

interface SameNeeds {
  readonly demands: readonly Demand[];
  readonly byNamespace: Map<string, Map<Labels, Profile>>;
}

/** Goes by identity, as conversion shares equal objects. An unshared copy costs a profile and changes no verdict. */
export class Profiles {
  private readonly byNeeds = new Map<PodNeeds, SameNeeds>();
  private latest: Profile | undefined = undefined;

  constructor(
    private readonly resources: ResourceTable,
    private readonly onNew: (profile: Profile) => void,
  ) {}

  of(pod: Pod): Profile {
    const { latest } = this;
    if (latest?.needs === pod.needs && latest.labels === pod.labels && latest.namespace === pod.namespace)
      return latest;
    this.latest = this.byNeeds.get(pod.needs)?.byNamespace.get(pod.namespace)?.get(pod.labels) ?? this.create(pod);
    return this.latest;
  }

  private create({ namespace, labels, needs }: Pod): Profile {
    const { demands, byNamespace } = getOrAdd(this.byNeeds, needs, (): SameNeeds => ({
      demands: this.resources.demandsOf(needs.requests),
      byNamespace: new Map(),
    }));
    const profile = new Profile(namespace, labels, needs, demands);
    getOrAdd(byNamespace, namespace, () => new Map<Labels, Profile>()).set(labels, profile);
    this.onNew(profile);
    return profile;
  }
}

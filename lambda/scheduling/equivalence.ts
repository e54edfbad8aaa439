import type { Cluster } from '../model/cluster.js';
import { getOrAdd } from '../model/collections.js';
import type { Pod, PodNeeds } from '../model/pod.js';
import type { Labels } from '../model/selector.js';
import type { Demand, ResourceTable } from './resource-table.js';

/** All pods with the same namespace, labels and needs. What is computed for one of them holds for the rest. */
export interface EquivalenceGroup {
  /** Counts from zero, so that data about groups can be kept in an array. */
  readonly index: number;
  readonly namespace: string;
  readonly labels: Labels;
  readonly needs: PodNeeds;
  readonly demands: readonly Demand[];
}

interface SameNeeds {
  readonly demands: readonly Demand[];
  readonly byNamespace: Map<string, Map<Labels, EquivalenceGroup>>;
}

/**
 * Compares by identity, because conversion shares equal objects. A copy costs an extra group, but changes no result.
 */
export class EquivalenceGroups {
  private readonly byNeeds = new Map<PodNeeds, SameNeeds>();
  private count = 0;
  private latest: EquivalenceGroup | undefined = undefined;

  constructor(
    private readonly resources: ResourceTable,
    private readonly onNew: (group: EquivalenceGroup) => void,
  ) {}

  of(pod: Pod): EquivalenceGroup {
    const { latest } = this;
    if (latest?.needs === pod.needs && latest.labels === pod.labels && latest.namespace === pod.namespace)
      return latest;
    this.latest = this.byNeeds.get(pod.needs)?.byNamespace.get(pod.namespace)?.get(pod.labels) ?? this.create(pod);
    return this.latest;
  }

  private create({ namespace, labels, needs }: Pod): EquivalenceGroup {
    const { demands, byNamespace } = getOrAdd(this.byNeeds, needs, (): SameNeeds => ({
      demands: this.resources.demandsOf(needs.requests),
      byNamespace: new Map(),
    }));
    const group = { index: this.count++, namespace, labels, needs, demands };
    getOrAdd(byNamespace, namespace, () => new Map<Labels, EquivalenceGroup>()).set(labels, group);
    this.onNew(group);
    return group;
  }
}

/** The pod labels that any affinity or spread selector in the cluster looks at. */
function selectedKeys(cluster: Cluster): Set<string> {
  const constrained = new Set<PodNeeds>();
  const note = ({ needs }: Pod): void => {
    if (needs.affinity.length + needs.antiAffinity.length + needs.spread.length > 0) constrained.add(needs);
  };
  cluster.pods.forEach(note);
  for (const { pod } of cluster.daemonSets) note(pod);
  const keys = new Set<string>();
  for (const { affinity, antiAffinity, spread } of constrained) {
    for (const { selector = [] } of [...affinity, ...antiAffinity, ...spread])
      for (const { key } of selector) keys.add(key);
  }
  return keys;
}

/**
 * Gives one id to all pods that the filters cannot tell apart. This merges groups that differ only in labels that no
 * selector reads, such as those of an indexed Job, and splits a group by its pods' PVCs and devices.
 */
export class EquivalenceIds {
  private readonly ids = new Map<string, number>();
  private readonly byNeeds = new Map<PodNeeds, number>();
  private readonly byGroup = new Map<EquivalenceGroup, number>();
  private visibleKeys: Set<string> | undefined = undefined;

  constructor(private readonly cluster: Cluster) {}

  of(pod: Pod, group: EquivalenceGroup, devicesId: number): number {
    const groupId = this.byGroup.get(group) ?? this.addGroup(group);
    const id = devicesId === 0 ? groupId : this.idOf([groupId, devicesId]);
    if (pod.claims.length + pod.needs.inlineDisks.length === 0) return id;
    const owner = pod.claims.some(({ isEphemeral }) => isEphemeral) ? pod.uid : '';
    return this.idOf([id, pod.claims, pod.nodeName !== undefined, owner]);
  }

  private addGroup(group: EquivalenceGroup): number {
    const visibleKeys = (this.visibleKeys ??= selectedKeys(this.cluster));
    const keys = Object.keys(group.labels).filter((key) => visibleKeys.has(key));
    const labels = keys.sort().map((key) => [key, group.labels[key]]);
    const id = this.idOf([getOrAdd(this.byNeeds, group.needs, (needs) => this.idOf(needs)), group.namespace, labels]);
    this.byGroup.set(group, id);
    return id;
  }

  private idOf(value: object): number {
    return getOrAdd(this.ids, JSON.stringify(value), () => this.ids.size);
  }
}

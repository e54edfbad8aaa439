import type { Node } from '../../model/node.js';
import { isTerminating, type PodNeeds, type SpreadConstraint, type Toleration } from '../../model/pod.js';
import { labelOf } from '../../model/selector.js';
import type { Placement } from '../node-info.js';
import { findUntoleratedTaint, selectsNode, type NodeSelection } from '../node-matching.js';

/** A count for each topology domain, which also tracks the lowest count. */
class DomainCounts {
  /** Domains whose count is above zero. */
  occupiedDomains = 0;
  // Zeroes stay: deleting and setting one key over and over makes a large Map slow.
  private readonly counts = new Map<string, number>();
  private readonly domainsByCount = [0];
  private leastBound = 1;

  get(domain: string): number {
    return this.counts.get(domain) ?? 0;
  }

  add(domain: string, step: 1 | -1): void {
    const before = this.get(domain);
    const after = before + step;
    this.counts.set(domain, after);
    this.domainsByCount[before] = (this.domainsByCount[before] ?? 0) - 1;
    this.domainsByCount[after] = (this.domainsByCount[after] ?? 0) + 1;
    if (before === 0 || after === 0) this.occupiedDomains += step;
    if (after > 0 && after < this.leastBound) this.leastBound = after;
  }

  above(count: number): string[] {
    return [...this.counts.keys()].filter((domain) => this.get(domain) > count);
  }

  /** The least count among the occupied domains. */
  least(): number {
    if (this.occupiedDomains === 0) return 0;
    while (this.domainsByCount[this.leastBound] === 0) this.leastBound++;
    return this.leastBound;
  }
}

/** Which nodes a spread constraint looks at. It names no pods, so many workloads share one. */
interface SpreadScope {
  readonly topologyKey: string;
  /** A node counts only if it has the keys of all the pod's constraints. */
  readonly requiredKeys: readonly string[];
  readonly selection: NodeSelection | undefined;
  readonly tolerations: readonly Toleration[] | undefined;
}

export function scopeOf(constraint: SpreadConstraint, needs: PodNeeds): SpreadScope {
  const { nodeSelector, nodeAffinity } = needs;
  return {
    topologyKey: constraint.topologyKey,
    requiredKeys: needs.spread.map(({ topologyKey }) => topologyKey).filter((key) => key !== constraint.topologyKey),
    selection: constraint.honorsNodeAffinity ? { nodeSelector, nodeAffinity } : undefined,
    tolerations: constraint.honorsNodeTaints ? needs.tolerations : undefined,
  };
}

/** The domains that have a node in a scope. */
export class SpreadDomains {
  private readonly nodes = new DomainCounts();

  constructor(private readonly scope: SpreadScope) {}

  get size(): number {
    return this.nodes.occupiedDomains;
  }

  /** Undefined for a node outside the scope. */
  domainOf(node: Node): string | undefined {
    const { topologyKey, requiredKeys, selection, tolerations } = this.scope;
    for (const key of requiredKeys) if (labelOf(node.labels, key) === undefined) return undefined;
    if (selection !== undefined && !selectsNode(selection, node)) return undefined;
    if (tolerations !== undefined && findUntoleratedTaint(tolerations, node) !== undefined) return undefined;
    return labelOf(node.labels, topologyKey);
  }

  count(node: Node, step: 1 | -1): void {
    const domain = this.domainOf(node);
    if (domain !== undefined) this.nodes.add(domain, step);
  }
}

/** Counts pods by topology domain. For a spread constraint, it skips terminating pods and nodes out of scope. */
export class DomainCounter {
  readonly counts = new DomainCounts();

  constructor(
    readonly topologyKey: string,
    readonly spreadDomains?: SpreadDomains,
    private readonly countsOnlyNominated = false,
  ) {}

  count({ pod, nodeInfo, isNominated }: Placement, step: 1 | -1): void {
    const { spreadDomains } = this;
    if (spreadDomains !== undefined && !isNominated && (this.countsOnlyNominated || isTerminating(pod))) return;
    const domain = spreadDomains
      ? spreadDomains.domainOf(nodeInfo.node)
      : labelOf(nodeInfo.node.labels, this.topologyKey);
    if (domain !== undefined) this.counts.add(domain, step);
  }

  /** Returns zero when the node lacks the topology label. */
  countInDomainOf(node: Node): number {
    const domain = labelOf(node.labels, this.topologyKey);
    return domain === undefined ? 0 : this.counts.get(domain);
  }
}

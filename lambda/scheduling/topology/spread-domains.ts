import type { Node } from '../../model/node.js';
import type { PodNeeds, SpreadConstraint, Toleration } from '../../model/pod.js';
import { labelOf } from '../../model/selector-match.js';
import { type NodeChoice, selectsNode } from '../filters/node-affinity.js';
import { findUntoleratedTaint } from '../filters/taints.js';
import { Tally } from './tally.js';

/** Which nodes a spread constraint looks at. It names no pods, so many workloads share one. */
export interface SpreadScope {
  readonly topologyKey: string;
  /** A node counts only if it has the keys of all the pod's constraints. */
  readonly requiredKeys: readonly string[];
  readonly choice: NodeChoice | undefined;
  readonly tolerations: readonly Toleration[] | undefined;
}

export function scopeOf(constraint: SpreadConstraint, needs: PodNeeds): SpreadScope {
  const { nodeSelector, nodeAffinity } = needs;
  return {
    topologyKey: constraint.topologyKey,
    requiredKeys: needs.spread.map(({ topologyKey }) => topologyKey).filter((key) => key !== constraint.topologyKey),
    choice: constraint.honorsNodeAffinity ? { nodeSelector, nodeAffinity } : undefined,
    tolerations: constraint.honorsNodeTaints ? needs.tolerations : undefined,
  };
}

/** The domains that have a node in a scope. */
export class SpreadDomains {
  private readonly nodes = new Tally();

  constructor(private readonly scope: SpreadScope) {}

  get size(): number {
    return this.nodes.occupiedDomains;
  }

  /** Undefined for a node outside the scope. */
  domainOf(node: Node): string | undefined {
    const { topologyKey, requiredKeys, choice, tolerations } = this.scope;
    for (const key of requiredKeys) if (labelOf(node.labels, key) === undefined) return undefined;
    if (choice !== undefined && !selectsNode(choice, node)) return undefined;
    if (tolerations !== undefined && findUntoleratedTaint(tolerations, node) !== undefined) return undefined;
    return labelOf(node.labels, topologyKey);
  }

  count(node: Node, step: 1 | -1): void {
    const domain = this.domainOf(node);
    if (domain !== undefined) this.nodes.add(domain, step);
  }
}

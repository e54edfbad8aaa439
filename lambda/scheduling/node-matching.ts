import type { Node, Taint } from '../model/node.js';
import type { PodNeeds, Toleration } from '../model/pod.js';
import { isGreater, matchesNodeTerms, type Labels } from '../model/selector.js';

function toleratesValue({ operator, value }: Toleration, taint: Taint): boolean {
  if (operator === 'Equal') return value === taint.value;
  return operator === 'Exists' || (operator === 'Gt' ? isGreater(taint.value, value) : isGreater(value, taint.value));
}

export function tolerates(tolerations: readonly Toleration[], taint: Taint): boolean {
  return tolerations.some(
    (toleration) =>
      (toleration.effect === '' || toleration.effect === taint.effect) &&
      (toleration.key === '' || toleration.key === taint.key) &&
      toleratesValue(toleration, taint),
  );
}

export function findUntoleratedTaint(tolerations: readonly Toleration[], node: Node): Taint | undefined {
  for (const taint of node.taints) {
    if (taint.effect !== 'PreferNoSchedule' && !tolerates(tolerations, taint)) return taint;
  }
  return undefined;
}

export type NodeSelection = Pick<PodNeeds, 'nodeSelector' | 'nodeAffinity'>;

export function findUnmetKey(nodeSelector: Labels, node: Node): string | undefined {
  for (const key in nodeSelector) if (node.labels[key] !== nodeSelector[key]) return key;
  return undefined;
}

export function selectsNode({ nodeSelector, nodeAffinity: terms }: NodeSelection, node: Node): boolean {
  if (findUnmetKey(nodeSelector, node) !== undefined) return false;
  return terms === undefined || matchesNodeTerms(terms, node.labels, node.name);
}

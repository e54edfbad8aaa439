import type { Node } from '../model/node.js';
import type { Taint } from '../model/taint.js';
import type { PodNeeds, Toleration } from '../model/pod.js';
import { isGreater, matchesNodeTerms, type Labels } from '../model/selector.js';

/** Unlike a node selector, a toleration compares no number with a plus sign or a leading zero. */
function isCanonicalInteger(text: string): boolean {
  return /^(0|-?[1-9]\d*)$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
}

function toleratesValue({ operator, value }: Toleration, taint: Taint): boolean {
  if (operator === 'Equal') return value === taint.value;
  if (operator === 'Exists') return true;
  if (!isCanonicalInteger(value) || !isCanonicalInteger(taint.value)) return false;
  return operator === 'Gt' ? isGreater(taint.value, value) : isGreater(value, taint.value);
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

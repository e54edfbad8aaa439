import type { Node, Taint } from '../../model/node.js';
import type { Toleration } from '../../model/pod.js';
import type { Filter } from './filter.js';

export function tolerates(tolerations: readonly Toleration[], taint: Taint): boolean {
  return tolerations.some(
    ({ key, operator, value, effect }) =>
      (effect === '' || effect === taint.effect) &&
      (key === '' || key === taint.key) &&
      (operator === 'Exists' || value === taint.value),
  );
}

export function findUntoleratedTaint(tolerations: readonly Toleration[], node: Node): Taint | undefined {
  for (const taint of node.taints) {
    if (taint.effect !== 'PreferNoSchedule' && !tolerates(tolerations, taint)) return taint;
  }
  return undefined;
}

export const taints: Filter<Taint> = {
  find: ({ pod }, node) => findUntoleratedTaint(pod.needs.tolerations, node),
  describe: ({ key, value, effect }) => ({
    reason: 'UntoleratedTaint',
    message: `the pod does not tolerate the taint ${value === '' ? key : `${key}=${value}`}:${effect}`,
    remedy: `Give the pod a toleration for ${key}, or add a group without that taint.`,
  }),
};

import type { Node, Taint } from '../../model/node.js';
import type { Toleration } from '../../model/pod.js';
import { CORDON_TAINT } from '../../model/well-known.js';
import type { Filter } from './filter.js';
import { tolerates } from './taints.js';

const CORDON: Taint = { key: CORDON_TAINT, value: '', effect: 'NoSchedule' };

export function isCordonedAgainst(tolerations: readonly Toleration[], node: Node): boolean {
  return node.isCordoned && !tolerates(tolerations, CORDON);
}

export const cordon: Filter<Node> = {
  find: ({ pod }, node) => (isCordonedAgainst(pod.needs.tolerations, node) ? node : undefined),
  describe: () => ({ reason: 'Cordoned', message: 'the node is cordoned', remedy: 'Uncordon the node.' }),
};

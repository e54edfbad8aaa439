import type { Node } from '../../model/node.js';
import type { PodNeeds } from '../../model/pod.js';
import { matchesNodeTerms } from '../../model/selector-match.js';
import type { Labels } from '../../model/selector.js';
import type { Filter } from './filter.js';
import { describeLabel, describeTerms } from './wording.js';

export type NodeChoice = Pick<PodNeeds, 'nodeSelector' | 'nodeAffinity'>;

function findUnmetKey(nodeSelector: Labels, node: Node): string | undefined {
  for (const key in nodeSelector) if (node.labels[key] !== nodeSelector[key]) return key;
  return undefined;
}

export function selectsNode({ nodeSelector, nodeAffinity: terms }: NodeChoice, node: Node): boolean {
  if (findUnmetKey(nodeSelector, node) !== undefined) return false;
  return terms === undefined || matchesNodeTerms(terms, node.labels, node.name);
}

export const nodeAffinity: Filter<Node> = {
  find: ({ pod }, node) => (selectsNode(pod.needs, node) ? undefined : node),
  describe: (node, { pod: { needs } }) => {
    const key = findUnmetKey(needs.nodeSelector, node);
    const message =
      key === undefined
        ? `the node does not match the pod's node affinity: ${describeTerms(needs.nodeAffinity)}`
        : `the pod selects ${key}=${needs.nodeSelector[key] ?? ''}, and the node has ${describeLabel(node, key)}`;
    const remedy = "Add a group whose nodes have those labels, or change the pod's node selector or affinity.";
    return { reason: 'NodeAffinity', message, remedy };
  },
};

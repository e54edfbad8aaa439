import type { Node } from '../../model/node.js';
import { findUnmetKey, selectsNode } from '../node-matching.js';
import type { StaticFilter } from './filter.js';
import { describeLabel, describeTerms } from './wording.js';

export const nodeAffinity: StaticFilter<Node, 'nodeSelector' | 'nodeAffinity'> = {
  reads: ['nodeSelector', 'nodeAffinity'],
  find: ({ needs }, node) => (selectsNode(needs, node) ? undefined : node),
  describe: (node, { needs }) => {
    const key = findUnmetKey(needs.nodeSelector, node);
    const message =
      key === undefined
        ? `the node does not match the pod's node affinity: ${describeTerms(needs.nodeAffinity)}`
        : `the pod selects ${key}=${needs.nodeSelector[key] ?? ''}, and the node has ${describeLabel(node, key)}`;
    const remedy = "Add a group whose nodes have those labels, or change the pod's node selector or affinity.";
    return { reason: 'NodeAffinity', message, remedy };
  },
};

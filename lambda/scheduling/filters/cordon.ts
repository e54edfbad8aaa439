import type { Node } from '../../model/node.js';
import type { Taint } from '../../model/taint.js';
import { CORDON_TAINT } from '../../model/well-known.js';
import { tolerates } from '../node-matching.js';
import type { StaticFilter } from './filter.js';

const CORDON: Taint = { key: CORDON_TAINT, value: '', effect: 'NoSchedule' };

export const cordon: StaticFilter<Node, 'tolerations'> = {
  reads: ['tolerations'],
  find: ({ needs }, node) => (node.isCordoned && !tolerates(needs.tolerations, CORDON) ? node : undefined),
  describe: () => ({ reason: 'Cordoned', message: 'the node is cordoned', remedy: 'Uncordon the node.' }),
};

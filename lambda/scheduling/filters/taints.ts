import type { Taint } from '../../model/taint.js';
import { findUntoleratedTaint } from '../node-matching.js';
import type { StaticFilter } from './filter.js';

export const taints: StaticFilter<Taint, 'tolerations'> = {
  reads: ['tolerations'],
  find: ({ needs }, node) => findUntoleratedTaint(needs.tolerations, node),
  describe: ({ key, value, effect }) => ({
    reason: 'UntoleratedTaint',
    message: `the pod does not tolerate the taint ${value === '' ? key : `${key}=${value}`}:${effect}`,
    remedy: `Give the pod a toleration for ${key}, or add a group without that taint.`,
  }),
};

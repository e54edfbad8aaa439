import type { Demand } from '../resource-table.js';
import type { Filter } from './filter.js';
import { describeAmount } from './wording.js';

export const resources: Filter<Demand> = {
  find: ({ demands }, _node, nodeInfo) => {
    for (const demand of demands) if (demand.amount > nodeInfo.freeOf(demand.column)) return demand;
    return undefined;
  },
  describe: ({ name, column, amount }, _state, nodeInfo) => {
    const reason = 'InsufficientResources';
    const allocatable = describeAmount(name, nodeInfo.allocatable[column] ?? 0);
    if (name === 'pods') {
      const message = `all ${allocatable} of the node's slots for pods are taken`;
      return { reason, message, remedy: 'Add a group whose nodes allow more pods.' };
    }
    const free = describeAmount(name, Math.max(0, nodeInfo.freeOf(column)));
    return {
      reason,
      message: `the pod requests ${describeAmount(name, amount)} of ${name}, and the node has ${free} free of ${allocatable}`,
      remedy: `Lower the pod's ${name} request, or add a group whose nodes have more.`,
    };
  },
};

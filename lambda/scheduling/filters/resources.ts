import type { Demand } from '../resource-table.js';
import type { Filter } from './filter.js';
import { describeAmount } from './wording.js';

export const resources: Filter<Demand> = {
  find: ({ profile }, _node, host) => {
    for (const demand of profile.demands) if (demand.amount > host.freeOf(demand.column)) return demand;
    return undefined;
  },
  describe: ({ name, column, amount }, _subject, host) => {
    const reason = 'InsufficientResources';
    const allocatable = describeAmount(name, host.allocatable[column] ?? 0);
    if (name === 'pods') {
      const message = `all ${allocatable} of the node's slots for pods are taken`;
      return { reason, message, remedy: 'Add a group whose nodes allow more pods.' };
    }
    const free = describeAmount(name, Math.max(0, host.freeOf(column)));
    return {
      reason,
      message: `the pod requests ${describeAmount(name, amount)} of ${name}, and the node has ${free} free of ${allocatable}`,
      remedy: `Lower the pod's ${name} request, or add a group whose nodes have more.`,
    };
  },
};

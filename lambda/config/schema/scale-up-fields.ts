import type { Fields } from './field.js';
import { duration, expanders, integer, names, positiveCount, ratio, toggle } from './value-types.js';

export const SCALE_UP = {
  expanders: {
    flag: 'expander',
    type: expanders,
    default: 'least-waste',
    description:
      'How a group is picked, each breaking the ties of the one before: `least-waste`, `most-pods`, ' +
      '`least-nodes`, `priority`, `price`, `random`.',
  },
  newPodScaleUpDelayMs: {
    flag: 'new-pod-scale-up-delay',
    type: duration,
    default: '0s',
    description: 'A younger pod buys no node.',
  },
  expendablePodsPriorityCutoff: {
    flag: 'expendable-pods-priority-cutoff',
    type: integer,
    default: '-10',
    description: 'A pod of lower priority neither buys a node nor keeps one.',
  },
  scaleUpFromZero: {
    flag: 'scale-up-from-zero',
    type: toggle,
    default: 'true',
    description: 'Scale up even when the cluster has no ready node.',
  },
  enableDynamicResourceAllocation: {
    flag: 'enable-dynamic-resource-allocation',
    type: toggle,
    default: 'true',
    description: 'Model DRA. When off, its objects are not read, and a pod with claims buys no node and keeps its own.',
  },
  maxNodesPerScaleUp: {
    flag: 'max-nodes-per-scaleup',
    type: positiveCount,
    default: '1000',
    description: 'The most nodes that one scale-up adds.',
  },
  balanceSimilarNodeGroups: {
    flag: 'balance-similar-node-groups',
    type: toggle,
    default: 'false',
    description: 'Split an increase across similar groups.',
  },
  balancingIgnoreLabels: {
    flag: 'balancing-ignore-label',
    type: names,
    description: 'Further labels in which similar groups may differ.',
  },
  balancingLabels: {
    flag: 'balancing-label',
    type: names,
    description: 'Groups are similar when these labels are equal, whatever else differs.',
  },
  memoryDifferenceRatio: {
    flag: 'memory-difference-ratio',
    type: ratio,
    default: '0.015',
    description: 'How far similar groups may differ in memory capacity.',
  },
  maxAllocatableDifferenceRatio: {
    flag: 'max-allocatable-difference-ratio',
    type: ratio,
    default: '0.05',
    description: 'How far similar groups may differ in allocatable resources.',
  },
  maxFreeDifferenceRatio: {
    flag: 'max-free-difference-ratio',
    type: ratio,
    default: '0.05',
    description: 'How far similar groups may differ in what DaemonSet and mirror pods leave free.',
  },
  startupTaints: {
    flag: 'startup-taint',
    type: names,
    formerFlags: ['ignore-taint'],
    description: 'Taint keys that a node has only while it starts.',
  },
  startupTaintPrefixes: {
    flag: 'startup-taint-prefix',
    type: names,
    description: 'Prefixes of such keys.',
  },
  statusTaints: {
    flag: 'status-taint',
    type: names,
    description: 'Taint keys that report a passing state, and that a new node will not have.',
  },
  bypassedSchedulerNames: {
    flag: 'bypassed-scheduler-names',
    type: names,
    description: "Act on these schedulers' pods before they are marked unschedulable.",
  },
  allowedSchedulerNames: {
    flag: 'allowed-scheduler-names',
    type: names,
    description: "Act only on these schedulers' pods; with none, on all.",
  },
} satisfies Partial<Fields>;

import type { Fields } from './field.js';
import { count, duration, ratio, toggle } from './value-types.js';

export const SCALE_DOWN = {
  scaleDownEnabled: {
    flag: 'scale-down-enabled',
    type: toggle,
    default: 'true',
    description: 'Remove nodes that are not needed.',
  },
  scaleDownUtilizationThreshold: {
    flag: 'scale-down-utilization-threshold',
    type: ratio,
    default: '0.5',
    description: 'A node may go when requests take no more than this share of its CPU and of its memory.',
  },
  scaleDownGpuUtilizationThreshold: {
    flag: 'scale-down-gpu-utilization-threshold',
    type: ratio,
    default: '0.5',
    description: 'A GPU node may go when requests take no more than this share of its GPUs.',
  },
  ignoreDaemonSetsUtilization: {
    flag: 'ignore-daemonsets-utilization',
    type: toggle,
    default: 'false',
    description: 'Leave DaemonSet pods out of utilization.',
  },
  ignoreMirrorPodsUtilization: {
    flag: 'ignore-mirror-pods-utilization',
    type: toggle,
    default: 'false',
    description: 'Leave mirror pods out of utilization.',
  },
  scaleDownUnneededTimeMs: {
    flag: 'scale-down-unneeded-time',
    type: duration,
    default: '10m',
    description: 'How long a ready node must be unneeded. Unless set, it adapts under `--consolidation=replace`.',
  },
  scaleDownUnreadyTimeMs: {
    flag: 'scale-down-unready-time',
    type: duration,
    default: '20m',
    description: 'How long an unready node must be unneeded, or a dead one unready before it is repaired.',
  },
  scaleDownUnreadyEnabled: {
    flag: 'scale-down-unready-enabled',
    type: toggle,
    default: 'true',
    description: 'Remove unready nodes too, and repair dead ones.',
  },
  scaleDownDelayAfterAddMs: {
    flag: 'scale-down-delay-after-add',
    type: duration,
    default: '10m',
    description:
      'Pause in scale-down after a scale-up. Unless set, it holds no empty node under `--consolidation=replace`.',
  },
  scaleDownDelayAfterDeleteMs: {
    flag: 'scale-down-delay-after-delete',
    type: duration,
    default: '0s',
    description: 'Pause in scale-down after a removal starts.',
  },
  scaleDownDelayAfterFailureMs: {
    flag: 'scale-down-delay-after-failure',
    type: duration,
    default: '3m',
    description: 'Pause in scale-down after a removal fails.',
  },
  scaleDownDelayTypeLocal: {
    flag: 'scale-down-delay-type-local',
    type: toggle,
    default: 'true',
    autoscalerDefault: 'false',
    description: 'Apply the three pauses to each group, not to the whole cluster.',
  },
  maxScaleDownParallelism: {
    flag: 'max-scale-down-parallelism',
    type: count,
    default: '10',
    formerFlags: ['max-empty-bulk-delete'],
    description: 'The most removals at once.',
  },
  maxDrainParallelism: {
    flag: 'max-drain-parallelism',
    type: count,
    default: '10',
    autoscalerDefault: '1',
    description: 'The most removals at once that have pods to evict.',
  },
  maxBulkSoftTaintCount: {
    flag: 'max-bulk-soft-taint-count',
    type: count,
    default: '10',
    description: 'The most `PreferNoSchedule` taints set or lifted in an iteration; 0 turns them off.',
  },
} satisfies Partial<Fields>;

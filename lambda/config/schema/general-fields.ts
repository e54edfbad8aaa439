import type { Fields } from './field.js';
import {
  anyText,
  choice,
  count,
  duration,
  gpuLimits,
  money,
  namedGroups,
  objectName,
  percentage,
  positiveDuration,
  range,
  scanInterval,
  tagSets,
  toggle,
} from './value-types.js';

export const GENERAL = {
  clusterName: {
    flag: 'cluster-name',
    type: anyText,
    default: '',
    description: "The cluster's name. It names the table and the default discovery tags.",
  },
  clusterKind: {
    flag: 'cluster-kind',
    type: choice('eks', 'other'),
    description:
      "Whether a group at zero gets EKS's pod limit and reservations. The construct says `other` when it has a " +
      'kubeconfig secret, else `eks`.',
  },
  dryRun: {
    flag: 'dry-run',
    type: toggle,
    default: 'false',
    description: 'Plan and log, but change nothing in the cluster or the groups.',
  },
  discovery: {
    flag: 'node-group-auto-discovery',
    type: tagSets,
    description:
      'Manage the groups that have every tag of any one set. A bare key takes any value but `false`. With no set ' +
      'and no named group, the keys are `k8s.io/cluster-autoscaler/enabled` and ' +
      '`k8s.io/cluster-autoscaler/CLUSTER`.',
  },
  explicitGroups: {
    flag: 'nodes',
    type: namedGroups,
    description:
      'Manage a group by name, whatever its tags, and keep it within these bounds. AWS still enforces the ' +
      "group's own. A named group ends the default discovery tags, but not those that are given.",
  },
  namespace: {
    flag: 'namespace',
    type: objectName,
    default: 'kube-system',
    description: "Home of the status and priority ConfigMaps, and of Cluster Autoscaler's leader lease.",
  },
  scanIntervalMs: {
    flag: 'scan-interval',
    type: scanInterval,
    default: '10s',
    description: 'Time between iterations: whole seconds under a minute, or whole minutes up to an hour.',
  },
  writeStatusConfigMap: {
    flag: 'write-status-configmap',
    type: toggle,
    default: 'true',
    description: "Publish Cluster Autoscaler's status ConfigMap.",
  },
  statusConfigMapName: {
    flag: 'status-config-map-name',
    type: objectName,
    default: 'cluster-autoscaler-status',
    description: "The status ConfigMap's name.",
  },
  leaderLeaseName: {
    flag: 'leader-elect-resource-name',
    type: objectName,
    default: 'cluster-autoscaler',
    description: "Cluster Autoscaler's leader lease. While it is fresh, Ebbtide does not act.",
  },
  pendingAlarmAfterMs: {
    flag: 'pending-alarm-after',
    type: positiveDuration,
    default: '15m',
    description: 'How long a pod may be pending before an alarm fires.',
  },
  emitPerNodeGroupMetrics: {
    flag: 'emit-per-nodegroup-metrics',
    type: toggle,
    default: 'false',
    description: "Publish each group's bounds, desired capacity, health and backoff, as five billed metrics a group.",
  },
} satisfies Partial<Fields>;

export const LIMITS = {
  maxNodesTotal: {
    flag: 'max-nodes-total',
    type: count,
    default: '0',
    description: 'The most nodes in the cluster; 0 for no limit.',
  },
  coresTotal: {
    flag: 'cores-total',
    type: range,
    default: '0:320000',
    description: "The cluster's floor and ceiling in vCPUs.",
  },
  memoryTotalGib: {
    flag: 'memory-total',
    type: range,
    default: '0:6400000',
    description: "The cluster's floor and ceiling in GiB of memory.",
  },
  gpuTotal: {
    flag: 'gpu-total',
    type: gpuLimits,
    description:
      "The cluster's floor and ceiling in GPUs of one type: a value of the node label `k8s.amazonaws.com/accelerator`, " +
      'or a resource such as `nvidia.com/gpu`.',
  },
  maxHourlyCost: {
    flag: 'max-hourly-cost',
    type: money,
    description:
      "No node is bought that could take the managed groups' instances above this cost an hour, in the currency of " +
      'their prices. None is removed for it.',
  },
  enforceNodeGroupMinSize: {
    flag: 'enforce-node-group-min-size',
    type: toggle,
    default: 'false',
    description: 'Grow a group that is below its minimum.',
  },
} satisfies Partial<Fields>;

export const HEALTH = {
  maxNodeProvisionTimeMs: {
    flag: 'max-node-provision-time',
    type: positiveDuration,
    default: '15m',
    description: 'Time for an instance to launch and register.',
  },
  maxNodeStartupTimeMs: {
    flag: 'max-node-startup-time',
    type: duration,
    default: '15m',
    description: 'Time for a registered node to become ready, and to get its late labels and resources.',
  },
  okTotalUnreadyCount: {
    flag: 'ok-total-unready-count',
    type: count,
    default: '3',
    description: 'This many unready nodes never stop scaling.',
  },
  maxTotalUnreadyPercentage: {
    flag: 'max-total-unready-percentage',
    type: percentage,
    default: '45',
    description: 'Beyond that count, scaling stops when more than this share of managed nodes is unready.',
  },
  initialNodeGroupBackoffDurationMs: {
    flag: 'initial-node-group-backoff-duration',
    type: duration,
    default: '5m',
    description: 'How long a group is passed over after a failed scale-up. It doubles with each failure.',
  },
  maxNodeGroupBackoffDurationMs: {
    flag: 'max-node-group-backoff-duration',
    type: duration,
    default: '30m',
    description: 'The longest backoff.',
  },
  nodeGroupBackoffResetTimeoutMs: {
    flag: 'node-group-backoff-reset-timeout',
    type: duration,
    default: '3h',
    description: 'Time without a failure after which the backoff starts afresh.',
  },
} satisfies Partial<Fields>;

// Generated from lambda/config/schema by `npm run generate`.
import type { Duration } from 'aws-cdk-lib';
import type { Bounds, GpuLimit, HeadroomRule, MinimumRule, NamedGroup, TagSet, Window } from './prop-values.js';

export interface SettingsProps {
  /**
   * The cluster's name. It names the table and the default discovery tags. Flag: `--cluster-name`.
   * @default - none
   */
  readonly clusterName?: string;
  /**
   * Whether a group at zero gets EKS's pod limit and reservations. The construct says `other` when it has a
   * kubeconfig secret, else `eks`. Flag: `--cluster-kind`.
   * @default - none
   */
  readonly clusterKind?: 'eks' | 'other';
  /**
   * Plan and log, but change nothing in the cluster or the groups. Flag: `--dry-run`.
   * @default false
   */
  readonly dryRun?: boolean;
  /**
   * Manage the groups that have every tag of any one set. A bare key takes any value but `false`. With no set and no
   * named group, the keys are `k8s.io/cluster-autoscaler/enabled` and `k8s.io/cluster-autoscaler/CLUSTER`. Flag:
   * `--node-group-auto-discovery`.
   * @default - none
   */
  readonly discovery?: readonly TagSet[];
  /**
   * Manage a group by name, whatever its tags, and keep it within these bounds. AWS still enforces the group's own. A
   * named group ends the default discovery tags, but not those that are given. Flag: `--nodes`.
   * @default - none
   */
  readonly explicitGroups?: readonly NamedGroup[];
  /**
   * Home of the status and priority ConfigMaps, and of Cluster Autoscaler's leader lease. Flag: `--namespace`.
   * @default kube-system
   */
  readonly namespace?: string;
  /**
   * Time between iterations: whole seconds under a minute, or whole minutes up to an hour. Flag: `--scan-interval`.
   * @default 10s
   */
  readonly scanInterval?: Duration;
  /**
   * Publish Cluster Autoscaler's status ConfigMap. Flag: `--write-status-configmap`.
   * @default true
   */
  readonly writeStatusConfigMap?: boolean;
  /**
   * The status ConfigMap's name. Flag: `--status-config-map-name`.
   * @default cluster-autoscaler-status
   */
  readonly statusConfigMapName?: string;
  /**
   * Cluster Autoscaler's leader lease. While it is fresh, Ebbtide does not act. Flag: `--leader-elect-resource-name`.
   * @default cluster-autoscaler
   */
  readonly leaderLeaseName?: string;
  /**
   * How long a pod may be pending before an alarm fires. Flag: `--pending-alarm-after`.
   * @default 15m
   */
  readonly pendingAlarmAfter?: Duration;
  /**
   * Publish each group's bounds, desired capacity, health and backoff, as five billed metrics a group. Flag:
   * `--emit-per-nodegroup-metrics`.
   * @default false
   */
  readonly emitPerNodeGroupMetrics?: boolean;
  /**
   * The most nodes in the cluster; 0 for no limit. Flag: `--max-nodes-total`.
   * @default 0
   */
  readonly maxNodesTotal?: number;
  /**
   * The cluster's floor and ceiling in vCPUs. Flag: `--cores-total`.
   * @default 0:320000
   */
  readonly coresTotal?: Bounds;
  /**
   * The cluster's floor and ceiling in GiB of memory. Flag: `--memory-total`.
   * @default 0:6400000
   */
  readonly memoryTotalGib?: Bounds;
  /**
   * The cluster's floor and ceiling in GPUs of one type: a value of the node label `k8s.amazonaws.com/accelerator`,
   * or a resource such as `nvidia.com/gpu`. Flag: `--gpu-total`.
   * @default - none
   */
  readonly gpuTotal?: readonly GpuLimit[];
  /**
   * No node is bought that could take the managed groups' instances above this cost an hour, in the currency of their
   * prices. None is removed for it. Flag: `--max-hourly-cost`.
   * @default - none
   */
  readonly maxHourlyCost?: number;
  /**
   * Grow a group that is below its minimum. Flag: `--enforce-node-group-min-size`.
   * @default false
   */
  readonly enforceNodeGroupMinSize?: boolean;
  /**
   * How a group is picked, each breaking the ties of the one before: `least-waste`, `most-pods`, `least-nodes`,
   * `priority`, `price`, `random`. Flag: `--expander`.
   * @default least-waste
   */
  readonly expanders?: readonly ('least-waste' | 'most-pods' | 'least-nodes' | 'random' | 'priority' | 'price')[];
  /**
   * A younger pod buys no node. Flag: `--new-pod-scale-up-delay`.
   * @default 0s
   */
  readonly newPodScaleUpDelay?: Duration;
  /**
   * A pod of lower priority neither buys a node nor keeps one. Flag: `--expendable-pods-priority-cutoff`.
   * @default -10
   */
  readonly expendablePodsPriorityCutoff?: number;
  /**
   * Scale up even when the cluster has no ready node. Flag: `--scale-up-from-zero`.
   * @default true
   */
  readonly scaleUpFromZero?: boolean;
  /**
   * Model DRA. When off, its objects are not read, and a pod with claims buys no node and keeps its own. Flag:
   * `--enable-dynamic-resource-allocation`.
   * @default true
   */
  readonly enableDynamicResourceAllocation?: boolean;
  /**
   * The most nodes that one scale-up adds. Flag: `--max-nodes-per-scaleup`.
   * @default 1000
   */
  readonly maxNodesPerScaleUp?: number;
  /**
   * Split an increase across similar groups. Flag: `--balance-similar-node-groups`.
   * @default false
   */
  readonly balanceSimilarNodeGroups?: boolean;
  /**
   * Further labels in which similar groups may differ. Flag: `--balancing-ignore-label`.
   * @default - none
   */
  readonly balancingIgnoreLabels?: readonly string[];
  /**
   * Groups are similar when these labels are equal, whatever else differs. Flag: `--balancing-label`.
   * @default - none
   */
  readonly balancingLabels?: readonly string[];
  /**
   * How far similar groups may differ in memory capacity. Flag: `--memory-difference-ratio`.
   * @default 0.015
   */
  readonly memoryDifferenceRatio?: number;
  /**
   * How far similar groups may differ in allocatable resources. Flag: `--max-allocatable-difference-ratio`.
   * @default 0.05
   */
  readonly maxAllocatableDifferenceRatio?: number;
  /**
   * How far similar groups may differ in what DaemonSet and mirror pods leave free. Flag:
   * `--max-free-difference-ratio`.
   * @default 0.05
   */
  readonly maxFreeDifferenceRatio?: number;
  /**
   * Taint keys that a node has only while it starts. Flag: `--startup-taint`.
   * @default - none
   */
  readonly startupTaints?: readonly string[];
  /**
   * Prefixes of such keys. Flag: `--startup-taint-prefix`.
   * @default - none
   */
  readonly startupTaintPrefixes?: readonly string[];
  /**
   * Taint keys that report a passing state, and that a new node will not have. Flag: `--status-taint`.
   * @default - none
   */
  readonly statusTaints?: readonly string[];
  /**
   * Act on these schedulers' pods before they are marked unschedulable. Flag: `--bypassed-scheduler-names`.
   * @default - none
   */
  readonly bypassedSchedulerNames?: readonly string[];
  /**
   * Act only on these schedulers' pods; with none, on all. Flag: `--allowed-scheduler-names`.
   * @default - none
   */
  readonly allowedSchedulerNames?: readonly string[];
  /**
   * Remove nodes that are not needed. Flag: `--scale-down-enabled`.
   * @default true
   */
  readonly scaleDownEnabled?: boolean;
  /**
   * A node may go when requests take no more than this share of its CPU and of its memory. Flag:
   * `--scale-down-utilization-threshold`.
   * @default 0.5
   */
  readonly scaleDownUtilizationThreshold?: number;
  /**
   * A GPU node may go when requests take no more than this share of its GPUs. Flag:
   * `--scale-down-gpu-utilization-threshold`.
   * @default 0.5
   */
  readonly scaleDownGpuUtilizationThreshold?: number;
  /**
   * Leave DaemonSet pods out of utilization. Flag: `--ignore-daemonsets-utilization`.
   * @default false
   */
  readonly ignoreDaemonSetsUtilization?: boolean;
  /**
   * Leave mirror pods out of utilization. Flag: `--ignore-mirror-pods-utilization`.
   * @default false
   */
  readonly ignoreMirrorPodsUtilization?: boolean;
  /**
   * How long a ready node must be unneeded. Unless set, it adapts under `--consolidation=replace`. Flag:
   * `--scale-down-unneeded-time`.
   * @default 10m
   */
  readonly scaleDownUnneededTime?: Duration;
  /**
   * How long an unready node must be unneeded, or a dead one unready before it is repaired. Flag:
   * `--scale-down-unready-time`.
   * @default 20m
   */
  readonly scaleDownUnreadyTime?: Duration;
  /**
   * Remove unready nodes too, and repair dead ones. Flag: `--scale-down-unready-enabled`.
   * @default true
   */
  readonly scaleDownUnreadyEnabled?: boolean;
  /**
   * Pause in scale-down after a scale-up. Unless set, it holds no empty node under `--consolidation=replace`. Flag:
   * `--scale-down-delay-after-add`.
   * @default 10m
   */
  readonly scaleDownDelayAfterAdd?: Duration;
  /**
   * Pause in scale-down after a removal starts. Flag: `--scale-down-delay-after-delete`.
   * @default 0s
   */
  readonly scaleDownDelayAfterDelete?: Duration;
  /**
   * Pause in scale-down after a removal fails. Flag: `--scale-down-delay-after-failure`.
   * @default 3m
   */
  readonly scaleDownDelayAfterFailure?: Duration;
  /**
   * Apply the three pauses to each group, not to the whole cluster. Flag: `--scale-down-delay-type-local`.
   * @default true
   */
  readonly scaleDownDelayTypeLocal?: boolean;
  /**
   * The most removals at once. Flag: `--max-scale-down-parallelism`.
   * @default 10
   */
  readonly maxScaleDownParallelism?: number;
  /**
   * The most removals at once that have pods to evict. Flag: `--max-drain-parallelism`.
   * @default 10
   */
  readonly maxDrainParallelism?: number;
  /**
   * The most `PreferNoSchedule` taints set or lifted in an iteration; 0 turns them off. Flag:
   * `--max-bulk-soft-taint-count`.
   * @default 10
   */
  readonly maxBulkSoftTaintCount?: number;
  /**
   * A young `kube-system` pod with no disruption budget keeps its node. Flag: `--skip-nodes-with-system-pods`.
   * @default true
   */
  readonly skipNodesWithSystemPods?: boolean;
  /**
   * The age at which such a pod stops keeping it. The flag is spelt as Cluster Autoscaler spells it. Flag:
   * `--blocking-system-pod-distruption-timeout`.
   * @default 1h
   */
  readonly blockingSystemPodDisruptionTimeout?: Duration;
  /**
   * A pod with a `hostPath` or an `emptyDir` on disk keeps its node. Flag: `--skip-nodes-with-local-storage`.
   * @default true
   */
  readonly skipNodesWithLocalStorage?: boolean;
  /**
   * A pod of a custom controller keeps its node. Flag: `--skip-nodes-with-custom-controller-pods`.
   * @default true
   */
  readonly skipNodesWithCustomControllerPods?: boolean;
  /**
   * A pod whose ReplicaSet or ReplicationController has fewer replicas keeps its node. Flag: `--min-replica-count`.
   * @default 0
   */
  readonly minReplicaCount?: number;
  /**
   * Move a Deployment's only pod by a rolling restart, so that its successor is Ready first. Turned off, the pod is
   * evicted, and `ebbtide rbac` leaves out the right to patch Deployments. Flag: `--restart-single-replicas`.
   * @default true
   */
  readonly restartSingleReplicas?: boolean;
  /**
   * Cordon a draining node as well as tainting it. Flag: `--cordon-node-before-terminating`.
   * @default true
   */
  readonly cordonNodeBeforeTerminating?: boolean;
  /**
   * Time for the scheduler to see the taint, before the node's pods are listed again. Flag:
   * `--node-delete-delay-after-taint`.
   * @default 5s
   */
  readonly nodeDeleteDelayAfterTaint?: Duration;
  /**
   * A cap on pods' grace periods. Without it, each pod gets all of its own. Flag: `--max-graceful-termination-sec`.
   * @default - none
   */
  readonly maxGracefulTerminationSeconds?: number;
  /**
   * How long a refused eviction is tried before the drain is given up. Flag: `--max-pod-eviction-time`.
   * @default 2m
   */
  readonly maxPodEvictionTime?: Duration;
  /**
   * Evict DaemonSet pods from a node that was empty. Flag: `--daemonset-eviction-for-empty-nodes`.
   * @default false
   */
  readonly daemonSetEvictionForEmptyNodes?: boolean;
  /**
   * Evict DaemonSet pods from a node that was drained. Flag: `--daemonset-eviction-for-occupied-nodes`.
   * @default true
   */
  readonly daemonSetEvictionForOccupiedNodes?: boolean;
  /**
   * The longest wait for a node's `delay-deletion` annotations to go. Flag: `--node-deletion-delay-timeout`.
   * @default 2m
   */
  readonly nodeDeletionDelayTimeout?: Duration;
  /**
   * The longest wait for volumes to detach. Flag: `--volume-detach-timeout`.
   * @default 2m
   */
  readonly volumeDetachTimeout?: Duration;
  /**
   * The least time from leaving the load balancers to termination. Flag: `--load-balancer-drain-time`.
   * @default 1m
   */
  readonly loadBalancerDrainTime?: Duration;
  /**
   * Time for an instance to launch and register. Flag: `--max-node-provision-time`.
   * @default 15m
   */
  readonly maxNodeProvisionTime?: Duration;
  /**
   * Time for a registered node to become ready, and to get its late labels and resources. Flag:
   * `--max-node-startup-time`.
   * @default 15m
   */
  readonly maxNodeStartupTime?: Duration;
  /**
   * This many unready nodes never stop scaling. Flag: `--ok-total-unready-count`.
   * @default 3
   */
  readonly okTotalUnreadyCount?: number;
  /**
   * Beyond that count, scaling stops when more than this share of managed nodes is unready. Flag:
   * `--max-total-unready-percentage`.
   * @default 45
   */
  readonly maxTotalUnreadyPercentage?: number;
  /**
   * How long a group is passed over after a failed scale-up. It doubles with each failure. Flag:
   * `--initial-node-group-backoff-duration`.
   * @default 5m
   */
  readonly initialNodeGroupBackoffDuration?: Duration;
  /**
   * The longest backoff. Flag: `--max-node-group-backoff-duration`.
   * @default 30m
   */
  readonly maxNodeGroupBackoffDuration?: Duration;
  /**
   * Time without a failure after which the backoff starts afresh. Flag: `--node-group-backoff-reset-timeout`.
   * @default 3h
   */
  readonly nodeGroupBackoffResetTimeout?: Duration;
  /**
   * `replace` also swaps nodes for cheaper ones, launching first. Flag: `--consolidation`.
   * @default remove
   */
  readonly consolidation?: 'remove' | 'replace';
  /**
   * A replacement must save this share of what the old nodes cost. Flag: `--min-saving-percentage`.
   * @default 10
   */
  readonly minSavingPercentage?: number;
  /**
   * Replace nodes that are older, launching first. Flag: `--max-node-age`.
   * @default - none
   */
  readonly maxNodeAge?: Duration;
  /**
   * Replace nodes whose launch template has moved on, launching first. Flag: `--replace-drifted-nodes`.
   * @default false
   */
  readonly replaceDriftedNodes?: boolean;
  /**
   * Drain on spot interruption warnings and scheduled maintenance. Turn it off to keep a termination handler. Flag:
   * `--handle-interruptions`.
   * @default true
   */
  readonly handleInterruptions?: boolean;
  /**
   * Replace a spot node that EC2 says is at risk, launching first. Flag: `--handle-rebalance-recommendations`.
   * @default false
   */
  readonly handleRebalanceRecommendations?: boolean;
  /**
   * Termination lifecycle hooks to drain for and complete. No other hook is completed. Flag: `--lifecycle-hook`.
   * @default - none
   */
  readonly lifecycleHookNames?: readonly string[];
  /**
   * Spare room in a group: `group=G,nodes=N`, or `group=G,pods=N,cpu=1,memory=2Gi`. With a window's keys, only while
   * it is open. Flag: `--headroom`.
   * @default - none
   */
  readonly headroom?: readonly HeadroomRule[];
  /**
   * A higher minimum while a window is open: `group=G,min-size=N` and the window's keys. Flag: `--scheduled-minimum`.
   * @default - none
   */
  readonly scheduledMinimums?: readonly MinimumRule[];
  /**
   * A window with no voluntary drains: `cron=0 9 * * 1-5,duration=8h,time-zone=Europe/Berlin`. The zone defaults to
   * UTC. Flag: `--no-disruption-window`.
   * @default - none
   */
  readonly noDisruptionWindows?: readonly Window[];
  /**
   * The most nodes in voluntary, manual and maintenance drains at once, as a count or a percentage of the managed,
   * started nodes. Unset, only rolls have a budget. Flag: `--disruption-budget`.
   * @default - none
   */
  readonly disruptionBudget?: number | `${number}%`;
}

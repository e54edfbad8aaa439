import type { Fields } from './field.js';
import { count, duration, toggle } from './value-types.js';

export const DRAIN = {
  skipNodesWithSystemPods: {
    flag: 'skip-nodes-with-system-pods',
    type: toggle,
    default: 'true',
    description: 'A young `kube-system` pod with no disruption budget keeps its node.',
  },
  blockingSystemPodDisruptionTimeoutMs: {
    flag: 'blocking-system-pod-distruption-timeout',
    type: duration,
    default: '1h',
    description: 'The age at which such a pod stops keeping it. The flag is spelt as Cluster Autoscaler spells it.',
  },
  skipNodesWithLocalStorage: {
    flag: 'skip-nodes-with-local-storage',
    type: toggle,
    default: 'true',
    description: 'A pod with a `hostPath` or an `emptyDir` on disk keeps its node.',
  },
  skipNodesWithCustomControllerPods: {
    flag: 'skip-nodes-with-custom-controller-pods',
    type: toggle,
    default: 'true',
    description: 'A pod of a custom controller keeps its node.',
  },
  minReplicaCount: {
    flag: 'min-replica-count',
    type: count,
    default: '0',
    description: 'A pod whose ReplicaSet or ReplicationController has fewer replicas keeps its node.',
  },
  restartSingleReplicas: {
    flag: 'restart-single-replicas',
    type: toggle,
    default: 'true',
    autoscalerDefault: 'false',
    description:
      "Move a Deployment's only pod by a rolling restart, so that its successor is Ready first. Turned off, the pod is " +
      'evicted, and `ebbtide rbac` leaves out the right to patch Deployments.',
  },
  cordonNodeBeforeTerminating: {
    flag: 'cordon-node-before-terminating',
    type: toggle,
    default: 'true',
    description: 'Cordon a draining node as well as tainting it.',
  },
  nodeDeleteDelayAfterTaintMs: {
    flag: 'node-delete-delay-after-taint',
    type: duration,
    default: '5s',
    description: "Time for the scheduler to see the taint, before the node's pods are listed again.",
  },
  maxGracefulTerminationSeconds: {
    flag: 'max-graceful-termination-sec',
    type: count,
    autoscalerDefault: '600',
    description: "A cap on pods' grace periods. Without it, each pod gets all of its own.",
  },
  maxPodEvictionTimeMs: {
    flag: 'max-pod-eviction-time',
    type: duration,
    default: '2m',
    description: 'How long a refused eviction is tried before the drain is given up.',
  },
  daemonSetEvictionForEmptyNodes: {
    flag: 'daemonset-eviction-for-empty-nodes',
    type: toggle,
    default: 'false',
    description: 'Evict DaemonSet pods from a node that was empty.',
  },
  daemonSetEvictionForOccupiedNodes: {
    flag: 'daemonset-eviction-for-occupied-nodes',
    type: toggle,
    default: 'true',
    description: 'Evict DaemonSet pods from a node that was drained.',
  },
  nodeDeletionDelayTimeoutMs: {
    flag: 'node-deletion-delay-timeout',
    type: duration,
    default: '2m',
    description: "The longest wait for a node's `delay-deletion` annotations to go.",
  },
  volumeDetachTimeoutMs: {
    flag: 'volume-detach-timeout',
    type: duration,
    default: '2m',
    autoscalerDefault: '0s',
    description: 'The longest wait for volumes to detach.',
  },
  loadBalancerDrainTimeMs: {
    flag: 'load-balancer-drain-time',
    type: duration,
    default: '1m',
    autoscalerDefault: '0s',
    description: 'The least time from leaving the load balancers to termination.',
  },
} satisfies Partial<Fields>;

import type { Pdb, Cluster, ConfigMap, Controller, Lease } from '../model/cluster.js';
import type { Deployment } from '../model/deployment.js';
import type { ResourceClaim } from '../model/devices.js';
import type { Node, NodePatch } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { Labels } from '../model/selector.js';
import type { Pvc, VolumeAttachment } from '../model/storage.js';

export interface EvictionResult {
  /** `gone` covers a pod that was replaced under the same name. `retry` is throttling, a 5xx or no reply. */
  readonly outcome: 'evicted' | 'gone' | 'refused' | 'retry';
  readonly message: string;
  /** With `retry`: the server did nothing, and asks for this long a wait. */
  readonly retryAfterMs?: number;
}

export interface RestartResult {
  /** `refused` will not change on a retry: RBAC, admission, or the Deployment is gone. Any other failure throws. */
  readonly outcome: 'patched' | 'conflict' | 'refused';
  readonly message: string;
}

/** Every controller and unfinished pod of one workload. Those of other workloads may be among them. */
export interface WorkloadObjects {
  readonly controllers: readonly Controller[];
  readonly pods: readonly Pod[];
}

export interface ClusterEvent {
  readonly subject: {
    readonly kind: 'Pod' | 'Node' | 'ConfigMap';
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
  };
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

/**
 * The Kubernetes API. A partial read throws, and only `readCluster` may use a cache. The times in what it returns are
 * corrected for an API server whose clock is behind.
 */
export interface ClusterPort {
  /** From now on, a request waits for a busy server only while the invocation has time to spare. */
  beginInvocation(timeLeftMs: () => number): void;
  readCluster(): Promise<Cluster>;
  /** The `kube-system` UID and Cluster Autoscaler's leader lease. */
  readIdentity(): Promise<{ readonly uid: string; readonly lease: Lease | undefined }>;
  readNode(name: string): Promise<Node | undefined>;
  listNodes(): Promise<readonly Node[]>;
  readPod(namespace: string, name: string): Promise<Pod | undefined>;
  listPodsOn(nodeName: string): Promise<readonly Pod[]>;
  listUnboundPods(): Promise<readonly Pod[]>;
  listPvcs(namespace: string): Promise<readonly Pvc[]>;
  /** Empty where the server has no such kind, or Ebbtide no right to list it. */
  listResourceClaims(namespace: string): Promise<readonly ResourceClaim[]>;
  listPdbs(namespace: string): Promise<readonly Pdb[]>;
  listVolumeAttachments(nodeName: string): Promise<readonly VolumeAttachment[]>;
  /** The workload of a pod that has a controller. */
  readWorkload(pod: Pod): Promise<WorkloadObjects>;
  /** Undefined when it is gone, or Ebbtide has no right to read it. */
  readDeployment(namespace: string, name: string): Promise<Deployment | undefined>;
  /** Why the admission policy that confines Ebbtide's patches of Deployments is not in force. Undefined when it is. */
  findRestartPolicyFault(): Promise<string | undefined>;
  /** In the settings' namespace, as is `writeConfigMap`. */
  readConfigMap(name: string): Promise<ConfigMap | undefined>;

  /** Sends the node's resourceVersion as a precondition. */
  patchNode(node: Node, patch: NodePatch): Promise<'patched' | 'conflict' | 'gone'>;
  /** Sends the pod's UID as a precondition. Without `gracePeriodSeconds` the pod's own grace period applies. */
  evict(pod: Pod, gracePeriodSeconds?: number): Promise<EvictionResult>;
  /** Sets or removes the pod template's `ebbtide/restarted-for`, with the resourceVersion as a precondition. */
  markRestart(deployment: Deployment, restartedFor: string | undefined): Promise<RestartResult>;
  recordEvent(event: ClusterEvent): Promise<void>;
  /** Creates or replaces the ConfigMap. */
  writeConfigMap(name: string, data: Labels, annotations?: Labels): Promise<void>;
}

import type { Pdb, Cluster, ConfigMap, Lease } from '../model/cluster.js';
import type { Node, NodePatch } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { Labels } from '../model/selector.js';
import type { Pvc, VolumeAttachment } from '../model/storage.js';

export interface EvictionResult {
  /** `gone` covers a pod that was replaced under the same name. `retry` is throttling, a 5xx or no reply. */
  readonly outcome: 'evicted' | 'gone' | 'refused' | 'retry';
  readonly message: string;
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

/** The Kubernetes API. A partial read throws, and only `readCluster` may use a cache. */
export interface ClusterPort {
  readCluster(): Promise<Cluster>;
  /** The `kube-system` UID and Cluster Autoscaler's leader lease. */
  readIdentity(): Promise<{ readonly uid: string; readonly lease: Lease | undefined }>;
  readNode(name: string): Promise<Node | undefined>;
  listNodes(): Promise<readonly Node[]>;
  listPodsOn(nodeName: string): Promise<readonly Pod[]>;
  listUnboundPods(): Promise<readonly Pod[]>;
  listPvcs(namespace: string): Promise<readonly Pvc[]>;
  listPdbs(namespace: string): Promise<readonly Pdb[]>;
  listVolumeAttachments(nodeName: string): Promise<readonly VolumeAttachment[]>;
  /** In the settings' namespace, as is `writeConfigMap`. */
  readConfigMap(name: string): Promise<ConfigMap | undefined>;

  /** Sends the node's resourceVersion as a precondition. */
  patchNode(node: Node, patch: NodePatch): Promise<'patched' | 'conflict' | 'gone'>;
  /** Sends the pod's UID as a precondition. Without `gracePeriodSeconds` the pod's own grace period applies. */
  evict(pod: Pod, gracePeriodSeconds?: number): Promise<EvictionResult>;
  recordEvent(event: ClusterEvent): Promise<void>;
  /** Creates or replaces the ConfigMap. */
  writeConfigMap(name: string, data: Labels, annotations?: Labels): Promise<void>;
}

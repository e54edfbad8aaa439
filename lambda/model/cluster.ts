import type { DeviceObjects } from './devices.js';
import type { Node } from './node.js';
import type { Owner, Pod } from './pod.js';
import type { Labels, Selector } from './selector.js';
import type { MayBeSetAside, SetAside } from './set-aside.js';
import type { Pvc, StorageClass, Volume, VolumeAttachment } from './storage.js';

export interface Namespace extends MayBeSetAside {
  readonly uid: string;
  readonly name: string;
  readonly labels: Labels;
}

export interface Pdb extends MayBeSetAside {
  readonly namespace: string;
  readonly name: string;
  readonly selector: Selector | undefined;
  readonly disruptionsAllowed: number;
  readonly currentHealthy: number;
  readonly desiredHealthy: number;
  readonly alwaysAllowsUnhealthy: boolean;
  /** The disruption controller has not seen the latest spec. */
  readonly isStale: boolean;
}

/** A ReplicaSet, ReplicationController, StatefulSet or Job. */
export interface Controller extends MayBeSetAside {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly replicas?: number;
  /** Of a StatefulSet whose ordinals do not start at 0. */
  readonly firstOrdinal?: number;
  /** A StatefulSet that creates no pod while one of a lower ordinal is not Ready. */
  readonly startsInOrder?: boolean;
  /** Of a ReplicaSet or ReplicationController: the Deployment or other controller that rolls it out. */
  readonly owner?: Owner;
  /** The replicas that this owner wants, from the `desired-replicas` annotation that it keeps on the ReplicaSet. */
  readonly ownerReplicas?: number;
  /** Annotated `ebbtide/restart: "false"`. A Deployment copies its annotations to its current ReplicaSet. */
  readonly optsOutOfRestart?: boolean;
  /** Its pod template's `ebbtide/restarted-for` annotation. */
  readonly restartedFor?: string;
}

export interface DaemonSet extends MayBeSetAside {
  readonly namespace: string;
  readonly name: string;
  /** The pod that it would start, with the tolerations that its controller adds. */
  readonly pod: Pod;
  /** Of the VPC CNI's: the two settings that change what a node offers, where it states them. */
  readonly cni?: { readonly hasPrefixDelegation?: boolean; readonly hasPodEnis?: boolean };
}

export interface ConfigMap extends MayBeSetAside {
  readonly namespace: string;
  readonly name: string;
  readonly data: Labels;
}

export interface Lease extends MayBeSetAside {
  readonly namespace: string;
  readonly name: string;
  readonly holder: string;
  readonly renewedAtMs: number;
  readonly durationMs: number;
}

export interface Cluster {
  readonly namespaces: readonly Namespace[];
  readonly nodes: readonly Node[];
  /** Finished pods are left out. */
  readonly pods: readonly Pod[];
  readonly daemonSets: readonly DaemonSet[];
  /** Undefined when they were not read, as with files that hold none: then no pod is taken for an orphan. */
  readonly controllers: readonly Controller[] | undefined;
  readonly budgets: readonly Pdb[];
  readonly claims: readonly Pvc[];
  readonly volumes: readonly Volume[];
  readonly storageClasses: readonly StorageClass[];
  readonly volumeAttachments: readonly VolumeAttachment[];
  /** Absent when they were not read, as in a cluster that shows no sign of DRA. */
  readonly devices?: DeviceObjects;
  /** Why reading them failed. */
  readonly deviceError?: string;
  /** The newest minor version of Kubernetes among the API server and the kubelets. */
  readonly minorVersion?: number;
  /** The priority expander's, when it is in use. */
  readonly configMaps: readonly ConfigMap[];
  /** Why that could not be read. `configMaps` then has the last one that was. */
  readonly priorityError?: string;
  /** Cluster Autoscaler's leader lease, when there is one. */
  readonly leases: readonly Lease[];
  /** Every object that could not be understood. Absent when there is none. */
  readonly setAside?: readonly SetAside[];
}

/** The newest release of Kubernetes 1 whose API has been checked for what bears on scheduling. */
export const NEWEST_MODELLED_MINOR_VERSION = 37;

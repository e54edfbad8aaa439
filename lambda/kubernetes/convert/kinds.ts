import type { Pdb, ConfigMap, Controller, DaemonSet, Lease, Namespace } from '../../model/cluster.js';
import type { Deployment } from '../../model/deployment.js';
import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import type { Pvc, StorageClass, Volume, VolumeAttachment } from '../../model/storage.js';
import type { ApiObject } from './api-objects.js';
import { convertController, convertDeployment } from './controllers.js';
import { convertDaemonSet } from './daemon-set.js';
import { convertCsiNode, convertNode, type CsiNode } from './node.js';
import { convertPod } from './pod.js';
import { convertPdb, convertConfigMap, convertLease, convertNamespace } from './small-kinds.js';
import * as storage from './storage.js';

/** The model type of each kind. */
export interface Converted {
  Namespace: Namespace;
  Node: Node;
  Pod: Pod;
  DaemonSet: DaemonSet;
  Deployment: Deployment;
  ReplicaSet: Controller;
  ReplicationController: Controller;
  StatefulSet: Controller;
  Job: Controller;
  PodDisruptionBudget: Pdb;
  PersistentVolumeClaim: Pvc;
  PersistentVolume: Volume;
  StorageClass: StorageClass;
  VolumeAttachment: VolumeAttachment;
  CSINode: CsiNode;
  CSIDriver: storage.CsiDriver;
  ConfigMap: ConfigMap;
  Lease: Lease;
}

export type Kind = keyof Converted;
export type ConvertedByKind = { readonly [K in Kind]?: Iterable<Converted[K]> };

interface KindEntry<Model> {
  readonly apiVersion: string;
  readonly plural: string;
  /** Throws an error that names the object when it is malformed. */
  readonly convert: (raw: ApiObject) => Model;
}

export function malformedObject(kind: string, raw: ApiObject, cause: unknown): Error {
  const name = [raw.metadata?.namespace, raw.metadata?.name ?? '(unnamed)'].filter(Boolean).join('/');
  const problem = cause instanceof Error ? cause.message : String(cause);
  return new Error(`${kind} ${name} is malformed: ${problem}`, { cause });
}

function entry<Model>(
  kind: Kind,
  apiVersion: string,
  plural: string,
  convert: (raw: ApiObject) => Model,
): KindEntry<Model> {
  return {
    apiVersion,
    plural,
    convert: (raw): Model => {
      try {
        return convert(raw);
      } catch (cause) {
        throw malformedObject(kind, raw, cause);
      }
    },
  };
}

function controllerEntry(kind: Kind, apiVersion: string, plural: string): KindEntry<Controller> {
  return entry(kind, apiVersion, plural, (raw) => convertController(kind, raw));
}

const STORAGE = 'storage.k8s.io/v1';

export const KINDS: { readonly [K in Kind]: KindEntry<Converted[K]> } = {
  Namespace: entry('Namespace', 'v1', 'namespaces', convertNamespace),
  Node: entry('Node', 'v1', 'nodes', convertNode),
  Pod: entry('Pod', 'v1', 'pods', convertPod),
  DaemonSet: entry('DaemonSet', 'apps/v1', 'daemonsets', convertDaemonSet),
  Deployment: entry('Deployment', 'apps/v1', 'deployments', convertDeployment),
  ReplicaSet: controllerEntry('ReplicaSet', 'apps/v1', 'replicasets'),
  ReplicationController: controllerEntry('ReplicationController', 'v1', 'replicationcontrollers'),
  StatefulSet: controllerEntry('StatefulSet', 'apps/v1', 'statefulsets'),
  Job: controllerEntry('Job', 'batch/v1', 'jobs'),
  PodDisruptionBudget: entry('PodDisruptionBudget', 'policy/v1', 'poddisruptionbudgets', convertPdb),
  PersistentVolumeClaim: entry('PersistentVolumeClaim', 'v1', 'persistentvolumeclaims', storage.convertPvc),
  PersistentVolume: entry('PersistentVolume', 'v1', 'persistentvolumes', storage.convertVolume),
  StorageClass: entry('StorageClass', STORAGE, 'storageclasses', storage.convertStorageClass),
  VolumeAttachment: entry('VolumeAttachment', STORAGE, 'volumeattachments', storage.convertVolumeAttachment),
  CSINode: entry('CSINode', STORAGE, 'csinodes', convertCsiNode),
  CSIDriver: entry('CSIDriver', STORAGE, 'csidrivers', storage.convertCsiDriver),
  ConfigMap: entry('ConfigMap', 'v1', 'configmaps', convertConfigMap),
  Lease: entry('Lease', 'coordination.k8s.io/v1', 'leases', convertLease),
};

export function isKind(kind: string): kind is Kind {
  return Object.hasOwn(KINDS, kind);
}

import type { Pdb, ConfigMap, Controller, DaemonSet, Lease, Namespace } from '../../model/cluster.js';
import type { Deployment } from '../../model/deployment.js';
import type {
  DeviceClass,
  DeviceTaintRule,
  ResourceClaim,
  ResourceClaimTemplate,
  ResourceSlice,
} from '../../model/devices.js';
import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import type { MayBeSetAside } from '../../model/set-aside.js';
import type { Pvc, StorageClass, Volume, VolumeAttachment } from '../../model/storage.js';
import type { ApiObject } from './api-objects.js';
import { assumeOfController, convertController, convertDeployment } from './controllers.js';
import { convertDaemonSet } from './daemon-set.js';
import {
  assumeOfDeviceTaintRule,
  convertDeviceClass,
  convertDeviceTaintRule,
  convertResourceSlice,
} from './devices.js';
import { assumeOfNode, convertCsiNode, convertNode, type CsiNode } from './node.js';
import { assumeOfPod, convertPod } from './pod.js';
import { convertResourceClaim, convertResourceClaimTemplate } from './resource-claims.js';
import { convertOrSetAside, type Converter } from './salvage.js';
import {
  assumeOfLease,
  assumeOfPdb,
  convertPdb,
  convertConfigMap,
  convertLease,
  convertNamespace,
} from './small-kinds.js';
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
  DeviceClass: DeviceClass;
  ResourceSlice: ResourceSlice;
  ResourceClaim: ResourceClaim;
  ResourceClaimTemplate: ResourceClaimTemplate;
  DeviceTaintRule: DeviceTaintRule;
  ConfigMap: ConfigMap;
  Lease: Lease;
}

export type Kind = keyof Converted;
export type ConvertedByKind = { readonly [K in Kind]?: Iterable<Converted[K]> };

interface KindEntry<Model> {
  readonly apiVersion: string;
  readonly plural: string;
  /** An object that cannot be understood is set aside. */
  readonly convert: (raw: ApiObject) => Model;
}

function entry<Model extends MayBeSetAside>(
  kind: Kind,
  apiVersion: string,
  plural: string,
  convert: Converter<Model>['convert'],
  caution: Omit<Converter<Model>, 'convert'> = {},
): KindEntry<Model> {
  const converter = { convert, ...caution };
  return { apiVersion, plural, convert: (raw) => convertOrSetAside(kind, raw, converter) };
}

function controllerEntry(kind: Kind, apiVersion: string, plural: string): KindEntry<Controller> {
  return entry(kind, apiVersion, plural, (raw) => convertController(kind, raw), { assume: assumeOfController });
}

const UNKNOWN = '(unknown)';
const DRA = 'resource.k8s.io/v1';
const STORAGE = 'storage.k8s.io/v1';

export const KINDS: { readonly [K in Kind]: KindEntry<Converted[K]> } = {
  Namespace: entry('Namespace', 'v1', 'namespaces', convertNamespace),
  Node: entry('Node', 'v1', 'nodes', convertNode, { assume: assumeOfNode }),
  Pod: entry('Pod', 'v1', 'pods', convertPod, { assume: assumeOfPod }),
  DaemonSet: entry('DaemonSet', 'apps/v1', 'daemonsets', convertDaemonSet),
  Deployment: entry('Deployment', 'apps/v1', 'deployments', convertDeployment, {
    assume: () => ({ startsSuccessorFirst: false }),
  }),
  ReplicaSet: controllerEntry('ReplicaSet', 'apps/v1', 'replicasets'),
  ReplicationController: controllerEntry('ReplicationController', 'v1', 'replicationcontrollers'),
  StatefulSet: controllerEntry('StatefulSet', 'apps/v1', 'statefulsets'),
  Job: controllerEntry('Job', 'batch/v1', 'jobs'),
  PodDisruptionBudget: entry('PodDisruptionBudget', 'policy/v1', 'poddisruptionbudgets', convertPdb, {
    assume: assumeOfPdb,
  }),
  PersistentVolumeClaim: entry('PersistentVolumeClaim', 'v1', 'persistentvolumeclaims', storage.convertPvc),
  PersistentVolume: entry('PersistentVolume', 'v1', 'persistentvolumes', storage.convertVolume, {
    assume: storage.assumeOfVolume,
  }),
  StorageClass: entry('StorageClass', STORAGE, 'storageclasses', storage.convertStorageClass, {
    required: { provisioner: UNKNOWN },
  }),
  VolumeAttachment: entry('VolumeAttachment', STORAGE, 'volumeattachments', storage.convertVolumeAttachment, {
    required: { spec: { nodeName: UNKNOWN, attacher: UNKNOWN } },
  }),
  CSINode: entry('CSINode', STORAGE, 'csinodes', convertCsiNode),
  CSIDriver: entry('CSIDriver', STORAGE, 'csidrivers', storage.convertCsiDriver),
  DeviceClass: entry('DeviceClass', DRA, 'deviceclasses', convertDeviceClass),
  ResourceSlice: entry('ResourceSlice', DRA, 'resourceslices', convertResourceSlice, {
    required: { spec: { driver: UNKNOWN, pool: { name: UNKNOWN } } },
  }),
  ResourceClaim: entry('ResourceClaim', DRA, 'resourceclaims', convertResourceClaim),
  ResourceClaimTemplate: entry('ResourceClaimTemplate', DRA, 'resourceclaimtemplates', convertResourceClaimTemplate),
  DeviceTaintRule: entry('DeviceTaintRule', DRA, 'devicetaintrules', convertDeviceTaintRule, {
    assume: assumeOfDeviceTaintRule,
  }),
  ConfigMap: entry('ConfigMap', 'v1', 'configmaps', convertConfigMap),
  Lease: entry('Lease', 'coordination.k8s.io/v1', 'leases', convertLease, { assume: assumeOfLease }),
};

export function isKind(kind: string): kind is Kind {
  return Object.hasOwn(KINDS, kind);
}

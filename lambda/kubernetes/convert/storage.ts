import type { NodeSelectorTerm } from '../../model/selector.js';
import type { Pvc, CsiVolume, StorageClass, Volume, VolumeAttachment } from '../../model/storage.js';
import { convertResources } from './amounts.js';
import type * as Api from './api-objects.js';
import { ebsVolume, migratedAffinity, migratedProvisioner } from './ebs-migration.js';
import * as field from './fields.js';
import { Interner } from './interner.js';
import { convertNodeSelector, convertRequirement, convertSelector } from './selectors.js';

const BETA_CLASS = 'volume.beta.kubernetes.io/storage-class';
const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const DEFAULT_CLASS = [
  'storageclass.kubernetes.io/is-default-class',
  'storageclass.beta.kubernetes.io/is-default-class',
];

const sharedTerms = new Interner<readonly NodeSelectorTerm[]>();

export interface CsiDriver {
  readonly name: string;
  /** The scheduler consults its CSIStorageCapacity objects. */
  readonly publishesCapacity: boolean;
}

export function convertPvc(raw: Api.ApiPvc): Pvc {
  const { spec, status } = raw;
  const annotations = field.labelsOf(raw.metadata?.annotations, 'metadata.annotations');
  const volumeName = field.optionalTextOf(spec?.volumeName, 'spec.volumeName');
  const owner = field.controllerOf(raw);
  return {
    uid: field.uidOf(raw),
    namespace: field.namespaceOf(raw),
    name: field.nameOf(raw),
    volumeName,
    isBound: volumeName !== undefined && (BIND_COMPLETED in annotations || status?.phase !== 'Pending'),
    isLost: status?.phase === 'Lost',
    isDeleting: field.deletionMsOf(raw) !== undefined,
    selectedNodeName: annotations[SELECTED_NODE],
    selector: convertSelector(spec?.selector),
    ownerUid: owner && (owner.uid ?? `${field.namespaceOf(raw)}/${owner.name ?? ''}`),
    storageClassName: annotations[BETA_CLASS] ?? spec?.storageClassName ?? undefined,
    accessModes: field.listOf(spec?.accessModes, 'spec.accessModes'),
    bytes: convertResources(spec?.resources?.requests).storage ?? 0,
    isBlock: spec?.volumeMode === 'Block',
    attributesClassName: field.optionalTextOf(spec?.volumeAttributesClassName, 'spec.volumeAttributesClassName'),
  };
}

function csiOf({ spec }: Api.ApiVolume): CsiVolume | undefined {
  if (spec?.awsElasticBlockStore) return ebsVolume(field.textOf(spec.awsElasticBlockStore.volumeID, 'volumeID'));
  if (!spec?.csi) return undefined;
  return {
    driver: field.textOf(spec.csi.driver, 'spec.csi.driver'),
    handle: field.textOf(spec.csi.volumeHandle, 'spec.csi.volumeHandle'),
  };
}

export function convertVolume(raw: Api.ApiVolume): Volume {
  const { spec, status } = raw;
  const labels = field.labelsOf(raw.metadata?.labels, 'metadata.labels');
  const nodeAffinity = convertNodeSelector(spec?.nodeAffinity?.required);
  const claimRef = field.mappingOf(spec?.claimRef, 'spec.claimRef');
  return {
    name: field.nameOf(raw),
    labels,
    nodeAffinity: nodeAffinity && sharedTerms.intern(nodeAffinity),
    csi: csiOf(raw),
    migrated: spec?.awsElasticBlockStore ? { nodeAffinity: migratedAffinity(nodeAffinity, labels) } : undefined,
    claimRef: claimRef && {
      namespace: claimRef.namespace ?? 'default',
      name: claimRef.name ?? '',
      uid: field.optionalTextOf(claimRef.uid, 'spec.claimRef.uid'),
    },
    isAvailable: (status?.phase ?? 'Available') === 'Available',
    isDeleting: field.deletionMsOf(raw) !== undefined,
    storageClassName: raw.metadata?.annotations?.[BETA_CLASS] ?? spec?.storageClassName ?? '',
    accessModes: field.listOf(spec?.accessModes, 'spec.accessModes'),
    bytes: convertResources(spec?.capacity).storage ?? 0,
    isBlock: spec?.volumeMode === 'Block',
    attributesClassName: field.optionalTextOf(spec?.volumeAttributesClassName, 'spec.volumeAttributesClassName'),
  };
}

export function convertStorageClass(raw: Api.ApiStorageClass): StorageClass {
  const topologies = field.mapList(raw.allowedTopologies, 'allowedTopologies', (term) => ({
    labels: field.mapList(term.matchLabelExpressions, 'matchLabelExpressions', (expression) =>
      convertRequirement({ ...expression, operator: 'In' }),
    ),
    fields: field.NONE,
  }));
  return {
    name: field.nameOf(raw),
    provisioner: migratedProvisioner(field.textOf(raw.provisioner, 'provisioner')),
    isDefault: DEFAULT_CLASS.some((key) => raw.metadata?.annotations?.[key] === 'true'),
    waitsForFirstConsumer: raw.volumeBindingMode === 'WaitForFirstConsumer',
    allowedTopologies: topologies.length === 0 ? undefined : topologies,
  };
}

export function convertVolumeAttachment({ spec }: Api.ApiVolumeAttachment): VolumeAttachment {
  return {
    nodeName: field.textOf(spec?.nodeName, 'spec.nodeName'),
    driver: field.textOf(spec?.attacher, 'spec.attacher'),
    volumeName: field.optionalTextOf(spec?.source?.persistentVolumeName, 'spec.source.persistentVolumeName'),
  };
}

export function convertCsiDriver(raw: Api.ApiCsiDriver): CsiDriver {
  return { name: field.nameOf(raw), publishesCapacity: raw.spec?.storageCapacity === true };
}

import type { NodeSelectorTerm } from '../../model/selector.js';
import type { MayBeSetAside } from '../../model/set-aside.js';
import type { Pvc, CsiVolume, StorageClass, Volume, VolumeAttachment } from '../../model/storage.js';
import { storageBytesOf } from './amounts.js';
import type * as Api from './api-objects.js';
import { ebsVolume, migratedAffinity, migratedProvisioner } from './ebs-migration.js';
import * as field from './fields.js';
import { Interner } from './interner.js';
import type { UnreadFields } from './salvage.js';
import { convertNodeSelector, convertRequirement, convertSelector } from './selectors.js';

const BETA_CLASS = 'volume.beta.kubernetes.io/storage-class';
const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const DEFAULT_CLASS = [
  'storageclass.kubernetes.io/is-default-class',
  'storageclass.beta.kubernetes.io/is-default-class',
];
const CLAIM_PHASES = ['Pending', 'Bound', 'Lost'] as const;
const ACCESS_MODES = ['ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod'] as const;
const VOLUME_MODES = ['Filesystem', 'Block'] as const;
const BINDING_MODES = ['Immediate', 'WaitForFirstConsumer'] as const;

const sharedTerms = new Interner<readonly NodeSelectorTerm[]>();

export interface CsiDriver extends MayBeSetAside {
  readonly name: string;
  /** The scheduler consults its CSIStorageCapacity objects. */
  readonly publishesCapacity: boolean;
  /** The scheduler keeps the pods that use it off nodes where it is not registered. */
  readonly isRequiredOnNode: boolean;
}

function classNameOf(raw: Api.ApiPvc | Api.ApiVolume): string | undefined {
  const name = field.annotationOf(raw, BETA_CLASS) ?? raw.spec?.storageClassName ?? undefined;
  return name === undefined ? undefined : field.stringOf(name, 'spec.storageClassName');
}

function isBlock({ spec }: Api.ApiPvc | Api.ApiVolume): boolean {
  return field.optionalOneOf(spec?.volumeMode, 'spec.volumeMode', VOLUME_MODES) === 'Block';
}

export function convertPvc(raw: Api.ApiPvc): Pvc {
  const { spec, status } = raw;
  const phase = field.optionalOneOf(status?.phase, 'status.phase', CLAIM_PHASES);
  const volumeName = field.optionalTextOf(spec?.volumeName, 'spec.volumeName');
  const owner = field.controllerOf(raw);
  return {
    uid: field.uidOf(raw),
    namespace: field.namespaceOf(raw),
    name: field.nameOf(raw),
    volumeName,
    isBound:
      volumeName !== undefined && (raw.metadata?.annotations?.[BIND_COMPLETED] !== undefined || phase !== 'Pending'),
    isLost: phase === 'Lost',
    isDeleting: field.deletionMsOf(raw) !== undefined,
    selectedNodeName: field.annotationOf(raw, SELECTED_NODE),
    selector: convertSelector(spec?.selector),
    ownerUid: owner && (owner.uid ?? `${field.namespaceOf(raw)}/${owner.name ?? ''}`),
    storageClassName: classNameOf(raw),
    accessModes: field.mapList(spec?.accessModes, 'spec.accessModes', (mode) =>
      field.oneOf(mode, 'an access mode', ACCESS_MODES),
    ),
    bytes: storageBytesOf(spec?.resources?.requests),
    isBlock: isBlock(raw),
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
    storageClassName: classNameOf(raw) ?? '',
    accessModes: field.mapList(spec?.accessModes, 'spec.accessModes', (mode) => field.textOf(mode, 'an access mode')),
    bytes: storageBytesOf(spec?.capacity),
    isBlock: isBlock(raw),
    attributesClassName: field.optionalTextOf(spec?.volumeAttributesClassName, 'spec.volumeAttributesClassName'),
  };
}

/** A volume whose affinity was not read may exist on one node only. */
export function assumeOfVolume(unread: UnreadFields): Partial<Volume> {
  return unread.has('spec.nodeAffinity') ? { nodeAffinity: [] } : {};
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
    waitsForFirstConsumer:
      field.optionalOneOf(raw.volumeBindingMode, 'volumeBindingMode', BINDING_MODES) === 'WaitForFirstConsumer',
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
  return {
    name: field.nameOf(raw),
    publishesCapacity: raw.spec?.storageCapacity === true,
    isRequiredOnNode: raw.spec?.preventPodSchedulingIfMissing === true,
  };
}

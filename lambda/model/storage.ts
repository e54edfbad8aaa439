import type { Labels, NodeSelectorTerm, Selector } from './selector.js';
import type { MayBeSetAside } from './set-aside.js';

export const EBS_DRIVER = 'ebs.csi.aws.com';
export const EBS_ZONE_LABEL = 'topology.ebs.csi.aws.com/zone';

/** What a claim asks for and a volume offers. */
export interface StorageTerms extends MayBeSetAside {
  /** Absent on a claim that leaves it to the default class. */
  readonly storageClassName?: string;
  readonly accessModes: readonly string[];
  readonly bytes: number;
  readonly isBlock: boolean;
  readonly attributesClassName?: string;
}

export interface Pvc extends StorageTerms {
  readonly uid: string;
  readonly namespace: string;
  readonly name: string;
  readonly volumeName?: string;
  readonly isBound: boolean;
  readonly isLost: boolean;
  readonly isDeleting: boolean;
  /** `volume.kubernetes.io/selected-node`, which lingers once the claim is bound. */
  readonly selectedNodeName?: string;
  /** Narrows the existing volumes that it may bind to. */
  readonly selector?: Selector;
  /** The UID of its controller: for a generic ephemeral volume, the pod. */
  readonly ownerUid?: string;
}

/** A volume as its CSI driver knows it, which is how attach limits count. */
export interface CsiVolume {
  readonly driver: string;
  readonly handle: string;
}

export interface Volume extends StorageTerms {
  readonly name: string;
  readonly labels: Labels;
  readonly nodeAffinity: readonly NodeSelectorTerm[] | undefined;
  /** Also set for an in-tree EBS volume, which the CSI driver serves. */
  readonly csi?: CsiVolume;
  /** Set for an in-tree EBS volume: its topology as the CSI driver labels nodes. */
  readonly migrated?: { readonly nodeAffinity: readonly NodeSelectorTerm[] | undefined };
  readonly claimRef?: { readonly namespace: string; readonly name: string; readonly uid?: string };
  readonly isAvailable: boolean;
  readonly isDeleting: boolean;
}

export interface StorageClass extends MayBeSetAside {
  readonly name: string;
  readonly provisioner: string;
  readonly isDefault: boolean;
  readonly waitsForFirstConsumer: boolean;
  readonly allowedTopologies: readonly NodeSelectorTerm[] | undefined;
}

export interface VolumeAttachment extends MayBeSetAside {
  readonly nodeName: string;
  readonly driver: string;
  readonly volumeName?: string;
}

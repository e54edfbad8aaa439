import type { Labels, NodeSelectorTerm } from './selector.js';

export interface Claim {
  readonly namespace: string;
  readonly name: string;
  readonly volumeName?: string;
  readonly isBound: boolean;
  readonly storageClassName?: string;
  /** `volume.kubernetes.io/selected-node`, which lingers once the claim is bound. */
  readonly selectedNodeName?: string;
  readonly accessModes: readonly string[];
}

export interface Volume {
  readonly name: string;
  readonly labels: Labels;
  readonly nodeAffinity: readonly NodeSelectorTerm[] | undefined;
  readonly csi?: { readonly driver: string; readonly handle: string };
}

export interface StorageClass {
  readonly name: string;
  readonly provisioner: string;
  readonly waitsForFirstConsumer: boolean;
  readonly allowedTopologies: readonly NodeSelectorTerm[] | undefined;
}

export interface VolumeAttachment {
  readonly nodeName: string;
  readonly driver: string;
  readonly volumeName?: string;
}

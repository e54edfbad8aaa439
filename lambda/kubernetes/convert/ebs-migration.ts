import type { Labels, NodeSelectorTerm, Requirement } from '../../model/selector.js';
import { type CsiVolume, EBS_DRIVER, EBS_ZONE_LABEL } from '../../model/storage.js';
import { ZONE_LABEL } from '../../model/well-known.js';

const BETA_ZONE_LABEL = 'failure-domain.beta.kubernetes.io/zone';
const MIGRATED_KEYS = new Map([
  [ZONE_LABEL, EBS_ZONE_LABEL],
  [BETA_ZONE_LABEL, EBS_ZONE_LABEL],
  ['failure-domain.beta.kubernetes.io/region', 'topology.kubernetes.io/region'],
]);

/** An in-tree volume ID is `vol-123` or `aws://zone/vol-123`. */
export function ebsVolume(volumeId: string): CsiVolume {
  return { driver: EBS_DRIVER, handle: volumeId.slice(volumeId.lastIndexOf('/') + 1) };
}

export function migratedProvisioner(provisioner: string): string {
  return provisioner === 'kubernetes.io/aws-ebs' ? EBS_DRIVER : provisioner;
}

/** Moves the zone to the CSI driver's label. It is taken from the node affinity, or else from the volume's labels. */
export function migratedAffinity(
  terms: readonly NodeSelectorTerm[] | undefined,
  volumeLabels: Labels,
): readonly NodeSelectorTerm[] | undefined {
  const renamed = terms?.map(({ labels, fields }) => ({
    labels: labels.map((requirement) => ({
      ...requirement,
      key: MIGRATED_KEYS.get(requirement.key) ?? requirement.key,
    })),
    fields,
  }));
  const zones = volumeLabels[ZONE_LABEL] ?? volumeLabels[BETA_ZONE_LABEL];
  const namesZone = renamed?.some(({ labels }) => labels.some(({ key }) => key === EBS_ZONE_LABEL));
  if (zones === undefined || namesZone) return renamed;
  const inZones: Requirement = { key: EBS_ZONE_LABEL, operator: 'In', values: zones.split('__') };
  return (renamed ?? [{ labels: [], fields: [] }]).map(({ labels, fields }) => ({
    labels: [...labels, inZones],
    fields,
  }));
}

import type { Node } from '../../model/node.js';
import type { Volume } from '../../model/storage.js';
import { ZONE_LABEL } from '../../model/well-known.js';
import type { PodVolumes } from '../volumes/catalog.js';
import type { StaticFilter } from './filter.js';
import { describeLabel } from './wording.js';

const REGION_LABEL = 'topology.kubernetes.io/region';
/** Each zonal label of a volume, with the newer label that a node may have instead. */
const ZONAL_LABELS = [
  { key: ZONE_LABEL, successor: ZONE_LABEL },
  { key: REGION_LABEL, successor: REGION_LABEL },
  { key: 'failure-domain.beta.kubernetes.io/zone', successor: ZONE_LABEL },
  { key: 'failure-domain.beta.kubernetes.io/region', successor: REGION_LABEL },
];

interface ZoneConflict {
  readonly volume: Volume;
  readonly key: string;
}

function findZoneConflict(volumes: PodVolumes, node: Node): ZoneConflict | undefined {
  // A node with none of the labels is taken to be in a cluster with one zone.
  if (volumes.bound.length === 0 || !ZONAL_LABELS.some(({ key }) => key in node.labels)) return undefined;
  for (const { volume, isEphemeral } of volumes.bound) {
    if (isEphemeral) continue;
    for (const { key, successor } of ZONAL_LABELS) {
      const allowed = volume.labels[key]?.split('__');
      if (allowed === undefined || allowed.includes('')) continue;
      if (!allowed.includes(node.labels[key] ?? node.labels[successor] ?? '')) return { volume, key };
    }
  }
  return undefined;
}

export const volumeZone: StaticFilter<ZoneConflict> = {
  isForVolumes: true,
  reads: [],
  find: ({ volumes }, node) => findZoneConflict(volumes, node),
  describe: ({ volume, key }, _state, { node }) => ({
    reason: 'VolumeZone',
    message: `the volume ${volume.name} is in ${volume.labels[key] ?? ''}, and the node has ${describeLabel(node, key)}`,
    remedy: 'Add a group where the volume is, or move the data.',
  }),
};

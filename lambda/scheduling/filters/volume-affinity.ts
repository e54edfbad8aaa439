import { podKey } from '../../model/pod.js';
import { isReachable } from '../volumes/binding.js';
import type { BoundPvc } from '../volumes/catalog.js';
import type { StaticFilter } from './filter.js';
import { describeTerms } from './wording.js';

export const volumeAffinity: StaticFilter<BoundPvc> = {
  isForVolumes: true,
  reads: [],
  find: ({ volumes }, node) => volumes.bound.find(({ volume }) => !isReachable(volume, node)),
  describe: ({ pvc, volume }) => ({
    reason: 'VolumeNodeAffinity',
    message:
      `the volume ${volume.name} of the claim ${podKey(pvc)} needs a node with ` +
      describeTerms((volume.migrated ?? volume).nodeAffinity),
    remedy: 'Add a group where the volume is, or move the data.',
  }),
};

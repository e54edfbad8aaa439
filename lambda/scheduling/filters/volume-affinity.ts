import type { Node } from '../../model/node.js';
import { podKey } from '../../model/pod.js';
import { isReachable } from '../volumes/binding.js';
import type { BoundClaim, PodVolumes } from '../volumes/catalog.js';
import type { Filter } from './filter.js';
import { describeTerms } from './wording.js';

export function findUnreachableVolume(volumes: PodVolumes, node: Node): BoundClaim | undefined {
  return volumes.bound.find(({ volume }) => !isReachable(volume, node));
}

export const volumeAffinity: Filter<BoundClaim> = {
  find: ({ volumes }, node) => findUnreachableVolume(volumes, node),
  describe: ({ claim, volume }) => ({
    reason: 'VolumeNodeAffinity',
    message:
      `the volume ${volume.name} of the claim ${podKey(claim)} needs a node with ` +
      describeTerms((volume.migrated ?? volume).nodeAffinity),
    remedy: 'Add a group where the volume is, or move the data.',
  }),
};

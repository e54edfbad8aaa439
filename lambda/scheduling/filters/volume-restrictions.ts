// The two checks of kube-scheduler's VolumeRestrictions plugin.
import { podKey, type InlineDisk, type Pod } from '../../model/pod.js';
import type { Pvc } from '../../model/storage.js';
import type { Filter } from './filter.js';

export const readWriteOncePod: Filter<Pvc> = {
  isForVolumes: true,
  find: ({ volumes, storage }) => volumes.exclusive.find((pvc) => storage.isInUse(pvc)),
  describe: (pvc) => ({
    reason: 'ClaimInUse',
    message: `the ReadWriteOncePod claim ${podKey(pvc)} is used by another pod`,
    remedy: 'Wait for that pod to end, or give this one a claim of its own.',
  }),
};

function conflict(left: InlineDisk, right: InlineDisk): boolean {
  return left.id === right.id && !(left.isShareable && right.isShareable);
}

export const diskConflicts: Filter<{ readonly wanted: InlineDisk; readonly holder: Pod }> = {
  isForVolumes: true,
  find: ({ pod }, _node, nodeInfo) => {
    for (const wanted of pod.needs.inlineDisks) {
      const held = nodeInfo.placements.find((other) =>
        other.pod.needs.inlineDisks.some((disk) => conflict(disk, wanted)),
      );
      if (held !== undefined) return { wanted, holder: held.pod };
    }
    return undefined;
  },
  describe: ({ wanted, holder }) => ({
    reason: 'DiskConflict',
    message: `${wanted.id} is mounted on the node by ${podKey(holder)}`,
    remedy: 'Give each pod a disk of its own.',
  }),
};

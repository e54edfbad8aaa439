import { type InlineDisk, type Pod, podKey } from '../../model/pod.js';
import type { Filter } from './filter.js';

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

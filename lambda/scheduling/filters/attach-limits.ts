import type { CsiVolume } from '../../model/storage.js';
import type { NodeInfo } from '../node-info.js';
import { handlesOf } from '../volumes/volume-state.js';
import type { Filter, CycleState } from './filter.js';

/** Returns how many of the driver's volumes the node would have with the pod, or zero if the pod adds none. */
function countWith({ pod, volumes, storage }: CycleState, nodeInfo: NodeInfo, driver: string): number {
  const used = storage.handlesOn(nodeInfo, driver);
  const added = new Set(handlesOf(volumes.attachable, driver).filter((handle) => !used.has(handle)));
  if (added.size === 0) return 0;
  // The scheduler counts a pending pod's volume twice on a node where it is still attached. The replacement of a bound
  // pod is scheduled after the volume has been detached.
  const isReplacement = pod.nodeName !== undefined;
  const lingering = handlesOf(storage.unusedAttachmentsOn(nodeInfo.node.name), driver).filter(
    (handle) => !used.has(handle) && (!isReplacement || !added.has(handle)),
  );
  return used.size + new Set(lingering).size + added.size;
}

export const attachLimits: Filter<CsiVolume> = {
  isForVolumes: true,
  find: (state, node, nodeInfo) =>
    state.volumes.attachable.find(({ driver }) => {
      const limit = node.attachLimits[driver];
      return limit !== undefined && countWith(state, nodeInfo, driver) > limit;
    }),
  describe: ({ driver }, state, nodeInfo) => ({
    reason: 'VolumeAttachLimit',
    message:
      `the pod would bring the node to ${countWith(state, nodeInfo, driver)} volumes of ${driver}, ` +
      `and it can attach ${nodeInfo.node.attachLimits[driver]}`,
    remedy: 'Mount fewer volumes, or add a group whose instances can attach more.',
  }),
};

import type { CsiVolume } from '../../model/storage.js';
import type { Host } from '../host.js';
import type { Filter, Subject } from './filter.js';

function handlesOf(volumes: readonly CsiVolume[], driver: string): string[] {
  return volumes.filter((volume) => volume.driver === driver).map(({ handle }) => handle);
}

/** The driver's volumes on the node with the pod there, or zero if the pod brings no new one. */
function countWith({ pod, volumes, storage }: Subject, host: Host, driver: string): number {
  const used = new Set<string>();
  for (const other of host.placements) {
    for (const volume of storage.catalog.of(other.pod).attachable)
      if (volume.driver === driver) used.add(volume.handle);
  }
  const added = new Set(handlesOf(volumes.attachable, driver).filter((handle) => !used.has(handle)));
  if (added.size === 0) return 0;
  // The scheduler counts a pending pod's volume twice where it is still attached. A replacement comes later than that.
  const isReplacement = pod.nodeName !== undefined;
  for (const handle of handlesOf(storage.lingeringOn(host.node.name), driver)) {
    if (!isReplacement || !added.has(handle)) used.add(handle);
  }
  return used.size + added.size;
}

export const attachLimits: Filter<CsiVolume> = {
  find: (subject, node, host) =>
    subject.volumes.attachable.find(({ driver }) => {
      const limit = node.attachLimits[driver];
      return limit !== undefined && countWith(subject, host, driver) > limit;
    }),
  describe: ({ driver }, subject, host) => ({
    reason: 'VolumeAttachLimit',
    message:
      `the pod would bring the node to ${String(countWith(subject, host, driver))} volumes of ${driver}, ` +
      `and it can attach ${String(host.node.attachLimits[driver])}`,
    remedy: 'Mount fewer volumes, or add a group whose instances can attach more.',
  }),
};

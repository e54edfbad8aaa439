import { podKey } from '../../model/pod.js';
import type { Claim } from '../../model/storage.js';
import type { Filter } from './filter.js';

export const readWriteOncePod: Filter<Claim> = {
  isForVolumes: true,
  find: ({ volumes, storage }) => volumes.exclusive.find((pvc) => storage.isInUse(pvc)),
  describe: (pvc) => ({
    reason: 'ClaimInUse',
    message: `the ReadWriteOncePod claim ${podKey(pvc)} is used by another pod`,
    remedy: 'Wait for that pod to end, or give this one a claim of its own.',
  }),
};

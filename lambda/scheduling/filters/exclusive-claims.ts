import { podKey } from '../../model/pod.js';
import type { Claim } from '../../model/storage.js';
import type { Filter } from './filter.js';

export const exclusiveClaims: Filter<Claim> = {
  find: ({ volumes, storage }) => volumes.exclusive.find((claim) => storage.isInUse(claim)),
  describe: (claim) => ({
    reason: 'ClaimInUse',
    message: `the ReadWriteOncePod claim ${podKey(claim)} is used by another pod`,
    remedy: 'Wait for that pod to end, or give this one a claim of its own.',
  }),
};

import { formatDuration } from '../../../model/duration.js';
import type { Method } from '../command.js';
import { proposeRenewals } from '../proposals.js';

export const expiry: Method = (state, candidates) => {
  const { settings, nowMs } = state.cluster;
  const { maxNodeAgeMs } = settings;
  if (maxNodeAgeMs === undefined) return [];
  const expired = candidates.filter(({ view }) => nowMs - view.node.createdAtMs >= maxNodeAgeMs);
  return proposeRenewals(state, expired, 'max-age', `The node is older than ${formatDuration(maxNodeAgeMs)}.`);
};

import { formatDuration } from '../../../model/time.js';
import { proposeRenewals, type Method } from '../command.js';

export const expiry: Method = (state, candidates) => {
  const { settings, nowMs } = state.cluster;
  const { maxNodeAgeMs } = settings;
  if (maxNodeAgeMs === undefined) return [];
  const expired = candidates.filter(({ view }) => nowMs - view.node.createdAtMs >= maxNodeAgeMs);
  return proposeRenewals(state, expired, 'max-age', `The node is older than ${formatDuration(maxNodeAgeMs)}.`);
};

import { inRemovalOrder, proposeRemoval, type Method } from '../command.js';

/** Removes nodes that have workload, and are at or below the utilization threshold. */
export const underUse: Method = (state, candidates) =>
  inRemovalOrder(
    state,
    candidates.filter(({ isEmpty }) => !isEmpty),
  ).map(proposeRemoval);

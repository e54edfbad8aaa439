import { inRemovalOrder, proposeRemoval, type Method } from '../command.js';

/** Removes nodes that have no workload. */
export const emptiness: Method = (state, candidates) =>
  inRemovalOrder(state, candidates)
    .filter(({ isEmpty }) => isEmpty)
    .map(proposeRemoval);

import { inRemovalOrder, proposeRemoval, type Method } from '../command.js';

/** Removes nodes at or below the utilization threshold, whose pods fit elsewhere. */
export const underUse: Method = (state, candidates) =>
  inRemovalOrder(state, candidates)
    .filter(({ isEmpty }) => !isEmpty)
    .map(proposeRemoval);

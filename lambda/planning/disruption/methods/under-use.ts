import { inRemovalOrder, proposeRemoval, type Method } from '../command.js';

/** Removes nodes at or below the utilization threshold. Empty ones that `emptiness` kept to take pods come last. */
export const underUse: Method = (state, candidates) =>
  inRemovalOrder(state, candidates)
    .sort((a, b) => Number(a.isEmpty) - Number(b.isEmpty))
    .map(proposeRemoval);

import { proposeRenewals, type Method } from '../command.js';

export const drift: Method = (state, candidates) => {
  if (!state.cluster.settings.replaceDriftedNodes) return [];
  const outdated = candidates.filter(({ view }) => view.instance.isOutdated);
  return proposeRenewals(state, outdated, 'drift', "The group's launch settings have moved on.");
};

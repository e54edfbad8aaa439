import type { PlanState } from '../../state/plan-state.js';
import type { Candidate } from '../candidates.js';
import { proposeRenewals, type Command, type Method } from '../command.js';

export function proposeDriftRenewals(state: PlanState, candidates: readonly Candidate[]): Command[] {
  const outdated = candidates.filter(({ view }) => view.instance.isOutdated);
  return proposeRenewals(state, outdated, 'drift', "The group's launch settings have moved on.");
}

export const drift: Method = (state, candidates) =>
  state.cluster.settings.replaceDriftedNodes ? proposeDriftRenewals(state, candidates) : [];

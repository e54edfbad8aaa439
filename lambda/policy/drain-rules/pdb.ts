import type { Budget } from '../../model/cluster.js';
import { finding } from '../../model/finding.js';
import type { Pod } from '../../model/pod.js';
import type { Rule, RuleContext } from './rule.js';

/** The budget whose allowance the Eviction API would spend on this pod. */
export function chargedPdb(pod: Pod, { pdbsOf }: RuleContext): Budget | undefined {
  const [budget] = pod.phase === 'Pending' ? [] : pdbsOf(pod);
  if (!budget || pod.isReady) return budget;
  const isUndisrupted = budget.desiredHealthy > 0 && budget.currentHealthy >= budget.desiredHealthy;
  return budget.alwaysAllowsUnhealthy || isUndisrupted ? undefined : budget;
}

export const overlappingPdbsRule: Rule = (pod, { pdbsOf }) => {
  const budgets = pod.phase === 'Pending' ? [] : pdbsOf(pod);
  if (budgets.length < 2) return undefined;
  const message = `The Eviction API refuses a pod under several budgets: ${budgets.map(({ name }) => name).join(', ')}.`;
  return finding('OverlappingPdbs', message, 'Narrow their selectors so that only one matches.');
};

export const pdbRule: Rule = (pod, context) => {
  const budget = chargedPdb(pod, context);
  if (!budget || (budget.disruptionsAllowed > 0 && !budget.isStale)) return undefined;
  const state = budget.isStale ? 'has not been processed yet' : 'allows no disruption';
  return finding(
    'NotEnoughPdb',
    `Its disruption budget ${budget.name} ${state}.`,
    'Add healthy replicas, or loosen the budget.',
  );
};

import type { Pdb } from '../../model/cluster.js';
import { finding } from '../../model/finding.js';
import type { Pod } from '../../model/pod.js';
import type { Rule, RuleContext } from './rule.js';

export const NOT_ENOUGH_PDB = 'NotEnoughPdb';

/** The budget whose allowance the Eviction API would spend on this pod. */
export function chargedPdb(pod: Pod, { pdbsOf }: RuleContext): Pdb | undefined {
  const [pdb] = pod.phase === 'Pending' ? [] : pdbsOf(pod);
  if (!pdb || pod.isReady) return pdb;
  const isUndisrupted = pdb.desiredHealthy > 0 && pdb.currentHealthy >= pdb.desiredHealthy;
  return pdb.alwaysAllowsUnhealthy || isUndisrupted ? undefined : pdb;
}

export const overlappingPdbsRule: Rule = (pod, { pdbsOf }) => {
  const pdbs = pod.phase === 'Pending' ? [] : pdbsOf(pod);
  if (pdbs.length < 2) return undefined;
  const message = `The Eviction API refuses a pod under several budgets: ${pdbs.map(({ name }) => name).join(', ')}.`;
  return finding('OverlappingPdbs', message, 'Narrow their selectors so that only one matches.');
};

export const pdbRule: Rule = (pod, context) => {
  const pdb = chargedPdb(pod, context);
  if (!pdb || (pdb.disruptionsAllowed > 0 && !pdb.isStale)) return undefined;
  const state = pdb.isStale ? 'has not been processed yet' : 'allows no disruption';
  return finding(
    NOT_ENOUGH_PDB,
    `Its disruption budget ${pdb.name} ${state}.`,
    'Add healthy replicas, or loosen the budget.',
  );
};

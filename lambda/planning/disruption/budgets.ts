import type { Finding } from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { ZONE_BALANCE } from '../../policy/zone-balance.js';
import type { ManagedNode } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';

export function objectionsTo(
  { cluster, budgets }: PlanState,
  managed: ManagedNode,
  isSwappedInGroup = false,
): { blockers: Blocker[]; holds: Finding[] } {
  const limit = budgets.holdOn(managed);
  const holds = [...cluster.holds, ...(limit ? [limit] : [])];
  if (holds.length === 0 && !isSwappedInGroup && budgets.wouldUnbalance(managed)) holds.push(ZONE_BALANCE);
  return { blockers: budgets.blockersOn(managed), holds };
}

import { COST_UNKNOWN, finding, MAX_HOURLY_COST } from '../../model/finding.js';
import type { Notice } from '../../model/plan.js';
import type { ClusterState } from '../state/cluster-state.js';
import { CostCap } from '../state/cost-cap.js';
import { isScalable } from '../state/groups.js';

const REACHED = finding(
  MAX_HOURLY_COST,
  'No group has room for a node under --max-hourly-cost, so none is bought, not even to replace another. None is removed for the cap.',
  'Raise --max-hourly-cost, or run less.',
);

/** What `--max-hourly-cost` holds back. Minimums, headroom and swaps have no verdict of their own to say so. */
export function costCapNotices(cluster: ClusterState): Notice[] {
  const cap = CostCap.of(cluster);
  if (!cap) return [];
  const scalable = cluster.groups.filter(isScalable);
  const reasons = scalable.map((group) => cap.limitOn(group, 1, 0)?.reason);
  const unpriced =
    cap.unpriced.length > 0 ? cap.unpriced : scalable.filter((_, index) => reasons[index] === COST_UNKNOWN);
  const notices = unpriced.map((group): Notice => ({
    ...cap.unknownCostOf(group),
    severity: 'warning',
    group: group.name,
  }));
  const isReached = reasons.includes(MAX_HOURLY_COST) && !reasons.includes(undefined);
  return isReached ? [...notices, { ...REACHED, severity: 'warning' }] : notices;
}

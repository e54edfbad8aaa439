import { hasTaint } from '../../model/node-marks.js';
import type { Plan } from '../../model/plan.js';
import { CANDIDATE_TAINT } from '../../model/well-known.js';
import type { ClusterState } from '../state/cluster-state.js';
import { isManaged } from '../state/nodes.js';

/** Steers new pods away from the nodes to keep clear, a few changes an iteration. */
export function planSoftTaints(cluster: ClusterState, isKeptClear: (nodeName: string) => boolean): Plan['softTaints'] {
  const budget = cluster.settings.maxBulkSoftTaintCount;
  const nodes = cluster.nodes
    .filter((view) => isManaged(view) && view.condition !== 'draining' && view.condition !== 'leaving')
    .map(({ node }) => ({
      name: node.name,
      has: hasTaint(node, CANDIDATE_TAINT),
      wants: budget > 0 && isKeptClear(node.name),
    }));
  // With the budget at 0 the feature is off, and what it left behind still has to go.
  const remove = nodes.filter(({ has, wants }) => has && !wants).slice(0, Math.max(budget, 1));
  const add = nodes.filter(({ has, wants }) => wants && !has).slice(0, Math.max(0, budget - remove.length));
  return { add: add.map(({ name }) => name), remove: remove.map(({ name }) => name) };
}

import type { Memory } from '../../model/memory.js';
import { hasTaint } from '../../model/node-marks.js';
import type { Plan } from '../../model/plan.js';
import { CANDIDATE_TAINT } from '../../model/well-known.js';
import { isManaged } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';

/** Steers new pods away from unneeded, surplus, spare and queued nodes, a few changes an iteration. */
export function planSoftTaints(
  state: PlanState,
  unneededSinceMs: Memory['unneededSinceMs'],
  surplus: ReadonlySet<string>,
): Plan['softTaints'] {
  const limit = state.cluster.settings.maxBulkSoftTaintCount;
  const nodes = state.cluster.nodes
    .filter(isManaged)
    .filter(({ condition }) => condition !== 'draining' && condition !== 'leaving')
    .map(({ node, instance, record }) => ({
      name: node.name,
      has: hasTaint(node, CANDIDATE_TAINT),
      wants:
        limit > 0 &&
        (instance.id in unneededSinceMs ||
          surplus.has(node.name) ||
          state.spare.has(node.name) ||
          record?.phase === 'queued'),
    }));
  // A limit of 0 turns the taints off, and those that are left still have to go.
  const remove = nodes.filter(({ has, wants }) => has && !wants).slice(0, Math.max(limit, 1));
  const add = nodes
    .filter(({ name, has, wants }) => wants && !has && !state.drains.has(name))
    .slice(0, Math.max(0, limit - remove.length));
  return { add: add.map(({ name }) => name), remove: remove.map(({ name }) => name) };
}

import { hasTaint } from '../../model/node-marks.js';
import type { NodeRemoval } from '../../model/plan.js';
import { needsEviction } from '../../model/pod.js';
import { isPending, removalIdOf } from '../../model/record.js';
import { DELETION_TAINT } from '../../model/well-known.js';
import type { ClusterState } from '../state/cluster-state.js';
import { isManaged, type ManagedNode } from '../state/nodes.js';
import { removalOf } from './command.js';

export function isAdopted({ condition, record }: ManagedNode): boolean {
  return condition === 'draining' && record?.phase !== 'draining';
}

export function planAdoptions({ nodes, nowMs }: ClusterState): NodeRemoval[] {
  const message = 'The node has a deletion taint and no record.';
  return nodes
    .filter(isManaged)
    .filter(isAdopted)
    .map((view) => removalOf(view, 'adopted', removalIdOf(view.instance.id, nowMs), message));
}

/** A cordon shows that the hook's owner is draining the node. */
function isLeftUndrained({ instance, node, pods, record }: ManagedNode): boolean {
  return (
    instance.lifecycleState === 'Terminating:Wait' &&
    (record === undefined || record.phase === 'cancelled' || isPending(record)) &&
    !node.isCordoned &&
    !hasTaint(node, DELETION_TAINT) &&
    pods.some(needsEviction)
  );
}

/** Drains the instances that AWS holds under someone else's lifecycle hook. That hook is left to its owner to complete. */
export function planHookDrains({ nodes, settings, nowMs }: ClusterState): NodeRemoval[] {
  if (!settings.handleInterruptions) return [];
  const message = 'AWS holds its instance under a lifecycle hook, and will terminate it.';
  return nodes
    .filter(isManaged)
    .filter(isLeftUndrained)
    .map((view) => removalOf(view, 'lifecycle-hook', removalIdOf(view.instance.id, nowMs), message));
}

import { asRestored } from '../../model/node-marks.js';
import type { Taint } from '../../model/taint.js';
import type { ClusterState } from '../state/cluster-state.js';
import { lastingTaints } from '../state/taints.js';
import { hasTaintKey } from '../state/templates/evidence.js';
import type { Candidate } from './candidates.js';

/** An instance that a warm pool reuses keeps its Node, so every scale-up could get the one that someone has closed to pods. */
export function isUnfitForReuse({ settings, snapshot }: ClusterState, { view, group }: Candidate): boolean {
  if (!group.group.reusesInstances) return false;
  const { isCordoned, taints, createdAtMs } = asRestored(view.node);
  const usualTaints = group.template?.nodeTemplate.taints ?? taints;
  const isAdded = ({ key, effect }: Taint): boolean => effect !== 'PreferNoSchedule' && !hasTaintKey(usualTaints, key);
  // Where something closes every new node, replacing them would never shrink the group.
  const isSuccessor = snapshot.records.some(
    (record) =>
      record.isUnfitForReuse &&
      record.group === group.name &&
      createdAtMs > record.createdAtMs &&
      createdAtMs < (record.closedAtMs ?? Infinity) + group.options.maxNodeProvisionTimeMs,
  );
  return !isSuccessor && (isCordoned || lastingTaints(taints, settings).some(isAdded));
}

import { counted, WAIT, WORK_LIMIT } from '../../model/finding.js';
import type { NodeVerdict, Notice, PodVerdict } from '../../model/plan.js';

export function deferredAmong(
  pods: readonly PodVerdict[],
  nodes: readonly NodeVerdict[],
): { podCount: number; nodeCount: number } {
  return {
    podCount: pods.filter(({ outcome }) => outcome === 'deferred').length,
    nodeCount: nodes.filter(({ holds }) => holds.some(({ reason }) => reason === WORK_LIMIT)).length,
  };
}

/** Says what the work limit left to later iterations. */
export function deferralNotices(pods: readonly PodVerdict[], nodes: readonly NodeVerdict[]): Notice[] {
  const { podCount, nodeCount } = deferredAmong(pods, nodes);
  const left = [podCount > 0 && counted(podCount, 'pending pod'), nodeCount > 0 && counted(nodeCount, 'node')].filter(
    Boolean,
  );
  if (left.length === 0) return [];
  const message = `The plan reached its work limit, and left ${left.join(' and ')} to later iterations.`;
  const remedy = podCount > 0 ? 'If this lasts, delete the pending pods that can never run.' : WAIT;
  return [{ severity: 'warning', reason: WORK_LIMIT, message, remedy }];
}

import { counted, finding, findingsAmong, type Finding } from '../../../model/finding.js';
import { isKubeletReady, type Node } from '../../../model/node.js';
import type { Blocker } from '../../../model/plan.js';
import { isTerminating, isWorkload, podKey } from '../../../model/pod.js';
import { matchesNodeTerms } from '../../../model/selector.js';
import type { Volume } from '../../../model/storage.js';
import { SECOND_MS } from '../../../model/time.js';
import { HOSTNAME_LABEL } from '../../../model/well-known.js';
import { annotationRule } from '../../../policy/drain-rules/annotation.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { isMember } from '../../state/nodes.js';
import type { PlanState } from '../../state/plan-state.js';
import type { Candidate } from '../candidates.js';
import type { Command, Method } from '../command.js';
import { repairBackoff, repairsOf } from '../repair-backoff.js';

/** So many unready nodes point to the network or the control plane, which new machines would not mend. */
const MAX_UNREADY_PERCENTAGE = 20;
const REGISTRATION_MS = 5 * SECOND_MS;

/** A node registers as not Ready, so a later change shows that it has been Ready since. */
function hasDiedYoung(node: Node): boolean {
  return !isKubeletReady(node) && node.readyChangedAtMs > node.createdAtMs + REGISTRATION_MS;
}

function tooManyUnready({ nodes }: ClusterState): Finding | false {
  const managed = nodes.filter(isMember);
  const unready = managed.filter(
    ({ node, condition, isReady }) => !isReady && (condition !== 'starting' || hasDiedYoung(node)),
  ).length;
  const message = `${counted(unready, 'managed node')} of ${managed.length} are unready, so none is repaired.`;
  return (
    unready > Math.ceil((MAX_UNREADY_PERCENTAGE * managed.length) / 100) &&
    finding('TooManyUnready', message, 'Look for a cause that they share, or remove them with `ebbtide drain`.')
  );
}

/** Whether another node with the same labels, but for those that name this one, could not reach the volume. */
function isLocalTo({ nodeAffinity }: Volume, { name, labels }: Node): boolean {
  const twinLabels = Object.entries(labels).map(
    ([key, value]) => [key, key === HOSTNAME_LABEL || value === name ? '#twin' : value] as const,
  );
  return nodeAffinity !== undefined && !matchesNodeTerms(nodeAffinity, Object.fromEntries(twinLabels), '#twin');
}

/** Kubernetes starts to delete a dead node's pods after five minutes. They hold the repair all the same. */
function dataBlockers({ view: { node, pods } }: Candidate, { cluster, simulation }: PlanState): Blocker[] {
  return pods.filter(isWorkload).flatMap((pod) => {
    const volume = simulation.boundVolumesOf(pod).find((each) => !each.isEphemeral && isLocalTo(each.volume, node))
      ?.volume.name;
    const remedy = 'Save the data, then remove the node with `ebbtide drain`.';
    return findingsAmong([
      volume !== undefined && finding('LocalVolume', `Its volume ${volume} exists only on this node.`, remedy),
      isTerminating(pod) && annotationRule(pod, cluster.rules),
    ]).map((found) => ({ pod: podKey(pod), ...found }));
  });
}

/** Terminates nodes whose kubelet has stopped reporting Ready, the longest dead first. */
export const repair: Method = (state, candidates) => {
  const { cluster } = state;
  const dead = candidates.filter(({ view }) => !isKubeletReady(view.node));
  const tooMany = dead.length > 0 && tooManyUnready(cluster);
  return dead
    .sort((a, b) => a.view.node.readyChangedAtMs - b.view.node.readyChangedAtMs)
    .map((candidate): Command => {
      const { view, group } = candidate;
      return {
        cause: 'repair',
        candidates: [candidate],
        message: 'The node is not Ready, and has not recovered.',
        blockers: dataBlockers(candidate, state),
        holds: findingsAmong([tooMany, repairBackoff(view.node, repairsOf(group, cluster), cluster.nowMs)]),
      };
    });
};

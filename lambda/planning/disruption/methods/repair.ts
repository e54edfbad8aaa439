import { counted, finding, findingsAmong, type Finding } from '../../../model/finding.js';
import { isKubeletReady, type Node } from '../../../model/node.js';
import type { Blocker } from '../../../model/plan.js';
import { isTerminating, isWorkload, podKey, type Pod } from '../../../model/pod.js';
import { matchesNodeTerms } from '../../../model/selector.js';
import { HOSTNAME_LABEL } from '../../../model/well-known.js';
import { annotationRule } from '../../../policy/drain-rules/annotation.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { isManaged } from '../../state/nodes.js';
import type { Candidate } from '../candidates.js';
import type { Command, Method } from '../command.js';
import { repairBackoff, repairsOf } from '../repair-backoff.js';

/** So many unready nodes point to the network or the control plane, which new machines would not mend. */
const MAX_UNREADY_PERCENTAGE = 20;

function tooManyUnready({ nodes }: ClusterState): Finding | false {
  const managed = nodes.filter(isManaged).filter(({ condition }) => condition !== 'parked' && condition !== 'leaving');
  const unready = managed.filter(({ condition, isReady }) => !isReady && condition !== 'starting').length;
  const message = `${counted(unready, 'managed node')} of ${managed.length} are unready, so none is repaired.`;
  return (
    unready > Math.ceil((MAX_UNREADY_PERCENTAGE * managed.length) / 100) &&
    finding('TooManyUnready', message, 'Look for a cause that they share, or remove them with `ebbtide drain`.')
  );
}

/** The pod's bound volumes that exist on this node alone. */
function localVolumesOf(pod: Pod, node: Node, { snapshot }: ClusterState): string[] {
  const { claims, volumes } = snapshot.cluster;
  const bound = pod.claims
    .filter(({ isEphemeral }) => !isEphemeral)
    .map(({ name }) => claims.find((pvc) => pvc.namespace === pod.namespace && pvc.name === name)?.volumeName);
  const nodeKeys = Object.keys(node.labels).filter((key) => key === HOSTNAME_LABEL || node.labels[key] === node.name);
  const twinLabels = { ...node.labels, ...Object.fromEntries(nodeKeys.map((key) => [key, '#twin'])) };
  return volumes
    .filter(
      ({ name, nodeAffinity }) =>
        bound.includes(name) && nodeAffinity && !matchesNodeTerms(nodeAffinity, twinLabels, '#twin'),
    )
    .map(({ name }) => name);
}

/** Kubernetes starts to delete a dead node's pods after five minutes. They hold the repair all the same. */
function dataBlockers({ view: { node, pods } }: Candidate, cluster: ClusterState): Blocker[] {
  return pods.filter(isWorkload).flatMap((pod) => {
    const [volume] = localVolumesOf(pod, node, cluster);
    const remedy = 'Save the data, then remove the node with `ebbtide drain`.';
    return findingsAmong([
      volume !== undefined && finding('LocalVolume', `Its volume ${volume} exists only on this node.`, remedy),
      isTerminating(pod) && annotationRule(pod, cluster.rules),
    ]).map((found) => ({ pod: podKey(pod), ...found }));
  });
}

/** Terminates nodes whose kubelet has stopped reporting Ready, the longest dead first. */
export const repair: Method = ({ cluster }, candidates) => {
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
        blockers: dataBlockers(candidate, cluster),
        holds: findingsAmong([tooMany, repairBackoff(view.node, repairsOf(group, cluster), cluster.nowMs)]),
      };
    });
};

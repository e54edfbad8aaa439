import { finding, type Finding } from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { needsEviction, podKey, toleratesDeletionTaint, type Pod } from '../../model/pod.js';
import { foundBlocker, lastDrainOf, type Cancellation } from '../../model/record.js';
import { DELETION_TAINT, RESTART_ANNOTATION } from '../../model/well-known.js';
import { mayBeRestarted, RESTART_FAILED } from '../../policy/restarts.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { ManagedNode } from '../state/nodes.js';

const POD_COMES_BACK = finding(
  'PodComesBack',
  "It tolerates the deletion taint, and such a pod came back to the node during the node's last drain.",
  `Narrow its tolerations, so that they leave out ${DELETION_TAINT}.`,
);

function lessonFor(
  pod: Pod,
  { hasPodReturned, workload, message }: Cancellation,
  cluster: ClusterState,
): Finding | undefined {
  if (hasPodReturned) return toleratesDeletionTaint(pod) ? POD_COMES_BACK : undefined;
  const own = cluster.rules.workloadOf(pod);
  if (!own || own.name !== workload || !mayBeRestarted(own, cluster.settings)) return undefined;
  const remedy = `Give it a second replica, or annotate it ${RESTART_ANNOTATION}: "false" to have its pod evicted.`;
  return finding(RESTART_FAILED, message, remedy);
}

/** What the node's last drain found out, and another would only find out again at the pods' cost. */
export function learnedBlockers(cluster: ClusterState, { record, pods }: ManagedNode): Blocker[] {
  const cancellation = lastDrainOf(record)?.cancellation;
  if (!cancellation || !foundBlocker(cancellation)) return [];
  return pods.filter(needsEviction).flatMap((pod) => {
    const lesson = lessonFor(pod, cancellation, cluster);
    return lesson ? { pod: podKey(pod), ...lesson } : [];
  });
}

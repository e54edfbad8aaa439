import type { PodVerdict } from '../../model/plan.js';
import { podKey } from '../../model/pod.js';
import { SECOND_MS } from '../../model/time.js';
import { fitsNodes } from '../../scheduling/explain.js';
import type { PodDecisions } from '../provisioning/pod-decisions.js';
import type { ClusterState } from '../state/cluster-state.js';

export function podVerdicts(
  { podsByNode, snapshot, nowMs }: ClusterState,
  decisions: PodDecisions,
  shouldExplain: boolean,
): PodVerdict[] {
  const pods = podsByNode.get(undefined) ?? [];
  const fitting = shouldExplain ? fitsNodes(snapshot.cluster, pods) : undefined;
  return pods
    .map((pod) => {
      const decision = decisions.get(pod);
      if (!decision) throw new Error(`The plan says nothing of the pod ${podKey(pod)}.`);
      const pendingSeconds = Math.max(0, Math.floor((nowMs - pod.createdAtMs) / SECOND_MS));
      return {
        pod: podKey(pod),
        uid: pod.uid,
        ...decision,
        pendingSeconds,
        fitsNodes: fitting?.get(pod.uid)?.toSorted(),
      };
    })
    .sort((a, b) => (a.pod < b.pod ? -1 : 1));
}

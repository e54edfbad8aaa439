import { finding, type Finding } from '../../model/finding.js';
import { isActive } from '../../model/group.js';
import type { ClusterMemory } from '../../model/memory.js';
import { changedCluster, clusterUidOf, paused, rivalAutoscaler, WRONG_CLUSTER } from '../../policy/stand-down.js';
import type { ClusterState } from './cluster-state.js';

/** The cluster is taken for the right one only once an instance has been matched to a Node in it. */
export function rememberCluster({ snapshot, memory, groups, nowMs }: ClusterState): ClusterMemory {
  const known = memory.cluster.identity ?? { firstContactAtMs: nowMs };
  const isMatched = groups.some(({ managedNodes }) => managedNodes.length > 0);
  return known.uid === undefined && isMatched ? { ...known, uid: clusterUidOf(snapshot) } : known;
}

function unmatchedCluster({ snapshot, settings, nowMs }: ClusterState, identity: ClusterMemory): Finding | undefined {
  const latestLaunchMs = Math.min(identity.firstContactAtMs, nowMs - settings.maxNodeProvisionTimeMs);
  const longRunning = snapshot.groups
    .flatMap(({ instances }) => instances)
    .find((instance) => isActive(instance) && (snapshot.machines[instance.id]?.launchedAtMs ?? nowMs) < latestLaunchMs);
  if (!longRunning) return undefined;
  return finding(
    WRONG_CLUSTER,
    `No instance of the groups is a Node of this cluster, although ${longRunning.id} has been running for long.`,
    'Check that the cluster name or kubeconfig and the discovery tags mean the same cluster.',
  );
}

/** Why the plan must not be acted on, if there is a reason. */
export function standDownOf(cluster: ClusterState, identity: ClusterMemory): Finding | undefined {
  const { snapshot, settings, nowMs } = cluster;
  const lease = snapshot.cluster.leases.find(({ name }) => name === settings.leaderLeaseName);
  return (
    (identity.uid === undefined
      ? unmatchedCluster(cluster, identity)
      : changedCluster(identity.uid, clusterUidOf(snapshot))) ??
    rivalAutoscaler(lease, snapshot.readAtMs ?? nowMs) ??
    (snapshot.pause?.scope === 'all' ? paused(snapshot.pause) : undefined)
  );
}

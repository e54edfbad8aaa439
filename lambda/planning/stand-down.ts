import type { Lease } from '../model/cluster.js';
import { finding, type Finding } from '../model/finding.js';
import { isActive } from '../model/group.js';
import type { ClusterMemory } from '../model/memory.js';
import type { Pause, Snapshot } from '../model/snapshot.js';
import { isoTime, MINUTE_MS } from '../model/time.js';
import type { Survey } from './survey/survey.js';

export const WRONG_CLUSTER = 'WrongCluster';

export function clusterUidOf({ cluster }: Snapshot): string | undefined {
  return cluster.namespaces.find(({ name }) => name === 'kube-system')?.uid;
}

/** The cluster is taken for the right one only once an instance has been matched to a Node in it. */
export function rememberCluster({ snapshot, memory, groups, nowMs }: Survey): ClusterMemory {
  const known = memory.cluster.identity ?? { firstContactAtMs: nowMs };
  const isMatched = groups.some(({ members }) => members.length > 0);
  return known.uid === undefined && isMatched ? { ...known, uid: clusterUidOf(snapshot) } : known;
}

export function changedCluster(knownUid: string, seenUid: string | undefined): Finding | undefined {
  if (seenUid === knownUid) return undefined;
  return finding(
    WRONG_CLUSTER,
    `This is not the cluster that Ebbtide has been scaling: the kube-system UID is ${seenUid ?? 'missing'}, not ${knownUid}.`,
    'Point Ebbtide at the right cluster. If the cluster was rebuilt, run `ebbtide resume --new-cluster`.',
  );
}

function unmatchedCluster({ snapshot, settings, nowMs }: Survey, identity: ClusterMemory): Finding | undefined {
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

/** A Cluster Autoscaler that is only restarting must not let Ebbtide in. */
const RESTART_ALLOWANCE_MS = MINUTE_MS;

export function rivalAutoscaler(lease: Lease | undefined, nowMs: number): Finding | undefined {
  if (!lease || lease.holder === '' || nowMs > lease.renewedAtMs + lease.durationMs + RESTART_ALLOWANCE_MS)
    return undefined;
  return finding(
    'OtherAutoscaler',
    `Cluster Autoscaler is running: ${lease.holder} holds the lease ${lease.namespace}/${lease.name}.`,
    'Scale its Deployment to zero to let Ebbtide take over.',
  );
}

export function paused({ scope, sinceMs, reason }: Pause): Finding {
  const what = scope === 'all' ? 'Ebbtide' : 'Scale-down';
  const why = reason === '' ? '' : ` (${reason})`;
  return finding('Paused', `${what} has been paused since ${isoTime(sinceMs)}${why}.`, 'Run `ebbtide resume`.');
}

/** Why the plan must not be acted on, if there is a reason. */
export function standDownOf(survey: Survey, identity: ClusterMemory): Finding | undefined {
  const { snapshot, settings, nowMs } = survey;
  const lease = snapshot.cluster.leases.find(({ name }) => name === settings.leaderLeaseName);
  return (
    (identity.uid === undefined
      ? unmatchedCluster(survey, identity)
      : changedCluster(identity.uid, clusterUidOf(snapshot))) ??
    rivalAutoscaler(lease, snapshot.readAtMs ?? nowMs) ??
    (snapshot.pause?.scope === 'all' ? paused(snapshot.pause) : undefined)
  );
}

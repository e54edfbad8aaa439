import type { Settings } from '../config/settings.js';
import type { ClusterMemory, Memory } from '../model/memory.js';
import type { Plan, PodVerdict } from '../model/plan.js';
import { podKey } from '../model/pod.js';
import type { Snapshot } from '../model/snapshot.js';
import { isoTime } from '../model/time.js';
import { WRONG_CLUSTER } from '../policy/stand-down.js';
import { fitsNodes } from '../scheduling/explain.js';
import { decide, type Decisions } from './decisions.js';
import { timerStartMs } from './disruption/candidates.js';
import { noteHeadroomLosses } from './disruption/headroom-losses.js';
import { planAdoptions } from './disruption/running-drains.js';
import { planSoftTaints } from './disruption/soft-taints.js';
import { planUnregisteredRemovals, planWithdrawals } from './provisioning/failed-launches.js';
import { verdictOf } from './provisioning/pod-decisions.js';
import { readClusterState, type ClusterState } from './state/cluster-state.js';
import { indexInput } from './state/input.js';
import { PlanState } from './state/plan-state.js';
import { rememberCluster, standDownOf } from './state/stand-down.js';
import { groupVerdict } from './verdicts/groups.js';
import { nodeVerdicts } from './verdicts/nodes.js';
import { noticesOf } from './verdicts/notices.js';
import { scaleUpsOf } from './verdicts/scale-ups.js';

function podVerdicts(cluster: ClusterState, { verdicts }: Decisions, shouldExplain: boolean): PodVerdict[] {
  const pods = cluster.podsByNode.get(undefined) ?? [];
  const fitting = shouldExplain ? fitsNodes(cluster.snapshot.cluster, pods) : undefined;
  return pods
    .map((pod) => {
      const verdict = verdicts.get(pod);
      if (!verdict) throw new Error(`The plan says nothing of the pod ${podKey(pod)}.`);
      return verdictOf(pod, verdict, cluster.nowMs, fitting?.get(pod.uid)?.toSorted());
    })
    .sort((a, b) => (a.pod < b.pod ? -1 : 1));
}

/** Only what was observed. What is then done is added by whoever does it, so a dry run records no action. */
function nextMemory(
  cluster: ClusterState,
  identity: ClusterMemory,
  plan: Plan,
  { assessments, purchases }: Decisions,
): Memory {
  const timed = cluster.settings.consolidation === 'replace' ? assessments : [];
  return {
    cluster: { identity },
    groups: noteHeadroomLosses(cluster, plan.scaleUps),
    instances: cluster.instanceMemory,
    unneededSinceMs: Object.fromEntries(
      assessments.flatMap(({ managed, unneededSinceMs }) =>
        unneededSinceMs === undefined ? [] : [[managed.instance.id, unneededSinceMs]],
      ),
    ),
    underUsedSinceMs: Object.fromEntries(
      timed.map(({ managed }) => [managed.instance.id, timerStartMs(cluster, 'underUsedSinceMs', managed)]),
    ),
    purchases,
    reported: cluster.memory.reported,
  };
}

function byNode<Entry extends { readonly node: string }>(entries: readonly Entry[]): Map<string, Entry> {
  return new Map(entries.map((entry) => [entry.node, entry]));
}

/** Pure: the same arguments give the same plan. */
export function makePlan(
  snapshot: Snapshot,
  memory: Memory,
  settings: Settings,
  nowMs: number,
  options: { readonly explain?: boolean } = {},
): { plan: Plan; memory: Memory } {
  const cluster = readClusterState(indexInput(snapshot, memory, settings, nowMs));
  const identity = rememberCluster(cluster);
  const standDown = standDownOf(cluster, identity);
  const state = new PlanState(cluster);
  const decisions = decide(state);
  const { assessments, drains, replacements } = decisions;
  const cancelledDrains = [...state.cancelledDrains.values()];

  const removals = byNode([...drains, ...replacements]);
  const unneeded = new Set(
    assessments.filter(({ unneededSinceMs }) => unneededSinceMs !== undefined).map(({ managed }) => managed.node.name),
  );
  const softTaints = planSoftTaints(cluster, (name) => unneeded.has(name) || state.spare.has(name));
  const mayRemoveUnregistered = identity.uid !== undefined && snapshot.pause === undefined;
  const plan: Plan = {
    plannedAt: isoTime(nowMs),
    standDown,
    scaleUps: scaleUpsOf(state),
    drains,
    cancelledDrains,
    replacements,
    adoptions: planAdoptions(cluster),
    unregisteredRemovals: mayRemoveUnregistered ? planUnregisteredRemovals(cluster) : [],
    withdrawals: planWithdrawals(cluster),
    softTaints: { ...softTaints, add: softTaints.add.filter((name) => !removals.has(name)) },
    health: { isHealthy: cluster.isHealthy, counts: cluster.counts },
    groups: cluster.groups.map(groupVerdict),
    nodes: nodeVerdicts(state, {
      assessments: new Map(assessments.map((assessment) => [assessment.managed.node.name, assessment])),
      removals,
      cancellations: byNode(cancelledDrains),
    }),
    pods: podVerdicts(cluster, decisions, options.explain ?? false),
    notices: noticesOf(cluster),
  };
  // What another cluster shows must not be remembered as this one's.
  const isElsewhere = standDown?.reason === WRONG_CLUSTER;
  return {
    plan,
    memory: isElsewhere ? { ...memory, cluster: { identity } } : nextMemory(cluster, identity, plan, decisions),
  };
}

import type { Settings } from '../config/settings.js';
import type { Memory } from '../model/memory.js';
import { pricingOf } from '../model/partition.js';
import type { Plan } from '../model/plan.js';
import type { Pod } from '../model/pod.js';
import type { Snapshot } from '../model/snapshot.js';
import { isoTime } from '../model/time.js';
import { mayActOn, WRONG_CLUSTER } from '../policy/stand-down.js';
import { planAdoptions, planHookDrains } from './disruption/adoptions.js';
import { reviewBlocked } from './disruption/blocked.js';
import { noteDrainedWorkloads } from './disruption/drained-workloads.js';
import { noteLosses } from './disruption/losses.js';
import { planDisruption, type Reviews } from './disruption/pipeline.js';
import { reserveRoom, withLaunches } from './disruption/recorded.js';
import { repairsOf } from './disruption/repair-backoff.js';
import { planSoftTaints } from './disruption/soft-taints.js';
import { planUnregisteredRemovals, planWithdrawals } from './provisioning/failed-launches.js';
import { keepMinimumsAndHeadroom } from './provisioning/headroom.js';
import { placePendingPods } from './provisioning/pending-pods.js';
import type { PodDecisions } from './provisioning/pod-decisions.js';
import { provision } from './provisioning/provisioner.js';
import { keepNodesForQueuedPods, placeGangMembers, withGangRoomTaken } from './provisioning/queued-pods.js';
import { noteZoneMisses } from './provisioning/zone-search.js';
import { readClusterState, type ClusterState } from './state/cluster-state.js';
import { indexInput } from './state/input.js';
import { PlanState } from './state/plan-state.js';
import { rememberCluster, standDownOf } from './state/stand-down.js';
import { addUpcomingNodes } from './state/upcoming.js';
import { deferralNotices } from './verdicts/deferred.js';
import { fullGroupVerdict, groupVerdict, scaleUpsOf } from './verdicts/groups.js';
import { nodeVerdicts } from './verdicts/nodes.js';
import { noticesOf } from './verdicts/notices.js';
import { podVerdicts } from './verdicts/pods.js';
import { rollOf } from './verdicts/roll.js';

/** The timers of the nodes that a method would remove, by instance id. */
function timersOf({ settings }: ClusterState, reviews: Reviews): Pick<Memory, 'unneededSinceMs' | 'underUsedSinceMs'> {
  const unneededSinceMs: Record<string, number> = {};
  const underUsedSinceMs: Record<string, number> = {};
  for (const [command, { areLasting }] of reviews) {
    const [candidate] = command.candidates;
    if (!candidate || command.unneededSinceMs === undefined) continue;
    const { id } = candidate.view.instance;
    if (!areLasting) unneededSinceMs[id] = command.unneededSinceMs;
    if (settings.consolidation === 'replace') underUsedSinceMs[id] = candidate.timerStartMs('underUsedSinceMs');
  }
  return { unneededSinceMs, underUsedSinceMs };
}

export interface PlanOptions {
  /** Lists the existing nodes that each unbound pod fits. */
  readonly explain?: boolean;
  /** The pod that someone asks about. Its verdict is never abridged. */
  readonly subject?: Pod;
  /** The group that someone asks about. Its verdict describes its next node. */
  readonly subjectGroup?: string;
  readonly workLimit?: number;
}

/** Pure: the same arguments give the same plan. */
export function makePlan(
  snapshot: Snapshot,
  memory: Memory,
  settings: Settings,
  nowMs: number,
  options: PlanOptions = {},
): { plan: Plan; memory: Memory } {
  const cluster = readClusterState(indexInput(snapshot, memory, settings, nowMs));
  const identity = rememberCluster(cluster);
  const standDown = standDownOf(cluster, identity);

  // The order is the policy: each step takes the room that it needs, and the later ones work with what is left.
  const state = new PlanState(cluster, options.workLimit);
  const decisions: PodDecisions = new Map();
  addUpcomingNodes(state);
  const pending = placePendingPods(state, decisions);
  const reservations = reserveRoom(state);
  const stranded = reservations.flatMap(({ outcome }) => outcome.stranded);
  const unschedulable = [...stranded, ...pending];
  const zoneMisses = noteZoneMisses(state, unschedulable);
  const purchases = withGangRoomTaken(state, decisions, () =>
    provision(state, decisions, unschedulable, options.subject),
  );
  placeGangMembers(state, decisions);
  keepMinimumsAndHeadroom(state);
  keepNodesForQueuedPods(state, decisions);
  const { reviews, clearances, surplus } = planDisruption(state, withLaunches(state, reservations));
  const { notices, blockedSinceMs } = reviewBlocked(state, reviews);
  const nodes = nodeVerdicts(state, reviews, mayActOn(standDown, settings));
  const pods = podVerdicts(cluster, decisions, options.explain ?? false);

  const timers = timersOf(cluster, reviews);
  const mayRemoveUnregistered = identity.uid !== undefined && snapshot.pause === undefined;
  const plan: Plan = {
    plannedAt: isoTime(nowMs),
    currency: pricingOf(snapshot.groups).currency,
    standDown,
    scaleUps: scaleUpsOf(state),
    drains: [...planHookDrains(cluster), ...state.drains.values()],
    clearances,
    cancelledDrains: [...state.cancelledDrains.values()],
    replacements: [...state.replacements.values()],
    adoptions: planAdoptions(cluster),
    unregisteredRemovals: mayRemoveUnregistered ? planUnregisteredRemovals(cluster) : [],
    withdrawals: planWithdrawals(cluster),
    softTaints: planSoftTaints(state, timers.unneededSinceMs, surplus),
    health: { isHealthy: cluster.isHealthy, counts: cluster.counts },
    roll: rollOf(state, nodes),
    groups: cluster.groups.map((group) =>
      group.name === options.subjectGroup ? fullGroupVerdict(group, cluster) : groupVerdict(group),
    ),
    nodes,
    pods,
    notices: [...noticesOf(cluster), ...notices, ...deferralNotices(pods, nodes)],
  };
  // What another cluster shows must not be remembered as this one's.
  if (standDown?.reason === WRONG_CLUSTER) return { plan, memory: { ...memory, cluster: { identity } } };
  // Only what was observed. Whoever acts adds what was done, so a dry run records no action.
  const lossesOf = noteLosses(state, plan.scaleUps);
  const groups = Object.fromEntries(
    cluster.groups.map((group) => [
      group.name,
      {
        ...group.memory,
        ...lossesOf(group),
        repairs: repairsOf(group, cluster),
        zoneMisses: zoneMisses.get(group.name),
      },
    ]),
  );
  const instances = cluster.instanceMemory;
  return {
    plan,
    memory: {
      cluster: { identity },
      groups,
      instances,
      ...timers,
      blockedSinceMs,
      drainedSinceMs: noteDrainedWorkloads(state),
      purchases,
      resumeAt: state.workLimit.toMemory(),
      reported: memory.reported,
    },
  };
}

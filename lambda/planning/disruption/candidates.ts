import { groupBy } from '../../model/collections.js';
import { finding, NOTHING_TO_DO, type Finding } from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { isPlaceholder, isWorkload, podKey, type Pod } from '../../model/pod.js';
import { MINUTE_MS } from '../../model/time.js';
import { SCALE_DOWN_DISABLED_ANNOTATION } from '../../model/well-known.js';
import { blockersOf } from '../../policy/drain-rules/all.js';
import { WAITS_FOR_COMPLETION } from '../../policy/drain-rules/annotation.js';
import type { RuleContext } from '../../policy/drain-rules/rule.js';
import { ZONE_BALANCE } from '../../policy/zone-balance.js';
import { groupOf, type ClusterState } from '../state/cluster-state.js';
import type { MinimumLimits } from '../state/minimums.js';
import { isManaged, type ManagedNode, type NodeView } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';
import { fitsSpareNode, relocateBesideHeadroom } from './headroom.js';
import { jobsWorthFinishing, standingHolds } from './holds.js';
import { NODES_TRIED, wastedDollarsPerHour } from './savings.js';
import { podsToMove } from './simulate.js';
import { findSuccessors } from './takeovers.js';

/** What stands between an under-used node and its removal. */
export interface Assessment {
  readonly managed: ManagedNode;
  readonly blockers: Blocker[];
  readonly holds: Finding[];
  /** Kept by a minimum or by headroom. */
  readonly isSpare: boolean;
  /** Set when the node is unneeded. */
  readonly unneededSinceMs: number | undefined;
}

export const NO_PLACE_TO_MOVE = 'NoPlaceToMovePods';
export const HEADROOM = finding('Headroom', 'Without it the group would be short of headroom.', 'Lower the headroom.');

/** Longer than a crashed iteration holds the lock. */
const LONGEST_TRUSTED_GAP_MS = 5 * MINUTE_MS;

export function isOptedOut({ node }: NodeView): boolean {
  return node.annotations[SCALE_DOWN_DISABLED_ANNOTATION] === 'true';
}

/** After a gap with no iterations nobody knows what the node did meanwhile, so its timer starts again. */
export function timerStartMs(
  cluster: ClusterState,
  timer: 'unneededSinceMs' | 'underUsedSinceMs',
  managed: ManagedNode,
): number {
  const { snapshot, settings, nowMs } = cluster;
  const gapMs = nowMs - (snapshot.lastPlannedAtMs ?? nowMs);
  const sinceMs = cluster.memory[timer][managed.instance.id] ?? nowMs;
  const isInterrupted =
    gapMs > LONGEST_TRUSTED_GAP_MS + settings.scanIntervalMs || sinceMs < (managed.record?.closedAtMs ?? 0);
  return isInterrupted ? nowMs : sinceMs;
}

/** A managed node that is in service, and that nothing in this plan has spoken for. */
export function isUnclaimed(state: PlanState, managed: ManagedNode): boolean {
  const { condition, node, record } = managed;
  const isOpen = condition === 'unready' || (condition === 'ready' && state.ready.has(node.name));
  return isOpen && record?.phase !== 'waiting' && !isOptedOut(managed) && !state.expectedPods.has(node.name);
}

/** Shows why on the emptiest node of some group: one that the pod is meant for, if there is one. */
function noRoomBlocker({ simulation }: PlanState, pod: Pod, emptiest: readonly string[]): Blocker {
  const example = emptiest.find((name) => simulation.suits(pod, simulation.node(name))) ?? emptiest[0];
  const rejection = example === undefined ? undefined : simulation.check(pod, example);
  const detail = rejection && example !== undefined ? ` On ${example}, for one, ${rejection.message}.` : '';
  const remedy = 'Make room elsewhere, or relax what the pod asks for.';
  return { pod: podKey(pod), ...finding(NO_PLACE_TO_MOVE, `It fits on no other node.${detail}`, remedy) };
}

function assess(
  state: PlanState,
  managed: ManagedNode,
  rules: RuleContext,
  minimums: MinimumLimits,
  namesByGroup: readonly (readonly string[])[],
): Assessment {
  const { cluster, simulation } = state;
  const blockers = [...blockersOf(managed.pods, rules), ...jobsWorthFinishing(cluster, managed)];
  const blocked = new Set(blockers.map(({ pod }) => pod));
  const toMove = podsToMove(state, managed.node.name).filter((pod) => blocked.size === 0 || !blocked.has(podKey(pod)));

  const checkpoint = simulation.checkpoint();
  const unschedulable = relocateBesideHeadroom(state, managed.node.name, toMove);
  const stranded = unschedulable.filter((pod) => !isPlaceholder(pod) && !fitsSpareNode(state, pod));
  const emptiest =
    stranded.length > 0 ? namesByGroup.flatMap((names) => names.find((name) => state.ready.has(name)) ?? []) : [];
  const own = stranded.filter((pod) => pod.nodeName === managed.node.name);
  blockers.push(...own.map((pod) => noRoomBlocker(state, pod, emptiest)));

  const keeper = minimums.holdOn([managed]) ?? (stranded.length < unschedulable.length ? HEADROOM : undefined);
  const holds = [...(keeper ? [keeper] : []), ...standingHolds(managed, groupOf(cluster, managed), cluster)];
  if (!keeper && minimums.wouldUnbalance([managed])) holds.push(ZONE_BALANCE);
  if (own.length < stranded.length) {
    holds.push(finding('TakesOtherPods', 'Pods from other nodes that are being removed need its room.', NOTHING_TO_DO));
  }
  const isUnneeded = holds.length === 0 && blockers.every(({ reason }) => reason === WAITS_FOR_COMPLETION);
  if (isUnneeded) minimums.remove(managed);
  else simulation.rollback(checkpoint);
  const unneededSinceMs = isUnneeded ? timerStartMs(cluster, 'unneededSinceMs', managed) : undefined;
  return { managed, blockers, holds, isSpare: keeper !== undefined, unneededSinceMs };
}

/** Empty nodes, then the others. In each tier the unready and the longest unneeded lead, which keeps the choice steady. */
function candidateTiers(state: PlanState, rules: RuleContext, minimums: MinimumLimits): ManagedNode[][] {
  const { cluster } = state;
  const candidates = cluster.nodes
    .filter(isManaged)
    .filter((managed) => managed.isUnderUsed && isUnclaimed(state, managed))
    .map((managed) => ({ managed, sinceMs: timerStartMs(cluster, 'unneededSinceMs', managed) }))
    .sort(
      (a, b) =>
        Number(a.managed.isReady) - Number(b.managed.isReady) ||
        a.sinceMs - b.sinceMs ||
        wastedDollarsPerHour(b.managed) - wastedDollarsPerHour(a.managed),
    )
    .map(({ managed }) => managed);
  const empty = candidates.filter(({ pods }) => !pods.some(isWorkload));
  const occupied = candidates.filter(({ pods }) => pods.some(isWorkload));
  if (cluster.settings.consolidation !== 'replace' || empty.length === 0) return [empty, occupied];

  const drainable = occupied.filter(
    (managed) =>
      !minimums.holdOn([managed]) &&
      blockersOf(managed.pods, rules).length + jobsWorthFinishing(cluster, managed).length === 0,
  );
  // Not by timer: the choice decides whose timers run, and two nodes would restart each other's for ever.
  drainable.sort(
    (a, b) => wastedDollarsPerHour(b) - wastedDollarsPerHour(a) || a.instance.id.localeCompare(b.instance.id),
  );
  const successors = findSuccessors(state, empty, drainable.slice(0, NODES_TRIED));
  const isSuccessor = (managed: ManagedNode): boolean => successors.includes(managed);
  return [empty.filter((managed) => !isSuccessor(managed)), occupied, empty.filter(isSuccessor)];
}

/** Plays the removal of each under-used node on top of the earlier ones, so that all the unneeded can go together. */
export function assessCandidates(state: PlanState, rules: RuleContext, minimums: MinimumLimits): Assessment[] {
  const emptiestFirst = state.cluster.nodes.toSorted((a, b) => a.utilization - b.utilization);
  const namesByGroup = [...groupBy(emptiestFirst, ({ groupName }) => groupName).values()].map((views) =>
    views.map(({ node }) => node.name),
  );
  const assessments: Assessment[] = [];
  let deferred: ManagedNode[] = [];
  for (const tier of candidateTiers(state, rules, minimums)) {
    deferred = [...deferred, ...tier];
    // A removal in a full zone can free the next in another, so nodes that zone balance holds get further turns.
    for (let countBefore = Infinity; deferred.length < countBefore;) {
      countBefore = deferred.length;
      deferred = deferred.filter((managed) => {
        if (minimums.wouldUnbalance([managed])) return true;
        assessments.push(assess(state, managed, rules, minimums, namesByGroup));
        return false;
      });
    }
  }
  return [...assessments, ...deferred.map((managed) => assess(state, managed, rules, minimums, namesByGroup))];
}

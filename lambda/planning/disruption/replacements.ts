import type { DrainCause } from '../../model/causes.js';
import { formatDuration } from '../../model/duration.js';
import type { Finding } from '../../model/finding.js';
import type { NodeRemoval } from '../../model/plan.js';
import { needsEviction, type Pod } from '../../model/pod.js';
import { removalIdOf } from '../../model/record.js';
import { blockersOf } from '../../policy/drain-rules/all.js';
import { availableGroups } from '../provisioning/availability.js';
import { mayLookAhead } from '../provisioning/look-ahead.js';
import { launchEmptyNode } from '../provisioning/packing.js';
import { groupOf, type ClusterState } from '../state/cluster-state.js';
import type { ScalableGroup } from '../state/groups.js';
import { isManaged, type ManagedNode } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';
import { objectionsTo } from './budgets.js';
import { isUnclaimed, timerStartMs } from './candidates.js';
import { fitsSpareNode, heedsSoftTaint } from './headroom.js';
import { jobsWorthFinishing, standingHolds } from './holds.js';
import { removalOf } from './running-drains.js';
import { dollarsPerWork, NODES_TRIED, setsToSwap } from './savings.js';
import { playSwap } from './simulate-swap.js';
import { bestOf, packEvenly, swapForPrice, swapForPriority, type Swap } from './swaps.js';

export interface ReplacementContext {
  readonly state: PlanState;
  readonly holdsByGroup: ReadonlyMap<string, readonly Finding[]>;
}

function isReplaceable({ state, holdsByGroup }: ReplacementContext, managed: ManagedNode): boolean {
  const { cluster } = state;
  if (!managed.isReady || !isUnclaimed(state, managed) || holdsByGroup.get(managed.groupName)?.length) return false;
  const { blockers, holds } = objectionsTo(state, managed, true);
  const objections = [...blockers, ...holds, ...standingHolds(managed, groupOf(cluster, managed), cluster)];
  return objections.length === 0 && blockersOf(managed.pods, cluster.rules).length === 0;
}

function renewalReason(
  { settings, nowMs }: ClusterState,
  { node, instance }: ManagedNode,
): [DrainCause, string] | undefined {
  if (settings.replaceDriftedNodes && instance.isOutdated)
    return ['drift', "The group's launch settings have moved on."];
  const { maxNodeAgeMs } = settings;
  if (maxNodeAgeMs === undefined || nowMs - node.createdAtMs < maxNodeAgeMs) return undefined;
  return ['max-age', `The node is older than ${formatDuration(maxNodeAgeMs)}.`];
}

/** Swaps the oldest node that is due for a new one of its own group. */
function renew(
  context: ReplacementContext,
  managedNodes: readonly ManagedNode[],
  available: readonly ScalableGroup[],
): NodeRemoval[] {
  const { state } = context;
  const due = managedNodes.filter((managed) => renewalReason(state.cluster, managed));
  for (const managed of due.sort((a, b) => a.node.createdAtMs - b.node.createdAtMs)) {
    const group = available.find(({ name }) => name === managed.groupName);
    const reason = renewalReason(state.cluster, managed);
    if (!group || !reason || state.quotas.limitOn(group) || !isReplaceable(context, managed)) continue;
    if (!state.whatIf(() => playSwap(state, [managed], [group], packEvenly))) continue;
    const nodes = playSwap(state, [managed], [group], packEvenly) ?? [];
    state.launch(nodes, 'Replacement');
    const needsNode = state.minimums.holdOn([managed]) ?? objectionsTo(state, managed).holds[0];
    if (nodes.length === 0 && needsNode) launchEmptyNode(state, group, 'Replacement');
    return [removalOf(managed, reason[0], removalIdOf(managed.instance.id, state.cluster.nowMs), reason[1])];
  }
  return [];
}

/** Long enough in its state that a swap is not a reaction to a passing dip. */
function isSettled(cluster: ClusterState, managed: ManagedNode): boolean {
  const sinceMs = managed.isUnderUsed ? timerStartMs(cluster, 'underUsedSinceMs', managed) : managed.node.createdAtMs;
  return cluster.nowMs - sinceMs >= groupOf(cluster, managed).options.scaleDownUnneededTimeMs;
}

function findSwap(
  context: ReplacementContext,
  managedNodes: readonly ManagedNode[],
  available: readonly ScalableGroup[],
): Swap | undefined {
  const { state } = context;
  const { minimums } = state;
  const { cluster } = state;
  const ranked = managedNodes
    .filter((managed) => isSettled(cluster, managed))
    .map((managed) => ({ managed, rate: dollarsPerWork(managed) }))
    .sort((a, b) => b.rate - a.rate)
    .map(({ managed }) => managed);
  const takesSpareNode = (pod: Pod): boolean =>
    needsEviction(pod) && !heedsSoftTaint(state, pod) && fitsSpareNode(state, pod);
  // The dearest few for their work, and a few more in turn.
  const turn = (Math.floor(cluster.nowMs / cluster.settings.scanIntervalMs) * NODES_TRIED) % Math.max(1, ranked.length);
  const tried = [...new Set([...ranked.slice(0, NODES_TRIED), ...ranked.slice(turn, turn + NODES_TRIED)])].filter(
    (managed) =>
      isReplaceable(context, managed) &&
      !managed.pods.some(takesSpareNode) &&
      !minimums.holdOn([managed]) &&
      objectionsTo(state, managed).holds.length === 0,
  );
  const forPrice = tried.filter((managed) => jobsWorthFinishing(cluster, managed).length === 0);
  const mergesBusy = mayLookAhead(cluster) && state.placeholderNodes.size === 0;
  const sets = setsToSwap(forPrice, { mergesBusy }).filter(
    (set) => !minimums.holdOn(set) && !minimums.wouldUnbalance(set),
  );
  return (
    bestOf(tried.map((managed) => swapForPriority(state, managed, available))) ??
    bestOf(sets.map((set) => swapForPrice(state, set, available)))
  );
}

/** Launches at most one replacement, and only while no other is waiting and nothing else is being bought. */
export function planReplacements(context: ReplacementContext): NodeRemoval[] {
  const { state } = context;
  const { cluster } = state;
  const { settings } = cluster;
  const isWanted =
    settings.consolidation === 'replace' || settings.replaceDriftedNodes || settings.maxNodeAgeMs !== undefined;
  if (!isWanted || state.launches.size > 0 || cluster.snapshot.records.some(({ phase }) => phase === 'waiting'))
    return [];

  const managedNodes = cluster.nodes.filter(isManaged).filter(({ node }) => state.ready.has(node.name));
  const available = availableGroups(cluster);
  const renewed = renew(context, managedNodes, available);
  if (renewed.length > 0 || settings.consolidation !== 'replace') return renewed;

  const swap = findSwap(context, managedNodes, available);
  if (!swap) return [];
  state.launch(swap.play() ?? [], 'Replacement');
  return swap.managedNodes.map((managed) =>
    removalOf(managed, swap.cause, removalIdOf(managed.instance.id, cluster.nowMs), swap.message),
  );
}

import type { DrainCause } from '../../model/causes.js';
import { minBy } from '../../model/collections.js';
import { counted } from '../../model/finding.js';
import { MINUTE_MS } from '../../model/time.js';
import { dollarsPerHourOf } from '../provisioning/cheapest-mix.js';
import { mayLookAhead, packForPrice } from '../provisioning/look-ahead.js';
import { pack } from '../provisioning/packing.js';
import { groupOf, type ClusterState } from '../state/cluster-state.js';
import type { ScalableGroup } from '../state/groups.js';
import type { ManagedNode } from '../state/nodes.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { costOf, isWorthSwapping } from './savings.js';
import { fitsInSchedulerOrder } from './scheduler-order.js';
import { playSwap, type Packer } from './simulate-swap.js';

const BUSY_SAVING_FACTOR = 2;

/** A swap worth making. It is played again, for keeps, if it is chosen. */
export interface Swap {
  readonly managedNodes: readonly ManagedNode[];
  readonly play: () => NewNode[] | undefined;
  readonly cause: DrainCause;
  readonly message: string;
  readonly savedDollarsPerHour: number;
}

export const packEvenly: Packer = (state, podGroups, groups) => pack(state, podGroups, groups);

/** A move to a group of higher priority, which is wanted whatever it costs. */
export function swapForPriority(
  state: PlanState,
  managed: ManagedNode,
  available: readonly ScalableGroup[],
): Swap | undefined {
  const own = groupOf(state.cluster, managed).priority;
  const higher = available.map(({ priority }) => priority).filter((priority) => priority > own);
  for (const priority of [...new Set(higher)].sort((a, b) => b - a)) {
    const groups = available.filter((group) => group.priority === priority);
    const play: Swap['play'] = () => playSwap(state, [managed], groups, packEvenly);
    const first = state.whatIf(() => play())?.[0];
    if (!first) continue;
    const message = `The group ${first.group.name} is preferred, and has capacity.`;
    return { managedNodes: [managed], play, cause: 'preferred-group', message, savedDollarsPerHour: 0 };
  }
  return undefined;
}

/** Busy nodes move to spot at any time. Otherwise their evictions must buy more, and their room must not be missed. */
function mayDisturbBusy(
  cluster: ClusterState,
  managedNodes: readonly ManagedNode[],
  nodes: readonly NewNode[],
): boolean {
  const minSavingPercentage = BUSY_SAVING_FACTOR * cluster.settings.minSavingPercentage;
  return (
    hasStoppedGrowing(cluster) &&
    nodes.length <= managedNodes.length &&
    (nodes.length > 0 || mayLookAhead(cluster)) &&
    isWorthSwapping(costOf(managedNodes), dollarsPerHourOf(nodes), { minSavingPercentage })
  );
}

function describe(managedNodes: readonly ManagedNode[], nodes: readonly NewNode[]): string {
  const names = [...new Set(nodes.map(({ group }) => group.name))].join(' and ');
  const successors =
    nodes.length === 0
      ? 'The other nodes'
      : `${counted(nodes.length, 'node')} of ${names} at $${dollarsPerHourOf(nodes).toFixed(3)} an hour`;
  return `${successors} can do the work of ${counted(managedNodes.length, 'node')} at $${costOf(managedNodes).toFixed(3)}.`;
}

function priceSwapOf(
  cluster: ClusterState,
  managedNodes: readonly ManagedNode[],
  nodes: readonly NewNode[],
): Omit<Swap, 'play'> | undefined {
  const [oldDollars, newDollars] = [costOf(managedNodes), dollarsPerHourOf(nodes)];
  if (!isWorthSwapping(oldDollars, newDollars, cluster.settings)) return undefined;
  const movesToSpot =
    nodes.length > 0 &&
    nodes.every(({ group }) => group.group.launch?.isSpot) &&
    managedNodes.every((managed) => !groupOf(cluster, managed).group.launch?.isSpot);
  // For under-used nodes, a swap with no new node is a plain removal, which has rules of its own.
  const isAllowed = managedNodes.every(({ isUnderUsed }) => isUnderUsed)
    ? nodes.length > 0
    : mayDisturbBusy(cluster, managedNodes, nodes);
  if (!movesToSpot && !isAllowed) return undefined;
  const cause = movesToSpot ? 'preferred-group' : 'cheaper';
  return { managedNodes, cause, message: describe(managedNodes, nodes), savedDollarsPerHour: oldDollars - newDollars };
}

/** Each swap lowers the bill by a set share and never moves work to a lower priority, so swaps cannot go round in a circle. */
export function swapForPrice(
  state: PlanState,
  managedNodes: readonly ManagedNode[],
  available: readonly ScalableGroup[],
): Swap | undefined {
  const { cluster } = state;
  const priority = Math.max(...managedNodes.map((managed) => groupOf(cluster, managed).priority));
  const groups = available.filter(
    ({ priority: offered, template }) =>
      isWorthSwapping(costOf(managedNodes), template.dollarsPerHour ?? Infinity, cluster.settings) &&
      offered >= priority,
  );
  if (groups.length === 0 && !mayLookAhead(cluster)) return undefined;

  for (const fillsGaps of [true, false]) {
    const play: Swap['play'] = () => playSwap(state, managedNodes, groups, packForPrice, { fillsGaps });
    const nodes = state.whatIf(() => play());
    const swap = nodes && priceSwapOf(cluster, managedNodes, nodes);
    // With no new node the moved pods would take the headroom, and the node would be bought back.
    if (!swap || (nodes.length === 0 && state.placeholderNodes.size > 0)) return undefined;
    if (fitsInSchedulerOrder(state, managedNodes, nodes)) return { ...swap, play };
  }
  return undefined;
}

/** Of equal savings the first, which moves the fewest nodes. */
export function bestOf(swaps: readonly (Swap | undefined)[]): Swap | undefined {
  return minBy(
    swaps.filter((swap) => swap !== undefined),
    (swap) => -Math.round(1e9 * swap.savedDollarsPerHour),
  );
}

const NO_GROWTH_MS = 20 * MINUTE_MS;

/** While a cluster grows, the room that a swap would save is about to be needed. */
export function hasStoppedGrowing({ groups, nowMs }: ClusterState): boolean {
  return groups.every(({ memory }) => nowMs - (memory.scaledUpAtMs ?? 0) >= NO_GROWTH_MS);
}

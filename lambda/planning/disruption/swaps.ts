import type { DrainCause } from '../../model/causes.js';
import { counted } from '../../model/finding.js';
import { CURRENCY_SIGNS, pricingOf } from '../../model/partition.js';
import type { Pod } from '../../model/pod.js';
import { dollarsPerHourOf, packCheapest } from '../provisioning/cheapest-mix.js';
import { launchesAtRisk } from '../provisioning/zonal-pods.js';
import type { GroupView, ScalableGroup } from '../state/groups.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import type { Candidate } from './candidates.js';
import type { Command, Replacement } from './command.js';
import { costOf, scoreOf } from './savings.js';
import { fitsInSchedulerOrder, simulate } from './simulate.js';

/** A replacement that is worth making. */
export interface Swap extends Command {
  readonly score: number;
}

/** The pod of an unneeded node that the plan has put on a candidate. That node may yet stay, so nothing is bought for it. */
function isOnlyPlanned(
  { runningDrains, drains }: PlanState,
  candidates: readonly Candidate[],
  { nodeName }: Pod,
): boolean {
  return (
    nodeName !== undefined &&
    !runningDrains.has(nodeName) &&
    !drains.has(nodeName) &&
    !candidates.some(({ name }) => name === nodeName)
  );
}

/** The nodes that the swap would launch. Undefined if a pod or the headroom would lose its room, or a node may turn out to be of no use. */
function newNodesFor(
  state: PlanState,
  candidates: readonly Candidate[],
  replacement: Replacement,
): readonly NewNode[] | undefined {
  return state.whatIf(() => {
    const { stranded, losesHeadroom, newNodes } = simulate(state, {
      cause: 'cheaper',
      candidates,
      message: '',
      replacement,
    });
    const mayBeUseless = (node: NewNode): boolean =>
      launchesAtRisk(state, node) > 0 || node.pods.some((pod) => isOnlyPlanned(state, candidates, pod));
    return stranded.length > 0 || losesHeadroom || newNodes.some(mayBeUseless) ? undefined : newNodes;
  });
}

/** A move to a group of higher priority, which is wanted whatever it costs. */
export function swapForPriority(
  state: PlanState,
  candidate: Candidate,
  available: readonly ScalableGroup[],
): Swap | undefined {
  const higher = available.map(({ priority }) => priority).filter((priority) => priority > candidate.group.priority);
  for (const priority of [...new Set(higher)].sort((a, b) => b - a)) {
    const replacement = { groups: available.filter((group) => group.priority === priority) };
    const [first] = newNodesFor(state, [candidate], replacement) ?? [];
    if (!first) continue;
    const message = `The group ${first.group.name} is preferred, and has capacity.`;
    return { cause: 'preferred-group', candidates: [candidate], message, replacement, score: 0 };
  }
  return undefined;
}

function describe({ cluster }: PlanState, candidates: readonly Candidate[], nodes: readonly NewNode[]): string {
  const sign = CURRENCY_SIGNS[pricingOf(cluster.snapshot.groups).currency];
  const names = [...new Set(nodes.map(({ group }) => group.name))].join(' and ');
  const successors =
    nodes.length === 0
      ? 'The other nodes'
      : `${counted(nodes.length, 'node')} of ${names} at ${sign}${dollarsPerHourOf(nodes).toFixed(3)} an hour`;
  return `${successors} can do the work of ${counted(candidates.length, 'node')} at ${sign}${costOf(candidates).toFixed(3)}.`;
}

/** A move to spot is named for the preference, as one to a higher priority is. */
function causeOfSwap(candidates: readonly Candidate[], nodes: readonly NewNode[]): DrainCause {
  const isSpot = ({ group }: { readonly group: GroupView }): boolean => group.group.launch?.isSpot ?? false;
  return nodes.length > 0 && nodes.every(isSpot) && !candidates.some(isSpot) ? 'preferred-group' : 'cheaper';
}

/** Each swap lowers the bill by a set share and never moves work to a lower priority, so swaps cannot go round in a circle. */
export function swapForPrice(
  state: PlanState,
  candidates: readonly Candidate[],
  available: readonly ScalableGroup[],
  steadyMs: number,
): Swap | undefined {
  const { settings, nowMs } = state.cluster;
  const isUnpriced = ({ view, group }: Candidate): boolean =>
    view.dollarsPerHour === undefined || group.group.priceError !== undefined;
  const oldDollars = costOf(candidates);
  const scoreAt = (newDollars: number): number => scoreOf(candidates, newDollars, { steadyMs, nowMs });
  const isWorth = (newDollars: number): boolean =>
    newDollars <= oldDollars * (1 - settings.minSavingPercentage / 100) && scoreAt(newDollars) > 1;
  if (candidates.some(isUnpriced) || !isWorth(0)) return undefined;
  const leastPriority = Math.max(...candidates.map(({ group }) => group.priority));
  const groups = available.filter(
    ({ priority, template, group }) =>
      group.priceError === undefined && priority >= leastPriority && isWorth(template.dollarsPerHour ?? Infinity),
  );

  // Where headroom is kept, the room that looks free is not.
  for (const skipsExistingRoom of state.placeholderNodes.size > 0 ? [true] : [false, true]) {
    const replacement = { groups, packer: packCheapest, skipsExistingRoom };
    const nodes = newNodesFor(state, candidates, replacement);
    if (!nodes || !isWorth(dollarsPerHourOf(nodes))) return undefined;
    // That would be a plain removal, which has its own timer.
    if (nodes.length === 0 && candidates.every(({ view }) => view.isUnderUsed)) return undefined;
    if (!fitsInSchedulerOrder(state, candidates, nodes)) continue;
    const [cause, message] = [causeOfSwap(candidates, nodes), describe(state, candidates, nodes)];
    return { cause, candidates, message, replacement, score: scoreAt(dollarsPerHourOf(nodes)) };
  }
  return undefined;
}

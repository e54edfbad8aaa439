import { minBy, sumBy } from '../../model/collections.js';
import { sizeOf, type Pod } from '../../model/pod.js';
import type { ScalableGroup } from '../state/groups.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { isLargeEnough } from '../state/templates/group-template.js';
import { pack, type Packing } from './packing.js';
import type { PodEquivalenceGroup } from './pod-groups.js';

/** Playing every choice out to the end costs the square of the nodes and of the groups, so only the last nodes get it. */
const MAX_NODES_PLAYED_OUT = 6;
const MAX_CHOICES_PLAYED_OUT = 5;

/** Where the fitting groups are nearly full, expected pods would otherwise justify a node of any size. */
const MAX_PRICE_RISE_FOR_EXPECTED = 8;

/** Lets pods that request nothing still count for something. */
const POD_SLOT_SIZE = 0.01;

interface Choice {
  readonly group: ScalableGroup;
  readonly size: number;
  readonly dollarsPerSize: number;
}

function priceOf({ template }: ScalableGroup): number {
  return template.dollarsPerHour ?? Infinity;
}

export function dollarsPerHourOf(nodes: readonly NewNode[]): number {
  return sumBy(nodes, ({ group }) => priceOf(group));
}

export function sizeOfAll(pods: readonly Pod[]): number {
  return sumBy(pods, (pod) => sizeOf(pod) + POD_SLOT_SIZE);
}

export function sizeLeft(podGroups: readonly PodEquivalenceGroup[]): number {
  return sumBy(podGroups, ({ sample, pods }) => pods.length * (sizeOf(sample) + POD_SLOT_SIZE));
}

/** One filled node of each group that can take the hardest pod, best value first. */
function choicesFor(
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
): Choice[] {
  const mayHold = (group: ScalableGroup, pod: Pod): boolean =>
    state.quotas.nodesLeft(group) > 0 && group.template.zones.some((zone) => isLargeEnough(zone, pod));
  for (const [index, hardest] of podGroups.entries()) {
    const choices = groups.flatMap((group) => {
      if (!hardest.groups.has(group) || !mayHold(group, hardest.sample)) return [];
      const { nodes } = state.whatIf(() => pack(state, podGroups.slice(index), [group], 1));
      const pods = nodes.flatMap((node) => node.pods);
      if (pods[0] !== hardest.pods[0]) return [];
      const size = sizeOfAll(pods);
      return [{ group, size, dollarsPerSize: dollarsPerHourOf(nodes) / size }];
    });
    if (choices.length === 0) continue;
    // At an equal price the smaller node wastes less later, and the smaller group keeps the zones even.
    return choices.sort(
      (a, b) =>
        Math.round((a.dollarsPerSize - b.dollarsPerSize) * 1e9) ||
        a.size - b.size ||
        state.quotas.desiredCapacity(a.group) - state.quotas.desiredCapacity(b.group),
    );
  }
  return [];
}

/** The cost of a node of `first` and then of the best value each time, or of one last node for all that is left. */
function playOut(
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  first: ScalableGroup,
  groups: readonly ScalableGroup[],
): number {
  const { nodes, rest } = pack(state, podGroups, [first], 1);
  const choices = choicesFor(state, rest, groups);
  const [best] = choices;
  const left = sizeLeft(rest);
  // A choice that strands pods at some limit must not win by buying less.
  if (!best) return dollarsPerHourOf(nodes) + 1e6 * left;
  const lastNodes = choices
    .filter(({ size }) => size > left - POD_SLOT_SIZE / 2)
    .map((last) => last.size * last.dollarsPerSize);
  return dollarsPerHourOf(nodes) + Math.min(playOut(state, rest, best.group, groups), ...lastNodes);
}

/** The next node, or run of like nodes, of the cheapest mix. */
function nextPurchase(
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
  maxDollarsPerHour = Infinity,
): { group: ScalableGroup; nodeCount: number } | undefined {
  const choices = choicesFor(state, podGroups, groups).filter(({ group }) => priceOf(group) <= maxDollarsPerHour);
  const [best] = choices;
  if (!best) return undefined;

  const nodesLeft = sizeLeft(podGroups) / best.size;
  if (nodesLeft > MAX_NODES_PLAYED_OUT) {
    const alike = Math.min(nodesLeft - MAX_NODES_PLAYED_OUT, sizeLeft(podGroups.slice(0, 1)) / best.size);
    return { group: best.group, nodeCount: Math.max(1, Math.floor(alike / 2)) };
  }
  const distinct = choices.filter(
    (choice, index) =>
      choice.size !== choices[index - 1]?.size || choice.dollarsPerSize !== choices[index - 1]?.dollarsPerSize,
  );
  const cheapest = minBy(distinct.slice(0, MAX_CHOICES_PLAYED_OUT), ({ group }) =>
    Math.round(1e9 * state.whatIf(() => playOut(state, podGroups, group, groups))),
  );
  return { group: (cheapest ?? best).group, nodeCount: 1 };
}

/** Buys the first of the cheapest mix of the priced groups, for these pods and the expected ones. */
export function packCheapest(
  state: PlanState,
  largestFirst: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
  expected: readonly PodEquivalenceGroup[] = [],
): Packing {
  // Pods with few groups go first: the room that they leave on those nodes is then free for the others.
  const podGroups = largestFirst.toSorted((a, b) => a.groups.size - b.groups.size);
  const needed = nextPurchase(state, podGroups, groups);
  if (!needed) return { nodes: [], rest: largestFirst };
  const maxDollarsPerHour = MAX_PRICE_RISE_FOR_EXPECTED * priceOf(needed.group);
  const ahead =
    expected.length > 0 ? nextPurchase(state, [...podGroups, ...expected], groups, maxDollarsPerHour) : undefined;
  const { group, nodeCount } = ahead ?? needed;
  return pack(state, podGroups, [group], nodeCount);
}

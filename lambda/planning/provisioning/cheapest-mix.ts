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

/** Lets pods that request nothing still count for something. */
const POD_SLOT_SIZE = 0.01;

interface Choice {
  readonly group: ScalableGroup;
  readonly size: number;
  readonly dollarsPerSize: number;
}

export function dollarsPerHourOf(nodes: readonly NewNode[]): number {
  return sumBy(nodes, ({ group }) => group.template.dollarsPerHour ?? Infinity);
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

/** Buys the next node, or run of like nodes, of the cheapest mix of the priced groups for these pods and the expected ones. */
export function packCheapest(
  state: PlanState,
  largestFirst: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
  expected: readonly PodEquivalenceGroup[] = [],
): Packing {
  // Pods with few groups go first: the room that they leave on those nodes is then free for the others.
  const podGroups = largestFirst.toSorted((a, b) => a.groups.size - b.groups.size);
  const demand = [...podGroups, ...expected];
  const choices = choicesFor(state, demand, groups);
  const [best] = choices;
  if (!best) return { nodes: [], rest: largestFirst };

  const nodesLeft = sizeLeft(demand) / best.size;
  if (nodesLeft > MAX_NODES_PLAYED_OUT) {
    const alike = Math.min(
      nodesLeft - MAX_NODES_PLAYED_OUT,
      ((podGroups[0] && sizeLeft([podGroups[0]])) ?? 0) / best.size,
    );
    return pack(state, podGroups, [best.group], Math.max(1, Math.floor(alike / 2)));
  }
  const distinct = choices.filter(
    (choice, index) =>
      choice.size !== choices[index - 1]?.size || choice.dollarsPerSize !== choices[index - 1]?.dollarsPerSize,
  );
  const cheapest = minBy(distinct.slice(0, MAX_CHOICES_PLAYED_OUT), ({ group }) =>
    Math.round(1e9 * state.whatIf(() => playOut(state, demand, group, groups))),
  );
  return pack(state, podGroups, [(cheapest ?? best).group], 1);
}

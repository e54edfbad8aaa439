import { isAccelerator } from '../../model/accelerators.js';
import { sumBy } from '../../model/collections.js';
import type { Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import type { ScalableGroup } from '../state/groups.js';
import { placeIn } from '../state/placement.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { pack } from './packing.js';
import type { PodEquivalenceGroup } from './pod-groups.js';

/** Enough that the last, part-filled node hardly moves an estimate of waste. */
const NODES_IN_SAMPLE = 40;
/** All groups together pack about this many pods for one choice, unless that would leave each too few to judge by. */
const PODS_IN_ALL_SAMPLES = 50_000;
const LEAST_PODS_IN_SAMPLE = 200;

/** What one group would add for the pods that are left. */
export interface Estimate {
  readonly group: ScalableGroup;
  readonly nodes: readonly NewNode[];
  /** The pods to come that the last of them has room for. */
  readonly expectedPods: readonly Pod[];
  /** How many real nodes each of those stands for, where only a sample of the pods was packed. */
  readonly scale: number;
}

export interface Sample {
  readonly podGroups: readonly PodEquivalenceGroup[];
  readonly stride: number;
  readonly expected?: readonly PodEquivalenceGroup[];
}

/** Of demand for very many nodes, every so-manyth pod; of any other, all. */
export function sampleOf(
  { cluster }: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
): Sample {
  const nodesFor = (name: string): number =>
    sumBy(podGroups, ({ sample, pods }) => pods.length * amountOf(sample.needs.requests, name)) /
    Math.max(1, ...groups.map(({ template }) => amountOf(template.nodeTemplate.allocatable, name)));
  const devicesPerNode = groups.map(({ template }) =>
    sumBy(Object.values(template.nodeTemplate.devices), ({ names }) => names.length),
  );
  const nodesForDevices =
    sumBy(podGroups, ({ sample, pods }) => pods.length * cluster.claimCatalog.of(sample).leastFree) /
    Math.max(1, ...devicesPerNode);
  const podCount = sumBy(podGroups, ({ pods }) => pods.length);
  const stride = Math.max(
    Math.floor(Math.min(podCount, Math.max(nodesFor('cpu'), nodesFor('memory'), nodesForDevices)) / NODES_IN_SAMPLE),
    Math.ceil(podCount / Math.max(LEAST_PODS_IN_SAMPLE, PODS_IN_ALL_SAMPLES / groups.length)),
  );
  if (stride <= 1) return { podGroups, stride: 1 };
  let position = 0;
  const sampled = podGroups
    .map((podGroup) => ({ ...podGroup, pods: podGroup.pods.filter(() => position++ % stride === 0) }))
    .filter(({ pods }) => pods.length > 0);
  return { podGroups: sampled, stride };
}

/** Waste is measured in CPU and memory, so it does not show that such a node is too expensive to fill with other pods. */
function wastesDevices({ template: { nodeTemplate } }: ScalableGroup, { needs }: Pod): boolean {
  const hasDevices =
    Object.keys(nodeTemplate.allocatable).some(isAccelerator) || Object.keys(nodeTemplate.devices).length > 0;
  return hasDevices && !Object.keys(needs.requests).some(isAccelerator);
}

/** Undefined if the group can take none of the sample. */
export function estimate(
  state: PlanState,
  { podGroups, stride, expected = [] }: Sample,
  group: ScalableGroup,
): Estimate | undefined {
  const nodesLeft = state.quotas.nodesLeft(group);
  return state.whatIf(() => {
    const { nodes } = pack(state, podGroups, [group]);
    const last = nodes.at(-1);
    if (!last) return undefined;
    const pool = state.simulation.createPool([last.name]);
    const expectedPods = expected
      .flatMap(({ pods }) => pods)
      .filter((pod) => !wastesDevices(group, pod) && placeIn(state, pod, pool) !== undefined);
    return { group, nodes, expectedPods, scale: Math.min(stride, nodesLeft / nodes.length) };
  });
}

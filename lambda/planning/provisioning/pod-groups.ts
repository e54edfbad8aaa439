import { groupBy, sumBy } from '../../model/collections.js';
import { sizeOf, type Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import type { ScalableGroup } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';

/** Pods that the filters judge alike, so that one refusal stands for all. */
export interface PodEquivalenceGroup {
  readonly sample: Pod;
  readonly pods: readonly Pod[];
  /** The groups whose new nodes could suit them. */
  readonly groups: ReadonlySet<ScalableGroup>;
}

/** Largest first. `kindOf` keeps apart pods that differ in ways that the filters do not see. */
export function groupEquivalentPods(
  state: PlanState,
  pods: readonly Pod[],
  kindOf: (pod: Pod) => string = () => '',
): PodEquivalenceGroup[] {
  const alike = groupBy(pods, (pod) => `${String(state.simulation.equivalenceIdOf(pod))} ${kindOf(pod)}`);
  return [...alike.values()]
    .flatMap((managedNodes) =>
      managedNodes[0] ? [{ sample: managedNodes[0], pods: managedNodes, groups: new Set<ScalableGroup>() }] : [],
    )
    .sort((a, b) => sizeOf(b.sample) - sizeOf(a.sample));
}

/** A group that spans zones may launch in the wrong one, so it is a candidate only when no group is sure to suit. */
export function withGroups(
  state: PlanState,
  podGroup: PodEquivalenceGroup,
  candidates: readonly ScalableGroup[],
): PodEquivalenceGroup {
  const sure: ScalableGroup[] = [];
  const possible: ScalableGroup[] = [];
  for (const group of candidates) {
    const { zones } = group.template;
    const suited = zones.filter(({ node }) => state.simulation.suits(podGroup.sample, node)).length;
    if (suited > 0) (suited === zones.length ? sure : possible).push(group);
  }
  const canHold = (group: ScalableGroup): boolean =>
    group.template.zones.some((zone) =>
      state.whatIf(() => state.simulation.fits(podGroup.sample, state.addSimulatedNode(zone))),
    );
  return { ...podGroup, groups: new Set(possible.length === 0 || sure.some(canHold) ? sure : [...sure, ...possible]) };
}

/** Enough that the last, part-filled node hardly moves an estimate of waste. */
const NODES_IN_SAMPLE = 40;

/** Of demand for very many nodes, every so-manyth pod; of any other, all. */
export function sampleOf(
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
): readonly PodEquivalenceGroup[] {
  const nodesFor = (name: string): number =>
    sumBy(podGroups, ({ sample, pods }) => pods.length * amountOf(sample.needs.requests, name)) /
    Math.max(...groups.map(({ template }) => amountOf(template.nodeTemplate.allocatable, name)));
  const stride = Math.floor(Math.max(nodesFor('cpu'), nodesFor('memory')) / NODES_IN_SAMPLE);
  if (!(stride > 1)) return podGroups;
  let position = 0;
  return podGroups
    .map((podGroup) => ({ ...podGroup, pods: podGroup.pods.filter(() => position++ % stride === 0) }))
    .filter(({ pods }) => pods.length > 0);
}

/** Offers each pod group's pods to `place` until one is refused, and returns the pods that are left. */
export function placePodGroups(
  podGroups: readonly PodEquivalenceGroup[],
  place: (pod: Pod, podGroup: PodEquivalenceGroup) => boolean,
): PodEquivalenceGroup[] {
  return podGroups.flatMap((podGroup) => {
    const refusedAt = podGroup.pods.findIndex((pod) => !place(pod, podGroup));
    if (refusedAt < 0) return [];
    return refusedAt === 0 ? [podGroup] : [{ ...podGroup, pods: podGroup.pods.slice(refusedAt) }];
  });
}

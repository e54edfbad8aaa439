import { getOrAdd } from '../../model/collections.js';
import type { PodScaleUp } from '../../model/memory.js';
import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { NodePool } from '../../scheduling/simulation.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { GroupView, ScalableGroup } from '../state/groups.js';
import { placeAnywhere, placeIn } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';
import { availableGroups } from './availability.js';
import { serveInBatches } from './batches.js';
import { Expanders } from './expanders.js';
import { exhaustedGroups, reviewScaleUps } from './futile-scale-ups.js';
import { pack } from './packing.js';
import { notePlacement } from './pending-pods.js';
import { awaitsNodeOf, triggersScaleUp, type PodDecisions } from './pod-decisions.js';
import { groupEquivalentPods, placePodGroups, type PodEquivalenceGroup } from './pod-groups.js';
import { Probes } from './probes.js';
import { Refusals } from './refusals.js';
import { SuitableGroups } from './suitable-groups.js';
import { isTiedToZone } from './zonal-pods.js';

/** Beyond this many new nodes, one too many among them is not worth the search. */
const MAX_NODES_TRIMMED = 100;

/** Launches nodes from the groups that the expanders choose, until no group can take any more. Returns the pods left. */
function launchFor(
  state: PlanState,
  decisions: PodDecisions,
  expanders: Expanders,
  demand: readonly PodEquivalenceGroup[],
): readonly PodEquivalenceGroup[] {
  const chosen = new Set<ScalableGroup>();
  // Pods that spread over zones need their groups in turn, and the expanders need not be asked at each turn.
  const growChosenGroup = (pod: Pod, podGroup: PodEquivalenceGroup): boolean => {
    const { nodes } = pack(state, [{ ...podGroup, pods: [pod] }], [...chosen]);
    state.launch(nodes, 'PendingPods');
    return nodes.length > 0;
  };
  const placeOnRoomLeft = (podGroups: readonly PodEquivalenceGroup[], pool: NodePool): PodEquivalenceGroup[] =>
    placePodGroups(podGroups, (pod, podGroup) => {
      const name = dependsOnOthers(pod) ? placeAnywhere(state, pod) : placeIn(state, pod, pool);
      if (name === undefined) return dependsOnOthers(pod) && growChosenGroup(pod, podGroup);
      const launch = state.launches.get(name);
      if (launch) launch.pods.push(pod);
      else notePlacement(state, decisions, pod, name);
      return true;
    });

  let rest = state.launches.size > 0 ? placeOnRoomLeft(demand, state.launching) : demand;
  while (rest.length > 0) {
    const packing = expanders.pack(rest);
    for (const group of packing.chosen) chosen.add(group);
    if (packing.nodes.length === 0) break;
    state.launch(packing.nodes, 'PendingPods');
    // Older nodes have refused these pods already, unless spread pods have been launching more of them.
    const pool = rest.some(({ sample }) => dependsOnOthers(sample))
      ? state.launching
      : state.simulation.createPool(packing.nodes.map(({ name }) => name));
    rest = placeOnRoomLeft(packing.rest, pool);
  }
  return rest;
}

/** Drops each new node whose pods fit the room that later choices left over. */
function trimLaunches(state: PlanState): void {
  const nodes = [...state.launches.values()];
  if (nodes.length > MAX_NODES_TRIMMED || nodes.every(({ group }) => group === nodes[0]?.group)) return;
  // Any launch of a group may be one that it takes to reach a zone.
  const searching = new Set(nodes.filter((node) => isTiedToZone(state, node)).map(({ group }) => group));
  for (const node of nodes) {
    if (node.pods.some(dependsOnOthers) || searching.has(node.group)) continue;
    const destinations = state.transaction(() => {
      state.launching.remove(node.name);
      for (const pod of node.pods) state.simulation.unplace(pod, node.name);
      const names = node.pods.map((pod) => placeIn(state, pod, state.launching));
      if (names.includes(undefined)) return undefined;
      state.launches.delete(node.name);
      state.quotas.add(node.group, node.zone, -1);
      return names;
    });
    if (destinations) node.pods.forEach((pod, index) => state.launches.get(destinations[index] ?? '')?.pods.push(pod));
  }
}

/** The group that grew for a pod, if its nodes are on their way and it has no template. A stand-in may lack their labels. */
function unmodelledGrowthFor({ groupByName }: ClusterState, scaleUp: PodScaleUp | undefined): GroupView | undefined {
  const group = scaleUp && groupByName.get(scaleUp.group);
  return group && !group.template && group.counts.unregistered > 0 ? group : undefined;
}

/** Launches nodes for the pods that found no room. Returns the earlier scale-ups that are worth remembering. */
export function provision(
  state: PlanState,
  decisions: PodDecisions,
  unschedulable: readonly Pod[],
  subject?: Pod,
): Record<string, PodScaleUp> {
  const scaleUps = reviewScaleUps(state, new Set(unschedulable.map(({ uid }) => uid)));
  if (unschedulable.length === 0) return scaleUps;

  const exhaustedBy = (pod: Pod): string[] => exhaustedGroups(scaleUps[pod.uid]);
  const available = availableGroups(state.cluster);
  const expanders = new Expanders(state);
  const probes = new Probes(state, decisions, available, exhaustedBy);
  const refusals = new Refusals(state, decisions, exhaustedBy, subject);
  const unserved = unschedulable.filter((pod) => {
    const group = unmodelledGrowthFor(state.cluster, scaleUps[pod.uid]);
    if (group) decisions.set(pod, awaitsNodeOf(group.name));
    return !group;
  });
  serveInBatches(state, decisions, unserved, (batch) => {
    const scalable = available.filter((group) => state.quotas.nodesLeft(group) > 0);
    const byExhausted = new Map<string, SuitableGroups>();
    const assign = (podGroup: PodEquivalenceGroup): PodEquivalenceGroup => {
      const exhausted = exhaustedBy(podGroup.sample);
      const others = (): SuitableGroups =>
        new SuitableGroups(
          state,
          scalable.filter(({ name }) => !exhausted.includes(name)),
        );
      return getOrAdd(byExhausted, exhausted.join(), others).assignTo(podGroup);
    };
    const demand = groupEquivalentPods(state, batch, (pod) => exhaustedBy(pod).join());
    let rest = launchFor(state, decisions, expanders, demand.map(assign));
    // The groups that were sure to suit may have run out, or a spread may have moved on to a zone that they lack.
    if (scalable.some(({ template }) => template.zones.length > 1))
      rest = launchFor(state, decisions, expanders, rest.map(assign));
    rest = probes.serve(rest);
    refusals.refuse(rest);
    return rest;
  });
  trimLaunches(state);

  for (const { group, pods } of state.launches.values()) {
    const decision = triggersScaleUp(group.name);
    for (const pod of pods) decisions.set(pod, decision);
  }
  return scaleUps;
}

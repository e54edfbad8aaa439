import { filterEntries } from '../../lambda/model/collections.js';
import type { Instance } from '../../lambda/model/group.js';
import { asDraining } from '../../lambda/model/node-marks.js';
import type { Node } from '../../lambda/model/node.js';
import type { NodeRemoval, Plan, PodOutcome, ScaleUp } from '../../lambda/model/plan.js';
import { isWorkload, largestFirst, podKey, type Pod } from '../../lambda/model/pod.js';
import { amountOf } from '../../lambda/model/resources.js';
import { GROUP_LABEL, HOSTNAME_LABEL } from '../../lambda/model/well-known.js';
import { readClusterState } from '../../lambda/planning/state/cluster-state.js';
import { isScalable } from '../../lambda/planning/state/groups.js';
import { indexInput } from '../../lambda/planning/state/input.js';
import { placeOnEmptiest, placeOnReady } from '../../lambda/planning/state/placement.js';
import { PlanState } from '../../lambda/planning/state/plan-state.js';
import { isExpendable } from '../../lambda/policy/drain-rules/rule.js';
import { type BilledNode, type SteadyState, withInstances } from './steady-state.js';

const GETS_A_NODE: readonly PodOutcome[] = [
  'fits-existing-node',
  'fits-upcoming-node',
  'in-flight',
  'triggers-scale-up',
];
/** Scoring every node for every pod would take longer than the plan did. */
const NODES_SCORED = 30;

type Place = (pod: Pod) => string | undefined;
/** By pod key. */
type Bindings = Map<string, string>;

interface Launch extends BilledNode {
  readonly node: Node;
  readonly instance: Instance;
  readonly pods: readonly Pod[];
}

function runningOn(pod: Pod, nodeName: string): Pod {
  return {
    ...pod,
    nodeName,
    nominatedNodeName: undefined,
    unscheduledReason: undefined,
    phase: 'Running',
    isReady: true,
  };
}

/** As AWS does, each node goes to the group's emptiest zone. */
function launch(state: PlanState, scaleUp: ScaleUp): Launch[] {
  const { groupByName, nowMs } = state.cluster;
  const group = groupByName.get(scaleUp.group);
  if (!group || !isScalable(group)) return [];
  const { nodeTemplate, weight, dollarsPerHour } = group.template;
  return Array.from({ length: scaleUp.nodes }, (_, index) => `${group.name} ${nowMs} ${index}`).flatMap((name) => {
    const [template] = state.quotas.likeliestZones(group);
    if (!template) return [];
    const { zone } = template;
    state.quotas.expect(group, zone);
    const labels = { ...filterEntries(template.node.labels, (key) => key !== GROUP_LABEL), [HOSTNAME_LABEL]: name };
    const node: Node = { ...template.node, uid: name, name, instanceId: name, labels, createdAtMs: nowMs };
    const pods = template.daemonPods.map((pod, at) =>
      runningOn({ ...pod, uid: `${name} ${at}`, name: `${name} ${at}` }, name),
    );
    state.simulation.addNode(node, pods);
    state.ready.add(name);
    const instance: Instance = {
      id: name,
      zone,
      typeName: nodeTemplate.typeName,
      lifecycleState: 'InService',
      weight,
      isProtected: false,
      isOutdated: false,
    };
    return { name, group: group.name, dollarsPerHour, node, instance, pods };
  });
}

/** A second pass serves the pods whose spread or affinity waited for others. */
function placeAll(pods: readonly Pod[], place: Place): Bindings {
  const bindings: Bindings = new Map();
  const isRefused = (pod: Pod): boolean => {
    const name = place(pod);
    if (name !== undefined) bindings.set(podKey(pod), name);
    return name === undefined;
  };
  largestFirst(pods).filter(isRefused).forEach(isRefused);
  return bindings;
}

function emptiestOf({ simulation }: PlanState, names: readonly string[]): string[] {
  const shareOf = (name: string, resource: string): number =>
    simulation.requestedOn(name, resource) / (amountOf(simulation.node(name).allocatable, resource) || 1);
  return names
    .map((name) => ({ name, load: shareOf(name, 'cpu') + shareOf(name, 'memory') }))
    .sort((a, b) => a.load - b.load)
    .slice(0, NODES_SCORED)
    .map(({ name }) => name);
}

/** Spreads the nodes' pods as the scheduler does, or else packs them. Undefined, with nothing moved, if one has no room. */
function drain(state: PlanState, removals: readonly NodeRemoval[], open: readonly string[]): Bindings | undefined {
  const { simulation, cluster } = state;
  const pods = removals.flatMap(({ node }) =>
    simulation
      .podsOn(node)
      .filter(isWorkload)
      .map((pod) => ({ pod, node })),
  );
  const needed = pods.map(({ pod }) => pod).filter((pod) => !isExpendable(pod, cluster.settings));
  const attempt = (place: Place): Bindings | undefined =>
    state.transaction(() => {
      for (const { node } of removals) simulation.updateNode(asDraining(simulation.node(node)));
      for (const { pod, node } of pods) simulation.unplace(pod, node);
      const bindings = placeAll(needed, place);
      return bindings.size === needed.length ? bindings : undefined;
    });
  const emptiest = needed.length > 0 ? emptiestOf(state, open) : [];
  const pack: Place = (pod) => placeOnReady(state, pod);
  return attempt((pod) => placeOnEmptiest(state, pod, emptiest) ?? pack(pod)) ?? attempt(pack);
}

/**
 * The state once the plan's nodes have started, its pending pods are bound and its drains have ended. A node with a pod
 * that finds no room stays, and is named in `stuck`. Expendable pods need no room, and go with their node.
 */
export function carryOut(before: SteadyState, plan: Plan): { after: SteadyState; stuck: string[] } {
  const { snapshot, memory, settings, nowMs } = before;
  const { cluster } = snapshot;
  const served = new Set(plan.pods.filter(({ outcome }) => GETS_A_NODE.includes(outcome)).map(({ pod }) => pod));
  const commands = [...plan.drains.map((removal) => [removal]), plan.replacements].filter(({ length }) => length > 0);
  if (plan.scaleUps.length + served.size + commands.length === 0) return { after: before, stuck: [] };

  const state = new PlanState(readClusterState(indexInput(snapshot, memory, settings, nowMs)));
  for (const { node } of commands.flat()) state.ready.remove(node);
  const launches = plan.scaleUps.flatMap((scaleUp) => launch(state, scaleUp));
  const pending = cluster.pods.filter((pod) => pod.nodeName === undefined && served.has(podKey(pod)));
  const bindings = placeAll(pending, (pod) => placeOnReady(state, pod));
  // Soft taints steer the scheduler away from nodes that are unneeded or spare.
  const open = [
    ...launches,
    ...plan.nodes.filter(
      ({ name, unneededSince, holds }) =>
        state.ready.has(name) && unneededSince === undefined && !holds.some(({ reason }) => reason === 'Headroom'),
    ),
  ].map(({ name }) => name);
  const removed: NodeRemoval[] = [];
  const stuck: string[] = [];
  for (const removals of commands) {
    const moves = drain(state, removals, open);
    if (moves) removed.push(...removals);
    else stuck.push(...removals.map(({ node }) => node));
    for (const [pod, node] of moves ?? []) bindings.set(pod, node);
  }

  const gone = new Set<string | undefined>(removed.map(({ node }) => node));
  const terminated = new Set(removed.map(({ instanceId }) => instanceId));
  const pods = cluster.pods.flatMap((pod) => {
    if (pod.nodeName !== undefined && !gone.has(pod.nodeName)) return pod;
    const node = bindings.get(podKey(pod));
    return node === undefined ? (gone.has(pod.nodeName) ? [] : pod) : runningOn(pod, node);
  });
  const after: SteadyState = {
    ...before,
    snapshot: {
      ...snapshot,
      cluster: {
        ...cluster,
        nodes: [...cluster.nodes.filter(({ name }) => !gone.has(name)), ...launches.map(({ node }) => node)],
        pods: [...pods, ...launches.flatMap((each) => each.pods)],
      },
      groups: snapshot.groups.map((group) =>
        withInstances(group, [
          ...group.instances.filter(({ id }) => !terminated.has(id)),
          ...launches.filter((each) => each.group === group.name).map(({ instance }) => instance),
        ]),
      ),
    },
    billed: [...before.billed.filter(({ name }) => !gone.has(name)), ...launches],
  };
  return { after, stuck };
}

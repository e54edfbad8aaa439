import { asRestored } from '../../model/node-marks.js';
import { isTerminating, type Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import type { NodePool } from '../../scheduling/node-pool.js';
import type { ScalableGroup } from './groups.js';
import type { ManagedNode } from './nodes.js';
import type { NewNode, PlanState } from './plan-state.js';
import { isLargeEnough, type ZonalTemplate } from './templates/group-template.js';

// Each `place` function puts the pod on a node in the plan, and returns the node's name, or undefined if none fits.

export function placeIn({ simulation }: PlanState, pod: Pod, pool: NodePool): string | undefined {
  const name = simulation.findNode(pod, pool);
  if (name !== undefined) simulation.place(pod, name);
  return name;
}

function placeByPreempting(state: PlanState, pod: Pod): string | undefined {
  if (!pod.mayPreempt) return undefined;
  const { simulation, cluster } = state;
  const isVictim = (other: Pod): boolean =>
    other.priority < pod.priority && isExpendable(other, cluster.settings) && !isTerminating(other);
  for (const [name, expendable] of state.preemptible) {
    const isTooSmall = (resource: string): boolean =>
      amountOf(pod.needs.requests, resource) + simulation.requestedOn(name, resource) - amountOf(expendable, resource) >
      amountOf(simulation.node(name).allocatable, resource);
    if (!state.ready.has(name) || isTooSmall('cpu') || isTooSmall('memory')) continue;
    // The scheduler preempts no pod for its devices.
    if (!simulation.suits(pod, simulation.node(name)) || !simulation.hasDevicesFor(pod, name)) continue;
    const fits = state.transaction(() => {
      for (const victim of simulation.podsOn(name).filter(isVictim)) simulation.unplace(victim, name);
      return simulation.fits(pod, name);
    });
    if (!fits) continue;
    if (!simulation.podsOn(name).some((other) => isExpendable(other, cluster.settings))) state.preemptible.delete(name);
    simulation.place(pod, name);
    return name;
  }
  return undefined;
}

export function placeOnReady(state: PlanState, pod: Pod): string | undefined {
  return placeIn(state, pod, state.ready) ?? placeByPreempting(state, pod);
}

/** The group that grew for the pod comes first. Packed another way, the same pods could seem to need one more node. */
function placeOnUpcoming(state: PlanState, pod: Pod): string | undefined {
  const scaleUp = state.cluster.memory.purchases[pod.uid];
  const own = scaleUp && state.upcomingIn(scaleUp.group);
  return (own && placeIn(state, pod, own)) ?? placeIn(state, pod, state.upcoming);
}

/** On a node that was launched for the pod, Ready or not. Anywhere else it could take headroom, and leave that node empty. */
export function placeOnReplacement(state: PlanState, pod: Pod): string | undefined {
  const { memory, groupByName, instanceMemory } = state.cluster;
  const scaleUp = memory.purchases[pod.uid];
  if (!scaleUp) return undefined;
  const started = (groupByName.get(scaleUp.group)?.managedNodes ?? [])
    .filter(
      ({ node, instance }) =>
        state.ready.has(node.name) && (instanceMemory[instance.id]?.firstSeenAtMs ?? 0) > scaleUp.atMs,
    )
    .find(({ node }) => state.simulation.fits(pod, node.name));
  if (started) state.simulation.place(pod, started.node.name);
  const upcoming = state.upcomingIn(scaleUp.group);
  return (
    started?.node.name ?? (upcoming && placeIn(state, pod, upcoming)) ?? placeOnZoneless(state, pod, scaleUp.group)
  );
}

/**
 * Simulates a new node of the group, in the likeliest zone where the pod would fit it. After it come the nodes that the
 * group would launch in emptier zones first. Empty if that makes more than `maxNodes`. The pod is not placed.
 */
export function openNodesFor(state: PlanState, group: ScalableGroup, pod: Pod, maxNodes: number): NewNode[] {
  const open = (template: ZonalTemplate): NewNode => ({
    name: state.addSimulatedNode(template),
    group,
    zone: template.zone,
    pods: [],
  });
  for (const template of state.quotas.likeliestZones(group)) {
    if (!isLargeEnough(template, pod) || !state.simulation.suits(pod, template.node)) continue;
    const before = state.quotas.launchesBefore(group, [template.zone]);
    if (before.length >= maxNodes) break;
    const nodes = state.transaction(() => {
      const node = open(template);
      const others = before.map(open);
      return state.simulation.fits(pod, node.name) ? [node, ...others] : undefined;
    });
    if (nodes) return nodes;
  }
  return [];
}

/** The pod decides the ties among the zones of upcoming nodes that have none yet. A wrong guess would buy its room twice. */
function placeOnZoneless(state: PlanState, pod: Pod, groupName?: string): string | undefined {
  for (const [group, count] of state.zonelessNodes) {
    if (count === 0 || (groupName ?? group.name) !== group.name) continue;
    const nodes = openNodesFor(state, group, pod, count);
    const [own] = nodes;
    if (!own) continue;
    state.zonelessNodes.set(group, count - nodes.length);
    for (const { name, zone } of nodes) {
      state.quotas.expect(group, zone);
      state.markUpcoming(name, group);
    }
    state.simulation.place(pod, own.name);
    return own.name;
  }
  return undefined;
}

/** On any node that exists or has been asked for. */
export function placeAnywhere(state: PlanState, pod: Pod): string | undefined {
  return (
    placeOnReady(state, pod) ??
    placeOnUpcoming(state, pod) ??
    placeIn(state, pod, state.launching) ??
    placeOnZoneless(state, pod)
  );
}

/** As kube-scheduler's default scoring would choose among these nodes. */
export function placeOnEmptiest({ simulation }: PlanState, pod: Pod, names: readonly string[]): string | undefined {
  const shareOf = (name: string, resource: string): number =>
    simulation.requestedOn(name, resource) / (amountOf(simulation.node(name).allocatable, resource) || 1);
  let best: { name: string; load: number } | undefined;
  for (const name of names) {
    const load = shareOf(name, 'cpu') + shareOf(name, 'memory');
    if (load < (best?.load ?? Infinity) && simulation.fits(pod, name)) best = { name, load };
  }
  if (best) simulation.place(pod, best.name);
  return best?.name;
}

/** Whether the pod would fit beside what is still on the node, if the node's drain were cancelled. */
export function fitsIfRestored(state: PlanState, pod: Pod, { node, isReady, isRoomUnknown }: ManagedNode): boolean {
  const { simulation } = state;
  if (!isReady || isRoomUnknown || !simulation.hasResourcesFor(pod, node.name)) return false;
  const restored = asRestored(node);
  return (
    simulation.suits(pod, restored) &&
    state.whatIf(() => {
      simulation.updateNode(restored);
      return simulation.fits(pod, node.name);
    })
  );
}

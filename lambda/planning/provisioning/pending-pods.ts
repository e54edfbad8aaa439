import { isInterruption, isVoluntary, launchesFirst, mustGo } from '../../model/causes.js';
import { dependsOnOthers, isTerminating, podKey, type Pod } from '../../model/pod.js';
import { SECOND_MS } from '../../model/time.js';
import { flightEvidence, podInFlight } from '../../policy/in-flight.js';
import { groupOf } from '../state/cluster-state.js';
import { causeOf, type ManagedNode } from '../state/nodes.js';
import { fitsIfRestored, placeAnywhere } from '../state/placement.js';
import type { PlanState } from '../state/plan-state.js';
import { growthHold } from './availability.js';
import { inServingOrder, serveInBatches } from './batches.js';
import { cancelsDrain, exemption, inFlight, placed, waitBeforeBuying, type PodDecisions } from './pod-decisions.js';
import { groupEquivalentPods, placePodGroups, type PodEquivalenceGroup } from './pod-groups.js';
import { withGangRoomTaken } from './queued-pods.js';

/** Pods of a node that is being drained have no verdict of their own, and keep no node. */
export function notePlacement(state: PlanState, decisions: PodDecisions, pod: Pod, nodeName: string): void {
  if (pod.nodeName !== undefined) return;
  decisions.set(pod, placed(state, pod, nodeName));
  state.expectedPods.set(nodeName, pod);
}

/** Gives the pods in flight their nodes, and returns the other pods. */
function placePodsInFlight(state: PlanState, decisions: PodDecisions, pods: readonly Pod[]): Pod[] {
  const { claims, devices } = state.cluster.snapshot.cluster;
  const destinationsOf = flightEvidence(claims, devices?.claims);
  const existing = new Set(state.cluster.nodes.map(({ node }) => node.name));
  return pods.filter((pod) => {
    const names = destinationsOf(pod).filter((name) => existing.has(name));
    const [target] = names;
    if (target === undefined) return true;
    for (const name of names) {
      state.expectedPods.set(name, pod);
      const draining = state.runningDrains.get(name);
      if (draining && isVoluntary(causeOf(draining))) state.cancelDrain(draining, podInFlight(pod));
    }
    state.simulation.place(pod, target);
    decisions.set(pod, inFlight(target));
    return false;
  });
}

/** A DaemonSet pins its pod to one node by name. Starting nodes have had their DaemonSet pods added already. */
function placeDaemonPod({ simulation, ready }: PlanState, pod: Pod): void {
  const name = pod.needs.nodeAffinity?.[0]?.fields[0]?.values[0];
  if (name !== undefined && ready.has(name) && simulation.fits(pod, name)) simulation.place(pod, name);
}

/** The pod replaces one that this drain evicted, so the scheduler did not pack the pods as the plan had. */
function wasEvictedBy({ pods, record }: ManagedNode, { controller, createdAtMs }: Pod): boolean {
  // Creation times are cut to the second.
  const isNew = createdAtMs > (record?.taintedAtMs ?? Infinity) - SECOND_MS;
  return isNew && pods.some((pod) => isTerminating(pod) && pod.controller?.uid === controller?.uid);
}

/** The pod is to take over from a single replica on the node, so it is the drain's own doing. */
function succeedsPodOn({ cluster }: PlanState, { node }: ManagedNode, pod: Pod): boolean {
  const workload = cluster.rules.workloadOf(pod);
  return workload?.desired === 1 && workload.pods.some((each) => each.nodeName === node.name && !isTerminating(each));
}

/** A node that has to go is given back only if its group cannot launch another. */
function givesWay(state: PlanState, draining: ManagedNode): boolean {
  const cause = causeOf(draining);
  return isVoluntary(cause) && (!mustGo(cause) || growthHold(state, groupOf(state.cluster, draining)) !== undefined);
}

/** Cancels the first voluntary drain whose node has room for the pod, and places the pod there. */
function placeByCancelling(state: PlanState, decisions: PodDecisions, pod: Pod): boolean {
  for (const [name, draining] of state.runningDrains) {
    const cause = causeOf(draining);
    if (!givesWay(state, draining) || !fitsIfRestored(state, pod, draining) || succeedsPodOn(state, draining, pod))
      continue;
    // Unless it counts as failed, the same drain would be chosen again, and evict the same pods again.
    const isFailure = launchesFirst(cause) || wasEvictedBy(draining, pod);
    const message = `${podKey(pod)} fits nowhere else.`;
    state.cancelDrain(draining, { reason: 'PendingPod', message, pod: podKey(pod), isFailure });
    state.simulation.place(pod, name);
    state.expectedPods.set(name, pod);
    decisions.set(pod, cancelsDrain(name));
    return true;
  }
  return false;
}

function placeBatch(state: PlanState, decisions: PodDecisions, pods: readonly Pod[]): PodEquivalenceGroup[] {
  const place = (pod: Pod): boolean => {
    const name = placeAnywhere(state, pod);
    if (name !== undefined) notePlacement(state, decisions, pod, name);
    return name !== undefined;
  };
  // A drain that was cancelled for an earlier pod may have left room.
  const placeOrCancel = (pod: Pod): boolean =>
    (state.cancelledDrains.size > 0 && place(pod)) || placeByCancelling(state, decisions, pod);

  let rest = groupEquivalentPods(state, pods, ({ mayPreempt }) => String(mayPreempt));
  for (const attempt of [place, placeOrCancel]) {
    let decidedBefore = decisions.size;
    rest = placePodGroups(rest, attempt);
    // Spread and affinity may accept a pod only once others are placed, so passes repeat while they gain.
    while (decisions.size > decidedBefore) {
      decidedBefore = decisions.size;
      rest = placePodGroups(rest, (pod) => dependsOnOthers(pod) && attempt(pod));
    }
  }
  return rest;
}

/**
 * Finds room for unbound pods without buying any: on Ready nodes, on upcoming ones, or by cancelling a drain. Returns
 * the pods that need a new node, in the order in which to serve them.
 */
export function placePendingPods(state: PlanState, decisions: PodDecisions): Pod[] {
  const { cluster } = state;
  const without = (pods: readonly Pod[], decide: typeof exemption): Pod[] =>
    pods.filter((pod) => {
      const decision = decide(pod, cluster);
      if (decision) decisions.set(pod, decision);
      return !decision;
    });

  const unbound = placePodsInFlight(state, decisions, cluster.podsByNode.get(undefined) ?? []);
  for (const pod of unbound) if (pod.isDaemon) placeDaemonPod(state, pod);
  const queue = inServingOrder(state, decisions, without(unbound, exemption));
  withGangRoomTaken(state, decisions, () =>
    serveInBatches(state, decisions, queue, (batch) => placeBatch(state, decisions, batch)),
  );
  // The room for an interrupted node's pods is asked for at once, whether they have been evicted yet or not.
  const interrupted = [...state.runningDrains.values()].filter((view) => isInterruption(causeOf(view)));
  return without(
    queue.filter((pod) => !decisions.has(pod)),
    (pod) => (interrupted.some((view) => wasEvictedBy(view, pod)) ? undefined : waitBeforeBuying(pod, cluster)),
  );
}

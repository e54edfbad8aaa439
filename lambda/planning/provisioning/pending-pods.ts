import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { PlanState } from '../state/plan-state.js';
import { flightEvidence, podInFlight } from '../../policy/in-flight.js';
import type { RunningDrains } from '../disruption/running-drains.js';
import type { ScalableGroup } from '../state/views.js';

import { groupEquivalentPods, placePodGroups, type PodEquivalenceGroup } from './pod-groups.js';
import type { ResourceQuotas } from '../state/quotas.js';
import { openNodeFor } from './packing.js';
import { cancelsDrain, exemption, inFlight, placed, waitBeforeBuying, type Verdict } from './pod-outcomes.js';

/** Finds room for unbound pods without buying any: on ready nodes, on nodes on their way, or by cancelling a drain. */
export class ExistingRoom {
  readonly verdicts = new Map<Pod, Verdict>();

  constructor(
    private readonly state: PlanState,
    private readonly quotas: ResourceQuotas,
    private readonly drains: RunningDrains,
    /** Launches whose zone is not known yet, by group. */
    private readonly zoneless: Map<ScalableGroup, number>,
  ) {}

  /** Answers with the pods that need a new node. */
  placePendingPods(): Pod[] {
    const { cluster } = this.state;
    const waiting = this.withoutInFlight(cluster.podsByNode.get(undefined) ?? []).filter((pod) => {
      const verdict = exemption(pod, cluster);
      if (verdict) this.verdicts.set(pod, verdict);
      if (pod.isDaemon) this.reserveForDaemon(pod);
      return !verdict;
    });
    let rest = groupEquivalentPods(
      this.state,
      waiting,
      (pod) => `${String(pod.priority)} ${String(pod.mayPreempt)}`,
    ).sort((a, b) => b.sample.priority - a.sample.priority);
    rest = this.placeAll(rest, (pod) => this.placePending(pod));
    rest = this.placeAll(rest, (pod) => this.placeByCancelling(pod));

    return rest
      .flatMap(({ pods }) => pods)
      .filter((pod) => {
        const verdict = waitBeforeBuying(pod, cluster);
        if (verdict) this.verdicts.set(pod, verdict);
        return !verdict;
      });
  }

  place(pod: Pod): string | undefined {
    return this.state.placeAnywhere(pod) ?? this.placeOnZoneless(pod);
  }

  /** Puts the launches that no pod claimed in their likeliest zones. */
  settleZoneless(): void {
    for (const [group, count] of this.zoneless) {
      for (let index = 0; index < count; index++) {
        const [template] = this.quotas.likeliestZones(group);
        if (!template) break;
        this.quotas.expect(group, template.zone);
        this.state.markUpcoming(this.state.addSimulatedNode(template), group.name);
      }
    }
    this.zoneless.clear();
  }

  notePlacement(pod: Pod, nodeName: string): void {
    if (pod.nodeName !== undefined) return;
    this.verdicts.set(pod, placed(this.state, pod, nodeName));
    this.state.awaited.set(nodeName, pod);
  }

  /** Spread and affinity may accept a pod only once others are seated, so passes repeat while they gain. */
  private placeAll(podGroups: PodEquivalenceGroup[], placePending: (pod: Pod) => boolean): PodEquivalenceGroup[] {
    let placedBefore = this.verdicts.size;
    let rest = placePodGroups(podGroups, placePending);
    while (this.verdicts.size > placedBefore) {
      placedBefore = this.verdicts.size;
      rest = placePodGroups(rest, (pod) => dependsOnOthers(pod) && placePending(pod));
    }
    return rest;
  }

  private placePending(pod: Pod): boolean {
    const name = this.place(pod);
    if (name !== undefined) this.notePlacement(pod, name);
    return name !== undefined;
  }

  private placeByCancelling(pod: Pod): boolean {
    // A drain that was cancelled for an earlier pod may have left room.
    if (this.drains.cancelled.length > 0 && this.placePending(pod)) return true;
    const name = this.drains.cancelToFit(pod);
    if (name === undefined) return false;
    this.verdicts.set(pod, cancelsDrain(name));
    this.state.awaited.set(name, pod);
    return true;
  }

  private placeOnZoneless(pod: Pod): string | undefined {
    for (const [group, count] of this.zoneless) {
      const node = count > 0 ? openNodeFor(this.state, this.quotas, group, pod) : undefined;
      if (!node) continue;
      this.zoneless.set(group, count - 1);
      this.quotas.expect(group, node.zone);
      this.state.markUpcoming(node.name, group.name);
      this.state.simulation.place(pod, node.name);
      return node.name;
    }
    return undefined;
  }

  private withoutInFlight(pods: readonly Pod[]): Pod[] {
    const { state } = this;
    const evidenceOf = flightEvidence(state.cluster.snapshot.cluster.claims);
    const existing = new Set(state.cluster.nodes.map(({ node }) => node.name));
    return pods.filter((pod) => {
      const names = evidenceOf(pod).filter((name) => existing.has(name));
      const [target] = names;
      if (target === undefined) return true;
      for (const name of names) {
        state.awaited.set(name, pod);
        this.drains.cancel(name, podInFlight(pod));
      }
      state.simulation.place(pod, target);
      this.verdicts.set(pod, inFlight(target));
      return false;
    });
  }

  /** Its controller pins it to one node by name. Starting nodes have had their DaemonSet pods added already. */
  private reserveForDaemon(pod: Pod): void {
    const { simulation, ready } = this.state;
    const name = pod.needs.nodeAffinity?.[0]?.fields[0]?.values[0];
    if (name !== undefined && ready.has(name) && simulation.fits(pod, name)) simulation.place(pod, name);
  }
}

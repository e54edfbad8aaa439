import { groupBy } from '../../model/collections.js';
import { isTerminating, needsEviction, type Pod } from '../../model/pod.js';
import { amountOf, sumOf, type Resources } from '../../model/resources.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import type { NodePool } from '../../scheduling/node-pool.js';
import { Simulation } from '../../scheduling/simulation.js';
import type { ClusterState } from './cluster-state.js';
import { nodeFrom, type ZonalTemplate } from './templates/group-template.js';

/** The cluster as the plan has left it so far, and the sets of nodes where a pod may be put. */
export class PlanState {
  readonly simulation: Simulation;
  /** Fullest first, so that pods gather on the nodes that will stay. */
  readonly ready: NodePool;
  /** Paid for, but not yet able to run pods. */
  readonly upcoming: NodePool;
  /** Bought by this plan. */
  readonly bought: NodePool;
  /** Kept empty as headroom. */
  readonly spare: NodePool;
  /** The group of each node that does not exist yet, or is still starting. */
  readonly groupOfNewNode = new Map<string, string>();
  /** A pod that is expected on the node, and so keeps it. */
  readonly awaited = new Map<string, Pod>();
  /** Headroom may only move within its own group. */
  readonly headroomPools = new Map<Pod, NodePool>();
  /** The ready nodes of the groups that keep room for pods. */
  readonly headroomHosts = new Set<string>();

  /** What the expendable pods request, on each node that has any. */
  private readonly reclaimable = new Map<string, Resources>();
  private readonly upcomingByGroup = new Map<string, NodePool>();
  private simulatedCount = 0;

  constructor(readonly cluster: ClusterState) {
    const objects = cluster.snapshot.cluster;
    const nodes = cluster.nodes.map(({ node }) => node);
    const names = new Set(nodes.map(({ name }) => name));
    // The provisioner drops a selection of a node that is gone, and the pod is then scheduled anew.
    const claims = objects.claims.map((claim) =>
      claim.selectedNodeName === undefined || names.has(claim.selectedNodeName)
        ? claim
        : { ...claim, selectedNodeName: undefined },
    );
    this.simulation = new Simulation({ ...objects, nodes, claims });

    const ready = cluster.nodes
      .filter(({ condition }) => condition === 'ready')
      .sort((a, b) => b.utilization - a.utilization);
    this.ready = this.simulation.createPool(ready.map(({ node }) => node.name));
    this.upcoming = this.simulation.createPool();
    this.bought = this.simulation.createPool();
    this.spare = this.simulation.createPool();
    const expendables = objects.pods.filter((pod) => isExpendable(pod, cluster.settings));
    for (const [name, pods] of groupBy(expendables, ({ nodeName }) => nodeName)) {
      if (name !== undefined && names.has(name))
        this.reclaimable.set(name, sumOf(pods.map(({ needs }) => needs.requests)));
    }
  }

  /** Adds a node that does not exist yet, under a name that no real node can have. */
  addSimulatedNode(template: ZonalTemplate): string {
    const name = `#${String(this.simulatedCount++)}`;
    this.simulation.addNode(nodeFrom(template, name), template.daemonPods);
    return name;
  }

  markUpcoming(name: string, groupName: string): void {
    const ofGroup = this.upcomingByGroup.get(groupName) ?? this.simulation.createPool();
    this.upcomingByGroup.set(groupName, ofGroup);
    ofGroup.add(name);
    this.upcoming.add(name);
    this.groupOfNewNode.set(name, groupName);
  }

  /** Keeps what `change` did only if it answers with something. */
  attempt<Result>(change: () => Result | undefined): Result | undefined {
    const checkpoint = this.simulation.checkpoint();
    const result = change();
    if (result === undefined) this.simulation.rollback(checkpoint);
    return result;
  }

  /** Runs `change` for its answer alone. */
  tryOut<Result>(change: () => Result): Result {
    const checkpoint = this.simulation.checkpoint();
    const result = change();
    this.simulation.rollback(checkpoint);
    return result;
  }

  placeIn(pod: Pod, pool: NodePool): string | undefined {
    const name = this.simulation.findNode(pod, pool);
    if (name !== undefined) this.simulation.place(pod, name);
    return name;
  }

  placeOnReady(pod: Pod): string | undefined {
    return this.placeIn(pod, this.ready) ?? this.placeByPreempting(pod);
  }

  placeAnywhere(pod: Pod): string | undefined {
    return this.placeOnReady(pod) ?? this.placeOnUpcoming(pod) ?? this.placeIn(pod, this.bought);
  }

  placeHeadroom(pod: Pod): string | undefined {
    const pool = this.headroomPools.get(pod);
    return pool && this.placeIn(pod, pool);
  }

  hasRoomFor(pod: Pod): boolean {
    return [this.ready, this.upcoming, this.bought].some((pool) => this.simulation.findNode(pod, pool) !== undefined);
  }

  /** Takes the node out of every set of destinations. */
  close(name: string): void {
    this.ready.remove(name);
    for (const pool of new Set(this.headroomPools.values())) pool.remove(name);
  }

  /** The pods that would need another node if this one went. */
  podsToMove(name: string): Pod[] {
    return this.simulation
      .podsOn(name)
      .filter((pod) => needsEviction(pod) && !isExpendable(pod, this.cluster.settings));
  }

  /** The group that grew for the pod comes first. Packed another way, the same pods could seem to need one more node. */
  private placeOnUpcoming(pod: Pod): string | undefined {
    const scaleUp = this.cluster.memory.purchases[pod.uid];
    const own = scaleUp && this.upcomingByGroup.get(scaleUp.group);
    return (own && this.placeIn(pod, own)) ?? this.placeIn(pod, this.upcoming);
  }

  private placeByPreempting(pod: Pod): string | undefined {
    if (!pod.mayPreempt) return undefined;
    const { simulation } = this;
    const isVictim = (other: Pod): boolean =>
      other.priority < pod.priority && isExpendable(other, this.cluster.settings) && !isTerminating(other);
    for (const [name, reclaimable] of this.reclaimable) {
      const isTooSmall = (resource: string): boolean =>
        amountOf(pod.needs.requests, resource) +
          simulation.requestedOn(name, resource) -
          amountOf(reclaimable, resource) >
        amountOf(simulation.node(name).allocatable, resource);
      if (!this.ready.has(name) || isTooSmall('cpu') || isTooSmall('memory')) continue;
      const found = this.attempt(() => {
        for (const victim of simulation.podsOn(name).filter(isVictim)) simulation.unplace(victim, name);
        return simulation.fits(pod, name) ? name : undefined;
      });
      if (found === undefined) continue;
      simulation.place(pod, name);
      return name;
    }
    return undefined;
  }
}

import { isVoluntary, launchesFirst, type DrainCause } from '../../model/causes.js';
import { asRestored } from '../../model/node-marks.js';
import type { CancelledDrain, NodeRemoval } from '../../model/plan.js';
import { isTerminating, needsEviction, podKey, type Pod } from '../../model/pod.js';
import { removalIdOf, type Cancellation } from '../../model/record.js';
import { SECOND_MS } from '../../model/time.js';
import type { PlanState } from '../state/plan-state.js';
import { causeOf, isManaged, type ManagedNode } from '../state/views.js';
import { relocate } from './simulate.js';

export function removalOf(managed: ManagedNode, cause: DrainCause, removalId: string, message: string): NodeRemoval {
  return {
    node: managed.node.name,
    instanceId: managed.instance.id,
    group: managed.groupName,
    removalId,
    cause,
    message,
    dollarsPerHour: managed.dollarsPerHour,
    pods: managed.pods.filter(needsEviction).map(podKey),
  };
}

export function cancellationOf({ node, instance }: ManagedNode, cancellation: Cancellation): CancelledDrain {
  return { node: node.name, instanceId: instance.id, ...cancellation };
}

/** The pod stands in for one that this drain evicted, so the scheduler did not pack them as the plan had. */
function wasEvictedBy({ pods, record }: ManagedNode, { controller, createdAtMs }: Pod): boolean {
  // Creation times are cut to the second.
  const isNew = createdAtMs > (record?.taintedAtMs ?? Infinity) - SECOND_MS;
  return isNew && pods.some((pod) => isTerminating(pod) && pod.controller?.uid === controller?.uid);
}

/** The drains under way: which of them go on, and where their remaining pods will live. */
export class RunningDrains {
  readonly cancelled: CancelledDrain[] = [];
  readonly adoptions: NodeRemoval[];
  private readonly running: Map<string, ManagedNode>;

  constructor(private readonly state: PlanState) {
    const { nodes, nowMs } = state.cluster;
    const draining = nodes.filter(isManaged).filter(({ condition }) => condition === 'draining');
    this.running = new Map(draining.map((managed) => [managed.node.name, managed]));
    this.adoptions = draining
      .filter(({ record }) => record?.phase !== 'draining')
      .map((managed) =>
        removalOf(
          managed,
          'adopted',
          removalIdOf(managed.instance.id, nowMs),
          'The node has a deletion taint and no record.',
        ),
      );
  }

  get continuing(): ManagedNode[] {
    return [...this.running.values()];
  }

  /** Does nothing to a node that is not draining, or whose drain does not give way. */
  cancel(nodeName: string, cancellation: Cancellation): void {
    const managed = this.running.get(nodeName);
    if (!managed || !isVoluntary(causeOf(managed))) return;
    this.running.delete(nodeName);
    this.cancelled.push(cancellationOf(managed, cancellation));
    this.state.simulation.updateNode(asRestored(managed.node));
    if (managed.isReady) this.state.ready.add(nodeName);
  }

  /** Cancels the first drain whose node has room for the pod beside what is still there, and seats the pod. */
  cancelToFit(pod: Pod): string | undefined {
    for (const [name, managed] of this.running) {
      const cause = causeOf(managed);
      if (!isVoluntary(cause) || !this.wouldFitOn(managed, pod)) continue;
      // Unless it counts as failed, the same drain would be chosen again, and evict the same pods again.
      const isFailure = launchesFirst(cause) || wasEvictedBy(managed, pod);
      this.cancel(name, {
        reason: 'PendingPod',
        message: `${podKey(pod)} fits nowhere else.`,
        pod: podKey(pod),
        isFailure,
      });
      this.state.simulation.place(pod, name);
      return name;
    }
    return undefined;
  }

  /**
   * Reserves room for the pods that are still to be evicted, and answers with those that need new nodes. A voluntary
   * drain that would strand a pod is cancelled instead, unless it lost the room to pending pods.
   */
  reserveRoom(room: { place(pod: Pod): string | undefined; settleZoneless(): void }): Pod[] {
    const { simulation } = this.state;
    const forced = this.continuing.filter((managed) => !isVoluntary(causeOf(managed)));
    const unschedulable = forced.flatMap((managed) => this.move(managed, (pod) => room.place(pod)));
    room.settleZoneless();

    for (const managed of this.continuing.filter((candidate) => isVoluntary(causeOf(candidate)))) {
      const checkpoint = simulation.checkpoint();
      const [stranded] = this.move(managed);
      if (!stranded) continue;
      simulation.rollback(checkpoint);
      if (this.lostRoomToPendingPods(managed)) unschedulable.push(...this.move(managed));
      else {
        const message = `${podKey(stranded)} no longer has anywhere to go.`;
        this.cancel(managed.node.name, {
          reason: 'NoPlaceToMovePods',
          message,
          pod: podKey(stranded),
          isFailure: true,
        });
      }
    }
    return unschedulable;
  }

  private move({ node }: ManagedNode, place = (pod: Pod): string | undefined => this.state.placeAnywhere(pod)): Pod[] {
    const modelled = this.state.podsToMove(node.name).filter(({ needs }) => needs.unmodelled.length === 0);
    return relocate(this.state, node.name, modelled, place);
  }

  private wouldFitOn({ node, isReady }: ManagedNode, pod: Pod): boolean {
    const { simulation } = this.state;
    return (
      isReady &&
      this.state.tryOut(() => {
        simulation.updateNode(asRestored(node));
        return simulation.fits(pod, node.name);
      })
    );
  }

  /** The drain had that room first, so pods that its own node could not hold either are demand for a new one. */
  private lostRoomToPendingPods(managed: ManagedNode): boolean {
    const { simulation, awaited, ready } = this.state;
    const isRefused = (pod: Pod): boolean => pod.nodeName === undefined && pod.unscheduledReason === 'Unschedulable';
    const placements = [...awaited.keys()]
      .filter((name) => ready.has(name))
      .flatMap((name) =>
        simulation
          .podsOn(name)
          .filter(isRefused)
          .map((pod) => ({ pod, name })),
      );
    return this.state.tryOut(() => {
      for (const { pod, name } of placements) simulation.unplace(pod, name);
      return !placements.some(({ pod }) => this.wouldFitOn(managed, pod)) && this.move(managed).length === 0;
    });
  }
}

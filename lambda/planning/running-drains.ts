import { asRestored } from '../model/node-marks.js';
import type { CancelledDrain, NodeRemoval } from '../model/plan.js';
import { isTerminating, isWorkload, needsEviction, podKey, type Pod } from '../model/pod.js';
import { isVoluntary, removalIdOf, type Cancellation, type DrainCause } from '../model/record.js';
import { SECOND_MS } from '../model/time.js';
import type { Board } from './board.js';
import { relocate } from './relocation.js';
import { isMember, type Member, type NodeView } from './survey/views.js';

export function causeOf({ record }: NodeView): DrainCause {
  return record && record.cancellation === undefined ? record.cause : 'adopted';
}

/** The latest deletion deadline among its pods, once any is terminating. */
export function drainEndsAtMs({ pods }: NodeView): number | undefined {
  const deadlines = pods.flatMap((pod) => (isWorkload(pod) ? (pod.deletionDeadlineMs ?? []) : []));
  return deadlines.length > 0 ? Math.max(...deadlines) : undefined;
}

export function removalOf(member: Member, cause: DrainCause, removalId: string, message: string): NodeRemoval {
  return {
    node: member.node.name,
    instanceId: member.instance.id,
    group: member.groupName,
    removalId,
    cause,
    message,
    dollarsPerHour: member.dollarsPerHour,
    pods: member.pods.filter(needsEviction).map(podKey),
  };
}

export function cancellationOf({ node, instance }: Member, cancellation: Cancellation): CancelledDrain {
  return { node: node.name, instanceId: instance.id, ...cancellation };
}

/** The pod stands in for one that this drain evicted, so the scheduler did not pack them as the plan had. */
function wasEvictedBy({ pods, record }: Member, { controller, createdAtMs }: Pod): boolean {
  // Creation times are cut to the second.
  const isNew = createdAtMs > (record?.taintedAtMs ?? Infinity) - SECOND_MS;
  return isNew && pods.some((pod) => isTerminating(pod) && pod.controller?.uid === controller?.uid);
}

/** The drains under way: which of them go on, and where their remaining pods will live. */
export class RunningDrains {
  readonly cancelled: CancelledDrain[] = [];
  readonly adoptions: NodeRemoval[];
  private readonly running: Map<string, Member>;

  constructor(private readonly board: Board) {
    const { nodes, nowMs } = board.survey;
    const draining = nodes.filter(isMember).filter(({ condition }) => condition === 'draining');
    this.running = new Map(draining.map((member) => [member.node.name, member]));
    this.adoptions = draining
      .filter(({ record }) => record?.phase !== 'draining')
      .map((member) =>
        removalOf(
          member,
          'adopted',
          removalIdOf(member.instance.id, nowMs),
          'The node has a deletion taint and no record.',
        ),
      );
  }

  get continuing(): Member[] {
    return [...this.running.values()];
  }

  /** Does nothing to a node that is not draining, or whose drain does not give way. */
  cancel(nodeName: string, cancellation: Cancellation): void {
    const member = this.running.get(nodeName);
    if (!member || !isVoluntary(causeOf(member))) return;
    this.running.delete(nodeName);
    this.cancelled.push(cancellationOf(member, cancellation));
    this.board.simulation.updateNode(asRestored(member.node));
    if (member.isReady) this.board.ready.add(nodeName);
  }

  /** Cancels the first drain whose node has room for the pod beside what is still there, and seats the pod. */
  cancelToFit(pod: Pod): string | undefined {
    for (const [name, member] of this.running) {
      const cause = causeOf(member);
      if (!isVoluntary(cause) || !this.wouldFitOn(member, pod)) continue;
      // Unless it counts as failed, the same drain would be chosen again, and evict the same pods again.
      const isFailure = (cause !== 'unneeded' && cause !== 'adopted') || wasEvictedBy(member, pod);
      this.cancel(name, {
        reason: 'PendingPod',
        message: `${podKey(pod)} fits nowhere else.`,
        pod: podKey(pod),
        isFailure,
      });
      this.board.simulation.place(pod, name);
      return name;
    }
    return undefined;
  }

  /**
   * Reserves room for the pods that are still to be evicted, and answers with those that need new nodes. A voluntary
   * drain that would strand a pod is cancelled instead, unless it lost the room to pending pods.
   */
  reserveRoom(room: { place(pod: Pod): string | undefined; settleZoneless(): void }): Pod[] {
    const { simulation } = this.board;
    const forced = this.continuing.filter((member) => !isVoluntary(causeOf(member)));
    const homeless = forced.flatMap((member) => this.rehome(member, (pod) => room.place(pod)));
    room.settleZoneless();

    for (const member of this.continuing.filter((candidate) => isVoluntary(causeOf(candidate)))) {
      const checkpoint = simulation.checkpoint();
      const [stranded] = this.rehome(member);
      if (!stranded) continue;
      simulation.rollback(checkpoint);
      if (this.lostRoomToPendingPods(member)) homeless.push(...this.rehome(member));
      else {
        const message = `${podKey(stranded)} no longer has anywhere to go.`;
        this.cancel(member.node.name, { reason: 'NoPlaceToMovePods', message, pod: podKey(stranded), isFailure: true });
      }
    }
    return homeless;
  }

  private rehome({ node }: Member, place = (pod: Pod): string | undefined => this.board.placeAnywhere(pod)): Pod[] {
    const modelled = this.board.podsToRehome(node.name).filter(({ needs }) => needs.unmodelled.length === 0);
    return relocate(this.board, node.name, modelled, place);
  }

  private wouldFitOn({ node, isReady }: Member, pod: Pod): boolean {
    const { simulation } = this.board;
    return (
      isReady &&
      this.board.tryOut(() => {
        simulation.updateNode(asRestored(node));
        return simulation.fits(pod, node.name);
      })
    );
  }

  /** The drain had that room first, so pods that its own node could not hold either are demand for a new one. */
  private lostRoomToPendingPods(member: Member): boolean {
    const { simulation, awaited, ready } = this.board;
    const isRefused = (pod: Pod): boolean => pod.nodeName === undefined && pod.unscheduledReason === 'Unschedulable';
    const seats = [...awaited.keys()]
      .filter((name) => ready.has(name))
      .flatMap((name) =>
        simulation
          .podsOn(name)
          .filter(isRefused)
          .map((pod) => ({ pod, name })),
      );
    return this.board.tryOut(() => {
      for (const { pod, name } of seats) simulation.unplace(pod, name);
      return !seats.some(({ pod }) => this.wouldFitOn(member, pod)) && this.rehome(member).length === 0;
    });
  }
}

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
    const { simulation } = this.board;
    for (const [name, member] of this.running) {
      const cause = causeOf(member);
      if (!member.isReady || !isVoluntary(cause)) continue;
      const fits = this.board.tryOut(() => {
        simulation.updateNode(asRestored(member.node));
        return simulation.fits(pod, name);
      });
      if (!fits) continue;
      // Unless it counts as failed, the same drain would be chosen again, and evict the same pods again.
      const isFailure = (cause !== 'unneeded' && cause !== 'adopted') || wasEvictedBy(member, pod);
      this.cancel(name, {
        reason: 'PendingPod',
        message: `${podKey(pod)} fits nowhere else.`,
        pod: podKey(pod),
        isFailure,
      });
      simulation.place(pod, name);
      return name;
    }
    return undefined;
  }

  /**
   * Reserves room for the pods that are still to be evicted. A voluntary drain that would strand one is cancelled;
   * the pods that other drains would strand are the answer, and need new nodes.
   */
  reserveRoom(room: { place(pod: Pod): string | undefined; settleZoneless(): void }): Pod[] {
    const { board } = this;
    const modelledPods = ({ node }: Member): Pod[] =>
      board.podsToRehome(node.name).filter(({ needs }) => needs.unmodelled.length === 0);
    const forced = this.continuing.filter((member) => !isVoluntary(causeOf(member)));
    const homeless = forced.flatMap((member) =>
      relocate(board, member.node.name, modelledPods(member), (pod) => room.place(pod)),
    );
    room.settleZoneless();

    for (const member of this.continuing.filter((candidate) => isVoluntary(causeOf(candidate)))) {
      const checkpoint = board.simulation.checkpoint();
      const [stranded] = relocate(board, member.node.name, modelledPods(member), (pod) => board.placeAnywhere(pod));
      if (!stranded) continue;
      board.simulation.rollback(checkpoint);
      const message = `${podKey(stranded)} no longer has anywhere to go.`;
      this.cancel(member.node.name, { reason: 'NoPlaceToMovePods', message, pod: podKey(stranded), isFailure: true });
    }
    return homeless;
  }
}

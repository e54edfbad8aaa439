import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { Board } from '../board.js';
import { flightEvidence, podInFlight } from '../in-flight.js';
import type { RunningDrains } from '../running-drains.js';
import type { Growable } from '../survey/views.js';

import { batchPods, placeBatches, type Batch } from './batches.js';
import type { Ledger } from './ledger.js';
import { openNodeFor } from './packing.js';
import { cancelsDrain, exemption, inFlight, placed, waitBeforeBuying, type Fate } from './pod-verdicts.js';

/** Finds room for unbound pods without buying any: on ready nodes, on nodes on their way, or by cancelling a drain. */
export class ExistingRoom {
  readonly fates = new Map<Pod, Fate>();

  constructor(
    private readonly board: Board,
    private readonly ledger: Ledger,
    private readonly drains: RunningDrains,
    /** Launches whose zone is not known yet, by group. */
    private readonly zoneless: Map<Growable, number>,
  ) {}

  /** Answers with the pods that need a new node. */
  seatPendingPods(): Pod[] {
    const { survey } = this.board;
    const waiting = this.withoutInFlight(survey.podsByNode.get(undefined) ?? []).filter((pod) => {
      const fate = exemption(pod, survey);
      if (fate) this.fates.set(pod, fate);
      if (pod.isDaemon) this.reserveForDaemon(pod);
      return !fate;
    });
    let rest = batchPods(this.board, waiting, (pod) => `${String(pod.priority)} ${String(pod.mayPreempt)}`).sort(
      (a, b) => b.sample.priority - a.sample.priority,
    );
    rest = this.seatAll(rest, (pod) => this.seat(pod));
    rest = this.seatAll(rest, (pod) => this.seatByCancelling(pod));

    return rest
      .flatMap(({ pods }) => pods)
      .filter((pod) => {
        const fate = waitBeforeBuying(pod, survey);
        if (fate) this.fates.set(pod, fate);
        return !fate;
      });
  }

  place(pod: Pod): string | undefined {
    return this.board.placeAnywhere(pod) ?? this.placeOnZoneless(pod);
  }

  /** Puts the launches that no pod claimed in their likeliest zones. */
  settleZoneless(): void {
    for (const [group, count] of this.zoneless) {
      for (let index = 0; index < count; index++) {
        const [template] = this.ledger.likeliestZones(group);
        if (!template) break;
        this.ledger.expect(group, template.zone);
        this.board.markUpcoming(this.board.imagine(template), group.name);
      }
    }
    this.zoneless.clear();
  }

  noteSeat(pod: Pod, nodeName: string): void {
    if (pod.nodeName !== undefined) return;
    this.fates.set(pod, placed(this.board, pod, nodeName));
    this.board.awaited.set(nodeName, pod);
  }

  /** Spread and affinity may accept a pod only once others are seated, so passes repeat while they gain. */
  private seatAll(batches: Batch[], seat: (pod: Pod) => boolean): Batch[] {
    let seatedBefore = this.fates.size;
    let rest = placeBatches(batches, seat);
    while (this.fates.size > seatedBefore) {
      seatedBefore = this.fates.size;
      rest = placeBatches(rest, (pod) => dependsOnOthers(pod) && seat(pod));
    }
    return rest;
  }

  private seat(pod: Pod): boolean {
    const name = this.place(pod);
    if (name !== undefined) this.noteSeat(pod, name);
    return name !== undefined;
  }

  private seatByCancelling(pod: Pod): boolean {
    // A drain that was cancelled for an earlier pod may have left room.
    if (this.drains.cancelled.length > 0 && this.seat(pod)) return true;
    const name = this.drains.cancelToFit(pod);
    if (name === undefined) return false;
    this.fates.set(pod, cancelsDrain(name));
    this.board.awaited.set(name, pod);
    return true;
  }

  private placeOnZoneless(pod: Pod): string | undefined {
    for (const [group, count] of this.zoneless) {
      const node = count > 0 ? openNodeFor(this.board, this.ledger, group, pod) : undefined;
      if (!node) continue;
      this.zoneless.set(group, count - 1);
      this.ledger.expect(group, node.zone);
      this.board.markUpcoming(node.name, group.name);
      this.board.simulation.place(pod, node.name);
      return node.name;
    }
    return undefined;
  }

  private withoutInFlight(pods: readonly Pod[]): Pod[] {
    const { board } = this;
    const evidenceOf = flightEvidence(board.survey.snapshot.cluster.claims);
    const existing = new Set(board.survey.nodes.map(({ node }) => node.name));
    return pods.filter((pod) => {
      const names = evidenceOf(pod).filter((name) => existing.has(name));
      const [target] = names;
      if (target === undefined) return true;
      for (const name of names) {
        board.awaited.set(name, pod);
        this.drains.cancel(name, podInFlight(pod));
      }
      board.simulation.place(pod, target);
      this.fates.set(pod, inFlight(target));
      return false;
    });
  }

  /** Its controller pins it to one node by name. Starting nodes have had their DaemonSet pods added already. */
  private reserveForDaemon(pod: Pod): void {
    const { simulation, ready } = this.board;
    const name = pod.needs.nodeAffinity?.[0]?.fields[0]?.values[0];
    if (name !== undefined && ready.has(name) && simulation.fits(pod, name)) simulation.place(pod, name);
  }
}

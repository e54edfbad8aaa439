import type { ExpanderName } from '../../config/settings.js';
import { minBy } from '../../model/collections.js';
import type { ScaleUp } from '../../model/plan.js';
import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { Board } from '../board.js';
import { packForPrice } from './staple.js';
import type { Growable } from '../survey/views.js';
import { placeBatches, sampleOf, type Batch } from './batches.js';
import { narrow, type Option } from './expanders.js';
import type { Ledger } from './ledger.js';
import { pack, type NewNode, type Packing } from './packing.js';
import { priorityOf, type Priorities } from './priorities.js';
import { areSimilar } from './similarity.js';

export interface BoughtNode extends NewNode {
  readonly reason: ScaleUp['reason'];
}

/** Beyond this many new nodes, one spare among them is not worth the search. */
const MAX_NODES_TRIMMED = 100;

/** Chooses and records the nodes that a plan adds. */
export class Buyer {
  readonly nodes = new Map<string, BoughtNode>();
  /** The groups that the expanders have picked so far. */
  private readonly picked = new Set<Growable>();

  constructor(
    readonly board: Board,
    readonly ledger: Ledger,
    readonly priorities: Priorities,
  ) {}

  /**
   * Lets the expanders pick a group for the pods, again and again until no group can take any more. `onExisting`
   * hears of pods that the new nodes made room for elsewhere. Answers with the pods that are left.
   */
  buy(demand: readonly Batch[], onExisting: (pod: Pod, nodeName: string) => void): readonly Batch[] {
    const { board } = this;
    let rest = demand;
    while (rest.length > 0) {
      const packing = this.packNext(rest);
      if (packing.nodes.length === 0) break;
      this.keep(packing.nodes, 'PendingPods');
      rest = placeBatches(packing.rest, (pod, batch) => {
        const name = dependsOnOthers(pod) ? board.placeAnywhere(pod) : board.placeIn(pod, board.bought);
        if (name === undefined) return dependsOnOthers(pod) && this.growPickedGroup(pod, batch);
        const bought = this.nodes.get(name);
        if (bought) bought.pods.push(pod);
        else onExisting(pod, name);
        return true;
      });
    }
    return rest;
  }

  /** Adds one node with no pod in mind, if the limits allow. */
  buyEmpty(group: Growable, reason: ScaleUp['reason']): string | undefined {
    const [template] = this.ledger.likeliestZones(group);
    if (!template || this.ledger.limitOn(group)) return undefined;
    const name = this.board.imagine(template);
    this.ledger.add(group, template.zone);
    this.keep([{ name, group, zone: template.zone, pods: [] }], reason);
    return name;
  }

  keep(nodes: readonly NewNode[], reason: ScaleUp['reason']): void {
    for (const { name, group, zone, pods } of nodes) {
      this.nodes.set(name, { name, group, zone, pods, reason });
      this.board.bought.add(name);
      this.board.groupOfFuture.set(name, group.name);
    }
  }

  /** Drops each node whose pods fit the room that later choices left over. */
  trim(): void {
    const { board } = this;
    const nodes = [...this.nodes.values()];
    if (nodes.length > MAX_NODES_TRIMMED || nodes.every(({ group }) => group === nodes[0]?.group)) return;
    for (const node of nodes) {
      if (node.pods.some(dependsOnOthers)) continue;
      const homes = board.attempt(() => {
        board.bought.remove(node.name);
        for (const pod of node.pods) board.simulation.unplace(pod, node.name);
        const names = node.pods.map((pod) => board.placeIn(pod, board.bought));
        return names.includes(undefined) ? undefined : names;
      });
      if (!homes) continue;
      node.pods.forEach((pod, index) => this.nodes.get(homes[index] ?? '')?.pods.push(pod));
      this.nodes.delete(node.name);
      this.ledger.add(node.group, node.zone, -1);
    }
  }

  /** Pods that spread over zones need their groups in turn, and the expanders need not be asked at each turn. */
  private growPickedGroup(pod: Pod, batch: Batch): boolean {
    const { nodes } = pack(this.board, this.ledger, [{ ...batch, pods: [pod] }], [...this.picked]);
    this.keep(nodes, 'PendingPods');
    return nodes.length > 0;
  }

  private packNext(batches: readonly Batch[]): Packing {
    const { board, ledger, priorities } = this;
    const { settings } = board.survey;
    const groups = [...new Set(batches.flatMap((batch) => [...batch.groups]))];
    const priceAt = settings.expanders.indexOf('price');
    if (priceAt >= 0) {
      const packing = this.packByPrice(batches, groups, settings.expanders.slice(0, priceAt));
      if (packing.nodes.length > 0) return packing;
    }
    const options = this.estimate(batches, groups);
    const chosen = minBy(narrow(options, settings.expanders, priorities), ({ group }) =>
      ledger.desiredCapacity(group),
    )?.group;
    if (!chosen) return { nodes: [], rest: batches };
    const isPeer = (group: Growable): boolean =>
      group !== chosen &&
      settings.balanceSimilarNodeGroups &&
      priorityOf(priorities, group.name) === priorityOf(priorities, chosen.name) &&
      areSimilar(group, chosen, settings);
    const picked = [chosen, ...groups.filter(isPeer)];
    for (const group of picked) this.picked.add(group);
    return pack(board, ledger, batches, picked);
  }

  private packByPrice(
    batches: readonly Batch[],
    groups: readonly Growable[],
    earlier: readonly ExpanderName[],
  ): Packing {
    const shortlist =
      earlier.length === 0
        ? groups
        : narrow(this.estimate(batches, groups), earlier, this.priorities).map(({ group }) => group);
    const priced = shortlist.filter(({ template }) => template.dollarsPerHour !== undefined);
    return packForPrice(this.board, this.ledger, batches, priced);
  }

  private estimate(batches: readonly Batch[], groups: readonly Growable[]): Option[] {
    const { board, ledger } = this;
    const optionsFor = (demand: readonly Batch[]): Option[] =>
      groups
        .map((group) => ({ group, nodes: board.tryOut(() => pack(board, ledger.fork(), demand, [group])).nodes }))
        .filter(({ nodes }) => nodes.length > 0);
    // Waste is a ratio, which a sample shows as well. Counts of pods and nodes are not.
    const needsCounts = board.survey.settings.expanders.some((name) => name === 'most-pods' || name === 'least-nodes');
    const sample = needsCounts ? batches : sampleOf(batches, groups);
    const options = optionsFor(sample);
    return options.length > 0 || sample === batches ? options : optionsFor(batches);
  }
}

import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { Allocation } from './devices/device-state.js';
import type { EquivalenceGroup } from './equivalence.js';

export interface Placement {
  readonly pod: Pod;
  readonly group: EquivalenceGroup;
  readonly nodeInfo: NodeInfo;
  /** The pod is nominated to the node, but not bound or planned there. */
  readonly isNominated: boolean;
  readonly allocations: readonly Allocation[];
  /** Its position in the list that `Topology` keeps of its group's placements. */
  slot: number;
}

/** A node in the simulation, with its pods and the sum of their requests. */
export class NodeInfo {
  readonly placements: Placement[] = [];
  /** False once `addNode` has been rolled back. */
  isPresent = true;
  private readonly requested = [0, 0, 0];
  private podList: readonly Pod[] | undefined = undefined;

  constructor(
    public node: Node,
    public allocatable: readonly number[],
  ) {}

  /** Later changes do not modify the returned list. */
  get pods(): readonly Pod[] {
    return (this.podList ??= this.placements.map(({ pod }) => pod));
  }

  requestedOf(column: number): number {
    return this.requested[column] ?? 0;
  }

  freeOf(column: number): number {
    return (this.allocatable[column] ?? 0) - this.requestedOf(column);
  }

  /** For an amount that is counted elsewhere, and that no pod requests. */
  setFree(column: number, amount: number): void {
    this.requested[column] = -amount;
  }

  insert(placement: Placement, position: number): void {
    if (position === this.placements.length) this.placements.push(placement);
    else this.placements.splice(position, 0, placement);
    this.charge(placement, 1);
  }

  remove(placement: Placement, position: number): void {
    if (position === this.placements.length - 1) this.placements.pop();
    else this.placements.splice(position, 1);
    this.charge(placement, -1);
  }

  private charge({ group }: Placement, sign: number): void {
    this.podList = undefined;
    for (const { column, amount } of group.demands) this.requested[column] = this.requestedOf(column) + sign * amount;
  }
}

import type { NodeInfo } from './node-info.js';
import type { Demand } from './resource-table.js';

/** A segment tree over a row of nodes. Each branch holds, by resource, the most that any node below it has free. */
export class RoomTree {
  private readonly most: Float64Array;

  /** `capacity` is a power of two. */
  constructor(
    readonly capacity: number,
    readonly width: number,
  ) {
    this.most = new Float64Array(2 * capacity * width);
  }

  /** An undefined node has no room, not even a pod slot. */
  set(slot: number, nodeInfo: NodeInfo | undefined): void {
    const { most, width } = this;
    for (let column = 0; column < width; column++) {
      let branch = this.capacity + slot;
      let free = nodeInfo === undefined ? 0 : Math.max(0, nodeInfo.freeOf(column));
      while (branch > 0 && most[branch * width + column] !== free) {
        most[branch * width + column] = free;
        free = Math.max(free, most[(branch ^ 1) * width + column] ?? 0);
        branch >>= 1;
      }
    }
  }

  /** The first slot at or after `fromSlot` with room, or -1. */
  nextWithRoom(demands: readonly Demand[], fromSlot: number): number {
    if (fromSlot >= this.capacity) return -1;
    let branch = fromSlot === 0 ? 1 : this.capacity + fromSlot;
    for (;;) {
      if (this.hasRoom(branch, demands)) {
        if (branch >= this.capacity) return branch - this.capacity;
        branch *= 2;
      } else {
        while (branch % 2 === 1) branch >>= 1;
        if (branch === 0) return -1;
        branch++;
      }
    }
  }

  private hasRoom(branch: number, demands: readonly Demand[]): boolean {
    for (const { column, amount } of demands) if (amount > (this.most[branch * this.width + column] ?? 0)) return false;
    return true;
  }
}

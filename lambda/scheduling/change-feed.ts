import type { NodeInfo } from './node-info.js';

const CAPACITY = 8192;

/** The nodes that changed recently. A pool reads the feed only when searched, so an unused pool costs nothing. */
export class ChangeFeed {
  /** How many changes there have ever been. */
  private count = 0;
  private readonly ring: NodeInfo[] = [];
  private unread: NodeInfo | undefined = undefined;

  push(nodeInfo: NodeInfo): void {
    if (nodeInfo === this.unread) return;
    this.ring[this.count++ % CAPACITY] = nodeInfo;
    this.unread = nodeInfo;
  }

  /** Returns the position from which a reader that is now up to date continues. */
  mark(): number {
    this.unread = undefined;
    return this.count;
  }

  /** Returns false, and visits nothing, if there were more than `limit` changes or some are no longer kept. */
  replay(fromMark: number, limit: number, visit: (nodeInfo: NodeInfo) => void): boolean {
    if (this.count - fromMark > Math.min(limit, CAPACITY)) return false;
    for (let position = fromMark; position < this.count; position++) {
      const nodeInfo = this.ring[position % CAPACITY];
      if (nodeInfo !== undefined) visit(nodeInfo);
    }
    return true;
  }
}

import type { Host } from './host.js';

const CAPACITY = 8192;

/** The hosts that changed lately. Pools pull from it when they are searched, so an abandoned pool costs nothing. */
export class ChangeFeed {
  /** How many changes there have ever been. */
  private count = 0;
  private readonly ring: Host[] = [];
  private unread: Host | undefined = undefined;

  push(host: Host): void {
    if (host === this.unread) return;
    this.ring[this.count++ % CAPACITY] = host;
    this.unread = host;
  }

  /** The position from which a reader that is up to date now must go on. */
  mark(): number {
    this.unread = undefined;
    return this.count;
  }

  /** False, with nothing visited, when there were more than `limit` changes or they are no longer all kept. */
  replay(fromMark: number, limit: number, visit: (host: Host) => void): boolean {
    if (this.count - fromMark > Math.min(limit, CAPACITY)) return false;
    for (let position = fromMark; position < this.count; position++) {
      const host = this.ring[position % CAPACITY];
      if (host !== undefined) visit(host);
    }
    return true;
  }
}

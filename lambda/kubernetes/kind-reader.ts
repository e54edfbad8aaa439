import { MINUTE_MS } from '../model/time.js';
import type { Clock } from '../ports/services.js';
import type { ApiClient, Collection, Versioned } from './api-client.js';
import { entryOf, isBefore, KindCache, versionOf } from './kind-cache.js';

/** The server sends a bookmark two seconds before a watch ends, so a shorter watch gets none. */
const WATCH_SECONDS = 3;
/** The server cuts a watch short when its time is up or its client falls behind. */
const MAX_WATCHES = 3;
const VERSIONS_PAGE_SIZE = 5000;

export interface ReadingLimits {
  /** A kind with up to this many objects catches up by comparing versions, and a larger one by watching. */
  readonly maxComparedCount: number;
  /** After this long, every object is listed and converted again. */
  readonly maxAgeMs: number;
}

export const DEFAULT_READING_LIMITS: ReadingLimits = { maxComparedCount: 10_000, maxAgeMs: 30 * MINUTE_MS };

/** Reads every object of one kind. The first read lists them, and later reads convert only those that changed. */
export class KindReader<Model> {
  private cache: KindCache<Model> | undefined;
  private listedAtMs = -Infinity;

  constructor(
    private readonly api: ApiClient,
    private readonly collection: Collection,
    private readonly convert: (object: Versioned) => Model,
    private readonly clock: Clock,
    private readonly limits: ReadingLimits,
  ) {}

  async read(): Promise<readonly Model[]> {
    const nowMs = this.clock.nowMs();
    let cache = nowMs - this.listedAtMs < this.limits.maxAgeMs ? this.cache : undefined;
    // An overlapping read must not share this cache, so it finds none and lists.
    this.cache = undefined;
    try {
      if (cache && !(await this.catchUp(cache))) cache = undefined;
      if (!cache) {
        this.listedAtMs = nowMs;
        cache = new KindCache(await this.api.list(this.collection, (object) => entryOf(object, this.convert)));
      }
      return cache.models();
    } finally {
      // After a failed request the cache is still right for its version. Keeping it spares a struggling server a list.
      this.cache = cache;
    }
  }

  /** The next read lists. */
  forget(): void {
    this.cache = undefined;
  }

  /** Returns false when the cache cannot be trusted. */
  private catchUp(cache: KindCache<Model>): Promise<boolean> {
    return cache.size <= this.limits.maxComparedCount ? this.catchUpByComparing(cache) : this.catchUpByWatching(cache);
  }

  /**
   * Lists the objects' versions, and watches only until the last change among them has arrived, so it never waits for
   * a bookmark. At 100 nodes, watching instead added 2 s to a warm iteration, and a full list took 2.6 times the CPU.
   */
  private async catchUpByComparing(cache: KindCache<Model>): Promise<boolean> {
    const options = { versionsOnly: true, pageSize: VERSIONS_PAGE_SIZE };
    const listing = await this.api.list(this.collection, versionOf, options);
    if (isBefore(listing.version, cache.version)) return false;

    const changed = listing.items.filter((item) => !cache.has(item));
    const target = changed.reduce((last, { version }) => (isBefore(last, version) ? version : last), cache.version);
    await this.watchUntil(cache, target);
    if (!changed.every((item) => cache.has(item))) return false;
    cache.pruneTo(listing);
    return true;
  }

  /**
   * Watches up to the current revision, which may mean idling for 3 s, but reads only the changes. At 1,000 nodes,
   * comparing the pods' versions instead doubled the CPU of a warm iteration, far past its target.
   */
  private async catchUpByWatching(cache: KindCache<Model>): Promise<boolean> {
    const target = await this.api.currentVersion(this.collection);
    return !isBefore(target, cache.version) && this.watchUntil(cache, target);
  }

  /** The end of a watch does not mean that the cache is current: the server may not have sent the whole backlog. */
  private async watchUntil(cache: KindCache<Model>, target: string): Promise<boolean> {
    for (let count = 0; count < MAX_WATCHES && isBefore(cache.version, target); count++) {
      const fromVersion = cache.version;
      const isHealthy = await this.watchOnce(cache, target).catch(() => false);
      if (!isHealthy) return false;
      if (!isBefore(cache.version, target)) return true;
      // The target counts writes of every kind. With an etcd that reports no progress (before 3.4.31 and 3.5.13) the
      // server's watch cache stops at this kind's last write, and so does the watch.
      if (!isBefore(cache.version, await this.api.watchCacheVersion(this.collection))) return true;
      if (cache.version === fromVersion) return false;
    }
    return !isBefore(cache.version, target);
  }

  private async watchOnce(cache: KindCache<Model>, target: string): Promise<boolean> {
    for await (const { type, object } of this.api.watch(this.collection, cache.version, WATCH_SECONDS)) {
      if (type === 'ERROR') return false;
      cache.apply(type, object as Versioned, this.convert);
      if (!isBefore(cache.version, target)) break;
    }
    return true;
  }
}

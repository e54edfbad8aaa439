import { MINUTE_MS } from '../model/time.js';
import type { Clock } from '../ports/services.js';
import type { ApiClient, Collection, Versioned } from './api-client.js';
import { catchUpByComparing, catchUpByWatching } from './catch-up.js';
import { Mirror, versionOf, type Entry } from './mirror.js';

/** Picks the way to read that takes the least billed time, by a kind's size at the last read. */
export interface ReadingLimits {
  /** Up to this many objects are simply listed again. */
  readonly maxListedCount: number;
  /** Up to this many, comparing versions takes less time than waiting for a watch's bookmark. */
  readonly maxComparedCount: number;
  /** After this long everything is listed and converted anew. */
  readonly maxAgeMs: number;
}

export const DEFAULT_READING_LIMITS: ReadingLimits = {
  maxListedCount: 50,
  maxComparedCount: 10_000,
  maxAgeMs: 30 * MINUTE_MS,
};

/** Reads every object of one kind, and keeps them converted for the next read. */
export class KindReader<Model> {
  private kept: Mirror<Model> | undefined;
  private builtAtMs = -Infinity;

  constructor(
    private readonly api: ApiClient,
    private readonly collection: Collection,
    private readonly convert: (object: Versioned) => Model,
    private readonly clock: Clock,
    private readonly limits: ReadingLimits,
  ) {}

  async read(): Promise<readonly Model[]> {
    const nowMs = this.clock.nowMs();
    let mirror = nowMs - this.builtAtMs < this.limits.maxAgeMs ? this.kept : undefined;
    // Taken out, so that an overlapping read builds its own.
    this.kept = undefined;
    try {
      const isSmall = mirror !== undefined && mirror.size <= this.limits.maxListedCount;
      if (mirror && !isSmall && !(await this.catchUp(mirror))) mirror = undefined;
      if (!mirror) this.builtAtMs = nowMs;
      if (!mirror || isSmall) mirror = await this.list(mirror);
      return mirror.models();
    } finally {
      // After a failed request it is still true of its own version, and a struggling server is spared a list.
      this.kept = mirror;
    }
  }

  private catchUp(mirror: Mirror<Model>): Promise<boolean> {
    const toEntry = (object: Versioned): Entry<Model> => this.toEntry(object);
    const catchUp = mirror.size <= this.limits.maxComparedCount ? catchUpByComparing : catchUpByWatching;
    return catchUp(mirror, { api: this.api, collection: this.collection, toEntry });
  }

  private async list(earlier: Mirror<Model> | undefined): Promise<Mirror<Model>> {
    return new Mirror(await this.api.list(this.collection, (object) => this.toEntry(object, earlier)));
  }

  private toEntry(object: Versioned, earlier?: Mirror<Model>): Entry<Model> {
    const { key, version } = versionOf(object);
    const { uid } = object.metadata;
    const known = earlier?.get(key);
    if (known?.version === version && known.uid === uid) return known;
    return { key, version, uid, model: this.convert(object) };
  }
}

import { isoTime, SECOND_MS } from '../../lambda/model/time.js';
import type { Collection } from './collection.js';
import type { ApiObject } from './objects.js';
import type { ObjectStore } from './store.js';

const STAMPS = new Set(['creationTimestamp', 'deletionTimestamp', 'lastTransitionTime', 'renewTime']);

/**
 * The cluster's clocks. The store keeps true times, by which the referee judges, and the API serves each time as the
 * clock that stamped it read. An offset is negative for a clock that is behind.
 */
export class ClusterClocks {
  private stampingOffsetMs = 0;
  private answeringOffsetMs = 0;
  /** The offset of each time that was stamped since the clocks were first set, by UID and then by field and true time. */
  private offsets: Map<string | undefined, Map<string, number>> | undefined;

  constructor(private readonly store: ObjectStore) {}

  /** With two offsets, one replica of the API server stamps the objects, and another answers Ebbtide. */
  set(stampingOffsetMs: number, answeringOffsetMs = stampingOffsetMs): void {
    if (!this.offsets) {
      this.offsets = new Map();
      for (const collection of [this.store.pods, this.store.nodes, this.store.opaque('leases')]) this.watch(collection);
    }
    this.stampingOffsetMs = stampingOffsetMs;
    this.answeringOffsetMs = answeringOffsetMs;
  }

  /** A reply's `Date` header. */
  dateMs(): number {
    return Math.floor((this.store.clock.nowMs() + this.answeringOffsetMs) / SECOND_MS) * SECOND_MS;
  }

  /** An object, or a list of them, as the API shows it. */
  asServed(body: unknown): unknown {
    if (!this.offsets) return body;
    const { items, metadata } = body as Partial<ApiObject> & { readonly items?: readonly ApiObject[] };
    if (items) return { metadata, items: items.map((item) => this.asServed(item)) };
    const offsets = this.offsets.get(metadata?.uid);
    return offsets ? mapStamps(body, (key, atMs) => atMs + (offsets.get(key) ?? 0)) : body;
  }

  private watch(collection: Collection<ApiObject>): void {
    const note = (object: ApiObject): void => {
      const offsets = this.offsets?.get(object.metadata.uid) ?? new Map<string, number>();
      this.offsets?.set(object.metadata.uid, offsets);
      mapStamps(object, (key, atMs) => {
        if (!offsets.has(key)) offsets.set(key, this.stampingOffsetMs);
        return atMs;
      });
    };
    collection.all().forEach(note);
    collection.onChange(({ after }) => after && note(after));
  }
}

function mapStamps(value: unknown, change: (key: string, atMs: number) => number): unknown {
  if (Array.isArray(value)) return value.map((item) => mapStamps(item, change));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([field, inner]) => [
      field,
      STAMPS.has(field) && typeof inner === 'string'
        ? isoTime(change(`${field} ${inner}`, Date.parse(inner)))
        : mapStamps(inner, change),
    ]),
  );
}

import { isoTime } from '../../lambda/model/time.js';
import type { SimClock } from '../clock.js';
import { keyOf, withMetadata, type ApiObject } from './objects.js';

export interface Change<T> {
  readonly revision: number;
  readonly before: T | undefined;
  readonly after: T | undefined;
}

/** The one counter behind every resourceVersion and UID of a cluster. */
export interface Revisions {
  readonly clock: SimClock;
  readonly uidPrefix: string;
  latest: number;
}

const HISTORY_LENGTH = 2000;

/** The objects of one kind, and their recent changes. */
export class Collection<T extends ApiObject> {
  private readonly objects = new Map<string, T>();
  private readonly listeners: ((change: Change<ApiObject>) => void)[] = [];
  private readonly history: Change<T>[] = [];
  private compactedRevision = 0;
  private sorted: readonly T[] | undefined;

  constructor(private readonly revisions: Revisions) {}

  get(key: string | undefined): T | undefined {
    return key === undefined ? undefined : this.objects.get(key);
  }

  /** The latest version of the object with this UID, and not of a later object with the same name. */
  refresh(object: ApiObject): T | undefined {
    const latest = this.objects.get(keyOf(object));
    return latest?.metadata.uid === object.metadata.uid ? latest : undefined;
  }

  /** In key order, as etcd keeps them. */
  all(): readonly T[] {
    this.sorted ??= [...this.objects.keys()].sort().flatMap((key) => this.objects.get(key) ?? []);
    return this.sorted;
  }

  /** Creates or replaces. */
  put(object: T): T {
    const before = this.objects.get(keyOf(object));
    const revision = ++this.revisions.latest;
    const after = withMetadata(object, {
      uid: before?.metadata.uid ?? `${this.revisions.uidPrefix}-${revision}`,
      creationTimestamp: (before ?? object).metadata.creationTimestamp ?? isoTime(this.revisions.clock.nowMs()),
      resourceVersion: String(revision),
    });
    this.objects.set(keyOf(after), after);
    this.announce({ revision, before, after });
    return after;
  }

  remove(object: ApiObject): void {
    const before = this.refresh(object);
    if (before === undefined) return;
    this.objects.delete(keyOf(before));
    this.announce({ revision: ++this.revisions.latest, before, after: undefined });
  }

  /** Listeners run inside the write, so one that wants to write schedules it. */
  onChange(listener: (change: Change<T>) => void): void {
    this.listeners.push(listener as (change: Change<ApiObject>) => void);
  }

  /** Undefined when that part of the history is gone. */
  changesSince(revision: number): readonly Change<T>[] | undefined {
    if (revision < this.compactedRevision) return undefined;
    return this.history.slice(this.history.findLastIndex((change) => change.revision <= revision) + 1);
  }

  private announce(change: Change<T>): void {
    this.sorted = undefined;
    this.history.push(change);
    if (this.history.length > 2 * HISTORY_LENGTH) {
      this.compactedRevision = this.history.splice(0, HISTORY_LENGTH).at(-1)?.revision ?? 0;
    }
    for (const listener of this.listeners) listener(change);
  }
}

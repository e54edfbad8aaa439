import type { Listing, Versioned } from './api-client.js';
import type { WatchEvent } from './transport.js';

interface ObjectVersion {
  readonly key: string;
  /** Two clusters can give the same name and version to different objects. */
  readonly uid: string | undefined;
  readonly version: string;
}

interface Entry<Model> extends ObjectVersion {
  readonly model: Model;
}

export function versionOf({ metadata }: Versioned): ObjectVersion {
  return { key: `${metadata.namespace ?? ''}/${metadata.name}`, uid: metadata.uid, version: metadata.resourceVersion };
}

export function entryOf<Model>(object: Versioned, convert: (object: Versioned) => Model): Entry<Model> {
  const { key, uid, version } = versionOf(object);
  return { key, uid, version, model: convert(object) };
}

/** Resource versions of one kind are decimal numbers of any length. */
export function isBefore(version: string, other: string): boolean {
  return version.length === other.length ? version < other : version.length < other.length;
}

/** The converted objects of one kind, as they stood at `version`. */
export class KindCache<Model> {
  version: string;
  private readonly entries = new Map<string, Entry<Model>>();
  private sorted: readonly Model[] | undefined;

  constructor({ version, items }: Listing<Entry<Model>>) {
    this.version = version;
    for (const entry of items) this.entries.set(entry.key, entry);
  }

  get size(): number {
    return this.entries.size;
  }

  has({ key, uid, version }: ObjectVersion): boolean {
    const entry = this.entries.get(key);
    return entry?.version === version && entry.uid === uid;
  }

  /** Events must come in the watch's order. */
  apply(type: WatchEvent['type'], object: Versioned, convert: (object: Versioned) => Model): void {
    if (type === 'DELETED') this.entries.delete(versionOf(object).key);
    if (type === 'ADDED' || type === 'MODIFIED') {
      const entry = entryOf(object, convert);
      this.entries.set(entry.key, entry);
    }
    if (type !== 'BOOKMARK') this.sorted = undefined;
    if (isBefore(this.version, object.metadata.resourceVersion)) this.version = object.metadata.resourceVersion;
  }

  /** Drops the objects that a listing lacks, and takes its version. The cache must have every item of the listing. */
  pruneTo({ version, items }: Listing<ObjectVersion>): void {
    this.version = version;
    if (items.length === this.entries.size) return;
    const listed = new Set(items.map(({ key }) => key));
    for (const key of this.entries.keys()) if (!listed.has(key)) this.entries.delete(key);
    this.sorted = undefined;
  }

  /** Sorted by namespace and name, so that a plan does not depend on the order in which objects arrived. */
  models(): readonly Model[] {
    this.sorted ??= [...this.entries.values()].sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ model }) => model);
    return this.sorted;
  }
}

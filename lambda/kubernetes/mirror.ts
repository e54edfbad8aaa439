import type { Listing, Versioned } from './api-client.js';
import type { WatchEvent } from './transport.js';

export interface ObjectVersion {
  readonly key: string;
  readonly version: string;
}

export interface Entry<Model> extends ObjectVersion {
  readonly uid: string | undefined;
  readonly model: Model;
}

export function versionOf({ metadata }: Versioned): ObjectVersion {
  return { key: `${metadata.namespace ?? ''}/${metadata.name}`, version: metadata.resourceVersion };
}

/** Resource versions of one kind are decimal numbers of any length. */
export function isBefore(version: string, other: string): boolean {
  return version.length === other.length ? version < other : version.length < other.length;
}

/** The converted objects of one kind, as they stood at `version`. */
export class Mirror<Model> {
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

  get(key: string): Entry<Model> | undefined {
    return this.entries.get(key);
  }

  holds({ key, version }: ObjectVersion): boolean {
    return this.entries.get(key)?.version === version;
  }

  /** Events must come in the watch's order. */
  apply(type: WatchEvent['type'], object: Versioned, toEntry: (object: Versioned) => Entry<Model>): void {
    if (type === 'DELETED') this.entries.delete(versionOf(object).key);
    if (type === 'ADDED' || type === 'MODIFIED') {
      const entry = toEntry(object);
      this.entries.set(entry.key, entry);
    }
    if (type !== 'BOOKMARK') this.sorted = undefined;
    if (isBefore(this.version, object.metadata.resourceVersion)) this.version = object.metadata.resourceVersion;
  }

  /** Drops what a listing no longer has, and takes its version. The mirror must hold every item of it. */
  settleOn({ version, items }: Listing<ObjectVersion>): void {
    this.version = version;
    if (items.length === this.entries.size) return;
    const listed = new Set(items.map(({ key }) => key));
    for (const key of this.entries.keys()) if (!listed.has(key)) this.entries.delete(key);
    this.sorted = undefined;
  }

  /** By namespace and name, so that a plan does not depend on how its objects arrived. */
  models(): readonly Model[] {
    this.sorted ??= [...this.entries.values()].sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ model }) => model);
    return this.sorted;
  }
}

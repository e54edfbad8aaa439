import type { ApiClient, Collection, Versioned } from './api-client.js';
import { isBefore, versionOf, type Entry, type Mirror } from './mirror.js';

/** The server sends a bookmark two seconds before a watch ends, so a shorter watch gets none. */
const WATCH_SECONDS = 3;
/** The server cuts a watch short when its time is up or its reader falls behind. */
const MAX_WATCHES = 3;
const VERSIONS_PAGE_SIZE = 5000;

export interface Feed<Model> {
  readonly api: ApiClient;
  readonly collection: Collection;
  readonly toEntry: (object: Versioned) => Entry<Model>;
}

/**
 * Lists the objects' versions, and watches only until the last change that they show has arrived. Nothing is
 * waited for, but the cost grows with the collection. Answers false when the mirror cannot be trusted.
 */
export async function catchUpByComparing<Model>(mirror: Mirror<Model>, feed: Feed<Model>): Promise<boolean> {
  const options = { versionsOnly: true, pageSize: VERSIONS_PAGE_SIZE };
  const listing = await feed.api.list(feed.collection, versionOf, options);
  if (isBefore(listing.version, mirror.version)) return false;

  const changed = listing.items.filter((item) => !mirror.holds(item));
  const target = changed.reduce((last, { version }) => (isBefore(last, version) ? version : last), mirror.version);
  await watchUntil(mirror, feed, target);
  if (!changed.every((item) => mirror.holds(item))) return false;
  mirror.settleOn(listing);
  return true;
}

/** Watches up to the present revision. The cost is that of the changes, and up to three idle seconds. */
export async function catchUpByWatching<Model>(mirror: Mirror<Model>, feed: Feed<Model>): Promise<boolean> {
  const target = await feed.api.currentVersion(feed.collection);
  return !isBefore(target, mirror.version) && watchUntil(mirror, feed, target);
}

/** A watch that merely ends proves nothing: part of its backlog may be undelivered. */
async function watchUntil<Model>(mirror: Mirror<Model>, feed: Feed<Model>, target: string): Promise<boolean> {
  for (let count = 0; count < MAX_WATCHES && isBefore(mirror.version, target); count++) {
    const fromVersion = mirror.version;
    const isHealthy = await watchOnce(mirror, feed, target).catch(() => false);
    if (!isHealthy) return false;
    if (!isBefore(mirror.version, target)) return true;
    // The target counts writes of every kind. With an etcd that reports no progress (before 3.4.31 and 3.5.13) the
    // server's cache stops at this kind's last write, and so does the watch.
    if (!isBefore(mirror.version, await feed.api.cachedVersion(feed.collection))) return true;
    if (mirror.version === fromVersion) return false;
  }
  return !isBefore(mirror.version, target);
}

async function watchOnce<Model>(mirror: Mirror<Model>, feed: Feed<Model>, target: string): Promise<boolean> {
  for await (const { type, object } of feed.api.watch(feed.collection, mirror.version, WATCH_SECONDS)) {
    if (type === 'ERROR') return false;
    mirror.apply(type, object as Versioned, feed.toEntry);
    if (!isBefore(mirror.version, target)) break;
  }
  return true;
}

import type { WatchEvent } from '../../lambda/kubernetes/transport.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import type { Collection } from './collection.js';
import { failure, withMetadata, type ApiObject, type Reply } from './objects.js';
import { selectorOf, type Route } from './routes.js';
import type { ObjectStore } from './store.js';

const CONTINUE_LIFETIME_MS = 5 * MINUTE_MS;

interface Remainder {
  readonly items: readonly ApiObject[];
  readonly resourceVersion: string;
}

export const EXPIRED = failure(410, 'Expired', 'too old resource version');

/** Serves lists in pages. Every page shows the state at the time of the first page. */
export class Lister {
  /** A server may return fewer items than were asked for. */
  maxPageSize = Infinity;
  private readonly remainders = new Map<string, Remainder>();
  private tokenCount = 0;

  constructor(private readonly store: ObjectStore) {}

  list(collection: Collection<ApiObject>, route: Route): Reply {
    const token = route.query.get('continue');
    const remainder = token
      ? this.remainders.get(token)
      : { items: collection.all().filter(selectorOf(route)), resourceVersion: String(this.store.revisions.latest) };
    if (remainder === undefined) return EXPIRED;
    const { items, resourceVersion } = remainder;
    const limit = route.query.has('limit') ? Math.min(Number(route.query.get('limit')), this.maxPageSize) : Infinity;
    if (items.length <= limit) return { status: 200, body: { metadata: { resourceVersion }, items } };
    const metadata = { resourceVersion, continue: this.keep({ items: items.slice(limit), resourceVersion }) };
    return { status: 200, body: { metadata, items: items.slice(0, limit) } };
  }

  private keep(remainder: Remainder): string {
    const token = `page-${++this.tokenCount}`;
    this.remainders.set(token, remainder);
    this.store.clock.schedule(CONTINUE_LIFETIME_MS, () => this.remainders.delete(token));
    return token;
  }
}

/** An object that stops passing the field selector is reported as deleted, and one that starts to as added. */
export function eventsSince(
  collection: Collection<ApiObject>,
  route: Route,
  revision: number,
): WatchEvent[] | undefined {
  const changes = collection.changesSince(revision);
  const isSelected = selectorOf(route);
  return changes?.flatMap(({ before, after, revision: changedAt }): WatchEvent[] => {
    const wasSelected = before !== undefined && isSelected(before);
    if (after !== undefined && isSelected(after)) return [{ type: wasSelected ? 'MODIFIED' : 'ADDED', object: after }];
    if (!wasSelected) return [];
    return [{ type: 'DELETED', object: withMetadata(before, { resourceVersion: String(changedAt) }) }];
  });
}

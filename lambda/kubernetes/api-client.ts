import pRetry from 'p-retry';
import { MINUTE_MS, SECOND_MS } from '../model/time.js';
import type { Clock } from '../ports/services.js';
import { ClockLag } from './clock-lag.js';
import { describeFailure, isDeferred, isSuccess, isTransient, KubernetesError, messageOf } from './replies.js';
import type { KubernetesReply, KubernetesRequest, KubernetesTransport, WatchEvent } from './transport.js';

const PAGE_SIZE = 1000;
/** After failures that name no time to come back. */
const READ_RETRIES = 2;
const MAX_RETRIES = 10;
/** No long wait takes the last of an invocation's time, which it needs to save its work and release its leases. */
const RESERVED_MS = 20 * SECOND_MS;
/** Near the end of an invocation, a request may still wait for this share of what is left. */
const LEAST_WAIT_SHARE = 0.1;
/**
 * The injected clock does the waiting, so that simulations are repeatable. Every option is given, because filling in
 * p-retry's defaults took 7% of a simulation's CPU.
 */
const NO_DELAY = {
  minTimeout: 0,
  maxTimeout: 0,
  factor: 1,
  maxRetryTime: Infinity,
  randomize: false,
  onFailedAttempt: () => undefined,
  shouldConsumeRetry: () => true,
};
const FIRST_RETRY_DELAY_MS = 200;
const LIST_RESTARTS = 2;

export interface Collection {
  readonly path: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

export interface Versioned {
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
    readonly resourceVersion: string;
  };
}

interface ListOptions {
  readonly pageSize?: number;
  readonly versionsOnly?: boolean;
}

/** The items as they stood at `version`. */
export interface Listing<Item> {
  readonly version: string;
  readonly items: Item[];
}

type Query = Readonly<Record<string, string>>;

interface Page {
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
  readonly items: readonly Versioned[];
}

/** Requests and lists of raw API objects. A write is repeated only when the server has deferred it. */
export class ApiClient {
  readonly lag = new ClockLag();
  /** What the current invocation has left. */
  timeLeftMs = (): number => MINUTE_MS;

  constructor(
    private readonly transport: KubernetesTransport,
    private readonly clock: Clock,
  ) {}

  /** Throws on any status but 2xx and those `expected`. */
  send(request: KubernetesRequest, expected: readonly number[] = []): Promise<KubernetesReply> {
    return this.repeat(request, expected, (error) => (isDeferred(error) ? error.retryAfterMs : undefined));
  }

  /** As `send`, and repeated after any transient failure. */
  read(request: KubernetesRequest, expected: readonly number[] = []): Promise<KubernetesReply> {
    return this.repeat(request, expected, ({ status, retryAfterMs }, retries) => {
      if (!isTransient(status)) return undefined;
      return retryAfterMs ?? (retries < READ_RETRIES ? FIRST_RETRY_DELAY_MS * 2 ** retries : undefined);
    });
  }

  /** Returns undefined when there is no such object. */
  async get(path: string): Promise<Versioned | undefined> {
    const reply = await this.read({ method: 'GET', path }, [404]);
    return reply.status === 404 ? undefined : (reply.body as Versioned);
  }

  /** Converts page by page, to save memory. Starts again when the server no longer has the list's revision. */
  list<Item>(
    collection: Collection,
    convert: (object: Versioned) => Item,
    options: ListOptions = {},
  ): Promise<Listing<Item>> {
    return pRetry(() => this.listOnce(collection, convert, options), {
      ...NO_DELAY,
      retries: LIST_RESTARTS,
      shouldRetry: ({ error }) => error instanceof KubernetesError && error.status === 410,
    });
  }

  /** The revision that a list would show now. */
  async currentVersion({ path }: Collection): Promise<string> {
    return (await this.page({ path }, { limit: '1' })).metadata.resourceVersion;
  }

  /** The revision of the server's watch cache. That cache ignores `limit`, so the request selects no object. */
  async watchCacheVersion({ path }: Collection): Promise<string> {
    const nothing = { path, fieldSelector: 'metadata.name=-' };
    return (await this.page(nothing, { resourceVersion: '0' })).metadata.resourceVersion;
  }

  async *watch(collection: Collection, fromVersion: string, timeoutSeconds: number): AsyncIterable<WatchEvent> {
    const path = withQuery(collection, {
      watch: 'true',
      resourceVersion: fromVersion,
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(timeoutSeconds),
    });
    const waitToRetry = this.retryWaiter();
    for (let isRefused = true; isRefused;) {
      isRefused = false;
      for await (const event of this.transport.watch(path)) {
        isRefused = event.retryAfterMs !== undefined && (await waitToRetry(event.retryAfterMs));
        if (!isRefused) yield event;
      }
    }
  }

  /** For one request. The function waits and returns true, or returns false if the retries or the time are used up. */
  private retryWaiter(): (delayMs: number | undefined) => Promise<boolean> {
    const leftMs = this.timeLeftMs();
    const latestRetryMs = this.clock.nowMs() + Math.max(leftMs - RESERVED_MS, leftMs * LEAST_WAIT_SHARE);
    let retries = 0;
    return async (delayMs) => {
      if (delayMs === undefined || ++retries > MAX_RETRIES || this.clock.nowMs() + delayMs > latestRetryMs)
        return false;
      await this.clock.sleep(Math.max(delayMs, FIRST_RETRY_DELAY_MS));
      return true;
    };
  }

  private repeat(
    request: KubernetesRequest,
    expected: readonly number[],
    delayMsAfter: (error: KubernetesError, retries: number) => number | undefined,
  ): Promise<KubernetesReply> {
    const waitToRetry = this.retryWaiter();
    return pRetry(() => this.sendOnce(request, expected), {
      ...NO_DELAY,
      retries: MAX_RETRIES,
      shouldRetry: ({ error, retriesConsumed }) =>
        error instanceof KubernetesError && waitToRetry(delayMsAfter(error, retriesConsumed)),
    });
  }

  private async sendOnce(request: KubernetesRequest, expected: readonly number[]): Promise<KubernetesReply> {
    const sentAtMs = this.clock.nowMs();
    const reply = await this.transport.send(request).catch((error: unknown) => {
      throw new KubernetesError(request, undefined, describeFailure(error));
    });
    if (!isSuccess(reply) && !expected.includes(reply.status)) {
      throw new KubernetesError(request, reply.status, messageOf(reply), reply.retryAfterMs);
    }
    if (reply.dateMs !== undefined) this.lag.measure(sentAtMs, reply.dateMs);
    return reply;
  }

  private async listOnce<Item>(
    collection: Collection,
    convert: (object: Versioned) => Item,
    { pageSize = PAGE_SIZE, versionsOnly }: ListOptions,
  ): Promise<Listing<Item>> {
    const items: Item[] = [];
    let query: Query = { limit: String(pageSize) };
    for (;;) {
      const page = await this.page(collection, query, versionsOnly);
      for (const object of page.items) items.push(convert(object));
      if (!page.metadata.continue) return { version: page.metadata.resourceVersion, items };
      query = { ...query, continue: page.metadata.continue };
    }
  }

  private async page(collection: Collection, query: Query, versionsOnly = false): Promise<Page> {
    const request = { method: 'GET', path: withQuery(collection, query), versionsOnly } as const;
    const { status, body } = await this.read(request);
    if (!isPage(body)) throw new KubernetesError(request, status, 'the reply is not a list');
    return { metadata: body.metadata, items: body.items ?? [] };
  }
}

function isPage(body: unknown): body is Pick<Page, 'metadata'> & { readonly items: Page['items'] | null } {
  const page = body as { metadata?: { resourceVersion?: unknown }; items?: unknown } | undefined;
  return typeof page?.metadata?.resourceVersion === 'string' && page.items !== undefined;
}

function withQuery({ path, fieldSelector, labelSelector }: Collection, query: Query): string {
  const selectors = { ...(fieldSelector && { fieldSelector }), ...(labelSelector && { labelSelector }) };
  return `${path}?${new URLSearchParams({ ...query, ...selectors }).toString()}`;
}

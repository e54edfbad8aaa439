import { paginateDescribeInstanceTypes, paginateDescribeSpotPriceHistory } from '@aws-sdk/client-ec2';
import type { InstanceTypeInfo, SpotPrice } from '@aws-sdk/client-ec2';
import { paginateGetProducts, type Filter } from '@aws-sdk/client-pricing';
import { pricingIn } from '../../model/partition.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';
import { allPages, batchesOf } from '../batches.js';
import type { AwsClients } from '../clients.js';
import { parseProduct, PLAIN_LINUX_ATTRIBUTES } from '../convert/prices.js';
import { failureOf } from '../../errors.js';
import { outOfTime, retryDelayMs } from './cache.js';

const FIRST_RETRY_AFTER_MS = MINUTE_MS;
const PRICE_RETRY_AFTER_MS = 15 * MINUTE_MS;

interface Source<Entry> {
  readonly operation: string;
  readonly maxAgeMs: number;
  /** The longest pause after a failure. Pauses double up to it, since growth under a cost cap may wait for the answer. */
  readonly retryAfterMs: number;
  readonly typesPerCall: number;
  load(typeNames: string[]): Promise<Entry[]>;
  typeNameOf(entry: Entry): string | undefined;
}

/** Descriptions or prices by instance type, fetched in batches. Old entries are kept when a refresh fails. */
export class InstanceTypeCache<Entry> {
  private readonly known = new Map<string, { entries: Entry[]; loadedAtMs: number }>();
  private failure?: { pauseMs: number; retryAtMs: number; message: string };

  constructor(
    private readonly clock: Clock,
    private readonly source: Source<Entry>,
  ) {}

  /** Never throws. What is not fetched by `deadlineMs` is left for the next read. */
  async read(typeNames: Iterable<string>, deadlineMs: number): Promise<Entry[]> {
    const names = [...new Set(typeNames)];
    const due = names.filter((name) => this.isDue(name));
    for (const batch of batchesOf(due, this.source.typesPerCall)) {
      const isBackingOff = this.failure && this.clock.nowMs() < this.failure.retryAtMs;
      if (isBackingOff || this.clock.nowMs() > deadlineMs) break;
      await this.load(batch);
    }
    return names.flatMap((name) => this.known.get(name)?.entries ?? []);
  }

  /** Returns undefined when every one of the types has been fetched. */
  errorFor(typeNames: readonly string[]): string | undefined {
    if (typeNames.every((name) => this.known.has(name))) return undefined;
    return this.failure?.message ?? outOfTime(this.source.operation);
  }

  /** Why one of the types has no entry, or an old one. */
  stalenessOf(typeNames: readonly string[]): string | undefined {
    return typeNames.some((name) => this.isDue(name)) ? (this.failure?.message ?? this.errorFor(typeNames)) : undefined;
  }

  private isDue(typeName: string): boolean {
    return (this.known.get(typeName)?.loadedAtMs ?? -Infinity) <= this.clock.nowMs() - this.source.maxAgeMs;
  }

  private async load(names: string[]): Promise<void> {
    const startedAtMs = this.clock.nowMs();
    try {
      const entries = await this.source.load(names);
      const loadedAtMs = this.clock.nowMs();
      for (const name of names) this.known.set(name, { entries: [], loadedAtMs });
      for (const entry of entries) this.known.get(this.source.typeNameOf(entry) ?? '')?.entries.push(entry);
      this.failure = undefined;
    } catch (error) {
      const nowMs = this.clock.nowMs();
      const pauseMs = Math.min(
        this.source.retryAfterMs,
        this.failure ? 2 * this.failure.pauseMs : FIRST_RETRY_AFTER_MS,
      );
      const retryAtMs = nowMs + retryDelayMs(pauseMs, nowMs - startedAtMs);
      this.failure = { pauseMs, retryAtMs, message: failureOf(this.source.operation, error) };
    }
  }
}

/** Uses a filter, because one unknown name in `InstanceTypes` fails the whole call. */
export function instanceTypeSource({ ec2: client }: AwsClients): Source<InstanceTypeInfo> {
  return {
    operation: 'DescribeInstanceTypes',
    maxAgeMs: DAY_MS,
    retryAfterMs: 0,
    typesPerCall: 100,
    typeNameOf: (type) => type.InstanceType,
    load: (Values) =>
      allPages(
        paginateDescribeInstanceTypes({ client, pageSize: 100 }, { Filters: [{ Name: 'instance-type', Values }] }),
        (page) => page.InstanceTypes,
      ),
  };
}

/** A start time of now gives the current price in each zone. */
export function spotPriceSource({ ec2: client }: AwsClients, clock: Clock): Source<SpotPrice> {
  return {
    operation: 'DescribeSpotPriceHistory',
    maxAgeMs: HOUR_MS,
    retryAfterMs: PRICE_RETRY_AFTER_MS,
    typesPerCall: 100,
    typeNameOf: (price) => price.InstanceType,
    load(Values) {
      const Filters = [{ Name: 'instance-type', Values }];
      const input = { Filters, ProductDescriptions: ['Linux/UNIX'], StartTime: new Date(clock.nowMs()) };
      return allPages(paginateDescribeSpotPriceHistory({ client }, input), (page) => page.SpotPriceHistory);
    },
  };
}

export function listPriceSource({ pricing: client, ec2 }: AwsClients): Source<string> {
  return {
    operation: 'GetProducts',
    maxAgeMs: DAY_MS,
    retryAfterMs: PRICE_RETRY_AFTER_MS,
    // A filter's value holds 1,024 characters.
    typesPerCall: 40,
    typeNameOf: (json) => parseProduct(json).product.attributes?.instanceType,
    async load(typeNames) {
      const regionCode = await ec2.config.region();
      if (pricingIn(regionCode).apiRegion === undefined) return [];
      const attributes = { ...PLAIN_LINUX_ATTRIBUTES, regionCode };
      const Filters: Filter[] = [
        ...Object.entries(attributes).map(([Field, Value]): Filter => ({ Type: 'TERM_MATCH', Field, Value })),
        { Type: 'ANY_OF', Field: 'instanceType', Value: typeNames.join(',') },
      ];
      const pages = paginateGetProducts({ client, pageSize: 100 }, { ServiceCode: 'AmazonEC2', Filters });
      // Most of a product is its reserved terms, which parsing drops.
      return allPages(pages, (page) =>
        (page.PriceList as unknown[] | undefined)?.map((json) => JSON.stringify(parseProduct(String(json)))),
      );
    },
  };
}

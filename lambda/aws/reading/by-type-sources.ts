import { paginateDescribeInstanceTypes, paginateDescribeSpotPriceHistory } from '@aws-sdk/client-ec2';
import type { InstanceTypeInfo, SpotPrice } from '@aws-sdk/client-ec2';
import { paginateGetProducts, type Filter } from '@aws-sdk/client-pricing';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';
import { allPages } from '../batches.js';
import type { AwsClients } from '../clients.js';
import { parseProduct, PLAIN_LINUX_ATTRIBUTES } from '../convert/prices.js';
import type { ByTypeSource } from './by-type-cache.js';

const PRICE_RETRY_AFTER_MS = 15 * MINUTE_MS;

/** By filter, because one unknown name in `InstanceTypes` fails the whole call. */
export function instanceTypeSource({ ec2: client }: AwsClients): ByTypeSource<InstanceTypeInfo> {
  return {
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

/** A start time of now gives the price in force in each zone. */
export function spotPriceSource({ ec2: client }: AwsClients, clock: Clock): ByTypeSource<SpotPrice> {
  return {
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

export function listPriceSource({ pricing: client, ec2 }: AwsClients): ByTypeSource<string> {
  return {
    maxAgeMs: DAY_MS,
    retryAfterMs: PRICE_RETRY_AFTER_MS,
    // A filter's value holds 1,024 characters.
    typesPerCall: 40,
    typeNameOf: (json) => parseProduct(json).product.attributes?.instanceType,
    async load(typeNames) {
      const attributes = { ...PLAIN_LINUX_ATTRIBUTES, regionCode: await ec2.config.region() };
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

import type { SpotPrice } from '@aws-sdk/client-ec2';
import { append } from '../../model/collections.js';
import { pricingIn, type Currency } from '../../model/partition.js';
import { timeMsOf, type AwsDocuments } from './aws-documents.js';

/** The part of a Pricing API product that is read. */
interface Product {
  readonly product: { readonly attributes?: Readonly<Record<string, string>> };
  readonly terms?: { readonly OnDemand?: Readonly<Record<string, Offer>> };
}

interface Offer {
  readonly priceDimensions?: Readonly<Record<string, { readonly pricePerUnit?: Partial<Record<Currency, string>> }>>;
}

/** These select the plain Linux product among the many products of one instance type. */
export const PLAIN_LINUX_ATTRIBUTES: Readonly<Record<string, string>> = {
  operatingSystem: 'Linux',
  tenancy: 'Shared',
  preInstalledSw: 'NA',
  capacitystatus: 'Used',
  operation: 'RunInstances',
  marketoption: 'OnDemand',
};

export function parseProduct(json: string): Product {
  const { product, terms } = JSON.parse(json) as Product;
  return { product: { attributes: product.attributes }, terms: { OnDemand: terms?.OnDemand } };
}

function listPriceOf({ terms }: Product, currency: Currency): number | undefined {
  return Object.values(terms?.OnDemand ?? {})
    .flatMap((offer) => Object.values(offer.priceDimensions ?? {}))
    .map((dimension) => Number(dimension.pricePerUnit?.[currency]))
    .find((dollars) => dollars > 0);
}

/** Hourly prices, in the currency of the zones' partition. A product that is priced only in another is passed over. */
export class PriceIndex {
  private readonly productsByType = new Map<string, Product[]>();
  private readonly latestSpotPrices = new Map<string, SpotPrice>();

  constructor({ PriceList = [], SpotPriceHistory = [] }: AwsDocuments) {
    for (const json of PriceList) this.addProduct(parseProduct(json));
    for (const entry of SpotPriceHistory) this.addSpotPrice(entry);
  }

  listPrice(typeName: string, zones: readonly string[]): number | undefined {
    const { currency } = pricingIn(zones[0]);
    return this.productsByType
      .get(typeName)
      ?.flatMap((product) => listPriceOf(product, currency) ?? [])
      .at(-1);
  }

  spotPrice(typeName: string, zones: readonly string[]): number | undefined {
    const prices = this.spotPricesIn(typeName, zones);
    return prices.length > 0 ? prices.reduce((total, dollars) => total + dollars) / prices.length : undefined;
  }

  highestSpotPrice(typeName: string, zones: readonly string[]): number | undefined {
    const prices = this.spotPricesIn(typeName, zones);
    return prices.length > 0 ? Math.max(...prices) : undefined;
  }

  private spotPricesIn(typeName: string, zones: readonly string[]): number[] {
    return zones
      .map((zone) => Number(this.latestSpotPrices.get(`${typeName} ${zone}`)?.SpotPrice))
      .filter((dollars) => dollars > 0);
  }

  private addProduct(product: Product): void {
    const { attributes = {} } = product.product;
    const isPlain = Object.entries(PLAIN_LINUX_ATTRIBUTES).every(
      ([key, value]) => (attributes[key] ?? value) === value,
    );
    if (isPlain && attributes.instanceType) append(this.productsByType, attributes.instanceType, product);
  }

  private addSpotPrice(entry: SpotPrice): void {
    if (entry.ProductDescription?.startsWith('Linux/UNIX') === false) return;
    const key = `${String(entry.InstanceType)} ${String(entry.AvailabilityZone)}`;
    const known = this.latestSpotPrices.get(key);
    if (!known || timeMsOf(entry.Timestamp) > timeMsOf(known.Timestamp)) this.latestSpotPrices.set(key, entry);
  }
}

import { append, sumBy } from '../../lambda/model/collections.js';
import { CATALOG, typeNamed, type CatalogType } from '../account/catalog.js';
import { currentVersion, unitsAboveBase } from '../account/launching.js';
import { isCounted } from '../account/state.js';
import type { SimGroup, SimInstance } from '../account/types.js';
import type { WorldView } from '../world-view.js';
import { hasOptedOut } from './new-nodes.js';

/** EC2 quotes prices to six decimals. */
const TOLERANCE_DOLLARS = 1e-6;

type Choose = (...amounts: number[]) => number;

interface Terms {
  /** Among the spot prices that EC2 has quoted, any of which may still be cached. */
  readonly quote: Choose;
  /** Among the types that the group may launch. */
  readonly launch: Choose;
  readonly isBilled: (instance: SimInstance) => boolean;
  readonly moreUnits?: number;
}

function launchOptionsOf(group: SimGroup): { type: CatalogType; weight: number }[] {
  const overrides = group.spec.overrides ?? [{ instanceType: currentVersion(group).instanceType }];
  return overrides.map(({ instanceType, weight = 1 }) => ({ type: typeNamed(instanceType), weight }));
}

/** What the managed groups cost an hour once they have their desired capacity, against `--max-hourly-cost`. */
export class Bill {
  private readonly quotesByType = new Map<string, number[]>();

  constructor(private readonly world: WorldView) {
    world.gate.observe({
      arriving: ({ operation }) => {
        if (operation !== 'DescribeSpotPriceHistory') return;
        for (const type of CATALOG) append(this.quotesByType, type.name, world.account.spotPrice(type));
      },
    });
  }

  /**
   * Whether the cap is passed even at the lowest quotes, if AWS launches the most expensive types. Where a group has
   * lost an instance since it was read, the run could not know what would replace it, so the cheapest is assumed.
   */
  isPastCap(isSeen: (instance: SimInstance) => boolean, hasLostInstance: (group: SimGroup) => boolean): boolean {
    const isBilled = (instance: SimInstance): boolean => isCounted(instance) && isSeen(instance);
    return this.exceedsCap((group) => ({
      quote: Math.min,
      launch: hasLostInstance(group) ? Math.min : Math.max,
      isBilled,
    }));
  }

  /** Whether so many more nodes of the group could pass the cap at worst. */
  mayPassCap(growing: SimGroup, count: number): boolean {
    const moreUnits = count * Math.max(...launchOptionsOf(growing).map(({ weight }) => weight));
    return this.exceedsCap((group) => ({
      quote: Math.max,
      launch: Math.max,
      isBilled: () => true,
      moreUnits: group === growing ? moreUnits : 0,
    }));
  }

  private exceedsCap(termsOf: (group: SimGroup) => Terms): boolean {
    const { account, autoscaler } = this.world;
    const { maxHourlyCost } = autoscaler.settings;
    if (maxHourlyCost === undefined) return false;
    const managed = account.groups().filter((group) => !hasOptedOut(group));
    return sumBy(managed, (group) => this.costOf(group, termsOf(group))) > maxHourlyCost + TOLERANCE_DOLLARS;
  }

  private costOf(group: SimGroup, { quote, launch, isBilled, moreUnits = 0 }: Terms): number {
    const tag = group.tags['ebbtide/hourly-price'];
    const priceOf = (type: CatalogType, isSpot: boolean): number => {
      if (tag !== undefined) return Number(tag);
      const quotes = this.quotesByType.get(type.name) ?? [this.world.account.spotPrice(type)];
      return isSpot ? quote(...quotes) : type.dollarsPerHour;
    };
    const billed = group.instances.filter(isBilled);
    const launchedUnits = sumBy(billed.filter(isCounted), ({ weight }) => weight);
    const units = Math.max(0, group.desiredCapacity - launchedUnits) + moreUnits;
    const launchesSpot = group.spec.isSpot === true && unitsAboveBase(group) >= 0;
    const coming = launchOptionsOf(group).map(
      ({ type, weight }) => Math.ceil(units / weight) * priceOf(type, launchesSpot),
    );
    return sumBy(billed, ({ type, isSpot }) => priceOf(type, isSpot)) + launch(...coming);
  }
}

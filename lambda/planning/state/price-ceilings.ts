import { filterEntries, sumBy } from '../../model/collections.js';
import { isActive, type Group, type Instance, type PricesByOption } from '../../model/group.js';
import type { LaunchPrices, RememberedPrices } from '../../model/memory.js';
import type { GroupTags } from '../../policy/group-tags.js';
import { launchedType } from './templates/modelled-node.js';

/** The most that a group's instances can cost an hour. Undefined where that is not known. */
export interface PriceCeilings {
  readonly ofInstance: (instance: Instance) => number | undefined;
  /** Of whatever the group launches for so many more units of capacity. */
  readonly ofUnits: (units: number) => number | undefined;
}

function pricesRead({ spotGroupPrices, launch, dollarsPerHourByType: usual }: Group): PricesByOption {
  return spotGroupPrices ?? (launch?.isSpot ? { spot: usual, onDemand: {} } : { spot: {}, onDemand: usual });
}

function highestOf(prices: readonly (number | undefined)[]): number | undefined {
  const known = prices.filter((price) => price !== undefined);
  return known.length > 0 && known.length === prices.length ? Math.max(...known) : undefined;
}

function launchPricesOf(
  { launch, priceError }: Group,
  prices: PricesByOption,
  earlier: LaunchPrices | undefined,
): LaunchPrices | undefined {
  if (!launch) return earlier;
  const { key, isSpot, options } = launch;
  const same = earlier?.key === key ? earlier : undefined;
  // A type that EC2 quotes in none of the group's zones is not sold there.
  const spot = options
    .map(({ type }) => prices.spot[type.name])
    .filter((price) => price !== undefined || priceError !== undefined);
  return {
    key,
    isSpot,
    leastWeight: Math.min(...options.map(({ weight }) => weight)),
    spot: highestOf(spot) ?? same?.spot,
    onDemand: highestOf(options.map(({ type }) => prices.onDemand[type.name])) ?? same?.onDemand,
  };
}

/**
 * Returns the group's price ceilings, and what to remember of them for a container that cannot read prices. AWS chooses
 * among a group's types, so a launch is priced as if it were of the most expensive type and of the least weight.
 */
export function priceCeilingsOf(
  group: Group,
  tags: GroupTags,
  earlier: RememberedPrices | undefined,
): { ceilings: PriceCeilings; memory: RememberedPrices } {
  const { instances, onDemandBaseUnits } = group;
  const read = pricesRead(group);
  const prices = { spot: { ...earlier?.spot, ...read.spot }, onDemand: { ...earlier?.onDemand, ...read.onDemand } };
  const launch = launchPricesOf(group, prices, earlier?.launch);
  const isSpot = launch?.isSpot ?? group.spotGroupPrices !== undefined;
  const onDemandUnits = sumBy(instances, (each) => (isActive(each) && each.isOnDemand ? each.weight : 0));
  const next =
    tags.dollarsPerHour ?? launch?.[isSpot && onDemandUnits >= (onDemandBaseUnits ?? 0) ? 'spot' : 'onDemand'];

  const ofInstance = ({ typeName, isOnDemand = onDemandBaseUnits !== undefined }: Instance): number | undefined => {
    const option = isSpot && !isOnDemand ? 'spot' : 'onDemand';
    const isLaunched = group.launch !== undefined && launchedType(group.launch, typeName) !== undefined;
    return tags.dollarsPerHour ?? prices[option][typeName] ?? (isLaunched ? launch?.[option] : undefined);
  };
  const ofUnits = (units: number): number | undefined => {
    if (units === 0) return 0;
    return next === undefined ? undefined : next * Math.ceil(units / (launch?.leastWeight ?? 1));
  };
  // Instance requirements can match hundreds of types, which would swell the table.
  const running = new Set(instances.map(({ typeName }) => typeName));
  const isRunning = (typeName: string): boolean => running.has(typeName);
  return {
    ceilings: { ofInstance, ofUnits },
    memory: {
      spot: filterEntries(prices.spot, isRunning),
      onDemand: filterEntries(prices.onDemand, isRunning),
      launch,
    },
  };
}

import { sumBy } from '../../model/collections.js';
import { COST_UNKNOWN, finding, MAX_HOURLY_COST, type Finding } from '../../model/finding.js';
import { isActive, isWarm, unmetUnits } from '../../model/group.js';
import { CURRENCY_SIGNS, pricingOf, roundedDollars, type Currency } from '../../model/partition.js';
import { PRICE_TAG } from '../../model/well-known.js';
import type { ClusterState } from './cluster-state.js';
import type { GroupView, ScalableGroup } from './groups.js';

/** Keeps the rounding of a sum from refusing a node that meets the cap exactly. */
const ROUNDING_SLACK = 1e-9;

/**
 * The most that the group costs once it has its desired capacity. Nodes on their way out count, since a drain may be
 * cancelled or end in a replacement, and so do failing launches until they are withdrawn, since AWS keeps trying.
 */
function committedBy({ group, priceCeilings }: GroupView, { nodeByInstance }: ClusterState): number | undefined {
  const billed = group.instances.filter((each) => isActive(each) || (!isWarm(each) && nodeByInstance.has(each.id)));
  const prices = [...billed.map((each) => priceCeilings?.ofInstance(each)), priceCeilings?.ofUnits(unmetUnits(group))];
  return prices.includes(undefined) ? undefined : sumBy(prices, (price) => price ?? 0);
}

function nextNodePriceOf({ priceCeilings, template }: ScalableGroup): number | undefined {
  return priceCeilings?.ofUnits(template.weight);
}

/** `--max-hourly-cost`, as a quota. `addedDollars` is what the plan has bought so far. */
export class CostCap {
  /** The groups that have capacity of unknown cost. While there is one, nothing can be shown to fit under the cap. */
  readonly unpriced: readonly GroupView[];
  private readonly committedDollars: number;
  private readonly currency: Currency;

  static of(cluster: ClusterState): CostCap | undefined {
    const { maxHourlyCost } = cluster.settings;
    return maxHourlyCost === undefined ? undefined : new CostCap(cluster, maxHourlyCost);
  }

  private constructor(
    cluster: ClusterState,
    private readonly maxDollars: number,
  ) {
    const committed = cluster.groups.map((group) => committedBy(group, cluster));
    this.unpriced = cluster.groups.filter((_, index) => committed[index] === undefined);
    this.committedDollars = sumBy(committed, (dollars) => dollars ?? 0);
    this.currency = pricingOf(cluster.snapshot.groups).currency;
  }

  /** What one more node of the group counts for. */
  priceOf(group: ScalableGroup): number {
    return nextNodePriceOf(group) ?? 0;
  }

  nodesLeft(group: ScalableGroup, addedDollars: number): number {
    const price = nextNodePriceOf(group);
    if (price === 0) return Infinity;
    if (price === undefined || this.unpriced.length > 0) return 0;
    return (this.maxDollars - this.committedDollars - addedDollars) / price + ROUNDING_SLACK;
  }

  /** Why the cap does not allow so many more nodes, if it does not. */
  limitOn(group: ScalableGroup, count: number, addedDollars: number): Finding | undefined {
    if (this.nodesLeft(group, addedDollars) >= count) return undefined;
    const price = nextNodePriceOf(group);
    const [unpriced] = this.unpriced;
    if (unpriced) return this.unknownCostOf(unpriced);
    if (price === undefined) return this.unknownCostOf(group);
    const total = roundedDollars(this.committedDollars + addedDollars + count * price);
    const added = `${count === 1 ? 'Another node' : 'So many nodes'}, at up to ${this.money(count * price)},`;
    return finding(
      MAX_HOURLY_COST,
      `${added} would bring the groups to ${this.money(total)} an hour, above --max-hourly-cost=${String(this.maxDollars)}.`,
      `Raise --max-hourly-cost to ${String(total)} or more, add a group of cheaper nodes, or run less.`,
    );
  }

  unknownCostOf(view: GroupView): Finding {
    const { name, group } = view;
    const cause = group.priceError ?? (group.launch ? undefined : group.readError);
    const consequence = this.unpriced.includes(view) ? 'no group grows' : 'it does not grow';
    const message = `${name} lacks a price, so under --max-hourly-cost ${consequence}.`;
    const tag = `${name} ${PRICE_TAG}, in ${this.currency} an hour.`;
    return cause === undefined
      ? finding(COST_UNKNOWN, message, `Tag ${tag}`)
      : finding(COST_UNKNOWN, `${message} ${cause}`, `Check the function's role and network, or tag ${tag}`);
  }

  private money(dollars: number): string {
    return CURRENCY_SIGNS[this.currency] + String(roundedDollars(dollars));
  }
}

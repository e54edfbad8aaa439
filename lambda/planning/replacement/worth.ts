import type { Settings } from '../../config/settings.js';
import { sumBy } from '../../model/collections.js';
import type { Member } from '../survey/views.js';

/** Each iteration tries only a few nodes, so that its time stays bounded. */
export const NODES_TRIED = 6;
const MAX_NODES_MERGED = 5;

/** Without a price every node counts alike. */
export function wastedDollarsPerHour({ dollarsPerHour = 1, utilization }: Member): number {
  return dollarsPerHour * (1 - utilization);
}

/** NaN when a price is unknown, which no saving can be measured against. */
export function costOf(members: readonly Member[]): number {
  return sumBy(members, ({ dollarsPerHour }) => dollarsPerHour ?? NaN);
}

export function isWorthSwapping(oldDollars: number, newDollars: number, { minSavingPercentage }: Settings): boolean {
  return newDollars < oldDollars && newDollars <= oldDollars * (1 - minSavingPercentage / 100);
}

/** Each node alone, and the first two, three or more of the under-used ones together. */
export function setsToSwap(members: readonly Member[]): Member[][] {
  const underUsed = members.filter(({ isUnderUsed }) => isUnderUsed).slice(0, MAX_NODES_MERGED);
  return [...members.map((member) => [member]), ...underUsed.slice(1).map((_, index) => underUsed.slice(0, index + 2))];
}

import { sumBy } from '../model/collections.js';
import { finding } from '../model/finding.js';
import type { Instance } from '../model/group.js';

export const ON_DEMAND_BASE = finding(
  'OnDemandBase',
  "It is part of the group's on-demand base. AWS would launch another, and terminate a spot instance to make way.",
  "Lower the group's OnDemandBaseCapacity.",
);

/** Whether the group would be short of its on-demand base with only `staying` left of its on-demand instances. */
export function breaksBase(baseUnits: number, active: readonly Instance[], staying: readonly Instance[]): boolean {
  const hasSpot = active.some(({ isOnDemand }) => isOnDemand === false);
  return hasSpot && sumBy(staying, ({ isOnDemand, weight }) => (isOnDemand ? weight : 0)) < baseUnits;
}

import { counted, finding } from '../../model/finding.js';
import { pricingOf } from '../../model/partition.js';
import type { Notice } from '../../model/plan.js';
import { PRICE_TAG } from '../../model/well-known.js';
import type { ClusterState } from '../state/cluster-state.js';

const CONSEQUENCE = 'is chosen, by least-waste, only when no priced group can help.';

/** The prices that are old or missing. Where the partition has no list prices, one notice speaks for all its groups. */
export function priceNotices({ groups, settings, snapshot }: ClusterState): Notice[] {
  const { currency, apiRegion } = pricingOf(snapshot.groups);
  const usesPrices = settings.expanders.includes('price') || settings.consolidation === 'replace';
  const isCapped = settings.maxHourlyCost !== undefined;
  const tag = `${PRICE_TAG}, in ${currency} an hour`;
  const notices: Notice[] = [];
  const unlisted: string[] = [];
  for (const { name, group, template } of groups) {
    const warning = { severity: 'warning', group: name } as const;
    if ((usesPrices || isCapped) && group.priceError !== undefined) {
      const message = `${group.priceError} Any earlier price is used for growth, but for no swap.`;
      const remedy = `Check the function's role and network, or tag the group ${tag}.`;
      notices.push({ ...finding('PriceUnreadable', message, remedy), ...warning });
    }
    // Under a cap a missing price does more harm, and the cap's own notice says what.
    if (isCapped || !template || template.dollarsPerHour !== undefined) continue;
    if (apiRegion === undefined && !group.launch?.isSpot) unlisted.push(name);
    else if (usesPrices)
      notices.push({
        ...finding('NoPrice', `The group has no price. It ${CONSEQUENCE}`, `Tag it ${tag}.`),
        ...warning,
      });
  }
  const [example] = unlisted;
  if (example === undefined) return notices;
  const lack = `This partition has no Pricing API, so there is no price for ${counted(unlisted.length, 'on-demand group')}: ${example} is one.`;
  const none = finding('NoPrice', usesPrices ? `${lack} Each ${CONSEQUENCE}` : lack, `Tag each ${tag}.`);
  return [...notices, { ...none, severity: usesPrices ? 'warning' : 'info' }];
}

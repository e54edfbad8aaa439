import { counted, finding, NOT_MODELLED, NOTHING_TO_DO } from '../../lambda/model/finding.js';
import { pricingOf } from '../../lambda/model/partition.js';
import type { Notice } from '../../lambda/model/plan.js';
import { hasResourceClaims, isWorkload } from '../../lambda/model/pod.js';
import { PRICE_TAG } from '../../lambda/model/well-known.js';
import type { SteadyState } from './steady-state.js';
import { isLeftToEnd } from './workloads.js';

/** What the figures leave out. `unmodelled` names the blocking workloads whose remedy cannot be planned. */
export function noticesOf(
  { snapshot: { cluster, groups }, billed }: SteadyState,
  { unmodelled, hasTypes }: { readonly unmodelled: readonly string[]; readonly hasTypes: boolean },
): Notice[] {
  const unpriced = new Set(billed.filter((node) => node.dollarsPerHour === undefined).map(({ group }) => group));
  const unread = groups.filter(({ readError }) => readError !== undefined).map(({ name }) => name);
  const batch = cluster.pods.filter(isLeftToEnd);
  const notice = (severity: Notice['severity'], ...parts: Parameters<typeof finding>): Notice => ({
    severity,
    ...finding(...parts),
  });
  return [
    groups.length === 0 &&
      notice(
        'warning',
        'NoGroups',
        'No group is known, so no node can go.',
        "Check the discovery tags, or add the groups' file.",
      ),
    unpriced.size > 0 &&
      notice(
        'warning',
        'NoPrice',
        `There is no price for ${[...unpriced].join(', ')}. Those nodes are not swapped, and what their removal saves is given in nodes.`,
        `Allow pricing:GetProducts, add a file of prices, or tag the group ${PRICE_TAG}, in ${pricingOf(groups).currency} an hour.`,
      ),
    unread.length > 0 &&
      notice(
        'warning',
        'GroupUnreadable',
        `Not all of ${unread.join(', ')} could be read, so none of those nodes is counted as a saving.`,
        'Run `ebbtide plan` for the cause.',
      ),
    unmodelled.length > 0 &&
      notice(
        'info',
        NOT_MODELLED,
        `These also block nodes, but their remedy cannot be planned: ${unmodelled.join(', ')}.`,
        'Run `ebbtide plan` for each remedy.',
      ),
    cluster.pods.some((pod) => isWorkload(pod) && hasResourceClaims(pod)) &&
      notice('info', 'DevicesNotMoved', 'Nodes that run pods with DRA claims are taken to stay.', NOTHING_TO_DO),
    batch.length > 0 &&
      notice(
        'info',
        'BatchPods',
        `${counted(batch.length, 'batch pod')} will finish. A saving counts only as far as it holds both before and after that.`,
        NOTHING_TO_DO,
      ),
    !hasTypes &&
      billed.length > 0 &&
      notice(
        'info',
        'NoInstanceTypes',
        'No other instance type was tried. That takes its description and price, and a group in use with no price tag.',
        'Run against the live account, or add files from `aws ec2 describe-instance-types` and `aws pricing get-products`.',
      ),
  ].filter((each) => each !== false);
}

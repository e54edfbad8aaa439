import type { Context } from '../lambda/context.js';
import { isRefusal, reviewRequest } from '../lambda/drain/request-review.js';
import { confirmDrainsPossible, queueDrain } from '../lambda/drain/requests.js';
import type { Consent, DeletionRecord } from '../lambda/model/record.js';

/** Asks for one drain as `ebbtide drain` does, but with no plan to look for room first. */
export async function requestDrain(context: Context, nodeName: string, consent: Consent = {}): Promise<DeletionRecord> {
  await confirmDrainsPossible(context);
  const [listing, cluster, groups] = await Promise.all([
    context.store.records.list(),
    context.cluster.readCluster(),
    context.account.readGroups(new Set()),
  ]);
  const node = cluster.nodes.find(({ name }) => name === nodeName);
  if (!node) throw new Error(`There is no node ${nodeName}.`);
  const records = listing.records.map(({ value }) => value);
  const review = reviewRequest({ cluster, groups, records }, node, consent, context.settings, context.clock.nowMs());
  if (!isRefusal(review)) return queueDrain(context, review.request);
  const causes = review.blockers.map(({ pod, message, remedy }) => `${pod} keeps the node. ${message} ${remedy}`);
  throw new Error([review.message, ...causes].join(' '));
}

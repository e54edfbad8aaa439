import type { Context } from '../context.js';
import type { Blocker } from '../model/plan.js';
import type { Pod } from '../model/pod.js';
import type { Cancellation } from '../model/record.js';
import { flightEvidence, podInFlight } from '../policy/in-flight.js';
import { ruleContext } from '../policy/drain-rules/all.js';
import type { RuleContext } from '../policy/drain-rules/rule.js';

async function inNamespacesOf<Found>(
  pods: readonly Pod[],
  list: (namespace: string) => Promise<readonly Found[]>,
): Promise<Found[]> {
  const found: Found[] = [];
  for (const namespace of new Set(pods.map((pod) => pod.namespace))) found.push(...(await list(namespace)));
  return found;
}

/** Ask this before listing the node's pods: a pod that is bound in between then shows in one of the two. */
export async function findPodInFlight({ cluster }: Context, nodeName: string): Promise<Cancellation | undefined> {
  const unbound = await cluster.listUnboundPods();
  const withClaims = unbound.filter(({ claims }) => claims.length > 0);
  const destinationsOf = flightEvidence(await inNamespacesOf(withClaims, (namespace) => cluster.listClaims(namespace)));
  const pod = unbound.find((candidate) => destinationsOf(candidate).includes(nodeName));
  return pod && podInFlight(pod);
}

/** The drain rules, over the budgets as they now are. */
export async function readRules({ cluster, settings, clock }: Context, pods: readonly Pod[]): Promise<RuleContext> {
  const budgets = await inNamespacesOf(pods, (namespace) => cluster.listBudgets(namespace));
  return ruleContext(budgets, undefined, settings, clock.nowMs());
}

/** A spent budget may allow again, so it is waited for. Any other blocker ends the drain. */
export function isLasting({ reason }: Blocker): boolean {
  return reason !== 'NotEnoughPdb';
}

export function blockedBy({ pod, reason, message }: Blocker, isFailure: boolean): Cancellation {
  return { reason, message: `${pod} keeps the node. ${message}`, pod, isFailure };
}

import type { Context } from '../context.js';
import { mustGo, type DrainCause } from '../model/causes.js';
import type { Blocker } from '../model/plan.js';
import { hasResourceClaims, type Pod } from '../model/pod.js';
import type { Cancellation } from '../model/record.js';
import { ruleContext } from '../policy/drain-rules/all.js';
import { waitsForCompletion } from '../policy/drain-rules/annotation.js';
import { NOT_ENOUGH_PDB } from '../policy/drain-rules/pdb.js';
import type { RuleContext } from '../policy/drain-rules/rule.js';
import { flightEvidence, podInFlight } from '../policy/in-flight.js';
import type { Drain, Progress } from './drain.js';
import { podsToAwait } from './forced-pods.js';
import { inspectNode } from './node-state.js';
import { SHORTEST_POLL_MS } from './pacing.js';
import { nodeReference } from './records.js';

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
  const destinationsOf = flightEvidence(
    await inNamespacesOf(withClaims, (namespace) => cluster.listPvcs(namespace)),
    await inNamespacesOf(unbound.filter(hasResourceClaims), (namespace) => cluster.listResourceClaims(namespace)),
  );
  const pod = unbound.find((candidate) => destinationsOf(candidate).includes(nodeName));
  return pod && podInFlight(pod);
}

/** The drain rules, over the budgets as they now are. */
export async function readRules({ cluster, settings, clock }: Context, pods: readonly Pod[]): Promise<RuleContext> {
  const pdbs = await inNamespacesOf(pods, (namespace) => cluster.listPdbs(namespace));
  return ruleContext(pdbs, undefined, settings, clock.nowMs());
}

/** A spent budget may allow again, and a node that has to go waits for its batch pods. Any other blocker ends the drain. */
export function endsDrain(blocker: Blocker, cause: DrainCause): boolean {
  return blocker.reason !== NOT_ENOUGH_PDB && !(mustGo(cause) && waitsForCompletion(blocker));
}

export function blockedBy({ pod, reason, message }: Blocker, isFailure: boolean): Cancellation {
  return { reason, message: `${pod} keeps the node. ${message}`, pod, isFailure };
}

async function lookForNode(drain: Drain): Promise<Progress | undefined> {
  const node = (await drain.context.cluster.listNodes()).find(
    ({ instanceId }) => instanceId === drain.record.instanceId,
  );
  if (!node) return undefined;
  if (drain.isForced) return drain.enter('taint', { node: nodeReference(node) });
  return drain.cancel({
    reason: 'Registered',
    message: `It has joined the cluster, as ${node.name}.`,
    isFailure: false,
  });
}

/** Reads once more whether anything runs on the instance or is on its way there. Undefined when nothing is. */
export async function recheckInstance(drain: Drain): Promise<Progress | undefined> {
  const { node } = drain.record;
  if (drain.isOutOfTime) return undefined;
  if (!node) return lookForNode(drain);
  const inFlight = await findPodInFlight(drain.context, node.name);
  const inspection = await inspectNode(drain, node);
  if ('progress' in inspection) return inspection.progress;
  if (podsToAwait(inspection.nodeState.holding, drain.record).length > 0) return drain.enter('evict');
  if (!inFlight) return undefined;
  return drain.isForced ? { waitMs: 2 * SHORTEST_POLL_MS, ...inFlight } : drain.cancel(inFlight);
}

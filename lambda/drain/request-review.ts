import type { Settings } from '../config/settings.js';
import type { Cluster, Pdb } from '../model/cluster.js';
import { isActive, isStateKnown } from '../model/group.js';
import { isDead, type Node } from '../model/node.js';
import type { Blocker } from '../model/plan.js';
import { isTerminating, podKey, type Pod } from '../model/pod.js';
import type { Consent, DeletionRecord } from '../model/record.js';
import { setAsideFinding } from '../model/set-aside.js';
import type { Snapshot } from '../model/snapshot.js';
import { blockersOf, ruleContext } from '../policy/drain-rules/all.js';
import { waitsForCompletion } from '../policy/drain-rules/annotation.js';
import { chargedPdb, NOT_ENOUGH_PDB } from '../policy/drain-rules/pdb.js';
import type { DrainTerms, RuleContext } from '../policy/drain-rules/rule.js';
import { clusterUidOf } from '../policy/stand-down.js';
import { withWorkloads } from '../policy/drain-rules/workload.js';
import { newRecord, nodeReference, type RecordSeed } from './records.js';

/** An operator's request to drain a node. */
export type DrainRequest = RecordSeed & { readonly node: Pick<Node, 'name' | 'uid'>; readonly consent: Consent };

export interface Acceptance {
  readonly request: DrainRequest;
  /** What queueing the request would write. */
  readonly record: DeletionRecord;
}

export interface RequestRefusal {
  readonly message: string;
  readonly blockers: readonly Blocker[];
}

/** The instance's record once the request is made. Undefined when a removal has begun, and can no longer change. */
export function withRequest(
  earlier: DeletionRecord | undefined,
  request: DrainRequest,
  nowMs: number,
): DeletionRecord | undefined {
  // Auto Scaling may still list a terminated instance as in service.
  if (!earlier || earlier.phase === 'cancelled') return newRecord({ ...request, phase: 'queued' }, earlier, nowMs);
  if (earlier.phase !== 'queued') return undefined;
  // Maintenance has to move every pod, and must not gain a consent that was meant for a few.
  if (earlier.cause !== 'manual' && request.consent.onlyPodUids) return undefined;
  // A manual drain takes the latest flags, so that one can be taken back. Maintenance gathers them.
  const consent = { ...(earlier.cause !== 'manual' && earlier.consent), ...request.consent };
  // The operator may have mended what stopped the last attempt.
  return { ...earlier, consent, setback: undefined };
}

/** Whether the budget will allow an eviction once the pods that are ending or starting have Ready successors. */
function willPdbRecover(pdb: Pdb, pods: readonly Pod[], { pdbsOf, settings, nowMs }: RuleContext): boolean {
  if (pdb.isStale) return true;
  const covered = pods.filter((pod) => pdbsOf(pod).includes(pdb));
  const ending = covered.filter(isTerminating);
  const starting = covered.filter(
    (pod) => !pod.isReady && !isTerminating(pod) && nowMs - pod.createdAtMs < settings.maxNodeProvisionTimeMs,
  );
  // A starting pod is most often the successor of an ending one, so the two do not add up.
  return pdb.currentHealthy + Math.max(ending.length, starting.length) > pdb.desiredHealthy;
}

/** The pods that would keep the node however long its drain waited. */
function lastingBlockers(
  cluster: Cluster,
  node: Node,
  terms: DrainTerms,
  settings: Settings,
  nowMs: number,
): Blocker[] {
  const { budgets, controllers } = cluster;
  const rules = withWorkloads(ruleContext(budgets, controllers, settings, nowMs), cluster.pods, controllers);
  const pods = cluster.pods.filter(({ nodeName }) => nodeName === node.name);
  return blockersOf(pods, rules, terms).filter((blocker) => {
    if (blocker.reason !== NOT_ENOUGH_PDB) return !waitsForCompletion(blocker);
    const pod = pods.find((each) => podKey(each) === blocker.pod);
    const pdb = pod && chargedPdb(pod, rules);
    return !pdb || !willPdbRecover(pdb, cluster.pods, rules);
  });
}

/** Refuses what the drain rules can see. Whether the pods have room takes a plan. */
export function reviewRequest(
  snapshot: Pick<Snapshot, 'cluster' | 'groups' | 'records'>,
  node: Node,
  consent: Consent,
  settings: Settings,
  nowMs: number,
): Acceptance | RequestRefusal {
  const refusal = (message: string, blockers: readonly Blocker[] = []): RequestRefusal => ({ message, blockers });
  const group = snapshot.groups.find(({ instances }) => instances.some(({ id }) => id === node.instanceId));
  const instance = group?.instances.find(({ id }) => id === node.instanceId);
  if (!group || !instance) return refusal(`${node.name} is in no group that Ebbtide manages.`);
  if (!isActive(instance) || !isStateKnown(instance))
    return refusal(`The instance of ${node.name} is ${instance.lifecycleState}.`);
  if (node.setAside && !consent.disrupts) return refusal(setAsideFinding(node.setAside).message);

  const seed = { instanceId: instance.id, group: group.name, clusterUid: clusterUidOf(snapshot) ?? '' };
  const request: DrainRequest = { ...seed, node: nodeReference(node), cause: 'manual', consent };
  const earlier = snapshot.records.find(({ instanceId }) => instanceId === instance.id);
  if (earlier?.phase === 'cancelling') return refusal(`The last drain of ${node.name} is still being undone.`);
  const record = withRequest(earlier, request, nowMs);
  if (!record) return refusal(`${node.name} is being removed already.`);
  const terms = { cause: record.cause, consent: record.consent, isDead: isDead(node, nowMs) };
  const blockers = lastingBlockers(snapshot.cluster, node, terms, settings, nowMs);
  return blockers.length > 0 ? refusal(`${node.name} cannot be drained.`, blockers) : { request, record };
}

export function isRefusal(review: Acceptance | RequestRefusal): review is RequestRefusal {
  return 'blockers' in review;
}

import { concurrently } from '../concurrently.js';
import { builtInOwnerOf, podKey, type Pod } from '../model/pod.js';
import type { Cancellation } from '../model/record.js';
import { setAsideFinding, type MayBeSetAside } from '../model/set-aside.js';
import { SECOND_MS } from '../model/time.js';
import { isExpendable, type DrainTerms } from '../policy/drain-rules/rule.js';
import { mayBeRestarted } from '../policy/restarts.js';
import { indexWorkloads, type Workload } from '../policy/workloads.js';
import type { Drain } from './drain.js';
import { CONCURRENT_EVICTIONS, EVICTION_TIME_MS } from './evictions.js';

/** To read a workload twice, and evict from it. */
export const TURN_TIME_MS = EVICTION_TIME_MS + 10 * SECOND_MS;

/** The pod's workload, freshly read. It is set aside if the pod's own controller is. */
export async function readWorkload(drain: Drain, pod: Pod): Promise<(Workload & MayBeSetAside) | undefined> {
  if (!indexWorkloads([pod])(pod)) return undefined;
  const { pods, controllers } = await drain.context.cluster.readWorkload(pod);
  const owner = builtInOwnerOf(pod);
  const setAside = controllers.find(({ kind, name }) => kind === owner?.kind && name === owner.name)?.setAside;
  const workload = indexWorkloads(pods, controllers)(pod);
  if (!workload?.isDesiredInferred) return workload && { ...workload, setAside };
  // The highest count is kept, or a controller that recreates nothing would seem to want fewer after each eviction.
  const { inferredReplicas } = drain.record;
  const desired = Math.max(workload.desired, inferredReplicas?.[workload.name] ?? 0);
  drain.note({ inferredReplicas: { ...inferredReplicas, [workload.name]: desired } });
  return { ...workload, desired, setAside };
}

/** Whether the pod goes whatever its workload can spare. */
export function ignoresWorkload({ context }: Drain, pod: Pod, { isDead, consent }: DrainTerms): boolean {
  return isDead === true || consent?.disrupts === true || isExpendable(pod, context.settings);
}

/** How the drain ends if the pod's controller or Deployment is set aside. A deadline of AWS overrides that. */
export function setAsideCancellation(drain: Drain, pod: Pod, { setAside }: MayBeSetAside): Cancellation | undefined {
  if (!setAside || drain.isForced) return undefined;
  const { reason, message } = setAsideFinding(setAside);
  // No plan reads Deployments, so only the backoff after a failed drain keeps the next plan from starting it again.
  const isFailure = setAside.kind === 'Deployment';
  return { reason, message: `${podKey(pod)} keeps the node. ${message}`, pod: podKey(pod), isFailure };
}

/**
 * Runs before the first eviction, so that no pod is moved in vain. A workload that the step has no time to read is
 * checked when its pods are moved.
 */
export async function findSetAsideOwner(
  drain: Drain,
  pods: readonly Pod[],
  terms: DrainTerms,
): Promise<Cancellation | undefined> {
  const { cluster, settings, timeLeftMs } = drain.context;
  const paced = pods.filter((pod) => builtInOwnerOf(pod) && !ignoresWorkload(drain, pod, terms));
  const oneOfEach = [...new Map(paced.map((pod) => [pod.controller?.uid, pod])).values()];
  const cancellations = await concurrently(oneOfEach, CONCURRENT_EVICTIONS, async (pod) => {
    const workload = timeLeftMs() < TURN_TIME_MS ? undefined : await readWorkload(drain, pod);
    if (!workload) return undefined;
    const needsDeployment = !workload.setAside && pod.isReady && mayBeRestarted(workload, settings);
    const owner = needsDeployment ? await cluster.readDeployment(pod.namespace, workload.owner.name) : workload;
    return owner && setAsideCancellation(drain, pod, owner);
  });
  return cancellations.find((cancellation) => cancellation !== undefined);
}

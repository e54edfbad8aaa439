import type { Finding } from '../../model/finding.js';
import type { Pod } from '../../model/pod.js';
import { availabilityOf, shortageOf, stuckReplicasFor, WORKLOAD_UNAVAILABLE } from '../workloads.js';
import { isExpendable, type Rule, type RuleContext } from './rule.js';

/** Why the pod's workload cannot spare it just now. A PDB replaces this judgement with its own. */
export function workloadShortage(pod: Pod, context: RuleContext): Finding | undefined {
  const { workloadOf, pdbsOf, drainedSinceMs, settings, nowMs } = context;
  const workload = pod.isReady && !isExpendable(pod, settings) ? workloadOf?.(pod) : undefined;
  if (!workload || pdbsOf(pod).length > 0) return undefined;
  const availability = availabilityOf(workload, nowMs, settings.maxNodeProvisionTimeMs);
  if (availability.missing <= 0) return undefined;
  return shortageOf(workload, availability, stuckReplicasFor(pod, workload, drainedSinceMs?.[workload.name]));
}

export const workloadRule: Rule = (pod, context) => {
  const shortage = workloadShortage(pod, context);
  return shortage?.reason === WORKLOAD_UNAVAILABLE ? shortage : undefined;
};

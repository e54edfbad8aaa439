import type { Finding } from '../../model/finding.js';
import type { Pod } from '../../model/pod.js';
import { availabilityOf, shortageOf, WORKLOAD_UNAVAILABLE } from '../workloads.js';
import { isExpendable, type Rule, type RuleContext } from './rule.js';

/** Why the pod's workload cannot spare it just now. A PDB replaces this judgement with its own. */
export function workloadShortage(pod: Pod, { workloadOf, pdbsOf, settings, nowMs }: RuleContext): Finding | undefined {
  const workload = pod.isReady && !isExpendable(pod, settings) ? workloadOf?.(pod) : undefined;
  if (!workload || pdbsOf(pod).length > 0) return undefined;
  return shortageOf(pod, workload, availabilityOf(workload, nowMs, settings.maxNodeProvisionTimeMs));
}

export const workloadRule: Rule = (pod, context) => {
  const shortage = workloadShortage(pod, context);
  return shortage?.reason === WORKLOAD_UNAVAILABLE ? shortage : undefined;
};

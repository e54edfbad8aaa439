import type { Controller } from '../../model/cluster.js';
import { getOrAdd } from '../../model/collections.js';
import type { Finding } from '../../model/finding.js';
import type { Pod } from '../../model/pod.js';
import {
  availabilityOf,
  excusableReplicas,
  shortageOf,
  WORKLOAD_UNAVAILABLE,
  type Availability,
} from '../availability.js';
import { indexWorkloads, type Workload } from '../workloads.js';
import { isExpendable, type Rule, type RuleContext, type WorkloadContext } from './rule.js';

/** Adds a whole cluster's workloads to the rules. Each is counted once, however many of its pods are asked about. */
export function withWorkloads(
  context: RuleContext,
  pods: readonly Pod[],
  controllers: readonly Controller[] | undefined,
): RuleContext & WorkloadContext {
  const { settings, nowMs } = context;
  const known = new Map<Workload, Availability>();
  return {
    ...context,
    workloadOf: indexWorkloads(pods, controllers),
    availabilityOf: (workload) =>
      getOrAdd(known, workload, () => availabilityOf(workload, nowMs, settings.maxNodeProvisionTimeMs)),
  };
}

/** Why the pod's workload cannot spare it just now. A PDB replaces this judgement with its own. */
export function workloadShortage(pod: Pod, context: RuleContext): Finding | undefined {
  const workload = pod.isReady && !isExpendable(pod, context.settings) ? context.workloadOf?.(pod) : undefined;
  const availability = workload && context.availabilityOf?.(workload);
  if (!workload || !availability || availability.missing <= 0 || context.pdbsOf(pod).length > 0) return undefined;
  const excusable = excusableReplicas(pod, workload, availability, context.drainedSinceMs?.[workload.name]);
  return shortageOf(pod, workload, availability, excusable);
}

export const workloadRule: Rule = (pod, context) => {
  const shortage = workloadShortage(pod, context);
  return shortage?.reason === WORKLOAD_UNAVAILABLE ? shortage : undefined;
};

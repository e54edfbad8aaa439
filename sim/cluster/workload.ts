import { HOSTNAME, quantities, ZONE } from './facts.js';
import type { PodObject, PodSpec, Strings, Toleration } from './objects.js';

/** A workload in few words: what its pods ask for, and how they behave. */
export interface Workload {
  readonly name: string;
  /** Default `Deployment`. A `Pod` has no controller. */
  readonly kind?: 'Deployment' | 'StatefulSet' | 'Job' | 'DaemonSet' | 'Pod';
  /** Default 1. For a Job, its completions, all in parallel. */
  readonly replicas?: number;
  /** Cores. Default 1. */
  readonly cpu?: number;
  /** Default 0.5. */
  readonly memoryGib?: number;
  readonly priority?: number;
  readonly annotations?: Strings;
  readonly nodeSelector?: Strings;
  readonly tolerations?: readonly Toleration[];
  readonly isOnePerNode?: boolean;
  readonly isSpreadOverZones?: boolean;

  /** Default 30. */
  readonly graceSeconds?: number;
  /** From SIGTERM to exit. Default 2; `Infinity` ignores the signal. */
  readonly shutdownSeconds?: number;
  /** Keeps the object after its containers have stopped. */
  readonly hasFinalizer?: boolean;
  /** How long a Job's pod runs. */
  readonly runSeconds?: number;
  /** The scheduler nominates a node, and binds this much later. */
  readonly nominatedSeconds?: number;
  /** One claim a pod, provisioned for its first node. For a StatefulSet or a Pod. */
  readonly volume?: { readonly provisionSeconds?: number; readonly detachSeconds?: number };
  /** The nodes that the first pods start on, without the scheduler. */
  readonly on?: readonly string[];
}

export const TOLERATE_EVERYTHING: readonly Toleration[] = [{ operator: 'Exists' }];

export function podTemplate(
  workload: Workload,
): Pick<PodObject, 'spec'> & { metadata: Omit<PodObject['metadata'], 'name'> } {
  const labels = { app: workload.name };
  const labelSelector = { matchLabels: labels };
  const requests = quantities({
    millicores: (workload.cpu ?? 1) * 1000,
    memoryMib: (workload.memoryGib ?? 0.5) * 1024,
  });
  const spec: PodSpec = {
    schedulerName: 'default-scheduler',
    priority: workload.priority ?? 0,
    terminationGracePeriodSeconds: workload.graceSeconds ?? 30,
    containers: [{ name: 'main', resources: { requests } }],
    nodeSelector: workload.nodeSelector,
    tolerations: workload.tolerations ?? (workload.kind === 'DaemonSet' ? TOLERATE_EVERYTHING : undefined),
    ...(workload.isOnePerNode && {
      affinity: {
        podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, labelSelector }] },
      },
    }),
    ...(workload.isSpreadOverZones && {
      topologySpreadConstraints: [{ topologyKey: ZONE, labelSelector, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
    }),
  };
  const finalizers = workload.hasFinalizer ? ['example.com/hold'] : undefined;
  return { metadata: { namespace: 'default', labels, annotations: workload.annotations, finalizers }, spec };
}

import { HOSTNAME, quantities, ZONE } from './facts.js';
import type { IntOrPercent, PodSpec, PodTemplate, Strings, Toleration } from './objects.js';

export interface DeploymentOptions {
  readonly isRecreate?: boolean;
  /** Default 25%, as is `maxUnavailable`. */
  readonly maxSurge?: IntOrPercent;
  readonly maxUnavailable?: IntOrPercent;
  readonly isPaused?: boolean;
  /** The kind of the custom resource that owns it. */
  readonly ownerKind?: string;
  /** Of the Deployment itself. */
  readonly annotations?: Strings;
}

/** Another scheduler than the default one, which holds each pod back before it tries to place it. */
export interface SchedulerQueue {
  readonly schedulerName: string;
  /** With `Infinity` the quota never frees up, or the scheduler does not run. */
  readonly waitSeconds: number;
  /** Of the `PodScheduled` condition meanwhile. By default the pod has none. */
  readonly reason?: string;
}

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
  /** Like any change to the pod template, a new one rolls a Deployment out. */
  readonly image?: string;
  /** Default `Never` for a Job, and `Always` for the rest. */
  readonly restartPolicy?: PodSpec['restartPolicy'];
  readonly deployment?: DeploymentOptions;
  /** A ResourceQuota refuses any further pod. Terminating pods count. */
  readonly quotaPods?: number;

  /** From Running to Ready. Default 0; with `Infinity` it never is. A pod keeps the value that held when it was bound. */
  readonly readySeconds?: number;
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
  readonly queue?: SchedulerQueue;
  /** A single-attach claim, provisioned for its first node. A Deployment's pods share one; any other pod has its own. */
  readonly volume?: {
    readonly provisionSeconds?: number;
    readonly detachSeconds?: number;
    /** A disk of that node, and not an EBS volume. */
    readonly isLocal?: boolean;
  };
  /** A DRA claim. Each pod has its own, from a template, unless it is shared. */
  readonly devices?: {
    /** Default 1. */
    readonly count?: number;
    /** Default `gpu.nvidia.com`. */
    readonly driver?: string;
    /** Selects the devices of this product. */
    readonly productName?: string;
    /** All pods name one ResourceClaim. */
    readonly isShared?: boolean;
    /** The scheduler allocates and reserves the claim, and binds the pod this much later. */
    readonly bindSeconds?: number;
  };
  /** The nodes that the first pods start on, without the scheduler. */
  readonly on?: readonly string[];
}

export const TOLERATE_EVERYTHING: readonly Toleration[] = [{ operator: 'Exists' }];

/** What a pod calls its claim of devices. */
export const POD_CLAIM = 'gpu';

export function isDeployment({ kind = 'Deployment' }: Workload): boolean {
  return kind === 'Deployment';
}

export function volumesFor(claimName: string): PodSpec['volumes'] {
  return [{ name: 'data', persistentVolumeClaim: { claimName } }];
}

/** Of its ResourceClaim or its template. Neither can be changed, so a workload keeps the request that it first had. */
export function deviceClaimName({ name }: Workload): string {
  return `${name}-devices`;
}

function resourceClaimsOf(workload: Workload): PodSpec['resourceClaims'] {
  const source = workload.devices?.isShared ? 'resourceClaimName' : 'resourceClaimTemplateName';
  return [{ name: POD_CLAIM, [source]: deviceClaimName(workload) }];
}

export function podTemplate(workload: Workload): PodTemplate {
  const labels = { app: workload.name };
  const labelSelector = { matchLabels: labels };
  const requests = quantities({
    millicores: (workload.cpu ?? 1) * 1000,
    memoryMib: (workload.memoryGib ?? 0.5) * 1024,
  });
  const spec: PodSpec = {
    schedulerName: workload.queue?.schedulerName ?? 'default-scheduler',
    priority: workload.priority ?? 0,
    terminationGracePeriodSeconds: workload.graceSeconds ?? 30,
    restartPolicy: workload.restartPolicy ?? (workload.kind === 'Job' ? 'Never' : 'Always'),
    containers: [
      {
        name: 'main',
        image: workload.image,
        resources: { requests, ...(workload.devices && { claims: [{ name: POD_CLAIM }] }) },
      },
    ],
    ...(workload.devices && { resourceClaims: resourceClaimsOf(workload) }),
    ...(workload.volume && isDeployment(workload) && { volumes: volumesFor(`data-${workload.name}`) }),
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

import { GIB, type Resources } from './resources.js';
import type { Labels, NodeSelectorTerm, Selector } from './selector.js';
import type { MayBeSetAside } from './set-aside.js';
import type { CsiVolume } from './storage.js';
import { DELETION_TAINT, GROUP_LABEL } from './well-known.js';

export interface Toleration {
  /** Empty for every key. */
  readonly key: string;
  readonly operator: 'Equal' | 'Exists' | 'Gt' | 'Lt';
  readonly value: string;
  /** Empty for every effect. */
  readonly effect: string;
}

export interface HostPort {
  readonly ip: string;
  readonly protocol: string;
  readonly port: number;
}

export interface AffinityTerm {
  readonly topologyKey: string;
  readonly selector: Selector | undefined;
  /** With none of these and no namespace selector, the pod's own. */
  readonly namespaces: readonly string[];
  readonly namespaceSelector: Selector | undefined;
}

export interface SpreadConstraint {
  readonly topologyKey: string;
  readonly selector: Selector | undefined;
  readonly maxSkew: number;
  readonly minDomains: number;
  readonly honorsNodeAffinity: boolean;
  readonly honorsNodeTaints: boolean;
}

/** A disk named in the pod's spec, with no claim. Two pods on a node may use it only if it is shareable for both. */
export interface InlineDisk {
  readonly id: string;
  readonly isShareable: boolean;
  readonly csi?: CsiVolume;
}

/** What a pod asks of a node. Only hard constraints are kept, and replicas share one object. */
export interface PodNeeds {
  /** By the scheduler's formula, without the pod slot. */
  readonly requests: Resources;
  readonly nodeSelector: Labels;
  readonly nodeAffinity: readonly NodeSelectorTerm[] | undefined;
  readonly tolerations: readonly Toleration[];
  readonly hostPorts: readonly HostPort[];
  readonly affinity: readonly AffinityTerm[];
  readonly antiAffinity: readonly AffinityTerm[];
  readonly spread: readonly SpreadConstraint[];
  readonly inlineDisks: readonly InlineDisk[];
  /** What must be among the node's `features`. */
  readonly features?: readonly string[];
  /** Constraints that Ebbtide cannot judge, in words, such as "gang scheduling". */
  readonly unmodelled: readonly string[];
}

export const NO_NEEDS: PodNeeds = {
  requests: {},
  nodeSelector: {},
  nodeAffinity: undefined,
  tolerations: [],
  hostPorts: [],
  affinity: [],
  antiAffinity: [],
  spread: [],
  inlineDisks: [],
  unmodelled: [],
};

export interface PodPvc {
  readonly name: string;
  /** A generic ephemeral volume: the claim dies with the pod, and a replacement gets a new one. */
  readonly isEphemeral: boolean;
}

/** An entry of `spec.resourceClaims`, or the claim that the scheduler made for the pod's extended resources. */
export interface PodResourceClaim {
  readonly name: string;
  /** Absent until the claim has been generated from its template. */
  readonly claimName?: string;
  readonly templateName?: string;
  readonly isForExtendedResources?: boolean;
}

export interface Owner {
  /** Absent for the API groups of Kubernetes' own controllers. A custom one may reuse their kinds. */
  readonly apiGroup?: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

export interface Pod extends MayBeSetAside {
  readonly uid: string;
  readonly namespace: string;
  readonly name: string;
  readonly labels: Labels;
  readonly createdAtMs: number;
  readonly needs: PodNeeds;
  readonly claims: readonly PodPvc[];
  readonly resourceClaims?: readonly PodResourceClaim[];
  readonly priority: number;
  readonly mayPreempt: boolean;
  readonly schedulerName: string;
  readonly isGated: boolean;
  readonly controller?: Owner;
  /** Owned by a DaemonSet of any API group, as Cluster Autoscaler has it, or annotated `daemonset-pod: "true"`. */
  readonly isDaemon: boolean;
  readonly isMirror: boolean;
  /** Its `restartPolicy` is `Never` or `OnFailure`. */
  readonly runsToCompletion?: boolean;
  readonly gracePeriodSeconds: number;
  /** `hostPath` and disk `emptyDir` volumes that `safe-to-evict-local-volumes` does not list. */
  readonly localVolumes: readonly string[];
  readonly safeToEvict?: 'true' | 'false' | 'on-completion';
  /** The `enable-ds-eviction` annotation. */
  readonly wantsDaemonEviction?: boolean;
  /** The `pod-scale-up-delay` annotation. */
  readonly scaleUpDelayMs?: number;

  readonly nodeName?: string;
  readonly nominatedNodeName?: string;
  readonly phase: 'Pending' | 'Running' | 'Succeeded' | 'Failed' | 'Unknown';
  readonly isReady: boolean;
  /** The reason of a false `PodScheduled` condition, such as `Unschedulable` or `SchedulerError`. */
  readonly unscheduledReason?: string;
  /** `deletionTimestamp`, which already includes the grace period. */
  readonly deletionDeadlineMs?: number;
  /** The grace period that the deletion gave, which need not be the pod's own. */
  readonly deletionGraceSeconds?: number;
}

export const DEFAULT_SCHEDULER = 'default-scheduler';

export function podKey(pod: Pick<Pod, 'namespace' | 'name'>): string {
  return `${pod.namespace}/${pod.name}`;
}

export function isFinished(pod: Pod): boolean {
  return pod.phase === 'Succeeded' || pod.phase === 'Failed';
}

export function isTerminating(pod: Pod): boolean {
  return pod.deletionDeadlineMs !== undefined;
}

/** A pod that must be gone before its instance may be terminated. */
export function isWorkload(pod: Pod): boolean {
  return !pod.isDaemon && !pod.isMirror && !isFinished(pod);
}

/** Workload that has yet to be evicted. */
export function needsEviction(pod: Pod): boolean {
  return isWorkload(pod) && !isTerminating(pod);
}

/** Spread and affinity are the only filters that can turn from no to yes when other pods are placed. */
export function dependsOnOthers({ needs }: Pod): boolean {
  return needs.spread.length > 0 || needs.affinity.length > 0;
}

/** Covers the kubelet's SIGKILL at the deadline, and its report to the API server. */
const DELETION_MARGIN_MS = 30_000;

/** Stuck on a finalizer or a dead kubelet: it no longer holds its node. */
export function isPastDeadline(pod: Pod, nowMs: number): boolean {
  return pod.deletionDeadlineMs !== undefined && nowMs > pod.deletionDeadlineMs + DELETION_MARGIN_MS;
}

/** A pod that exists only in a plan: a placeholder, or a new node's share of static pods. */
export function simulatedPod(name: string, needs: PodNeeds): Pod {
  return {
    uid: name,
    namespace: '',
    name,
    labels: {},
    createdAtMs: 0,
    needs,
    claims: [],
    // Never expendable, whatever the cutoff.
    priority: Number.MAX_SAFE_INTEGER,
    mayPreempt: false,
    schedulerName: '',
    isGated: false,
    isDaemon: false,
    isMirror: false,
    gracePeriodSeconds: 0,
    localVolumes: [],
    phase: 'Pending',
    isReady: false,
  };
}

/** Of any API group: a custom Job's work is as costly to repeat. */
export function isJob({ controller }: Pod): boolean {
  return controller?.kind === 'Job';
}

export function isDeployment(owner: Owner | undefined): owner is Owner & { readonly kind: 'Deployment' } {
  return owner?.kind === 'Deployment' && owner.apiGroup === undefined;
}

/** Of a StatefulSet's pod. */
export function ordinalOf({ name }: Pod): number {
  return Number(name.slice(name.lastIndexOf('-') + 1));
}

/** Its work is lost if it is evicted. */
export function isBatch(pod: Pod): boolean {
  return isJob(pod) || pod.runsToCompletion === true;
}

/** If it is evicted, its successor can land on the draining node. */
export function toleratesDeletionTaint({ needs }: Pod): boolean {
  return needs.tolerations.some(
    ({ key, effect }) => (key === '' || key === DELETION_TAINT) && (effect === '' || effect === 'NoSchedule'),
  );
}

/** A simulated pod that holds headroom in one group. */
export function isPlaceholder({ needs }: Pod): boolean {
  return GROUP_LABEL in needs.nodeSelector;
}

export const CONTROLLER_KINDS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'Job'];

/** The pod's controller, if that is one of Kubernetes' own that recreates an evicted pod. */
export function builtInOwnerOf({ controller }: Pod): Owner | undefined {
  return controller && controller.apiGroup === undefined && CONTROLLER_KINDS.includes(controller.kind)
    ? controller
    : undefined;
}

/** In cores, with memory at the 4 GiB a core of general-purpose instances. */
export function sizeOf({ needs }: Pod): number {
  const { cpu = 0, memory = 0 } = needs.requests;
  return cpu / 1000 + memory / (4 * GIB);
}

export function largestFirst(pods: readonly Pod[]): Pod[] {
  return pods.toSorted((a, b) => sizeOf(b) - sizeOf(a));
}

export function hasResourceClaims({ resourceClaims }: Pod): boolean {
  return resourceClaims !== undefined;
}

export function withUnmodelled(pod: Pod, what: string): Pod {
  return { ...pod, needs: { ...pod.needs, unmodelled: [...pod.needs.unmodelled, what] } };
}

/** Such a pod takes more CPU or memory than it requests, so the room on its node is unknown. */
export const NODE_ALLOCATABLE_DEVICES = "devices that take a node's CPU or memory";

// Facts about raw objects, worked out here rather than by lambda/, so that the two do not share mistakes.
import type { NodeObject, PodObject, PodSpec, Strings, Taint } from './objects.js';

export const ZONE = 'topology.kubernetes.io/zone';
export const HOSTNAME = 'kubernetes.io/hostname';
export const HARD_TAINT = 'ToBeDeletedByClusterAutoscaler';
export const SOFT_TAINT = 'DeletionCandidateOfClusterAutoscaler';
export const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
export const EXCLUSION_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';
export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

export interface Size {
  readonly millicores: number;
  readonly memoryMib: number;
}

/** The embedded cluster writes CPU only as `123m`, and memory only as `123Mi`. */
export function quantities(size: Size): Strings {
  return { cpu: `${Math.round(size.millicores)}m`, memory: `${Math.round(size.memoryMib)}Mi` };
}

export function sizeOf(amounts: Strings): Size {
  return { millicores: parseInt(amounts.cpu ?? '0'), memoryMib: parseInt(amounts.memory ?? '0') };
}

export function requestsOf(spec: PodSpec): Size {
  return sizeOf(spec.containers[0].resources.requests);
}

export function totalRequests(pods: Iterable<PodObject>): Size {
  const total = { millicores: 0, memoryMib: 0 };
  for (const pod of pods) {
    const requests = requestsOf(pod.spec);
    total.millicores += requests.millicores;
    total.memoryMib += requests.memoryMib;
  }
  return total;
}

export function isFinished(pod: PodObject): boolean {
  return pod.status.phase === 'Succeeded' || pod.status.phase === 'Failed';
}

export function isDeleting(pod: PodObject): boolean {
  return pod.metadata.deletionTimestamp !== undefined;
}

export function isAlive(pod: PodObject): boolean {
  return !isFinished(pod) && !isDeleting(pod);
}

export function ownerKindOf(pod: PodObject): string | undefined {
  return pod.metadata.ownerReferences?.[0]?.kind;
}

export function isDaemon(pod: PodObject): boolean {
  return ownerKindOf(pod) === 'DaemonSet';
}

export function isBatch(pod: PodObject): boolean {
  return ownerKindOf(pod) === 'Job' || ['Never', 'OnFailure'].includes(pod.spec.restartPolicy);
}

export function isSafeToEvict(pod: PodObject): boolean {
  return pod.metadata.annotations?.[SAFE_TO_EVICT] === 'true';
}

export function isWorkload(pod: PodObject): boolean {
  return !isDaemon(pod) && !isFinished(pod);
}

export function isReady(object: PodObject | NodeObject): boolean {
  return object.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

/** Ready, and not terminating. */
export function isServing(pod: PodObject): boolean {
  return isAlive(pod) && isReady(pod);
}

export function hasTaint(node: NodeObject | undefined, key: string): boolean {
  return node?.spec.taints?.some((taint) => taint.key === key) ?? false;
}

export function tolerates(spec: PodSpec, taint: Taint): boolean {
  return (spec.tolerations ?? []).some(
    ({ key, operator, value, effect }) =>
      (key === undefined || key === taint.key) &&
      (effect === undefined || effect === taint.effect) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
}

export function instanceIdOf(node: NodeObject): string {
  return node.spec.providerID.slice(node.spec.providerID.lastIndexOf('/') + 1);
}

/** The workload that a pod belongs to. */
export function appOf(pod: PodObject): string {
  return pod.metadata.labels?.app ?? '';
}

export function claimKeyOf(pod: PodObject): string | undefined {
  const name = pod.spec.volumes?.[0]?.persistentVolumeClaim?.claimName;
  return name === undefined ? undefined : `${pod.metadata.namespace ?? ''}/${name}`;
}

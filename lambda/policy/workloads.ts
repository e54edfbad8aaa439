import type { Controller } from '../model/cluster.js';
import { getOrAdd, groupBy, sumBy } from '../model/collections.js';
import { finding, WAIT, type Finding } from '../model/finding.js';
import {
  builtInOwnerOf,
  isJob,
  isPastDeadline,
  isTerminating,
  isWorkload,
  type Owner,
  type Pod,
} from '../model/pod.js';
import { SECOND_MS } from '../model/time.js';

/** The pods under one top owner, so the ReplicaSets of a Deployment count together. */
export interface Workload {
  /** As in `Deployment default/web`. */
  readonly name: string;
  readonly owner: Owner;
  readonly desired: number;
  /** No controller states `desired`, so it is counted from the pods. */
  readonly isDesiredInferred: boolean;
  readonly optsOutOfRestart: boolean;
  readonly pods: readonly Pod[];
}

/** Undefined for a pod with no replicas to keep up: one with no controller, or a Job's. */
export type WorkloadLookup = (pod: Pod) => Workload | undefined;

function statedReplicas(controllers: readonly Controller[]): number | undefined {
  if (controllers.every(({ replicas }) => replicas === undefined)) return undefined;
  // In a rollout the ReplicaSets add up to more than is wanted. One that is scaled to zero keeps an old figure.
  const stated = controllers.flatMap(({ replicas = 0, ownerReplicas }) => (replicas > 0 ? (ownerReplicas ?? []) : []));
  return stated.length > 0 ? Math.max(...stated) : sumBy(controllers, ({ replicas = 0 }) => replicas);
}

/** A terminating pod still counts until a pod is created after its deletion began. */
function inferredReplicas(pods: readonly Pod[]): number {
  const live = pods.filter((pod) => !isTerminating(pod));
  const latestMs = live.reduce((atMs, { createdAtMs }) => Math.max(atMs, createdAtMs), -Infinity);
  const isUnreplaced = ({ deletionDeadlineMs = -Infinity, gracePeriodSeconds }: Pod): boolean =>
    deletionDeadlineMs - gracePeriodSeconds * SECOND_MS > latestMs;
  return live.length + pods.filter(isUnreplaced).length;
}

/** Indexes nothing until it is first asked, since most plans never ask. */
export function indexWorkloads(pods: readonly Pod[], controllers: readonly Controller[] = []): WorkloadLookup {
  const build = (): WorkloadLookup => {
    const podsByController = groupBy(pods, ({ controller }) => controller?.name);
    const byName = groupBy(controllers, ({ name }) => name);
    const byOwner = groupBy(controllers, ({ owner }) => owner?.name);
    const known = new Map<string, Workload>();
    return (pod) => {
      const { namespace, controller } = pod;
      if (!controller || isJob(pod)) return undefined;
      const isHere = (each: Controller): boolean => each.namespace === namespace;
      const own =
        builtInOwnerOf(pod) &&
        byName.get(controller.name)?.find((each) => isHere(each) && each.kind === controller.kind);
      const owner = own?.owner ?? controller;
      return getOrAdd(known, `${owner.kind} ${namespace}/${owner.name}`, (name) => {
        const siblings =
          own?.owner && byOwner.get(owner.name)?.filter((each) => isHere(each) && each.owner?.kind === owner.kind);
        const stating = siblings ?? (own ? [own] : []);
        const members = (siblings ?? [controller]).flatMap(({ kind, name: controllerName }) =>
          (podsByController.get(controllerName) ?? []).filter(
            (each) => each.namespace === namespace && each.controller?.kind === kind && isWorkload(each),
          ),
        );
        const stated = statedReplicas(stating);
        return {
          name,
          owner,
          desired: stated ?? inferredReplicas(members),
          isDesiredInferred: stated === undefined,
          optsOutOfRestart: stating.some(({ replicas, optsOutOfRestart }) => replicas !== 0 && optsOutOfRestart),
          pods: members,
        };
      });
    };
  };
  let lookup: WorkloadLookup | undefined;
  return (pod) => (lookup ??= build())(pod);
}

/** How many of its replicas may be unavailable after an eviction. */
export function allowanceOf({ desired }: Pick<Workload, 'desired'>): number {
  return Math.max(1, Math.floor(desired / 4));
}

export function isAvailable(pod: Pod): boolean {
  return pod.isReady && !isTerminating(pod);
}

export interface Availability {
  /** Desired replicas that are not Ready, for whatever reason. Negative during a surge. */
  readonly missing: number;
  /** Those of them that waiting is not expected to bring back. */
  readonly stuck: number;
}

/** A pod has `startupTimeMs` from its creation to get Ready, and a terminating one has its grace period to make way. */
export function availabilityOf({ desired, pods }: Workload, nowMs: number, startupTimeMs: number): Availability {
  const missing = desired - pods.filter(isAvailable).length;
  if (missing <= 0) return { missing, stuck: 0 };
  const unready = pods.filter((pod) => !pod.isReady && !isTerminating(pod));
  const late = unready.filter(({ createdAtMs }) => nowMs - createdAtMs > startupTimeMs).length;
  // A StatefulSet creates its next pod only after one has ended or started, so absent pods may be waiting for these.
  const isChanging = late < unready.length || pods.some((pod) => isTerminating(pod) && !isPastDeadline(pod, nowMs));
  return { missing, stuck: isChanging ? Math.min(late, missing) : missing };
}

export function isRecovering({ missing, stuck }: Availability): boolean {
  return missing > stuck;
}

export const WORKLOAD_UNAVAILABLE = 'WorkloadUnavailable';
export const WORKLOAD_RECOVERING = 'WorkloadRecovering';

/** Such a pod may be the successor of an evicted one, and a sign that the next would not start either. */
export function hasUnreadyPodSince({ pods }: Workload, sinceMs: number): boolean {
  return pods.some((pod) => !pod.isReady && !isTerminating(pod) && pod.createdAtMs >= sinceMs);
}

/** What to make of the replicas that are down for good: `excusable` ones are excused once the pod is annotated safe to evict. */
export type StuckReplicas = 'excused' | 'excusable' | 'counted';

/** Replicas that have failed to start since Ebbtide began to drain the workload are never excused. */
export function stuckReplicasFor(pod: Pod, workload: Workload, drainedSinceMs = Infinity): StuckReplicas {
  if (hasUnreadyPodSince(workload, drainedSinceMs)) return 'counted';
  return pod.safeToEvict === 'true' ? 'excused' : 'excusable';
}

/** Why a Ready pod of the workload may not be evicted yet, where no budget covers it. */
export function shortageOf(
  workload: Workload,
  { missing, stuck }: Availability,
  stuckReplicas: StuckReplicas,
): Finding | undefined {
  const allowance = allowanceOf(workload);
  const excused = stuckReplicas === 'excused' ? stuck : 0;
  if (missing - excused < allowance) return undefined;
  const { name, desired } = workload;
  const state = `${name} has ${desired - missing} of ${desired} replicas Ready, and may have only ${allowance} unavailable.`;
  if (stuck - excused < allowance) return finding(WORKLOAD_RECOVERING, state, WAIT);
  const lifting = ', or annotate the pod cluster-autoscaler.kubernetes.io/safe-to-evict: "true"';
  return finding(
    WORKLOAD_UNAVAILABLE,
    state,
    `Repair its other replicas${stuckReplicas === 'excusable' ? lifting : ''}.`,
  );
}

/** The newer pod that is starting beside a workload's only replica, as in a rolling update. */
export function successorOf(pod: Pod, { desired, pods }: Workload): Pod | undefined {
  if (desired !== 1) return undefined;
  return pods.find((other) => other.uid !== pod.uid && !isTerminating(other) && other.createdAtMs >= pod.createdAtMs);
}

import type { Controller } from '../model/cluster.js';
import { getOrAdd, groupBy, sumBy } from '../model/collections.js';
import { builtInOwnerOf, isJob, isTerminating, isWorkload, type Owner, type Pod } from '../model/pod.js';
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
  /** Its ReplicaSets from before and after a restart both want a pod. */
  readonly isRestarting: boolean;
  readonly startsInOrder: boolean;
  readonly pods: readonly Pod[];
  /** Those that are neither Ready nor terminating. */
  readonly unready: readonly Pod[];
  readonly latestUnreadyAtMs: number;
}

/** Undefined for a pod with no replicas to keep up: one with no controller, or a Job's. */
export type WorkloadLookup = (pod: Pod) => Workload | undefined;

function statedReplicas(controllers: readonly Controller[]): number | undefined {
  if (controllers.every(({ replicas }) => replicas === undefined)) return undefined;
  // In a rollout the ReplicaSets add up to more than is wanted. One that is scaled to zero keeps an old figure.
  const stated = controllers.flatMap(({ replicas = 0, ownerReplicas }) => (replicas > 0 ? (ownerReplicas ?? []) : []));
  return stated.length > 0 ? Math.max(...stated) : sumBy(controllers, ({ replicas = 0 }) => replicas);
}

function latestCreationMs(pods: readonly Pod[]): number {
  return pods.reduce((atMs, { createdAtMs }) => Math.max(atMs, createdAtMs), -Infinity);
}

/** A terminating pod still counts until a pod is created after its deletion began. */
function inferredReplicas(pods: readonly Pod[]): number {
  const live = pods.filter((pod) => !isTerminating(pod));
  const latestMs = latestCreationMs(live);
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
        const unready = members.filter((each) => !each.isReady && !isTerminating(each));
        const stated = statedReplicas(stating);
        return {
          name,
          owner,
          desired: stated ?? inferredReplicas(members),
          isDesiredInferred: stated === undefined,
          optsOutOfRestart: stating.some(({ replicas, optsOutOfRestart }) => replicas !== 0 && optsOutOfRestart),
          isRestarting:
            new Set(stating.filter(({ replicas }) => replicas !== 0).map((each) => each.restartedFor)).size > 1,
          startsInOrder: own?.startsInOrder ?? false,
          pods: members,
          unready,
          latestUnreadyAtMs: latestCreationMs(unready),
        };
      });
    };
  };
  let lookup: WorkloadLookup | undefined;
  return (pod) => (lookup ??= build())(pod);
}

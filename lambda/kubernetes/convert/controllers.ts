import type { Controller } from '../../model/cluster.js';
import type { Deployment } from '../../model/deployment.js';
import { RESTART_ANNOTATION, RESTARTED_FOR_ANNOTATION } from '../../model/well-known.js';
import type { ApiController, ApiDeployment } from './api-objects.js';
import {
  annotationOf,
  countOf,
  deletionMsOf,
  integerOf,
  listOf,
  malformed,
  nameOf,
  namespaceOf,
  optionalOneOf,
} from './fields.js';
import { ownerOf } from './owner.js';
import type { UnreadFields } from './salvage.js';

const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
/** The default of both `maxSurge` and `maxUnavailable`. */
const DEFAULT_ROLLING_LIMIT = '25%';
const MANAGEMENT_POLICIES = ['OrderedReady', 'Parallel'] as const;
const STRATEGIES = ['RollingUpdate', 'Recreate'] as const;

export function convertController(kind: string, raw: ApiController): Controller {
  // An operator may own many StatefulSets or Jobs, but they are not revisions of one workload.
  const owner = kind === 'ReplicaSet' || kind === 'ReplicationController' ? ownerOf(raw) : undefined;
  const stateful = kind === 'StatefulSet' ? (raw.spec ?? {}) : undefined;
  const policy = optionalOneOf(stateful?.podManagementPolicy, 'spec.podManagementPolicy', MANAGEMENT_POLICIES);
  return {
    kind,
    namespace: namespaceOf(raw),
    name: nameOf(raw),
    replicas: kind === 'Job' ? undefined : replicasOf(raw),
    firstOrdinal: countOf(stateful?.ordinals?.start, 'spec.ordinals.start'),
    startsInOrder: (stateful && policy !== 'Parallel') || undefined,
    owner,
    ownerReplicas: owner && desiredReplicasOf(raw),
    optsOutOfRestart: optsOutOfRestart(raw) || undefined,
    restartedFor: raw.spec?.template?.metadata?.annotations?.[RESTARTED_FOR_ANNOTATION],
  };
}

/** With no number of replicas, a workload's is counted from its pods. */
export function assumeOfController(unread: UnreadFields): Partial<Controller> {
  return unread.has('spec.replicas') ? { replicas: undefined } : {};
}

export function convertDeployment(raw: ApiDeployment): Deployment {
  const generation = integerOf(raw.metadata?.generation, 'metadata.generation') ?? 0;
  return {
    namespace: namespaceOf(raw),
    name: nameOf(raw),
    resourceVersion: raw.metadata?.resourceVersion ?? '',
    generation,
    replicas: replicasOf(raw),
    hasOwner: listOf(raw.metadata?.ownerReferences, 'metadata.ownerReferences').length > 0,
    isPaused: raw.spec?.paused === true,
    isRolledOut: isRolledOut(raw, generation),
    hasOldPods: (raw.status?.replicas ?? 0) > (raw.status?.updatedReplicas ?? 0),
    startsSuccessorFirst: startsSuccessorFirst(raw),
    optsOutOfRestart: optsOutOfRestart(raw),
    restartedFor: raw.spec?.template?.metadata?.annotations?.[RESTARTED_FOR_ANNOTATION],
  };
}

function replicasOf(raw: ApiController): number {
  return countOf(raw.spec?.replicas, 'spec.replicas') ?? 1;
}

/** Anyone may write an annotation, so one that is no number is ignored, as the Deployment controller ignores it. */
function desiredReplicasOf(raw: ApiController): number | undefined {
  const text = annotationOf(raw, DESIRED_REPLICAS) ?? '';
  return /^\d{1,10}$/.test(text) ? Number(text) : undefined;
}

function optsOutOfRestart({ metadata, spec }: ApiController): boolean {
  return [metadata, spec?.template?.metadata].some((each) => each?.annotations?.[RESTART_ANNOTATION] === 'false');
}

function isRolledOut(raw: ApiDeployment, generation: number): boolean {
  const { observedGeneration = 0, replicas, updatedReplicas, availableReplicas } = raw.status ?? {};
  return (
    // The controller rolls nothing out for a Deployment that is being deleted.
    deletionMsOf(raw) === undefined &&
    observedGeneration >= generation &&
    [replicas, updatedReplicas, availableReplicas].every((count = 0) => count === replicasOf(raw))
  );
}

/** The controller rounds the surge up and the unavailable down. When both come to 0, it lets one pod be unavailable. */
function startsSuccessorFirst(raw: ApiDeployment): boolean {
  const { type, rollingUpdate } = raw.spec?.strategy ?? {};
  if (optionalOneOf(type, 'spec.strategy.type', STRATEGIES) === 'Recreate') return false;
  const surge = Math.ceil(podsIn(rollingUpdate?.maxSurge, 'maxSurge', replicasOf(raw)));
  const unavailable = Math.floor(podsIn(rollingUpdate?.maxUnavailable, 'maxUnavailable', replicasOf(raw)));
  return unavailable === 0 && surge > 0;
}

function podsIn(value: number | string | undefined, field: string, replicas: number): number {
  const limit = value ?? DEFAULT_ROLLING_LIMIT;
  if (typeof limit === 'number') return limit;
  if (!/^\d+%$/.test(limit)) throw malformed(field, 'a whole number or a percentage', limit);
  return (Number.parseInt(limit, 10) * replicas) / 100;
}

import { SAFE_TO_EVICT } from '../../model/well-known.js';
import * as field from './fields.js';
import { DEFAULT_SCHEDULER, type Owner, type Pod, type PodNeeds } from '../../model/pod.js';
import type { Labels } from '../../model/selector.js';
import { parseDurationMs } from '../../model/time.js';
import type { ApiCondition, ApiPod, ApiPodSpec } from './api-objects.js';
import { BoundedCache, Interner } from './interner.js';
import { ownerOf } from './owner.js';
import { convertNeeds } from './pod-needs.js';
import { RESTART_POLICIES } from './pod-requests.js';
import { claimsOf, localVolumesOf } from './pod-volumes.js';
import { resourceClaimsOf } from './resource-claims.js';
import type { UnreadFields } from './salvage.js';

const SAFE_LOCAL_VOLUMES = 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes';
const DAEMON_EVICTION = 'cluster-autoscaler.kubernetes.io/enable-ds-eviction';
const DAEMON_POD = 'cluster-autoscaler.kubernetes.io/daemonset-pod';
const SCALE_UP_DELAY = 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay';
const MIRROR = 'kubernetes.io/config.mirror';
const USED_ANNOTATIONS = [SAFE_TO_EVICT, SAFE_LOCAL_VOLUMES, DAEMON_EVICTION, DAEMON_POD, SCALE_UP_DELAY];

const PHASES = ['Running', 'Pending', 'Succeeded', 'Failed', 'Unknown'] as const;
const PREEMPTION_POLICIES = ['PreemptLowerPriority', 'Never'] as const;
const DEFAULT_GRACE_SECONDS = 30;
/** Go counts nanoseconds in 64 bits. The API server accepts a longer grace period, but its deadline overflows. */
const LONGEST_GRACE_SECONDS = Math.floor(2 ** 63 / 1e9);
const BUILT_IN_PRIORITIES = new Map<string | undefined, number>([
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
]);

/** The values that the pods of one controller usually share. */
interface SharedValues {
  readonly controller: Owner | undefined;
  labels: Labels | undefined;
  needs: PodNeeds | undefined;
}

const sharedByController = new BoundedCache<SharedValues>();
let latestShared: SharedValues | undefined;
const internedLabels = new Interner<Labels>();
const internedNeeds = new Interner<PodNeeds>();

function sharedValuesOf(raw: ApiPod): SharedValues {
  const controller = ownerOf(raw);
  if (controller === undefined) return { controller, labels: undefined, needs: undefined };
  const { kind, name, uid, apiGroup } = controller;
  // Replicas are listed side by side, and comparing a UID is cheaper than hashing it.
  const known = latestShared?.controller?.uid === uid ? latestShared : sharedByController.get(uid);
  const isKnown =
    known?.controller?.name === name && known.controller.kind === kind && known.controller.apiGroup === apiGroup;
  latestShared = isKnown ? known : sharedByController.set(uid, { controller, labels: undefined, needs: undefined });
  return latestShared;
}

function needsOf(raw: ApiPod, spec: ApiPodSpec, labels: Labels, shared: SharedValues): PodNeeds {
  const isPinned = shared.controller?.kind === 'DaemonSet' && Boolean(spec.nodeName);
  return internedNeeds.intern(convertNeeds(raw, spec, labels, isPinned), shared.needs);
}

/** An annotation that is not used may hold anything. */
function checkedAnnotationsOf(raw: ApiPod): Labels {
  const annotations = field.mappingOf(raw.metadata?.annotations, 'metadata.annotations') ?? field.NO_LABELS;
  for (const key in annotations) {
    if (typeof annotations[key] !== 'string' && USED_ANNOTATIONS.includes(key))
      throw field.malformed(`the annotation ${key}`, 'text in quotes', annotations[key]);
  }
  return annotations;
}

function safeToEvictOf(value: string | undefined): Pod['safeToEvict'] {
  return value === 'true' || value === 'false' || value === 'on-completion' ? value : undefined;
}

function isReady({ type, status }: ApiCondition): boolean {
  return type === 'Ready' && field.conditionStatusOf(status) === 'True';
}

function isUnscheduled({ type, status }: ApiCondition): boolean {
  return type === 'PodScheduled' && field.conditionStatusOf(status) === 'False';
}

/** Sets every field, in one order, so that all pods share a hidden class. */
export function convertPod(raw: ApiPod): Pod {
  const name = field.nameOf(raw);
  const spec = field.mappingOf(raw.spec, 'spec') ?? {};
  const conditions = field.listOf(raw.status?.conditions, 'status.conditions');
  const nodeName = field.optionalTextOf(spec.nodeName, 'spec.nodeName');
  const annotations = checkedAnnotationsOf(raw);
  const daemonEviction = annotations[DAEMON_EVICTION];
  const scaleUpDelay = annotations[SCALE_UP_DELAY];
  const restartPolicy = field.optionalOneOf(spec.restartPolicy, 'spec.restartPolicy', RESTART_POLICIES);
  const shared = sharedValuesOf(raw);
  shared.labels = internedLabels.intern(field.labelsOf(raw.metadata?.labels, 'metadata.labels'), shared.labels);
  shared.needs = needsOf(raw, spec, shared.labels, shared);
  return {
    uid: field.uidOf(raw),
    namespace: field.namespaceOf(raw),
    name,
    labels: shared.labels,
    createdAtMs: field.createdAtMsOf(raw),
    needs: shared.needs,
    claims: claimsOf(spec.volumes, name),
    resourceClaims: resourceClaimsOf(raw),
    priority: field.integerOf(spec.priority, 'spec.priority') ?? BUILT_IN_PRIORITIES.get(spec.priorityClassName) ?? 0,
    mayPreempt: field.optionalOneOf(spec.preemptionPolicy, 'spec.preemptionPolicy', PREEMPTION_POLICIES) !== 'Never',
    schedulerName: schedulerNameOf(spec),
    isGated: field.listOf(spec.schedulingGates, 'spec.schedulingGates').length > 0,
    controller: shared.controller,
    isDaemon: shared.controller?.kind === 'DaemonSet' || annotations[DAEMON_POD] === 'true',
    isMirror: annotations[MIRROR] !== undefined,
    runsToCompletion: restartPolicy === 'Never' || restartPolicy === 'OnFailure' || undefined,
    gracePeriodSeconds: gracePeriodSecondsOf(spec),
    localVolumes: localVolumesOf(spec.volumes, annotations[SAFE_LOCAL_VOLUMES]),
    safeToEvict: safeToEvictOf(annotations[SAFE_TO_EVICT]),
    wantsDaemonEviction: daemonEviction === undefined ? undefined : daemonEviction === 'true',
    scaleUpDelayMs: scaleUpDelay === undefined ? undefined : parseDurationMs(scaleUpDelay),
    nodeName,
    nominatedNodeName: field.optionalTextOf(raw.status?.nominatedNodeName, 'status.nominatedNodeName'),
    phase: phaseOf(raw, nodeName),
    isReady: conditions.some(isReady),
    unscheduledReason: field.optionalTextOf(conditions.find(isUnscheduled)?.reason, "a condition's reason"),
    deletionDeadlineMs: deletionDeadlineMsOf(raw),
    deletionGraceSeconds: deletionGraceSecondsOf(raw),
  };
}

export function assumeOfPod(unread: UnreadFields): Partial<Pod> {
  return {
    ...(unread.has('spec.terminationGracePeriodSeconds') && { gracePeriodSeconds: LONGEST_GRACE_SECONDS }),
    ...(unread.has('spec.restartPolicy') && { runsToCompletion: true }),
  };
}

function gracePeriodSecondsOf({ terminationGracePeriodSeconds: value }: ApiPodSpec): number {
  const seconds = field.integerOf(value, 'spec.terminationGracePeriodSeconds') ?? DEFAULT_GRACE_SECONDS;
  if (seconds > LONGEST_GRACE_SECONDS)
    throw field.malformed('spec.terminationGracePeriodSeconds', 'under 292 years', value);
  // As the API server has it.
  return seconds < 0 ? 1 : seconds;
}

function deletionGraceSecondsOf({ metadata }: ApiPod): number | undefined {
  const seconds = field.integerOf(metadata?.deletionGracePeriodSeconds, 'metadata.deletionGracePeriodSeconds');
  return seconds && Math.min(seconds, LONGEST_GRACE_SECONDS);
}

/** A deadline that has overflowed may lie in the past, while the pod still runs. */
function deletionDeadlineMsOf(raw: ApiPod): number | undefined {
  const atMs = field.deletionMsOf(raw);
  if (atMs === undefined) return undefined;
  return deletionGraceSecondsOf(raw) === LONGEST_GRACE_SECONDS ? field.LATEST_TIME_MS : atMs;
}

function schedulerNameOf(spec: ApiPodSpec): string {
  const name = field.optionalTextOf(spec.schedulerName, 'spec.schedulerName');
  // Returns the constant, so that each pod does not keep its own copy of the string.
  return name === undefined || name === DEFAULT_SCHEDULER ? DEFAULT_SCHEDULER : name;
}

function phaseOf(raw: ApiPod, nodeName: string | undefined): Pod['phase'] {
  const phase = field.optionalTextOf(raw.status?.phase, 'status.phase');
  if (phase !== undefined) return field.oneOf(phase, 'status.phase', PHASES);
  return nodeName === undefined ? 'Pending' : 'Running';
}

import type { Settings } from '../../config/settings.js';
import { isActive, isWarm, unmetUnits, type Activity, type Group, type Instance } from '../../model/group.js';
import type { Backoff, GroupMemory, InstanceMemory } from '../../model/memory.js';
import type { DeletionRecord } from '../../model/record.js';
import { formatDuration, SECOND_MS } from '../../model/time.js';
import type { PlanInput } from './input.js';
import { showsRecurringDemand } from './recurring-demand.js';

export type Failure = Pick<Backoff, 'reason' | 'message' | 'failedAtMs'>;

/** Follows desired capacity and its unmet part from one iteration to the next. */
export function trackSize(
  group: Group,
  hasNewInstance: boolean,
  { memory: all, snapshot, settings, nowMs }: PlanInput,
): GroupMemory {
  const earlier = all.groups[group.name];
  const memory = earlier ?? { firstSeenAtMs: nowMs, desiredCapacity: group.desiredCapacity };
  const isUnmet = unmetUnits(group) > 0;
  const wasMet = earlier !== undefined && earlier.unmetSinceMs === undefined;
  const unmetSinceMs = hasNewInstance ? nowMs : (memory.unmetSinceMs ?? nowMs);
  // Growth is seen rather than remembered, so that it counts after a crash or a lost reply, and in a dry run.
  const hasGrown = group.desiredCapacity > memory.desiredCapacity;
  const isNewReplacement = ({ phase, createdAtMs }: DeletionRecord): boolean =>
    phase === 'waiting' && createdAtMs >= (snapshot.lastPlannedAtMs ?? Infinity);
  return {
    ...memory,
    desiredCapacity: group.desiredCapacity,
    scaledUpAtMs: hasGrown ? nowMs : memory.scaledUpAtMs,
    replacedAtMs: hasGrown && snapshot.records.some(isNewReplacement) ? nowMs : memory.replacedAtMs,
    unmetSinceMs: isUnmet ? unmetSinceMs : undefined,
    metAtMs: isUnmet && wasMet ? snapshot.lastPlannedAtMs : memory.metAtMs,
    zoneBackoffs: nextZoneBackoffs(group, memory, settings, nowMs),
  };
}

function failureOf({ message, startedAtMs }: Activity): Failure {
  return { reason: 'LaunchFailed', message, failedAtMs: startedAtMs };
}

/** Launches that start this close together are one attempt, which can succeed in part. */
const ATTEMPT_SPAN_MS = 30 * SECOND_MS;

/** AWS does not say how soon it tries another zone. This allows for a minute, and for the activity to show. */
const ZONE_RETRY_MS = 90 * SECOND_MS;

/**
 * Whether a zone is left that AWS can be expected to try. `launches` come newest first. A zone that fails again is
 * no progress, so the wait ends also where AWS does not move on.
 */
function hasZoneToTry(group: Group, launches: readonly Activity[], nowMs: number): boolean {
  const failedZones = new Set<string | Activity>();
  let progressAtMs = 0;
  for (const launch of launches.toReversed()) {
    // A failure that names no zone is taken for one in a further zone.
    const zone = launch.zone ?? launch;
    if (failedZones.has(zone) && launch.outcome === 'failed') continue;
    if (launch.outcome === 'failed') failedZones.add(zone);
    else failedZones.clear();
    progressAtMs = launch.startedAtMs;
  }
  return failedZones.size < group.zones.length && (unmetUnits(group) === 0 || nowMs < progressAtMs + ZONE_RETRY_MS);
}

/** The failure of the latest attempt to meet desired capacity since `sinceMs`, unless another zone may yet meet it. */
export function failedAttemptOf(group: Group, sinceMs: number, nowMs: number): Failure | undefined {
  const launches = group.activities.filter(
    ({ kind, isRebalancing, startedAtMs }) => kind === 'launch' && !isRebalancing && startedAtMs > sinceMs,
  );
  const earliestMs = (launches[0]?.startedAtMs ?? 0) - (unmetUnits(group) > 0 ? ATTEMPT_SPAN_MS : 1);
  const failures = launches.filter(({ outcome, startedAtMs }) => outcome === 'failed' && startedAtMs > earliestMs);
  const mayWait = group.zones.length > 1 && hasZoneToTry(group, launches, nowMs);
  const failed = failures.find(({ isZonalFailure }) => !(isZonalFailure && mayWait));
  return failed && failureOf(failed);
}

/** Why the unmet part of desired capacity will not come, if that is known. */
export function launchFailureOf(
  group: Group,
  memory: GroupMemory,
  provisionTimeMs: number,
  nowMs: number,
): Failure | undefined {
  if (memory.unmetSinceMs === undefined) return undefined;
  const failure = failedAttemptOf(group, Math.max(nowMs - provisionTimeMs, memory.metAtMs ?? 0), nowMs);
  if (failure) return failure;
  const timedOutAtMs = memory.unmetSinceMs + provisionTimeMs;
  if (nowMs <= timedOutAtMs) return undefined;
  const message = `No instance was launched within ${formatDuration(provisionTimeMs)}.`;
  return { reason: 'LaunchTimedOut', message, failedAtMs: timedOutAtMs };
}

/** Doubles with each failure after the last backoff ended, and is forgotten after a quiet time. */
export function nextBackoff(
  earlier: Backoff | undefined,
  failure: Failure | undefined,
  settings: Settings,
  nowMs: number,
): Backoff | undefined {
  const isNew = failure && (!earlier || (failure.failedAtMs > earlier.failedAtMs && nowMs >= earlier.untilMs));
  const quietSinceMs = earlier ? earlier.untilMs - earlier.durationMs : 0;
  const isRecent = earlier && nowMs < Math.max(earlier.untilMs, quietSinceMs + settings.nodeGroupBackoffResetTimeoutMs);
  if (!isNew) return isRecent || failure ? earlier : undefined;
  const durationMs = isRecent
    ? Math.min(2 * earlier.durationMs, settings.maxNodeGroupBackoffDurationMs)
    : settings.initialNodeGroupBackoffDurationMs;
  return { ...failure, durationMs, untilMs: nowMs + durationMs };
}

/** A zone's backoff begins with a failure after the last raise, grows as a group's does, and ends with a launch there. */
function nextZoneBackoffs(
  group: Group,
  memory: GroupMemory,
  settings: Settings,
  nowMs: number,
): GroupMemory['zoneBackoffs'] {
  if (group.zones.length < 2) return undefined;
  const sinceMs = Math.max(nowMs - settings.initialNodeGroupBackoffDurationMs, memory.scaledUpAtMs ?? 0);
  const entries = group.zones.flatMap((zone): [string, Backoff][] => {
    const latest = group.activities.find((each) => each.kind === 'launch' && each.zone === zone);
    if (latest && latest.outcome !== 'failed') return [];
    const isShort = latest?.isZonalFailure && !latest.isRebalancing && latest.startedAtMs > sinceMs;
    const backoff = nextBackoff(memory.zoneBackoffs?.[zone], isShort ? failureOf(latest) : undefined, settings, nowMs);
    return backoff ? [[zone, backoff]] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Set while the group's launches in this one of its zones have lately failed. It holds AWS's message. */
export function zoneBackoffOf(memory: GroupMemory, zone: string, nowMs: number): Backoff | undefined {
  const backoff = memory.zoneBackoffs?.[zone];
  return backoff && nowMs < backoff.untilMs ? backoff : undefined;
}

interface Registration {
  readonly booting: Instance[];
  readonly lost: Instance[];
  /** Instances whose time ran out just now. */
  readonly timedOut: Instance[];
  readonly hasNewInstance: boolean;
  readonly memory: Record<string, InstanceMemory>;
}

function launchedAtMs(instance: Instance, group: Group, input: PlanInput): number | undefined {
  return (
    input.snapshot.machines[instance.id]?.launchedAtMs ??
    group.activities.find(({ kind, instanceId }) => kind === 'launch' && instanceId === instance.id)?.startedAtMs
  );
}

/** Sorts out the instances that have no Node. */
export function trackRegistration(group: Group, provisionTimeMs: number, input: PlanInput): Registration {
  const { nowMs } = input;
  const instances = group.instances.filter((instance) => !isWarm(instance));
  const hasNewInstance = instances.some(({ id }) => !(id in input.memory.instances));
  const result: Registration = { booting: [], lost: [], timedOut: [], hasNewInstance, memory: {} };

  for (const instance of instances) {
    let memory = input.memory.instances[instance.id] ?? { firstSeenAtMs: nowMs };
    if (input.nodeByInstance.has(instance.id)) {
      if (memory.group !== group.name)
        memory = { firstSeenAtMs: memory.firstSeenAtMs, hadNode: true, group: group.name };
    } else if (isActive(instance)) {
      const sinceMs = Math.min(memory.firstSeenAtMs, launchedAtMs(instance, group, input) ?? nowMs);
      const isOverdue = nowMs - sinceMs > provisionTimeMs;
      const record = input.recordByInstance.get(instance.id);
      const isBeingRemoved = record !== undefined && record.cancellation === undefined && record.phase !== 'queued';
      (memory.hadNode || isOverdue || isBeingRemoved ? result.lost : result.booting).push(instance);
      if (isOverdue && !memory.hadNode && !memory.timedOut) {
        memory = { ...memory, timedOut: true };
        // An instance that was overdue when first seen says nothing of how the group launches today.
        if (memory.firstSeenAtMs < nowMs && !memory.mayHaveHadNode) result.timedOut.push(instance);
      }
    }
    const hasRecurringDemand =
      input.memory.instances[instance.id]?.hasRecurringDemand ?? showsRecurringDemand(instance, group, input);
    result.memory[instance.id] = hasRecurringDemand ? { ...memory, hasRecurringDemand } : memory;
  }
  return result;
}

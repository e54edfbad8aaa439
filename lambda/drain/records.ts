import { isInterruption, type DrainCause } from '../model/causes.js';
import type { Node } from '../model/node.js';
import {
  CANCELLED_BY_OPERATOR,
  isPending,
  lastingConsentOf,
  removalIdOf,
  type DeletionRecord,
} from '../model/record.js';
import { SECOND_MS } from '../model/time.js';

export type RecordSeed = Pick<DeletionRecord, 'instanceId' | 'group' | 'clusterUid' | 'cause'> &
  Partial<DeletionRecord>;

export function nodeReference({ name, uid }: Node): NonNullable<DeletionRecord['node']> {
  return { name, uid };
}

/** `earlier` is the instance's last record, if it has one. */
export function newRecord(seed: RecordSeed, earlier: DeletionRecord | undefined, nowMs: number): DeletionRecord {
  return {
    removalId: removalIdOf(seed.instanceId, nowMs),
    phase: 'draining',
    stage: 'taint',
    createdAtMs: nowMs,
    stageStartedAtMs: nowMs,
    generation: (earlier?.generation ?? 0) + 1,
    // Unix seconds, as Cluster Autoscaler writes them.
    taintValue: String(Math.floor(nowMs / SECOND_MS)),
    terminateAttempts: 0,
    failures: earlier?.failures ?? 0,
    ...seed,
  };
}

export function withHealthEvents(
  healthEvents: Readonly<Record<string, number>>,
): Pick<DeletionRecord, 'reclaimAtMs' | 'healthEvents'> {
  return { healthEvents, reclaimAtMs: Math.min(...Object.values(healthEvents)) };
}

/** The maintenance that is still to come. Undefined when there is none. */
export function standingNotice(
  { healthEvents = {} }: DeletionRecord,
  nowMs: number,
): ReturnType<typeof withHealthEvents> | undefined {
  const standing = Object.entries(healthEvents).filter(([, atMs]) => atMs > nowMs);
  return standing.length > 0 ? withHealthEvents(Object.fromEntries(standing)) : undefined;
}

/** Of two causes, the earlier in this list says how the drain ends. */
const BY_URGENCY: readonly DrainCause[] = ['spot-interruption', 'lifecycle-hook', 'maintenance'];

function isInterruptedOtherwise({ cause }: DeletionRecord): boolean {
  return isInterruption(cause) && cause !== 'maintenance';
}

/** The earliest deadline holds, but a Health event can move its own. */
function deadlineOf(record: DeletionRecord, seed: RecordSeed): Pick<DeletionRecord, 'reclaimAtMs' | 'healthEvents'> {
  if (record.healthEvents && seed.healthEvents && !isInterruptedOtherwise(record)) {
    return withHealthEvents({ ...record.healthEvents, ...seed.healthEvents });
  }
  const reclaimAtMs = Math.min(record.reclaimAtMs ?? Infinity, seed.reclaimAtMs ?? Infinity);
  return { reclaimAtMs, healthEvents: record.reclaimAtMs === undefined ? seed.healthEvents : undefined };
}

function hasHealthEvents(record: DeletionRecord, { healthEvents = {} }: RecordSeed): boolean {
  return Object.entries(healthEvents).every(([arn, atMs]) => record.healthEvents?.[arn] === atMs);
}

function escalate(record: DeletionRecord, seed: RecordSeed, nowMs: number): DeletionRecord | undefined {
  const cause = BY_URGENCY.find((each) => each === record.cause || each === seed.cause) ?? seed.cause;
  const deadline = deadlineOf(record, seed);
  const isKnown = !deadline.healthEvents || hasHealthEvents(record, seed);
  if (cause === record.cause && deadline.reclaimAtMs === record.reclaimAtMs && isKnown && !seed.hooks) return undefined;
  return {
    ...record,
    ...deadline,
    cause,
    consent: lastingConsentOf(record),
    hooks: seed.hooks
      ? [...new Map([...(record.hooks ?? []), ...seed.hooks].map((hook) => [hook.name, hook])).values()]
      : record.hooks,
    ...(isPending(record) && { phase: seed.phase ?? 'draining', stageStartedAtMs: nowMs, podUids: undefined }),
    // The old execution may be in a long wait. A new one acts at once.
    generation: record.generation + 1,
    stepDueAtMs: undefined,
  };
}

/** The instance's record once AWS has said that it will take the instance. Undefined when that changes nothing. */
export function withInterruption(
  earlier: DeletionRecord | undefined,
  seed: RecordSeed,
  nowMs: number,
): DeletionRecord | undefined {
  const [hook] = seed.hooks ?? [];
  if (hook && earlier?.hooks?.some(({ token }) => token === hook.token)) return undefined;
  if (!earlier) return newRecord(seed, earlier, nowMs);
  if (earlier.phase === 'draining' || isPending(earlier)) return escalate(earlier, seed, nowMs);

  const wasDrained =
    (earlier.stage === 'terminate' || !earlier.node) && (earlier.phase === 'terminating' || earlier.phase === 'done');
  const isRemoved = wasDrained || (earlier.phase === 'done' && isInterruption(earlier.cause));
  // Maintenance is noted on the record, and queued once the node is restored: after a cancellation, or after a finished
  // drain whose instance a warm pool has kept.
  const mayBeRestored =
    earlier.phase === 'cancelling'
      ? earlier.cancellation?.reason !== CANCELLED_BY_OPERATOR
      : earlier.phase === 'done' && isRemoved;
  if (seed.healthEvents && mayBeRestored) {
    if (hasHealthEvents(earlier, seed)) return undefined;
    return { ...earlier, ...withHealthEvents({ ...earlier.healthEvents, ...seed.healthEvents }) };
  }
  if (!hook && isRemoved) return undefined;
  // Ebbtide's own termination sets off the hook too, which then only has to be completed.
  const removalId = removalIdOf(seed.instanceId, Math.max(nowMs, earlier.createdAtMs + SECOND_MS));
  if (!wasDrained) return newRecord({ ...seed, removalId }, earlier, nowMs);
  const earlierDrain = { cause: earlier.cause, podUids: earlier.podUids };
  // The node bears the earlier drain's taint, which has to be undone if a warm pool keeps the instance.
  return newRecord(
    { ...seed, removalId, stage: 'terminate', earlierDrain, taintValue: earlier.taintValue },
    earlier,
    nowMs,
  );
}

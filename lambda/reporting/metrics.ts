import type { Settings } from '../config/settings.js';
import { sumBy } from '../model/collections.js';
import { NO_PLACE_TO_MOVE, WAIT, type Finding } from '../model/finding.js';
import type { GroupVerdict, NodeVerdict, Plan, PodOutcome, PodVerdict } from '../model/plan.js';
import { isJob, type Pod } from '../model/pod.js';
import { isOpen, isPending, type DeletionRecord } from '../model/record.js';
import type { Snapshot } from '../model/snapshot.js';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../model/time.js';
import { waitsForCompletion } from '../policy/drain-rules/annotation.js';
import { OTHER_AUTOSCALER } from '../policy/stand-down.js';
import type { GroupMetrics, IterationMetrics, MetricsReport } from '../ports/metrics.js';
import type { ChangeLog } from './change-log.js';

/** Long enough for an alarm to catch a single failure, and for a drain's retries to succeed. */
const TROUBLE_WINDOW_MS = 5 * MINUTE_MS;

/** Why an open drain is overdue, if it is. */
export function overdueReason(record: DeletionRecord, nowMs: number): string | undefined {
  if (!isOpen(record) || isPending(record)) return undefined;
  const isLongPast = (atMs = Infinity): boolean => nowMs > atMs + TROUBLE_WINDOW_MS;
  if (isLongPast(record.stepDueAtMs ?? record.stageStartedAtMs)) return 'Its steps are not running, or keep failing.';
  if (isLongPast(record.podsDeadlineMs)) return 'It is past the deadline of its pods.';
  if (isLongPast(record.refusedSinceMs)) return 'Its evictions keep being refused.';
  if (isLongPast(record.reclaimAtMs)) return 'It is past the time that AWS gave.';
  const isEvicting = record.stage === 'evict' && record.podsDeadlineMs === undefined;
  if (isEvicting && nowMs > (record.taintedAtMs ?? Infinity) + DAY_MS)
    return 'It has waited for its pods for over a day.';
  return record.phase === 'terminating' && isLongPast(record.stageStartedAtMs)
    ? 'AWS has not terminated it.'
    : undefined;
}

function isTroubled(record: DeletionRecord, nowMs: number): boolean {
  const isRepair = record.cause === 'repair' && record.cancellation === undefined;
  const happenedAtMs = record.cancellation?.isFailure
    ? record.closedAtMs
    : isRepair
      ? record.createdAtMs
      : record.overdueAtMs;
  return nowMs < (happenedAtMs ?? 0) + TROUBLE_WINDOW_MS || overdueReason(record, nowMs) !== undefined;
}

/** Pods with these outcomes are meant to wait, so they raise no alarm. */
const UNSERVED: readonly PodOutcome[] = ['queued', 'gated', 'expendable', 'ignored'];

export function isServed({ outcome }: Pick<PodVerdict, 'outcome'>): boolean {
  return !UNSERVED.includes(outcome);
}

/** One iteration's view, and what earlier ones have noted. */
export interface MetricsInput {
  readonly plan: Plan;
  readonly snapshot: Snapshot;
  readonly settings: Settings;
  readonly changes: ChangeLog;
  readonly nowMs: number;
}

/** A CronJob's runs differ only by the time in their names, and count as one workload. */
function workloadKeyOf(pod: Pod): string {
  const { kind = 'Pod', name = pod.name } = pod.controller ?? {};
  return `${pod.namespace}/${kind}/${isJob(pod) ? name.replace(/-\d{8,}$/, '') : name}`;
}

/**
 * An alarm pages only when its state changes, so one stuck pod would hide every later one. Workloads are counted and
 * not pods, or one that keeps making pods would hold this alarm too.
 */
function newlyStuckWorkloads(
  waiting: readonly PodVerdict[],
  { snapshot, settings, changes, nowMs }: MetricsInput,
): number {
  const stuck = waiting.filter(({ pendingSeconds }) => pendingSeconds * SECOND_MS >= settings.pendingAlarmAfterMs);
  if (stuck.length === 0) return 0;
  const uids = new Set(stuck.map(({ uid }) => uid));
  const workloads = new Set(snapshot.cluster.pods.filter(({ uid }) => uids.has(uid)).map(workloadKeyOf));
  // The first page stands for all that got stuck within its minute.
  const firstPageAtMs = changes.sinceMs('stuck', true) + MINUTE_MS;
  return [...workloads]
    .map((workload) => changes.sinceMs(`stuck/${workload}`, true))
    .filter((sinceMs) => sinceMs >= firstPageAtMs && nowMs < sinceMs + TROUBLE_WINDOW_MS).length;
}

/** A dry run has nothing to hold back, and a full pause beside another autoscaler is a finished handover. */
function pausedMs({ plan, snapshot: { pause }, settings, changes, nowMs }: MetricsInput): number {
  if (settings.dryRun) return 0;
  if (plan.standDown?.reason === OTHER_AUTOSCALER)
    return pause?.scope === 'all' ? 0 : nowMs - changes.sinceMs('other-autoscaler', true);
  return pause && pause.untilMs === undefined ? nowMs - pause.sinceMs : 0;
}

function dollarsPerHourOf(nodes: readonly NodeVerdict[]): number {
  return Number(sumBy(nodes, ({ dollarsPerHour = 0 }) => dollarsPerHour).toFixed(3));
}

/** A blocker that passes by itself, or a lack of room, is nothing that its pod's owner could lift. */
function hasRemedy(blocker: Finding): boolean {
  return !waitsForCompletion(blocker) && blocker.reason !== NO_PLACE_TO_MOVE && blocker.remedy !== WAIT;
}

/** The blocked nodes that nothing else keeps, as many as their groups' minimums would let go. */
function keptOnlyByBlockers(blocked: readonly NodeVerdict[], groups: readonly GroupVerdict[]): NodeVerdict[] {
  const removable = blocked.filter(({ blockers, holds }) => holds.length === 0 && blockers.every(hasRemedy));
  return groups.flatMap(({ name, desiredCapacity, minSize }) =>
    removable.filter(({ group }) => group === name).slice(0, Math.max(0, desiredCapacity - minSize)),
  );
}

function groupMetricsOf({ minSize, maxSize, desiredCapacity, isHealthy, backoff }: GroupVerdict): GroupMetrics {
  return {
    GroupMinSize: minSize,
    GroupMaxSize: maxSize,
    GroupDesiredCapacity: desiredCapacity,
    GroupHealthy: Number(isHealthy),
    GroupBackedOff: Number(backoff !== undefined),
  };
}

/** Notes in `changes` when each trouble began, so it must run before they are saved. */
export function metricsOf(input: MetricsInput, isSuccessful: boolean): MetricsReport {
  const { plan, snapshot, settings, nowMs } = input;
  const waiting = plan.pods.filter(isServed);
  const blockedDrains = plan.notices.filter(({ node, severity }) => node !== undefined && severity === 'error');
  const nodes = plan.nodes.filter(({ group }) => group !== undefined);
  const blockedNodes = nodes.filter(
    ({ state, blockers }) => state === 'under-utilized-undrainable' && blockers.length > 0,
  );
  const occasional: Partial<IterationMetrics> = {
    NewlyStuckWorkloads: newlyStuckWorkloads(waiting, input),
    UnreadyNodes: nodes.filter(({ isUnready }) => isUnready).length,
    PausedSeconds: Math.floor(pausedMs(input) / SECOND_MS),
  };
  const groups = settings.emitPerNodeGroupMetrics ? plan.groups : [];
  return {
    metrics: {
      SuccessfulIterations: Number(isSuccessful),
      LongestPendingSeconds: waiting.reduce((longest, { pendingSeconds }) => Math.max(longest, pendingSeconds), 0),
      TroubledDrains: snapshot.records.filter((record) => isTroubled(record, nowMs)).length + blockedDrains.length,
      LaunchFailures: plan.groups.filter(({ backoff }) => backoff !== undefined).length,
      ...Object.fromEntries(Object.entries(occasional).filter(([, value]) => value > 0)),
    },
    figures: {
      Nodes: nodes.length,
      PendingPods: waiting.length,
      BlockedNodes: blockedNodes.length,
      DollarsPerHour: dollarsPerHourOf(nodes),
      BlockedDollarsPerHour: dollarsPerHourOf(keptOnlyByBlockers(blockedNodes, plan.groups)),
    },
    groups: new Map(groups.map((group) => [group.name, groupMetricsOf(group)])),
  };
}

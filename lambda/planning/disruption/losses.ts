import { CAUSES, isSwap } from '../../model/causes.js';
import { finding, WAIT, type Finding } from '../../model/finding.js';
import type { GroupMemory, Streak } from '../../model/memory.js';
import type { ScaleUp } from '../../model/plan.js';
import type { Pod } from '../../model/pod.js';
import type { DeletionRecord } from '../../model/record.js';
import { HOUR_MS, isoTime, MINUTE_MS, SECOND_MS } from '../../model/time.js';
import type { GroupView } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';

const FIRST_BACKOFF_MS = 30 * MINUTE_MS;
const LONGEST_BACKOFF_MS = 12 * HOUR_MS;
/** Headroom that is bought this soon after a drain is put down to that drain. */
const AFTERMATH_MS = 5 * MINUTE_MS;
/** From an eviction until the controller has created the successor. */
const SUCCESSION_MS = 5 * SECOND_MS;

function backoffMs({ count }: Streak): number {
  return Math.min(FIRST_BACKOFF_MS * 3 ** (count - 1), LONGEST_BACKOFF_MS);
}

/** When the streak's backoff ends. Undefined once it has. */
function restsUntilMs(streak: Streak | undefined, nowMs: number): number | undefined {
  const endMs = streak ? streak.atMs + backoffMs(streak) : nowMs;
  return nowMs < endMs ? endMs : undefined;
}

function movedPodsToSave(record: DeletionRecord, nowMs: number): boolean {
  const { cause, podUids = [] } = record.earlierDrain ?? record;
  return CAUSES[cause].isOptimizing && podUids.length > 0 && nowMs - (record.closedAtMs ?? Infinity) < AFTERMATH_MS;
}

function nextStreak(earlier: Streak | undefined, isInvolved: boolean, nowMs: number): Streak | undefined {
  const recent = earlier && nowMs < earlier.atMs + 2 * backoffMs(earlier) + HOUR_MS ? earlier : undefined;
  const isNew = isInvolved && restsUntilMs(recent, nowMs) === undefined;
  return isNew ? { atMs: nowMs, count: (recent?.count ?? 0) + 1 } : recent;
}

/** The swaps during whose evictions a pod was created that this plan has to launch a node for. */
function undoneSwaps({ cluster, launches }: PlanState): DeletionRecord[] {
  const swaps = cluster.snapshot.records.filter(({ cause, evictedAtMs }) => isSwap(cause) && evictedAtMs !== undefined);
  const pending =
    swaps.length > 0
      ? [...launches.values()].flatMap(({ pods }) => pods.filter(({ nodeName }) => nodeName === undefined))
      : [];
  return swaps.filter(({ taintedAtMs = Infinity, evictedAtMs = 0 }) =>
    pending.some(
      ({ createdAtMs }) => createdAtMs > taintedAtMs - SECOND_MS && createdAtMs < evictedAtMs + SUCCESSION_MS,
    ),
  );
}

/** The nodes that this plan keeps after all, although the rest of their swap goes on and its new nodes stay. */
function leftOutOfSwap({ cluster, cancelledDrains }: PlanState): DeletionRecord[] {
  const waiting = cluster.snapshot.records.filter(({ cause, phase }) => isSwap(cause) && phase === 'waiting');
  const kept = waiting.filter(({ node }) => cancelledDrains.has(node?.name ?? ''));
  return kept.length < waiting.length ? kept : [];
}

/** The launches for pods whose own drain is older than one of these, and so had its room before. */
function rebought(
  { cluster, launches, runningDrains }: PlanState,
  drains: readonly DeletionRecord[],
): { group: string }[] {
  const latestMs = Math.max(...drains.map(({ createdAtMs }) => createdAtMs));
  const hadRoom = ({ nodeName = '' }: Pod): boolean =>
    (runningDrains.get(nodeName)?.record?.createdAtMs ?? cluster.nowMs) < latestMs;
  return [...launches.values()].filter(({ pods }) => pods.some(hadRoom)).map(({ group }) => ({ group: group.name }));
}

/**
 * The scheduler can place evicted pods in ways that no plan foresees: in headroom, in the room of another drain, or so that one finds no room. Buying
 * the room back and draining again would never end, so the groups remember it. Returns what each is to remember.
 */
export function noteLosses(
  state: PlanState,
  scaleUps: readonly ScaleUp[],
): (group: GroupView) => Pick<GroupMemory, 'headroomLoss' | 'swapLoss'> {
  const { nowMs, snapshot } = state.cluster;
  const drains = snapshot.records.filter((record) => movedPodsToSave(record, nowMs));
  const refilled = [...scaleUps.filter(({ reason }) => reason === 'Headroom'), ...rebought(state, drains)];
  const undone = undoneSwaps(state);
  const leftOut = leftOutOfSwap(state);
  const involves = (name: string, first: readonly { group: string }[], second: readonly { group: string }[]): boolean =>
    first.length > 0 && second.length > 0 && [...first, ...second].some(({ group }) => group === name);
  return ({ name, memory }) => ({
    headroomLoss: nextStreak(memory.headroomLoss, involves(name, refilled, drains), nowMs),
    swapLoss: nextStreak(
      memory.swapLoss,
      involves(name, scaleUps, undone) || leftOut.some(({ group }) => group === name),
      nowMs,
    ),
  });
}

export function backoffAfterSwap(loss: Streak | undefined, nowMs: number): Finding | undefined {
  const untilMs = restsUntilMs(loss, nowMs);
  if (untilMs === undefined) return undefined;
  const message = `The pods of a recent swap needed one more node, so none is swapped until ${isoTime(untilMs)}.`;
  return finding('SwapUndone', message, WAIT);
}

export function backoffAfterLoss(loss: Streak | undefined, nowMs: number): Finding | undefined {
  const untilMs = restsUntilMs(loss, nowMs);
  if (untilMs === undefined) return undefined;
  const message = `Pods from a recent drain took up room that was being kept, so none are moved until ${isoTime(untilMs)}.`;
  return finding('HeadroomLost', message, 'Wait, or lower the headroom.');
}

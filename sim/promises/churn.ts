import type { Settings } from '../../lambda/config/settings.js';
import { groupBy } from '../../lambda/model/collections.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { DrainInput } from '../../lambda/ports/services.js';
import { describeCall } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';

const MOVES = new Set(['evict pods', 'patch deployments']);
const CHANGES = new Set(['SetDesiredCapacity', 'TerminateInstanceInAutoScalingGroup', 'patch nodes', ...MOVES]);
/** A failed drain is tried again after a growing pause. This much quiet outlasts the first three. */
const QUIET_AFTER_WASTE_MS = HOUR_MS;
const WASTED_DRAINS_IN_A_LOOP = 3;

/** Longer than the timers that could delay the next step of a cycle of scale-up and scale-down. */
export function leastQuietMs(settings: Settings): number {
  const { scaleDownUnneededTimeMs, scaleDownDelayAfterAddMs, scanIntervalMs } = settings;
  return scaleDownUnneededTimeMs + scaleDownDelayAfterAddMs + 2 * scanIntervalMs + 3 * MINUTE_MS;
}

/** P11: what Ebbtide has changed, and which drains launched a node or moved a pod only to be given up. */
export class Churn {
  lastChange = { atMs: 0, description: '' };
  private readonly costlyRemovals = new Set<string>();
  private readonly wasted: { readonly record: DeletionRecord; readonly atMs: number }[] = [];

  constructor({ gate, clock, records }: WorldView) {
    gate.observe({
      arriving: (call) => {
        if (CHANGES.has(call.operation)) this.lastChange = { atMs: clock.nowMs(), description: describeCall(call) };
      },
      finished: ({ operation, run }, { answer }) => {
        if (!MOVES.has(operation) || ((answer as { status: number } | undefined)?.status ?? Infinity) >= 300) return;
        if (run.kind === 'drain') this.costlyRemovals.add((run.event as DrainInput).removalId);
      },
    });
    records.onChange(({ after }) => {
      if (after.phase === 'waiting') this.costlyRemovals.add(after.removalId);
      if (after.phase !== 'cancelled' || !this.costlyRemovals.delete(after.removalId)) return;
      this.wasted.push({ record: after, atMs: clock.nowMs() });
    });
  }

  /** Until when to keep watching for the next turn of a loop that is slower than the timers. */
  watchUntilMs(steadySinceMs: number): number {
    const latestMs = this.wasted.findLast(({ record }) => record.cancellation?.isFailure)?.atMs ?? -Infinity;
    return latestMs < steadySinceMs ? 0 : latestMs + QUIET_AFTER_WASTE_MS;
  }

  /** However long its pauses, a drain that keeps being wasted is a loop. */
  findLoop(steadySinceMs: number): string | undefined {
    const recent = this.wasted.filter(({ atMs }) => atMs >= steadySinceMs).map(({ record }) => record);
    const byNode = groupBy(recent, ({ node, instanceId }) => node?.name ?? instanceId);
    const [node, records] = [...byNode].find(([, each]) => each.length >= WASTED_DRAINS_IN_A_LOOP) ?? [];
    return records && `${records.length} drains of ${node} launched a node or moved a pod, and were given up`;
  }
}

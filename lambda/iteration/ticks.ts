import type { IterationContext } from '../context.js';
import { MINUTE_MS, SECOND_MS } from '../model/time.js';
import type { IterationStatus } from '../store/control.js';

/** Why an iteration is wanted: a tick of the cadence, or something that has just happened. */
export interface Trigger {
  readonly kind: 'tick' | 'event';
  readonly atMs: number;
}

/** EventBridge fires somewhere within its minute. */
export const SCHEDULE_LATENESS_MS = 2 * MINUTE_MS;

/** The schedule fires once a minute. Delayed messages fill the rest of that minute. */
export async function queueTicks({ tickQueue, settings, clock }: IterationContext, fromMs: number): Promise<void> {
  const { scanIntervalMs } = settings;
  const ticks = Array.from({ length: Math.ceil(MINUTE_MS / scanIntervalMs) - 1 }, (_, index) => {
    const dueAtMs = fromMs + (index + 1) * scanIntervalMs;
    return { tick: { dueAtMs }, delaySeconds: Math.max(0, Math.round((dueAtMs - clock.nowMs()) / SECOND_MS)) };
  });
  if (ticks.length > 0) await tickQueue?.send(ticks);
}

/** Whether an earlier iteration has done what this occasion asks for. */
export function isServed({ kind, atMs }: Trigger, last: IterationStatus | undefined): boolean {
  if (kind === 'tick') return atMs <= (last?.lastTickAtMs ?? 0);
  return last !== undefined && last.error === undefined && last.startedAtMs > atMs;
}

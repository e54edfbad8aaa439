import { setImmediate as nextTurn } from 'node:timers/promises';
import type { SimClock } from './clock.js';

interface Timer {
  readonly atMs: number;
  readonly action: () => void;
}

/** Runs timers in order of time, then of arrival, so that a run depends on nothing but its inputs. */
export class VirtualClock implements SimClock {
  /** Latest first. Most timers are short, so most go in near the end. */
  private readonly timers: Timer[] = [];
  private readonly holds: Promise<unknown>[] = [];
  private hasWokenTask = false;

  constructor(private currentMs: number) {}

  nowMs(): number {
    return this.currentMs;
  }

  schedule(delayMs: number, action: () => void): void {
    const atMs = this.currentMs + Math.max(0, Math.round(delayMs));
    const later = this.timers.findLastIndex((timer) => timer.atMs > atMs);
    this.timers.splice(later + 1, 0, { atMs, action });
  }

  /** For an action that starts or resumes async code: time stands still until that code is waiting again. */
  wake(delayMs: number, action: () => void): void {
    this.schedule(delayMs, () => {
      this.hasWokenTask = true;
      action();
    });
  }

  /** Time stands still until real I/O is over. */
  holdFor(work: Promise<unknown>): void {
    this.holds.push(work);
  }

  /** Stops early, between two timers, once `isDone`. */
  async advance(durationMs: number, isDone: () => boolean = () => false): Promise<void> {
    const endMs = this.currentMs + durationMs;
    while (!isDone()) {
      const timer = this.timers.at(-1);
      if (timer === undefined || timer.atMs > endMs) {
        this.currentMs = endMs;
        return;
      }
      this.timers.pop();
      this.currentMs = timer.atMs;
      timer.action();
      if (this.hasWokenTask) await this.settle();
    }
  }

  private async settle(): Promise<void> {
    this.hasWokenTask = false;
    do {
      if (this.holds.length > 0) await Promise.all(this.holds.splice(0));
      await nextTurn();
    } while (this.holds.length > 0);
  }
}

/** Returns a function that schedules `action` after `delayMs`, unless it is already scheduled. */
export function debounced(clock: SimClock, delayMs: number, action: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    clock.schedule(delayMs, () => {
      isDue = false;
      action();
    });
  };
}

import type { SimClock } from '../clock.js';

/** The wall clock, with timers that can be dropped all at once. */
export class RealClock implements SimClock {
  private readonly timers = new Set<NodeJS.Timeout>();
  private isStopped = false;

  nowMs(): number {
    return Date.now();
  }

  schedule(delayMs: number, action: () => void): void {
    if (this.isStopped) return;
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      action();
    }, delayMs);
    this.timers.add(timer);
  }

  stop(): void {
    this.isStopped = true;
    this.timers.forEach(clearTimeout);
  }
}

import type { SimClock } from './clock.js';

const KEPT_LINES = 20_000;

/** What happened, in order, for the report of a failure. */
export class Trace {
  private readonly lines: { readonly atMs: number; readonly text: string }[] = [];

  constructor(private readonly clock: SimClock) {}

  note(text: string): void {
    this.lines.push({ atMs: this.clock.nowMs(), text });
    if (this.lines.length > 2 * KEPT_LINES) this.lines.splice(0, KEPT_LINES);
  }

  format(lineCount = KEPT_LINES): string {
    return this.lines
      .slice(-lineCount)
      .map(({ atMs, text }) => `${new Date(atMs).toISOString().slice(11, 23)} ${text}`)
      .join('\n');
  }
}

import { hashOf } from '../model/collections.js';
import type { Memory } from '../model/memory.js';
import { DAY_MS } from '../model/time.js';

type Reported = Memory['reported'];

/** Detects changes since the last iteration. A subject that this iteration does not ask about is forgotten. */
export class ChangeLog {
  private readonly next: Record<string, Reported[string]> = {};

  constructor(
    private readonly earlier: Reported,
    private readonly nowMs: number,
  ) {}

  /** Returns when the subject entered this state. */
  sinceMs(subject: string, state: unknown): number {
    return this.note(subject, state, Infinity).atMs;
  }

  /** True when the state has changed, and once a day, so that the subject's latest line never expires from the log. */
  shouldReport(subject: string, state: unknown): boolean {
    return this.note(subject, state, DAY_MS) !== this.earlier[subject];
  }

  /** Remembers what was last reported of a subject that this iteration did not judge. */
  keep(subject: string): void {
    const earlier = this.earlier[subject];
    if (earlier) this.next[subject] = earlier;
  }

  toMemory(): Reported {
    return this.next;
  }

  private note(subject: string, state: unknown, lifetimeMs: number): Reported[string] {
    const digest = hashOf(JSON.stringify(state)).toString(36);
    const earlier = this.earlier[subject];
    const isSame = earlier?.digest === digest && this.nowMs < earlier.atMs + lifetimeMs;
    return (this.next[subject] = isSame ? earlier : { digest, atMs: this.nowMs });
  }
}

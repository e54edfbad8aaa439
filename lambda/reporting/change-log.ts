import { hashOf } from '../model/collections.js';
import type { Memory } from '../model/memory.js';
import { DAY_MS } from '../model/time.js';

type Reported = Memory['reported'];

/** Tells what has changed since the last iteration. A subject that is not mentioned is forgotten. */
export class ChangeLog {
  private readonly next: Record<string, Reported[string]> = {};

  constructor(
    private readonly earlier: Reported,
    private readonly nowMs: number,
  ) {}

  /** Since when the subject has been in this state. */
  sinceMs(subject: string, state: unknown): number {
    return this.note(subject, state, Infinity).atMs;
  }

  /** Also true once a day, so that the last word on a subject never ages out of the log. */
  isNews(subject: string, state: unknown): boolean {
    return this.note(subject, state, DAY_MS) !== this.earlier[subject];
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

import type { Clock } from '../../ports/services.js';
import { batchesOf } from '../batches.js';
import { describeError } from '../../errors.js';

export interface ByTypeSource<Entry> {
  readonly maxAgeMs: number;
  /** After a failure, no call is made for this long. */
  readonly retryAfterMs: number;
  readonly typesPerCall: number;
  load(typeNames: string[]): Promise<Entry[]>;
  typeNameOf(entry: Entry): string | undefined;
}

/** Facts about instance types, fetched many types a call. What is known outlives a failed refresh. */
export class ByTypeCache<Entry> {
  private readonly known = new Map<string, { entries: Entry[]; loadedAtMs: number }>();
  private failure?: { atMs: number; message: string };

  constructor(
    private readonly clock: Clock,
    private readonly source: ByTypeSource<Entry>,
  ) {}

  /** Never throws. What is not fetched by `deadlineMs` is left for the next read. */
  async read(typeNames: Iterable<string>, deadlineMs: number): Promise<Entry[]> {
    const names = [...new Set(typeNames)];
    const oldestMs = this.clock.nowMs() - this.source.maxAgeMs;
    const due = names.filter((name) => (this.known.get(name)?.loadedAtMs ?? -Infinity) <= oldestMs);
    for (const batch of batchesOf(due, this.source.typesPerCall)) {
      const isResting = this.failure && this.clock.nowMs() - this.failure.atMs < this.source.retryAfterMs;
      if (isResting || this.clock.nowMs() > deadlineMs) break;
      await this.load(batch);
    }
    return names.flatMap((name) => this.known.get(name)?.entries ?? []);
  }

  /** Undefined when AWS has answered about all of them. */
  errorFor(typeNames: readonly string[]): string | undefined {
    if (typeNames.every((name) => this.known.has(name))) return undefined;
    return this.failure?.message ?? 'There was no time left to read its instance types';
  }

  private async load(names: string[]): Promise<void> {
    try {
      const entries = await this.source.load(names);
      const loadedAtMs = this.clock.nowMs();
      for (const name of names) this.known.set(name, { entries: [], loadedAtMs });
      for (const entry of entries) this.known.get(this.source.typeNameOf(entry) ?? '')?.entries.push(entry);
      this.failure = undefined;
    } catch (error) {
      this.failure = { atMs: this.clock.nowMs(), message: describeError(error) };
    }
  }
}

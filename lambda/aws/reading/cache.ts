import { failureOf } from '../../errors.js';
import { DAY_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';

/** One group's reads in one iteration. */
export interface GroupRead {
  /** No call is begun after this. */
  readonly deadlineMs: number;
  /** How long a failure stays cached, at least. */
  readonly retryAfterMs: number;
  /** Collects a sentence for each read that failed, or was due and not made. */
  readonly failures: Set<string>;
}

interface Entry<Value> {
  /** The last value that was loaded, and why the latest load failed if it did. */
  readonly result: Promise<{ readonly value?: Value; readonly failure?: string }>;
  readonly loadedAtMs: number;
  /** Multiplies the maximum age by 0.5 to 1, so that entries loaded together do not expire together. */
  readonly jitter: number;
  failedAfterMs?: number;
}

const GOLDEN_RATIO = 0.618034;
const SWEEP_EVERY_LOADS = 1000;

export function outOfTime(operation: string): string {
  return `No time was left for ${operation}.`;
}

/** A call that times out is put off for several times as long as it took, so that it cannot use up every iteration. */
export function retryDelayMs(leastMs: number, failedAfterMs: number): number {
  return Math.max(leastMs, 4 * failedAfterMs);
}

/** The replies of one AWS operation. Callers that ask for one key at once share one call. */
export class Cache<Value> {
  private readonly entries = new Map<string, Entry<Value>>();
  private loadCount = 0;

  constructor(
    private readonly clock: Clock,
    private readonly operation: string,
  ) {}

  /** Never throws. A failure is added to `read`, and the last good value is returned, if there is one. */
  async get(key: string, maxAgeMs: number, read: GroupRead, load: () => Promise<Value>): Promise<Value | undefined> {
    let entry = this.entries.get(key);
    if (!entry || this.isDue(entry, maxAgeMs, read)) {
      if (this.clock.nowMs() > read.deadlineMs) read.failures.add(outOfTime(this.operation));
      else entry = this.reload(key, load);
    }
    const { value, failure } = (await entry?.result) ?? {};
    if (failure !== undefined) read.failures.add(failure);
    return value;
  }

  private isDue({ loadedAtMs, jitter, failedAfterMs }: Entry<Value>, maxAgeMs: number, read: GroupRead): boolean {
    const ttlMs = failedAfterMs === undefined ? maxAgeMs * jitter : retryDelayMs(read.retryAfterMs, failedAfterMs);
    return this.clock.nowMs() - loadedAtMs >= ttlMs;
  }

  private reload(key: string, load: () => Promise<Value>): Entry<Value> {
    if (++this.loadCount % SWEEP_EVERY_LOADS === 0) this.sweep();
    const earlier = this.entries.get(key);
    const entry: Entry<Value> = {
      loadedAtMs: this.clock.nowMs(),
      jitter: 1 - ((this.loadCount * GOLDEN_RATIO) % 1) / 2,
      result: load().then(
        (value) => ({ value }),
        async (error: unknown) => {
          entry.failedAfterMs = this.clock.nowMs() - entry.loadedAtMs;
          return { value: (await earlier?.result)?.value, failure: failureOf(this.operation, error) };
        },
      ),
    };
    this.entries.set(key, entry);
    return entry;
  }

  private sweep(): void {
    for (const [key, { loadedAtMs }] of this.entries) {
      if (this.clock.nowMs() - loadedAtMs > DAY_MS) this.entries.delete(key);
    }
  }
}

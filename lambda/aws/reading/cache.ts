import { DAY_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';

interface Entry<Value> {
  readonly value: Promise<Value>;
  readonly loadedAtMs: number;
  /** Multiplies the maximum age by 0.5 to 1, so that entries loaded together do not expire together. */
  readonly jitter: number;
  hasFailed: boolean;
}

interface Freshness {
  readonly maxAgeMs: number;
  /** How long a failure stays cached. */
  readonly retryAfterMs: number;
}

const GOLDEN_RATIO = 0.618034;
const SWEEP_EVERY_LOADS = 1000;

/** Callers that ask for one key at once share one call. */
export class Cache<Value> {
  private readonly entries = new Map<string, Entry<Value>>();
  private loadCount = 0;

  constructor(private readonly clock: Clock) {}

  get(key: string, { maxAgeMs, retryAfterMs }: Freshness, load: () => Promise<Value>): Promise<Value> {
    const entry = this.entries.get(key);
    const ttlMs = entry?.hasFailed ? retryAfterMs : maxAgeMs * (entry?.jitter ?? 0);
    return entry && this.clock.nowMs() - entry.loadedAtMs < ttlMs ? entry.value : this.reload(key, load);
  }

  reload(key: string, load: () => Promise<Value>): Promise<Value> {
    if (++this.loadCount % SWEEP_EVERY_LOADS === 0) this.sweep();
    const jitter = 1 - ((this.loadCount * GOLDEN_RATIO) % 1) / 2;
    const entry: Entry<Value> = { value: load(), loadedAtMs: this.clock.nowMs(), jitter, hasFailed: false };
    entry.value.catch(() => (entry.hasFailed = true));
    this.entries.set(key, entry);
    return entry.value;
  }

  private sweep(): void {
    for (const [key, { loadedAtMs }] of this.entries) {
      if (this.clock.nowMs() - loadedAtMs > DAY_MS) this.entries.delete(key);
    }
  }
}

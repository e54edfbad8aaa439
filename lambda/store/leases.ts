import { SECOND_MS } from '../model/time.js';
import type { Clock } from '../ports/services.js';
import type { Items } from './items.js';

/** Covers a request that is still on the wire when its sender times out, and clocks that differ. */
const EXPIRY_MARGIN_MS = 5 * SECOND_MS;
const POLL_INTERVAL_MS = 500;

export interface Lease {
  isHeld(): Promise<boolean>;
  /** Never throws: a lease that cannot be released expires. */
  release(): Promise<void>;
}

interface LeaseTerms {
  /** How long the holder can still run. The lease outlasts that, so it never needs renewing. */
  readonly timeLeftMs: number;
  /** How long to wait for another holder to finish. */
  readonly maxWaitMs: number;
}

export class Leases {
  constructor(
    private readonly items: Items,
    private readonly clock: Clock,
    private readonly owner: string,
  ) {}

  lockIteration(terms: LeaseTerms): Promise<Lease | undefined> {
    return this.acquire('iteration', terms);
  }

  lockGroup(name: string, terms: LeaseTerms): Promise<Lease | undefined> {
    return this.acquire(`group/${name}`, terms);
  }

  lockWorkload(name: string, terms: LeaseTerms): Promise<Lease | undefined> {
    return this.acquire(`workload/${name}`, terms);
  }

  private async acquire(sk: string, { timeLeftMs, maxWaitMs }: LeaseTerms): Promise<Lease | undefined> {
    const { items, clock, owner } = this;
    const key = { pk: 'lease', sk };
    const expiresAtMs = clock.nowMs() + timeLeftMs + EXPIRY_MARGIN_MS;
    const giveUpAtMs = clock.nowMs() + maxWaitMs;
    for (;;) {
      const held = await items.write(key, { owner }, { kind: 'absent-or-expired', nowMs: clock.nowMs() }, expiresAtMs);
      if (held) {
        return {
          isHeld: async () => (await items.get(key))?.version === held.version,
          release: async () => void (await items.delete(held).catch(() => false)),
        };
      }
      if (clock.nowMs() >= giveUpAtMs) return undefined;
      await clock.sleep(POLL_INTERVAL_MS);
    }
  }
}

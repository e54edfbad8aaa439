import * as z from 'zod/mini';
import { MINUTE_MS, SECOND_MS } from '../model/time.js';
import type { Clock } from '../ports/services.js';
import type { Item } from '../ports/table.js';
import {
  broken,
  decode,
  isNewer,
  readable,
  SCHEMA_VERSION,
  UnreadableItem,
  type Key,
  type Slot,
  type Stored,
} from './decode.js';
import type { Items } from './items.js';
import { CLOCK_SKEW_MS, pastTime, text, type Schema } from './schemas.js';
import { PHASES, type Phase } from './status.js';

/** Covers a request that is still on the wire when its sender times out, and clocks that differ. */
const EXPIRY_MARGIN_MS = 5 * SECOND_MS;
const POLL_INTERVAL_MS = 500;
/** No Lambda function runs for longer. */
const LONGEST_LEASE_MS = 15 * MINUTE_MS;

export interface Holder {
  readonly owner: string;
  /** Only an iteration sets these two. */
  readonly startedAtMs?: number;
  readonly phase?: Phase;
}

export interface Lease {
  /** The last holder, if it let the lease expire. */
  readonly abandonedBy?: Holder;
  /** Throws, naming the item, if the lease was lost to damage and not to another holder. */
  isHeld(): Promise<boolean>;
  /** Stores the holder's phase, for the next holder to find should this one be killed. Never throws. */
  markPhase(phase: Phase): Promise<void>;
  /** Never throws: a lease that cannot be released expires. */
  release(): Promise<void>;
}

interface LeaseTerms {
  /** How long the holder can still run. The lease outlasts that, so it never needs renewing. */
  readonly timeLeftMs: number;
  /** How long to wait for another holder to finish. */
  readonly maxWaitMs: number;
  /** A command takes the iteration's lock too, and is no killed iteration if it leaves that to expire. */
  readonly isIteration?: boolean;
}

const HOLDER_SCHEMA: Schema<Holder> = z.object({
  owner: text,
  startedAtMs: z.optional(pastTime),
  phase: z.optional(z.enum(PHASES)),
});

/** What a taker may replace, or `held` while the lease lasts. One with no credible expiry would last for ever. */
function lapsed(item: Item, nowMs: number): Slot<Holder> | 'held' {
  const { expiresAtMs = NaN } = item;
  const slot = decode(item, HOLDER_SCHEMA, nowMs);
  if (!Number.isFinite(expiresAtMs)) return isNewer(slot) ? slot : broken(item, 'it has no expiry');
  if (expiresAtMs > nowMs + LONGEST_LEASE_MS + CLOCK_SKEW_MS)
    return isNewer(slot) ? slot : broken(item, 'its expiry is further off than any function runs');
  if (expiresAtMs > nowMs) return 'held';
  // An expired lease binds nobody, whichever release wrote it.
  return isNewer(slot) ? { ...item, value: { owner: '' } } : slot;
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

  private async acquire(sk: string, { timeLeftMs, maxWaitMs, isIteration }: LeaseTerms): Promise<Lease | undefined> {
    const { clock, owner } = this;
    const expiresAtMs = clock.nowMs() + timeLeftMs + EXPIRY_MARGIN_MS;
    const giveUpAtMs = clock.nowMs() + maxWaitMs;
    for (;;) {
      const startedAtMs = isIteration ? clock.nowMs() : undefined;
      const lease = await this.take({ pk: 'lease', sk }, { owner, startedAtMs }, expiresAtMs);
      if (lease || clock.nowMs() >= giveUpAtMs) return lease;
      await clock.sleep(POLL_INTERVAL_MS);
    }
  }

  /** A lease is nearly always free, so it is read only when the first write fails. */
  private async take(key: Key, holder: Holder, expiresAtMs: number): Promise<Lease | undefined> {
    const { items, clock } = this;
    const fresh = await items.put(key, holder, undefined, expiresAtMs);
    if (fresh) return this.leaseOf(fresh, expiresAtMs);
    const item = await items.table.get(key.pk, key.sk);
    const earlier = item && lapsed(item, clock.nowMs());
    if (earlier === 'held') return undefined;
    const held = await items.put(key, holder, earlier, expiresAtMs);
    return held && { ...this.leaseOf(held, expiresAtMs), abandonedBy: readable(earlier)?.value };
  }

  private leaseOf(held: Stored<Holder>, expiresAtMs: number): Lease {
    const { table } = this.items;
    const { pk, sk, version, value } = held;
    return {
      isHeld: async () => {
        const item = await table.get(pk, sk);
        if (item?.version === version) return true;
        const found = item && lapsed(item, this.clock.nowMs());
        if (found instanceof UnreadableItem) throw found;
        return false;
      },
      // The version stays, so that the holder still knows it after a lost reply.
      markPhase: async (phase) => {
        const body = JSON.stringify({ ...value, phase });
        const item = { pk, sk, schemaVersion: SCHEMA_VERSION, version, expiresAtMs, body };
        await table.put(item, { kind: 'version', version }).catch(() => false);
      },
      release: async () => void (await table.delete(pk, sk, version).catch(() => false)),
    };
  }
}

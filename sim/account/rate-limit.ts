import { SECOND_MS } from '../../lambda/model/time.js';
import type { SimClock } from '../clock.js';
import { AwsError } from './errors.js';

/** A token bucket that holds one second's calls. */
export class RateLimit {
  private tokens: number;
  private filledAtMs: number;

  constructor(
    private readonly clock: SimClock,
    private readonly callsPerSecond: number,
  ) {
    this.tokens = callsPerSecond;
    this.filledAtMs = clock.nowMs();
  }

  /** Throws when the call is over the limit. */
  admit(): void {
    const nowMs = this.clock.nowMs();
    const earned = ((nowMs - this.filledAtMs) / SECOND_MS) * this.callsPerSecond;
    this.tokens = Math.min(this.callsPerSecond, this.tokens + earned);
    this.filledAtMs = nowMs;
    if (this.tokens < 1) throw new AwsError('Throttling', 'Rate exceeded');
    this.tokens--;
  }
}

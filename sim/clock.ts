/** Virtual time, as the embedded cluster and account see it. */
export interface SimClock {
  nowMs(): number;
  schedule(delayMs: number, action: () => void): void;
}

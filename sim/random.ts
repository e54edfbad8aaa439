import { createHash } from 'node:crypto';

const MODULUS = 2 ** 31 - 1;
const MULTIPLIER = 48_271;

/** A Lehmer generator. Each named stream of a seed is independent, so one more draw in one leaves the others alone. */
export class Random {
  private state: number;

  constructor(seed: number, stream: string) {
    const digest = createHash('sha256').update(`${seed}/${stream}`).digest();
    this.state = (digest.readUInt32BE() % (MODULUS - 1)) + 1;
  }

  /** Between 0 and 1, both left out. */
  fraction(): number {
    this.state = (this.state * MULTIPLIER) % MODULUS;
    return this.state / MODULUS;
  }

  /** Both ends included. */
  integer(min: number, max: number): number {
    return min + Math.floor(this.fraction() * (max - min + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(choices: readonly [T, ...T[]]): T;
  pick<T>(choices: readonly T[]): T | undefined;
  pick<T>(choices: readonly T[]): T | undefined {
    return choices[this.integer(0, choices.length - 1)];
  }
}

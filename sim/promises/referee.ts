import type { World } from '../world.js';

export type PromiseId = `P${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11}`;

/** Judges Ebbtide by what happens in the world. */
export class Referee {
  /** Each starts with the promise: `P4: ...`. */
  readonly violations: string[] = [];

  constructor(private readonly world: World) {}

  report(promise: PromiseId, message: string): void {
    this.violations.push(`${promise}: ${message}`);
    this.world.trace.note(`BROKEN ${promise}: ${message}`);
  }
}

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { VirtualClock } from '../virtual-clock.js';
import './with-resolvers.js';

/**
 * aws-local-stepfunctions waits with the global `setTimeout`. Each of its turns runs alone, with that function
 * swapped for one on the virtual clock, so its own Wait, Retry and timeout logic decides how long things take.
 */
export function inVirtualTime(clock: VirtualClock, delayMs: number, turn: () => void): void {
  clock.wake(delayMs, () => {
    const real = { setTimeout, clearTimeout };
    Object.assign(globalThis, {
      setTimeout: (action: () => void, afterMs: number) => {
        const timer = { isCleared: false };
        inVirtualTime(clock, afterMs, () => {
          if (!timer.isCleared) action();
        });
        return timer;
      },
      clearTimeout: (timer?: { isCleared: boolean }) => {
        if (timer) timer.isCleared = true;
      },
    });
    clock.holdFor(nextTurn().then(() => Object.assign(globalThis, real)));
    turn();
  });
}

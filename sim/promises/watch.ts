import type { SimInstance } from '../account/types.js';
import type { Call } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import type { Bill } from './bill.js';
import type { Deadlines } from './deadlines.js';
import type { History } from './history.js';

export type PromiseId = `P${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11 | 12 | 13 | 14 | 15}`;

/** What every check works with. */
export interface Watch {
  readonly world: WorldView;
  readonly history: History;
  readonly deadlines: Deadlines;
  readonly bill: Bill;
  readonly report: (promise: PromiseId, message: string) => void;
}

/** Runs `check` just before each request of this operation takes effect. */
export function beforeCall({ gate }: WorldView, operation: string, check: (call: Call) => void): void {
  gate.observe({
    arriving(call) {
      if (call.operation === operation) check(call);
    },
  });
}

/** Runs `check` when a terminate call takes an instance out of service. */
export function onTermination({ account, gate }: WorldView, check: (instance: SimInstance, call: Call) => void): void {
  account.on('instance-chosen', (instance, cause) => {
    if (cause === 'terminate-call' && gate.current) check(instance, gate.current);
  });
}

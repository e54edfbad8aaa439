import type { Call, Fault } from './runtime/call.js';
import type { Gate } from './runtime/gate.js';

/** An operation's name, such as `SetDesiredCapacity` or `patch nodes`, or a predicate. */
export type CallMatch = string | ((call: Call) => boolean);

export interface Injection {
  /** How many calls have met the fault. */
  readonly hits: number;
  stop(): void;
}

export interface HeldCall {
  readonly isHeld: boolean;
  release(): void;
}

function matches(match: CallMatch, call: Call): boolean {
  return typeof match === 'string' ? call.operation === match : match(call);
}

/** Faults aimed at chosen calls. */
export class Faults {
  constructor(private readonly gate: Gate) {}

  once(match: CallMatch, fault: Fault): Injection {
    return this.repeat(match, fault, 1);
  }

  repeat(match: CallMatch, fault: Fault, times = Infinity): Injection {
    const injection = {
      hits: 0,
      stop: this.gate.intercept((call) => {
        if (!matches(match, call)) return undefined;
        if (++injection.hits >= times) injection.stop();
        return fault;
      }),
    };
    return injection;
  }

  /** Keeps the next matching request in the network until it is released. */
  hold(match: CallMatch): HeldCall {
    const held = {
      isHeld: false,
      release: (): void => {
        injection.stop();
      },
    };
    const injection = this.once(match, {
      hold: (deliver) => {
        held.isHeld = true;
        held.release = () => {
          if (held.isHeld) deliver();
          held.isHeld = false;
        };
      },
    });
    return held;
  }
}

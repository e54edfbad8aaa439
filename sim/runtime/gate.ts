import { SECOND_MS } from '../../lambda/model/time.js';
import type { Random } from '../random.js';
import type { VirtualClock } from '../virtual-clock.js';
import type { Call, Caller, Exchange, Fault, Outcome, Refusal } from './call.js';

export type Interceptor = (call: Call) => Fault | undefined;

export interface Observer {
  /** Just before a request takes effect. */
  arriving?(call: Call): void;
  /** A request is stalled or held on its way. */
  delayed?(call: Call, fault: Fault): void;
  finished?(call: Call, outcome: Outcome, fault: Fault | undefined): void;
}

const LEAST_LATENCY_MS: Readonly<Record<string, number>> = { dynamodb: 4, kubernetes: 10, autoscaling: 80, ec2: 80 };
const OTHER_LATENCY_MS = 30;
const CLIENT_TIMEOUT_MS = 5 * SECOND_MS;
const REFUSALS: readonly unknown[] = ['throttle', 'server-error', 'conflict', 'expired'] satisfies Refusal[];

type Result<T> = { readonly value: T } | { readonly error: unknown };

interface Passage<T> {
  readonly caller: Caller;
  readonly call: Call;
  readonly exchange: Exchange<T>;
  readonly reply: (result: Result<T>) => void;
}

/** Every external call passes here: it takes virtual time, is observed, and may meet a fault. */
export class Gate {
  /** The call that is taking effect, so that a change in the world can be put down to it. */
  current: Call | undefined;
  private readonly interceptors = new Set<Interceptor>();
  private readonly observers: Observer[] = [];

  constructor(
    private readonly clock: VirtualClock,
    private readonly random: Random,
  ) {}

  /** The first interceptor to name a fault decides. Returns the way to remove this one. */
  intercept(interceptor: Interceptor): () => void {
    this.interceptors.add(interceptor);
    return () => this.interceptors.delete(interceptor);
  }

  observe(observer: Observer): void {
    this.observers.push(observer);
  }

  async pass<T>(caller: Caller, exchange: Exchange<T>): Promise<T> {
    const result = await new Promise<Result<T>>((resolve) => {
      caller.whenAwake((run) => {
        const { service, operation, subject, input, isWrite } = exchange;
        const call = { run, service, operation, subject, input, isWrite };
        const reply = (heard: Result<T>): void => {
          caller.whenAwake(() => {
            resolve(heard);
          });
        };
        const latencyMs = (LEAST_LATENCY_MS[service] ?? OTHER_LATENCY_MS) * (1 + this.random.fraction());
        this.clock.wake(latencyMs, () => {
          if (!caller.isDead) this.meet({ caller, call, exchange, reply }, this.faultFor(call));
        });
      });
    });
    if ('error' in result) throw result.error;
    return result.value;
  }

  private faultFor(call: Call): Fault | undefined {
    for (const interceptor of this.interceptors) {
      const fault = interceptor(call);
      if (fault !== undefined) return fault;
    }
    return undefined;
  }

  private meet<T>(passage: Passage<T>, fault: Fault | undefined): void {
    if (typeof fault === 'object') {
      for (const observer of this.observers) observer.delayed?.(passage.call, fault);
      if ('hold' in fault)
        fault.hold(() => {
          this.deliverLater(passage, 0);
        });
      else this.deliverLater(passage, fault.stallMs);
    } else if (fault === 'crash-before' || fault === 'lost-request' || REFUSALS.includes(fault)) {
      this.finish(passage, undefined, fault);
    } else {
      this.perform(passage, fault);
    }
  }

  private deliverLater<T>(passage: Passage<T>, delayMs: number): void {
    this.clock.wake(delayMs, () => {
      if (!passage.caller.isDead) this.perform(passage, undefined);
    });
  }

  private perform<T>(passage: Passage<T>, fault: Fault | undefined): void {
    for (const observer of this.observers) observer.arriving?.(passage.call);
    this.current = passage.call;
    const result = attempt(() => passage.exchange.perform());
    this.current = undefined;
    if ('error' in result || !(result.value instanceof Promise)) {
      this.finish(passage, result as Result<T>, fault);
      return;
    }
    const settled = result.value.then(
      (value) => ({ value }),
      (error: unknown) => ({ error }),
    );
    this.clock.holdFor(
      settled.then((late) => {
        this.finish(passage, late, fault);
      }),
    );
  }

  private finish<T>(passage: Passage<T>, result: Result<T> | undefined, fault: Fault | undefined): void {
    const answer = result && 'value' in result ? result.value : undefined;
    const outcome = { answer, isHeard: fault === undefined && answer !== undefined };
    for (const observer of this.observers) observer.finished?.(passage.call, outcome, fault);
    if (fault === 'crash-before' || fault === 'crash-after') {
      passage.caller.crash();
    } else if (fault === 'resent') {
      this.deliverLater(passage, CLIENT_TIMEOUT_MS);
    } else if (fault === 'lost-request' || fault === 'lost-reply') {
      const error = Object.assign(new Error('No reply came in time'), { name: 'TimeoutError' });
      this.clock.wake(CLIENT_TIMEOUT_MS, () => {
        passage.reply({ error });
      });
    } else {
      passage.reply(result ?? attempt(() => passage.exchange.refuse(fault as Refusal)));
    }
  }
}

function attempt<T>(action: () => T): Result<T> {
  try {
    return { value: action() };
  } catch (error) {
    return { error };
  }
}

import type { Invocation } from '../../lambda/ports/ports.js';
import type { VirtualClock } from '../virtual-clock.js';
import type { Caller, Run } from './call.js';
import { hasFailedMessages } from './queue-poller.js';

export type Handler = (event: unknown, invocation: Invocation) => Promise<unknown>;

const INVOKE_DELAY_MS = 20;

/** Warm until it crashes or times out. Between invocations it is frozen: work left behind resumes with the next. */
class Container implements Caller {
  isDead = false;
  private readonly handler: Handler;
  private readonly frozen: ((run: Run) => void)[] = [];
  private active: { readonly run: Run; readonly onEnd: (output: unknown) => void } | undefined;

  constructor(
    initialize: (caller: Caller) => Handler,
    readonly version: number,
  ) {
    this.handler = initialize(this);
  }

  whenAwake(action: (run: Run) => void): void {
    if (this.active) action(this.active.run);
    else if (!this.isDead) this.frozen.push(action);
  }

  crash(): void {
    this.isDead = true;
    if (this.active) this.end(this.active.run, 'crashed');
  }

  serve(run: Run, invocation: Invocation, onEnd: (output: unknown) => void): void {
    this.active = { run, onEnd };
    for (const action of this.frozen.splice(0)) action(run);
    this.handler(run.event, invocation).then(
      (output) => {
        this.end(run, hasFailedMessages(output) ? 'failed-message' : 'returned', output);
      },
      (error: unknown) => {
        run.error = error;
        this.end(run, 'threw');
      },
    );
  }

  end(run: Run, ending: NonNullable<Run['ending']>, output?: unknown): void {
    if (this.active?.run !== run) return;
    const { onEnd } = this.active;
    this.active = undefined;
    this.isDead ||= ending === 'timed-out';
    run.ending = ending;
    onEnd(output);
  }
}

export interface RunListener {
  started?(run: Run): void;
  ended?(run: Run): void;
}

/** A Lambda function: as many containers as there are invocations at once. */
export class LambdaFunction {
  readonly listeners: RunListener[] = [];
  private readonly idle: Container[] = [];
  private runCount = 0;
  private version = 0;

  constructor(
    private readonly clock: VirtualClock,
    private readonly kind: Run['kind'],
    private readonly timeoutMs: number,
    private readonly initialize: (caller: Caller) => Handler,
  ) {}

  invoke(event: unknown, onEnd?: (run: Run, output: unknown) => void): void {
    this.clock.wake(INVOKE_DELAY_MS, () => {
      const container = this.takeContainer();
      const startedAtMs = this.clock.nowMs();
      const run: Run = { id: `${this.kind}-${++this.runCount}`, kind: this.kind, event, startedAtMs };
      for (const listener of this.listeners) listener.started?.(run);
      this.clock.schedule(this.timeoutMs, () => {
        container.end(run, 'timed-out');
      });
      const getRemainingTimeInMillis = (): number => startedAtMs + this.timeoutMs - this.clock.nowMs();
      container.serve(run, { awsRequestId: run.id, getRemainingTimeInMillis }, (output) => {
        this.idle.push(container);
        for (const listener of this.listeners) listener.ended?.(run);
        onEnd?.(run, output);
      });
    });
  }

  /** As after a deploy: running invocations finish, and every later one starts cold. */
  replaceContainers(): void {
    this.version++;
  }

  private takeContainer(): Container {
    for (let warm = this.idle.pop(); warm; warm = this.idle.pop()) {
      if (!warm.isDead && warm.version === this.version) return warm;
    }
    return new Container(this.initialize, this.version);
  }
}

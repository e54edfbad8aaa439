/** The input of a drain's execution, and of each of its steps. */
export interface DrainInput {
  readonly instanceId: string;
  readonly removalId: string;
  readonly generation: number;
  readonly stepCount: number;
}

export interface ExecutionsPort {
  /** Returns `closed` when an execution of that name has already ended. Starting one that still runs is harmless. */
  start(name: string, input: DrainInput): Promise<'running' | 'closed'>;
}

export interface Tick {
  readonly dueAtMs: number;
}

export interface TickQueuePort {
  /** Each message's body is its tick, as JSON. */
  send(ticks: readonly { readonly tick: Tick; readonly delaySeconds: number }[]): Promise<void>;
}

export interface Notification {
  readonly title: string;
  readonly lines: readonly string[];
}

export interface NotifierPort {
  publish(notification: Notification): Promise<void>;
}

export interface Clock {
  nowMs(): number;
  sleep(durationMs: number): Promise<void>;
}

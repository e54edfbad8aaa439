/** One invocation of a function, or one command of an operator. */
export interface Run {
  readonly id: string;
  readonly kind: 'iteration' | 'drain' | 'operator';
  readonly event: unknown;
  readonly startedAtMs: number;
  /** `failed-message` is a return with a partial batch response. */
  ending?: 'returned' | 'failed-message' | 'threw' | 'crashed' | 'timed-out';
  error?: unknown;
}

/** One request to anything outside the function. */
export interface Call {
  readonly run: Run;
  /** `kubernetes`, or AWS's own name: `autoscaling`, `dynamodb`, `states`... */
  readonly service: string;
  /** AWS's own name, or a verb and a resource: `list pods`, `patch nodes`, `evict pods`. */
  readonly operation: string;
  /** What it is about, in a few words: a path, a key, a group. */
  readonly subject: string;
  readonly input: unknown;
  readonly isWrite: boolean;
}

/** The service turns the request away, with no effect. `conflict` is Kubernetes's 409 and `expired` its 410. */
export type Refusal = 'throttle' | 'server-error' | 'conflict' | 'expired';

export type Fault =
  | Refusal
  | 'crash-before'
  | 'crash-after'
  | 'lost-request'
  | 'lost-reply'
  /** The reply is lost and the SDK sends the request again. */
  | 'resent'
  | { readonly stallMs: number }
  /** The request waits in the network until it is released. */
  | { readonly hold: (release: () => void) => void };

export interface Outcome {
  /** Undefined when the request did not arrive, or the service threw. */
  readonly answer: unknown;
  /** The caller got that answer. */
  readonly isHeard: boolean;
}

export interface Exchange<T> extends Omit<Call, 'run'> {
  perform(): T | Promise<T>;
  /** Returns or throws the refusal, in the service's own shape. */
  refuse(refusal: Refusal): T;
}

/** A Lambda container, as the gate sees it. */
export interface Caller {
  /** Runs `action` now, or on thawing if the container is frozen, or never if it is dead. */
  whenAwake(action: (run: Run) => void): void;
  readonly isDead: boolean;
  crash(): void;
}

export function describeCall({ run, operation, subject }: Call): string {
  return `${run.id} ${operation} ${subject}`;
}

/** Our functions may return one or throw it. It is an Error so that the library's `&&` and `||` can absorb it. */
export class Failure extends Error {
  constructor(
    readonly kind: 'error' | 'unmodelled',
    message: string,
  ) {
    // Capturing a stack would take longer than most selectors do.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function error(message: string): Failure {
  return new Failure('error', message);
}

export function unmodelled(message: string): Failure {
  return new Failure('unmodelled', message);
}

/** Whether a text could be parsed. Text that is not modelled leaves that unknown. */
export function isParsed(result: unknown): boolean | Failure {
  return result instanceof Failure ? result.kind === 'unmodelled' && result : true;
}

/** Shortens a tenant's text for a message, and keeps it on one line. */
export function excerpt(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}...` : text).slice(1, -1);
}

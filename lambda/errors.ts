export function hasErrorName(error: unknown, name: RegExp): error is Error {
  return error instanceof Error && name.test(error.name);
}

/** Named as Auto Scaling names its own. */
export class Throttling extends Error {
  override readonly name = 'Throttling';
}

/** AWS turned the call away, so it did nothing. */
export function isThrottling(error: unknown): boolean {
  return hasErrorName(error, /^Throttling/);
}

export function describeError(error: unknown): string {
  // A connection that failed on each of a host's addresses has no message of its own.
  if (error instanceof AggregateError && error.message === '') return describeError(error.errors[0]);
  return error instanceof Error ? `${error.name}: ${error.message}` : String(error);
}

/** A sentence that names the call, since the SDK's errors do not. */
export function failureOf(operation: string, error: unknown): string {
  return `${operation} failed: ${describeError(error).replace(/\.$/, '')}.`;
}

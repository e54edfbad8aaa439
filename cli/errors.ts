export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A connection refused on both IPv4 and IPv6 has no message of its own.
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error.message;
}

/** Runs `work`, and prefixes the message of any error with `subject`. */
export async function explaining<T>(subject: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new Error(`${subject}: ${messageOf(error)}`, { cause: error });
  }
}

/** The command line is wrong, as opposed to the files, the cluster or the account. */
export class UsageError extends Error {}

/** The user pressed Ctrl-C. The message says what goes on regardless. */
export class Interrupted extends Error {}

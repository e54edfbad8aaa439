export function hasErrorName(error: unknown, name: RegExp): error is Error {
  return error instanceof Error && name.test(error.name);
}

export function describeError(error: unknown): string {
  return error instanceof Error ? `${error.name}: ${error.message}` : String(error);
}

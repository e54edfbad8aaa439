/** Shaped like the SDK's service exceptions, so that it can be thrown straight through a client. */
export class AwsError extends Error {
  readonly $fault: 'client' | 'server';
  readonly $metadata: { readonly httpStatusCode: number };

  constructor(name: string, message: string, httpStatusCode = 400) {
    super(message);
    this.name = name;
    this.$fault = httpStatusCode < 500 ? 'client' : 'server';
    this.$metadata = { httpStatusCode };
  }
}

export function validationError(message: string): AwsError {
  return new AwsError('ValidationError', message);
}

import type { KubernetesReply, KubernetesRequest } from './transport.js';

const MAX_MESSAGE_LENGTH = 500;

export class KubernetesError extends Error {
  override readonly name = 'KubernetesError';

  /** `status` is undefined when no reply came. */
  constructor(
    request: KubernetesRequest,
    readonly status: number | undefined,
    detail: string,
    readonly retryAfterMs?: number,
  ) {
    const outcome = status === undefined ? 'got no reply' : `was answered ${String(status)}`;
    super(`Kubernetes ${request.method} ${request.path.replace(/\?.*/, '')} ${outcome}: ${detail}`);
  }
}

export function isSuccess({ status }: KubernetesReply): boolean {
  return status >= 200 && status < 300;
}

export function isTransient(status: number | undefined): boolean {
  return status === undefined || status === 429 || status >= 500;
}

/** The server did nothing and said when to come back, so even a write may be repeated then. */
export function isDeferred({ status, retryAfterMs }: Partial<KubernetesReply>): boolean {
  return retryAfterMs !== undefined && (status === 429 || status === 503);
}

export function messageOf({ body }: KubernetesReply): string {
  const message = typeof body === 'string' ? body : (body as { message?: string } | undefined)?.message;
  return (message ?? 'no message').trim().slice(0, MAX_MESSAGE_LENGTH);
}

export function describeFailure(error: unknown): string {
  // A name with several addresses fails as an AggregateError, whose own message is empty.
  if (error instanceof AggregateError) return error.errors.map(describeFailure).join('; ');
  return error instanceof Error ? error.message : String(error);
}

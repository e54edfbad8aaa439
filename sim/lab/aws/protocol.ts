import type { AwsError } from '../../account/errors.js';
import type { HttpReply } from '../loopback.js';

export interface WireRequest {
  readonly path: string;
  /** The `X-Amz-Target` header. */
  readonly target: string;
  readonly body: string;
}

/** The server's side of one of AWS's wire formats. Inputs and outputs have the SDK's shapes. */
export interface Protocol {
  read(request: WireRequest): { readonly operation: string; readonly input: object };
  reply(operation: string, output: object): HttpReply;
  fail(error: AwsError): HttpReply;
}

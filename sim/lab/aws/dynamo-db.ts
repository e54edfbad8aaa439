import { AwsError } from '../../account/errors.js';
import { REGION } from '../../account/types.js';
import { startDynamo } from '../../dynamo.js';

export interface DynamoDb {
  call(operation: string, input: object): Promise<object>;
  stop(): Promise<void>;
}

/** dynalite requires a well-formed signature, but never verifies it. */
const SIGNATURE = {
  authorization: `AWS4-HMAC-SHA256 Credential=lab/20260101/${REGION}/dynamodb/aws4_request, SignedHeaders=host, Signature=0`,
  'x-amz-date': '20260101T000000Z',
};

/** dynalite, with inputs and outputs as they are on the wire. */
export async function startDynamoDb(): Promise<DynamoDb> {
  const server = await startDynamo();
  return {
    async call(operation, input): Promise<object> {
      const target = `DynamoDB_20120810.${operation}`;
      const headers = { ...SIGNATURE, 'content-type': 'application/x-amz-json-1.0', 'x-amz-target': target };
      const response = await fetch(server.endpoint, { method: 'POST', headers, body: JSON.stringify(input) });
      const reply = (await response.json()) as { __type?: string; message?: string };
      if (response.ok) return reply;
      throw new AwsError(reply.__type?.split('#').at(-1) ?? '', reply.message ?? '', response.status);
    },
    stop: () => server.close(),
  };
}

import type { MiddlewareStack } from '@smithy/types';
import { createAwsClients, type AwsClients } from '../../lambda/aws/clients.js';
import { REGION } from './types.js';

/** `service` is the name that IAM and request signatures use. */
export type Responder = (service: string, operation: string, input: object) => Promise<object>;

const SERVICES: Readonly<Record<keyof AwsClients, string>> = {
  autoScaling: 'autoscaling',
  autoScalingOnce: 'autoscaling',
  ec2: 'ec2',
  eks: 'eks',
  pricing: 'pricing',
  dynamoDb: 'dynamodb',
  sfn: 'states',
  sqs: 'sqs',
  sns: 'sns',
};

/** Responds before the client serializes, signs or retries, so one call of `respond` is one attempt. */
export function attach(client: { readonly middlewareStack: unknown }, service: string, respond: Responder): void {
  (client.middlewareStack as MiddlewareStack<object, object>).add(
    (_next, { commandName = '' }) =>
      async ({ input }) => {
        // Paginators reuse their input, and a responder may look at it later.
        const output = await respond(service, commandName.replace(/Command$/, ''), { ...input });
        return { output: { ...output, $metadata: {} }, response: undefined };
      },
    { step: 'initialize', priority: 'high' },
  );
}

/** The production clients, with no network behind them. */
export function attachedClients(respond: Responder): AwsClients {
  const clients = createAwsClients({
    region: REGION,
    endpoint: 'http://127.0.0.1:1',
    credentials: { accessKeyId: 'embedded', secretAccessKey: 'embedded' },
  });
  for (const [name, service] of Object.entries(SERVICES)) attach(clients[name as keyof AwsClients], service, respond);
  return clients;
}

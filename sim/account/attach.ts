import type { StaticOperationSchema } from '@smithy/types';
import { createAwsClients, type AwsClients } from '../../lambda/aws/clients.js';
import { REGION } from './types.js';

/** `service` is the name that IAM and request signatures use. */
export type Responder = (service: string, operation: string, input: object) => Promise<object>;

interface Command {
  readonly schema: StaticOperationSchema;
  readonly input: object;
}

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

/** Made once, since making them took longer than a short simulation. They never send. */
let prototypes: AwsClients | undefined;

/** Responds in place of the SDK's middleware, which would retry, so one call of `respond` is one attempt. */
function attached(prototype: object, service: string, respond: Responder): object {
  const send = async ({ schema: [, , operation], input }: Command): Promise<object> => {
    // Paginators reuse their input, and a responder may look at it later.
    const output = await respond(service, operation, { ...input });
    return { ...output, $metadata: {} };
  };
  // Paginators take only an instance of the real client's class.
  return Object.create(prototype, { send: { value: send } }) as object;
}

/** The production clients, with no network behind them. */
export function attachedClients(respond: Responder): AwsClients {
  const clients = (prototypes ??= createAwsClients({
    region: REGION,
    endpoint: 'http://127.0.0.1:1',
    credentials: { accessKeyId: 'embedded', secretAccessKey: 'embedded' },
  }));
  const names = Object.keys(SERVICES) as (keyof AwsClients)[];
  const entries = names.map((name) => [name, attached(clients[name], SERVICES[name], respond)]);
  return Object.fromEntries(entries) as AwsClients;
}

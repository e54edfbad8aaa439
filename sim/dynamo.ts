import { once } from 'node:events';
import type { Server } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { CreateTableCommand, DynamoDBClient, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { createDynamoTable } from '../lambda/aws/dynamo-table.js';
import type { TablePort } from '../lambda/ports/table.js';
import { REGION } from './account/types.js';

export interface LocalDynamo {
  readonly endpoint: string;
  /** The production adapter, on an empty table. */
  readonly table: TablePort;
  close(): Promise<void>;
}

type Dynalite = (options: { createTableMs: number }) => Server;

/** dynalite, in memory and on loopback. */
export async function startDynamo(tableName = 'ebbtide'): Promise<LocalDynamo> {
  const dynalite = createRequire(import.meta.url)('dynalite') as Dynalite;
  const server = dynalite({ createTableMs: 0 }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const credentials = { accessKeyId: 'embedded', secretAccessKey: 'embedded' };
  const client = new DynamoDBClient({ endpoint, region: REGION, credentials, cacheMiddleware: true });
  await client.send(
    new CreateTableCommand({
      TableName: tableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: ['pk', 'sk'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: [
        { AttributeName: 'pk', KeyType: 'HASH' },
        { AttributeName: 'sk', KeyType: 'RANGE' },
      ],
    }),
  );
  await waitUntilTableExists({ client, minDelay: 0.01, maxDelay: 0.1, maxWaitTime: 30 }, { TableName: tableName });
  return {
    endpoint,
    table: createDynamoTable(client, tableName),
    async close() {
      client.destroy();
      await promisify(server.close.bind(server))();
    },
  };
}

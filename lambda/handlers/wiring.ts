import { setTimeout } from 'node:timers/promises';
import { createAccountPort } from '../aws/account-adapter.js';
import type { AwsClients } from '../aws/clients.js';
import { createDynamoTable } from '../aws/dynamo-table.js';
import { createNotifierPort } from '../aws/notifier.js';
import type { Deployment } from '../config/deployment.js';
import type { Settings } from '../config/settings.js';
import { createClusterPort } from '../kubernetes/cluster-adapter.js';
import { connectFromLambda } from '../kubernetes/connect.js';
import type { DrainPorts } from '../ports/ports.js';
import type { Clock } from '../ports/services.js';
import { createPowertoolsSink } from '../reporting/powertools-sink.js';

const clock: Clock = { nowMs: Date.now, sleep: setTimeout };

export function createDrainPorts(clients: AwsClients, settings: Settings, deployment: Deployment): DrainPorts {
  const { tableName, topicArn } = deployment;
  return {
    clock,
    cluster: createClusterPort(connectFromLambda(settings, deployment), settings, clock),
    account: createAccountPort(clients, settings, clock),
    table: createDynamoTable(clients.dynamoDb, tableName),
    sink: createPowertoolsSink(settings.clusterName),
    notifier: topicArn === undefined ? undefined : createNotifierPort(clients.sns, topicArn),
  };
}

import { RemovalPolicy, Validations } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { Construct } from 'constructs';
import { tableNameOf } from '../lambda/config/deployment.js';

/** A change to the table's id, name or keys would replace it and lose the running drains. A test pins them. */
export function createTable(scope: Construct, clusterName: string): Table {
  const table = new Table(scope, 'Table', {
    tableName: tableNameOf(clusterName),
    partitionKey: { name: 'pk', type: AttributeType.STRING },
    sortKey: { name: 'sk', type: AttributeType.STRING },
    billingMode: BillingMode.PAY_PER_REQUEST,
    // A table left behind would block the next deployment, and `ebbtide release` works without it.
    removalPolicy: RemovalPolicy.DESTROY,
  });
  Validations.of(table).acknowledge({
    id: 'AwsSolutions-DDB3',
    reason: 'The table holds locks, timers and drains under way. An older copy would be wrong, and must not return.',
  });
  return table;
}

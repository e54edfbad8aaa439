import {
  DeleteItemCommand,
  GetItemCommand,
  PutItemCommand,
  paginateQuery,
  type AttributeValue,
  type DynamoDBClient,
} from '@aws-sdk/client-dynamodb';
import { hasErrorName } from '../errors.js';
import type { Condition, Item, TablePort } from '../ports/table.js';
import { allPages } from './batches.js';

type Attributes = Record<string, AttributeValue>;

function attributesOf({ pk, sk, schemaVersion, version, expiresAtMs, body }: Item): Attributes {
  return {
    ...keyOf(pk, sk),
    schemaVersion: { N: String(schemaVersion) },
    version: { S: version },
    body: { S: body },
    ...(expiresAtMs !== undefined && { expiresAtMs: { N: String(expiresAtMs) } }),
  };
}

/** A broken item, or one of a newer schema, may lack any attribute. It is still returned, for the store to judge. */
function itemOf({ pk, sk, schemaVersion, version, expiresAtMs, body }: Attributes): Item {
  return {
    pk: pk?.S ?? '',
    sk: sk?.S ?? '',
    schemaVersion: Number(schemaVersion?.N),
    version: version?.S ?? '',
    body: body?.S ?? '',
    ...(expiresAtMs && { expiresAtMs: Number(expiresAtMs.N) }),
  };
}

function keyOf(pk: string, sk: string): Attributes {
  return { pk: { S: pk }, sk: { S: sk } };
}

function clauseOf(condition: Condition): { expression: string; values?: Attributes } {
  if (condition.kind === 'absent') return { expression: 'attribute_not_exists(pk)' };
  const expected = { ':expected': { S: condition.version } };
  if (condition.version !== '') return { expression: 'version = :expected', values: expected };
  // A broken item may have no version, or one that is no string. Both are read as empty.
  return {
    expression: 'attribute_exists(pk) AND (version = :expected OR NOT attribute_type(version, :string))',
    values: { ...expected, ':string': { S: 'S' } },
  };
}

async function conditionHeld(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (hasErrorName(error, /^ConditionalCheckFailedException$/)) return false;
    throw error;
  }
}

export function createDynamoTable(client: DynamoDBClient, TableName: string): TablePort {
  return {
    async get(pk, sk) {
      const { Item } = await client.send(new GetItemCommand({ TableName, Key: keyOf(pk, sk), ConsistentRead: true }));
      return Item && itemOf(Item);
    },

    query(pk) {
      const partition = { KeyConditionExpression: 'pk = :pk', ExpressionAttributeValues: { ':pk': { S: pk } } };
      const pages = paginateQuery({ client }, { TableName, ConsistentRead: true, ...partition });
      return allPages(pages, (page) => page.Items?.map(itemOf));
    },

    put(item, condition) {
      const { expression, values } = clauseOf(condition);
      const command = new PutItemCommand({
        TableName,
        Item: attributesOf(item),
        ConditionExpression: `${expression} OR version = :own`,
        ExpressionAttributeValues: { ...values, ':own': { S: item.version } },
      });
      return conditionHeld(client.send(command));
    },

    delete(pk, sk, version) {
      const { expression, values } = clauseOf({ kind: 'version', version });
      const command = new DeleteItemCommand({
        TableName,
        Key: keyOf(pk, sk),
        ConditionExpression: expression,
        ExpressionAttributeValues: values,
      });
      return conditionHeld(client.send(command));
    },
  };
}

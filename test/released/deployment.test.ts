import { expect, it } from 'vitest';
import { parseFlags } from '../../lambda/config/flags.js';
import { synthesize } from '../infra/support.js';
import { released } from './fixtures.js';

const { template } = synthesize();

it('keeps the logical ids of 0.1.0, since CloudFormation replaces a resource whose id changes', () => {
  const resources = Object.entries<any>(template.toJSON().Resources);
  expect(Object.fromEntries(resources.map(([id, { Type }]) => [id, Type]))).toMatchObject(released('logical-ids.json'));
});

it("keeps the table's name and keys, since a change of either replaces the table", () => {
  const { TableName, KeySchema, AttributeDefinitions } = template.toJSON().Resources.EbbtideTable74778C0B.Properties;
  expect(TableName).toBe('ebbtide-demo');
  expect(KeySchema).toEqual([
    { AttributeName: 'pk', KeyType: 'HASH' },
    { AttributeName: 'sk', KeyType: 'RANGE' },
  ]);
  expect(AttributeDefinitions).toEqual(
    expect.arrayContaining([
      { AttributeName: 'pk', AttributeType: 'S' },
      { AttributeName: 'sk', AttributeType: 'S' },
    ]),
  );
});

it.each<string>(released('flags.json'))('takes %s as 0.1.0 did', (flag) => {
  expect(parseFlags([flag]).notices).toEqual([]);
});

import { expect, it } from 'vitest';
import { isAllowed, type Statement } from '../../sim/lab/aws/policy.js';

const ALLOW: Statement = { Effect: 'Allow', Action: ['s:Get*', 's:Put'], Resource: '*' };
const REQUEST = { action: 's:GetItem', resource: 'arn:table/a' };

it('allows only what a statement allows and none denies', () => {
  expect(isAllowed([ALLOW], REQUEST)).toBe(true);
  expect(isAllowed([], REQUEST)).toBe(false);
  expect(isAllowed([ALLOW], { ...REQUEST, action: 's:PutItem' })).toBe(false);
  expect(isAllowed([ALLOW, { ...ALLOW, Effect: 'Deny' }], REQUEST)).toBe(false);
});

it.each([
  ['arn:table/?', 'arn:table/a', true],
  ['arn:table/a', 'arn:table/ab', false],
  ['arn:table/a.b', 'arn:table/a-b', false],
  ['arn:table/${*}', 'arn:table/a', false],
  ['arn:table/${*}', 'arn:table/*', true],
  ['arn:table/*', '*', false],
])('matches the pattern %s against %s: %s', (Resource, resource, expected) => {
  expect(isAllowed([{ ...ALLOW, Resource }], { ...REQUEST, resource })).toBe(expected);
});

it.each([
  ['StringEquals', 'owned', 'owned', true],
  ['StringEquals', 'owned', 'Owned', false],
  ['StringEquals', 'owned', undefined, false],
  ['StringNotEqualsIgnoreCase', 'false', 'FALSE', false],
  ['StringNotEqualsIgnoreCase', 'false', 'true', true],
  ['StringNotEqualsIgnoreCase', 'false', undefined, true],
  ['Null', 'false', '', true],
  ['Null', 'false', undefined, false],
])('evaluates %s %s on a tag valued %s: %s', (operator, wanted, value, expected) => {
  const statement = { ...ALLOW, Condition: { [operator]: { 'aws:ResourceTag/k': wanted } } };
  const context = value === undefined ? undefined : { 'aws:ResourceTag/k': value };
  expect(isAllowed([statement], { ...REQUEST, context })).toBe(expected);
});

it('refuses to judge an operator that it does not know', () => {
  expect(() => isAllowed([{ ...ALLOW, Condition: { IpAddress: {} } }], REQUEST)).toThrow('IpAddress');
});

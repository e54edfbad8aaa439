import type { Item, TablePort } from '../../lambda/ports/table.js';
import type { Responder } from '../account/attach.js';
import { AwsError } from '../account/errors.js';
import type { Caller, Refusal } from './call.js';
import type { Gate } from './gate.js';
import type { TableBackend } from './memory-table.js';

export type AwsBackend = (service: string, operation: string, input: object) => object;

const SUBJECT_FIELDS = [
  'AutoScalingGroupName',
  'AutoScalingGroupNames',
  'DesiredCapacity',
  'InstanceId',
  'InstanceIds',
  'ShouldDecrementDesiredCapacity',
  'ProtectedFromScaleIn',
  'name',
];

function refuse(refusal: Refusal): never {
  if (refusal === 'throttle') throw new AwsError('Throttling', 'Rate exceeded');
  throw new AwsError('InternalFailure', 'An internal error occurred', 500);
}

export function gatedResponder(gate: Gate, caller: Caller, backend: AwsBackend): Responder {
  return (service, operation, input) =>
    gate.pass(caller, {
      service,
      operation,
      subject: SUBJECT_FIELDS.flatMap((field) => (input as Record<string, string | undefined>)[field] ?? []).join(' '),
      input,
      isWrite: !/^(Describe|Get|List)/.test(operation),
      perform: () => backend(service, operation, input),
      refuse,
    });
}

export function gatedTable(gate: Gate, caller: Caller, table: TableBackend): TablePort {
  const pass = <T>(operation: string, key: Partial<Item>, perform: () => T | Promise<T>): Promise<T> => {
    const subject = key.sk === undefined ? (key.pk ?? '') : `${key.pk ?? ''}/${key.sk}`;
    const isWrite = operation === 'PutItem' || operation === 'DeleteItem';
    return gate.pass(caller, { service: 'dynamodb', operation, subject, input: key, isWrite, perform, refuse });
  };
  return {
    get: (pk, sk) => pass('GetItem', { pk, sk }, () => table.get(pk, sk)),
    query: (pk) => pass('Query', { pk }, () => table.query(pk)),
    put: (item, condition) => pass('PutItem', item, () => table.put(item, condition)),
    delete: (pk, sk, version) => pass('DeleteItem', { pk, sk }, () => table.delete(pk, sk, version)),
  };
}

import type { EmbeddedAccount } from '../../account/account.js';
import { groupArn } from '../../account/events.js';
import { ACCOUNT_ID, REGION } from '../../account/types.js';
import type { AwsCall } from './endpoint.js';
import type { AccessRequest } from './policy.js';

type Input = Partial<Record<string, string>>;

export function arnOf(service: string, resource: string): string {
  return `arn:aws:${service}:${service === 'iam' ? '' : REGION}:${ACCOUNT_ID}:${resource}`;
}

/** What IAM is asked about a call, after AWS's Service Authorization Reference. */
export function accessRequestOf({ service, operation, input }: AwsCall, account: EmbeddedAccount): AccessRequest {
  const action = `${service}:${service === 'sqs' ? operation.replace(/Batch$/, '') : operation}`;
  if (service === 'autoscaling' && !operation.startsWith('Describe')) return { action, ...groupScope(input, account) };
  return { action, resource: resourceOf(service, input) ?? '*' };
}

function groupScope(input: Input, account: EmbeddedAccount): Omit<AccessRequest, 'action'> {
  const group = account.group(input.AutoScalingGroupName ?? account.instance(input.InstanceId ?? '')?.group);
  const tags = Object.entries(group.tags).map(([key, value]) => [`aws:ResourceTag/${key}`, value] as const);
  return { resource: groupArn(group), context: Object.fromEntries(tags) };
}

function resourceOf(service: string, input: Input): string | undefined {
  switch (service) {
    case 'dynamodb':
      return arnOf(service, `table/${input.TableName}`);
    case 'eks':
      return input.nodegroupName === undefined
        ? arnOf(service, `cluster/${input.name}`)
        : arnOf(service, `nodegroup/${input.clusterName}/${input.nodegroupName}/id`);
    case 'sns':
      return input.TopicArn;
    case 'sqs':
      return arnOf(service, input.QueueUrl?.split('/').at(-1) ?? '');
    case 'states':
      return input.stateMachineArn;
    default:
      return undefined;
  }
}

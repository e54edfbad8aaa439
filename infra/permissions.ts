import { Stack, Validations } from 'aws-cdk-lib';
import { Effect, PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import type { Settings } from '../lambda/config/settings.js';
import type { Ebbtide } from './ebbtide.js';
import { groupScopes } from './group-scopes.js';
import type { DeploymentProps } from './props.js';

const SHARED_READS = [
  'autoscaling:DescribeAutoScalingGroups',
  'autoscaling:DescribeScalingActivities',
  'ec2:DescribeInstances',
];

const ITERATION_READS = [
  'autoscaling:DescribeAutoScalingInstances',
  'autoscaling:DescribeInstanceRefreshes',
  'autoscaling:DescribeLaunchConfigurations',
  'autoscaling:DescribeWarmPool',
  'ec2:DescribeImages',
  'ec2:DescribeInstanceTypes',
  'ec2:DescribeLaunchTemplateVersions',
  'ec2:DescribeSpotPriceHistory',
  'ec2:GetInstanceTypesFromInstanceRequirements',
  'pricing:GetProducts',
];

/** Lambda itself needs these, on every resource, to attach a function to a VPC. */
const VPC_ACTIONS = [
  'ec2:AssignPrivateIpAddresses',
  'ec2:CreateNetworkInterface',
  'ec2:DeleteNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:UnassignPrivateIpAddresses',
];

const HOOK_WRITES = ['autoscaling:CompleteLifecycleAction', 'autoscaling:RecordLifecycleActionHeartbeat'];

export function grantPermissions(ebbtide: Ebbtide, settings: Settings, props: DeploymentProps): void {
  for (const role of [ebbtide.role, ebbtide.drainRole]) grantShared(role, ebbtide, props);
  grantIteration(ebbtide, settings, props);
  if (!settings.dryRun) grantChanges(ebbtide, settings);
}

function grantShared(role: Role, ebbtide: Ebbtide, { vpc, topic, kubeconfigSecret }: DeploymentProps): void {
  allow(role, SHARED_READS, '*');
  allow(
    role,
    ['dynamodb:DeleteItem', 'dynamodb:GetItem', 'dynamodb:PutItem', 'dynamodb:Query'],
    ebbtide.table.tableArn,
  );
  ebbtide.logGroup.grantWrite(role);
  topic?.grantPublish(role);
  if (vpc) grantNetworkInterfaces(role);
  if (kubeconfigSecret) kubeconfigSecret.grantRead(role);
  else allow(role, ['eks:DescribeCluster'], eksArn(ebbtide, 'cluster', ebbtide.clusterName));
  Validations.of(role).acknowledge({
    id: 'AwsSolutions-IAM5',
    reason:
      'Describe, pricing and network interface calls take no resource. The other wildcards stand for ids that AWS ' +
      'assigns, and writes to groups are bound to the discovery tags or the named groups.',
  });
}

function grantNetworkInterfaces(role: Role): void {
  allow(role, VPC_ACTIONS, '*');
  // The key is set on calls from a function's code, and not on those that attach the function.
  const conditions = { ArnLike: { 'lambda:SourceFunctionArn': 'arn:*:lambda:*:*:function:*' } };
  role.addToPolicy(new PolicyStatement({ effect: Effect.DENY, actions: VPC_ACTIONS, resources: ['*'], conditions }));
}

function grantIteration(ebbtide: Ebbtide, settings: Settings, { kubeconfigSecret }: DeploymentProps): void {
  const { role, tickQueue } = ebbtide;
  allow(role, ITERATION_READS, '*');
  if (settings.lifecycleHookNames.length > 0) allow(role, ['autoscaling:DescribeLifecycleHooks'], '*');
  if (!kubeconfigSecret || settings.clusterKind === 'eks') {
    allow(role, ['eks:DescribeNodegroup'], eksArn(ebbtide, 'nodegroup', `${settings.clusterName}/*`));
  }
  tickQueue?.grant(role, 'sqs:DeleteMessage', 'sqs:GetQueueAttributes', 'sqs:ReceiveMessage', 'sqs:SendMessage');
}

function grantChanges(ebbtide: Ebbtide, settings: Settings): void {
  const resizing = ['autoscaling:SetDesiredCapacity', 'autoscaling:SetInstanceProtection'];
  const hooks = settings.lifecycleHookNames.length > 0 ? HOOK_WRITES : [];
  const removing = ['autoscaling:TerminateInstanceInAutoScalingGroup', ...hooks];
  for (const scope of groupScopes(ebbtide, settings)) {
    ebbtide.role.addToPolicy(new PolicyStatement({ ...scope, actions: resizing }));
    ebbtide.drainRole.addToPolicy(new PolicyStatement({ ...scope, actions: removing }));
  }
  ebbtide.stateMachine.grantStartExecution(ebbtide.role);
}

function allow(role: Role, actions: string[], resource: string): void {
  role.addToPolicy(new PolicyStatement({ actions, resources: [resource] }));
}

function eksArn(ebbtide: Ebbtide, resource: string, resourceName: string): string {
  return Stack.of(ebbtide).formatArn({ service: 'eks', resource, resourceName });
}

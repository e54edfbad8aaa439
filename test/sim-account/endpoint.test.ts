import {
  DescribeAutoScalingGroupsCommand,
  paginateDescribeAutoScalingGroups,
  SetDesiredCapacityCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import {
  DescribeInstancesCommand,
  DescribeInstanceTypesCommand,
  DescribeLaunchTemplateVersionsCommand,
  DescribeSpotPriceHistoryCommand,
} from '@aws-sdk/client-ec2';
import { DescribeNodegroupCommand } from '@aws-sdk/client-eks';
import { PublishCommand } from '@aws-sdk/client-sns';
import { expect, it, onTestFinished } from 'vitest';
import { createAwsClients } from '../../lambda/aws/clients.js';
import { Cloud } from '../../sim/lab/aws/cloud.js';
import { serveAws } from '../../sim/lab/aws/endpoint.js';
import { accountWith, ZONES } from './support.js';

const AWKWARD = 'a <b> & "c" +d=é';

async function served() {
  const world = accountWith({
    desiredCapacity: 2,
    zones: ZONES,
    tags: { team: AWKWARD },
    overrides: [{ instanceType: 'g4dn.xlarge', weight: 1 }],
    managed: { clusterName: 'lab', name: 'web', labels: { tier: 'front' } },
  });
  const cloud = new Cloud(world.account);
  const server = await serveAws((call) => cloud.answer(call));
  onTestFinished(() => server.stop());
  const clientsWith = (accessKeyId: string) =>
    createAwsClients({ endpoint: server.url, timeoutMs: 60_000, credentials: { accessKeyId, secretAccessKey: 's' } });
  return { ...world, ...clientsWith('operator'), cloud, clientsWith, url: server.url };
}

it('gives the SDK over HTTP exactly what the account answers in process', async () => {
  const { account, autoScaling, ec2, eks, ids } = await served();
  const calls: [string, any, any][] = [
    ['autoscaling', autoScaling, new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: ['web'] })],
    ['ec2', ec2, new DescribeInstancesCommand({ Filters: [{ Name: 'instance-id', Values: ids().slice(1) }] })],
    ['ec2', ec2, new DescribeInstanceTypesCommand({ InstanceTypes: ['g4dn.xlarge', 'c5.large'] })],
    ['ec2', ec2, new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateName: 'web', Versions: ['$Latest'] })],
    ['ec2', ec2, new DescribeSpotPriceHistoryCommand({ InstanceTypes: ['c5.large'], MaxResults: 1 })],
    ['eks', eks, new DescribeNodegroupCommand({ clusterName: 'lab', nodegroupName: 'web' })],
  ];
  for (const [service, client, command] of calls) {
    const { $metadata, ...reply } = await client.send(command);
    expect(reply).toEqual(account.call(service, command.constructor.name.replace(/Command$/, ''), command.input));
  }
});

it('filters by tag and pages', async () => {
  const { account, autoScaling } = await served();
  account.addGroup({ name: 'other', tags: { team: 'other' } });
  account.addGroup({ name: 'batch', tags: { team: AWKWARD } });
  const input = { Filters: [{ Name: 'tag:team', Values: [AWKWARD] }], MaxRecords: 1 };
  const pages = [];
  for await (const page of paginateDescribeAutoScalingGroups({ client: autoScaling }, input)) {
    pages.push(page.AutoScalingGroups?.map((group) => group.AutoScalingGroupName));
  }
  expect(pages).toEqual([['web'], ['batch']]);
});

it('reads false as false, and text as it was sent', async () => {
  const { account, autoScaling, sns, ids, group, states } = await served();
  const input = { InstanceId: ids()[0], ShouldDecrementDesiredCapacity: false };
  await autoScaling.send(new TerminateInstanceInAutoScalingGroupCommand(input));
  expect([group.desiredCapacity, ...states()]).toEqual([2, 'Terminating', 'InService']);

  const messages: string[] = [];
  account.on('notification', ({ message }) => messages.push(message));
  await sns.send(new PublishCommand({ TopicArn: 'topic', Message: AWKWARD }));
  expect(messages).toEqual([AWKWARD]);
});

it("fails in each service's own format, so that the SDK names the error", async () => {
  const { autoScaling, ec2, eks, url } = await served();
  await expect(
    autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName: 'web', DesiredCapacity: 11 })),
  ).rejects.toMatchObject({ name: 'ValidationError', message: expect.stringContaining('above max value 10') });
  await expect(ec2.send(new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId: 'lt-0' }))).rejects.toMatchObject(
    {
      name: 'InvalidLaunchTemplateId.NotFound',
    },
  );
  await expect(
    eks.send(new DescribeNodegroupCommand({ clusterName: 'lab', nodegroupName: 'none' })),
  ).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
  expect((await fetch(url)).status).toBe(403);
});

it("holds a role's key to the role's policy, by the tags that the group has now", async () => {
  const { account, cloud, clientsWith, group } = await served();
  const Condition = { StringEquals: { 'aws:ResourceTag/team': AWKWARD } };
  const statements = [{ Effect: 'Allow' as const, Action: 'autoscaling:Set*', Resource: '*', Condition }];
  const { autoScaling } = clientsWith(cloud.assume({ arn: 'resizer', statements }));
  const resize = (DesiredCapacity: number) =>
    autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName: 'web', DesiredCapacity }));

  await resize(3);
  account.updateGroup('web', { tags: { team: 'other' } });
  await expect(resize(4)).rejects.toMatchObject({ name: 'AccessDenied' });
  await expect(autoScaling.send(new DescribeAutoScalingGroupsCommand())).rejects.toThrow('not authorized');
  expect(group.desiredCapacity).toBe(3);
  expect(cloud.refusals).toHaveLength(2);
});

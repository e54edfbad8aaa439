import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as AutoScaling from '@aws-sdk/client-auto-scaling';
import * as Ec2 from '@aws-sdk/client-ec2';
import * as Eks from '@aws-sdk/client-eks';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import * as Sfn from '@aws-sdk/client-sfn';
import * as Sns from '@aws-sdk/client-sns';
import * as Sqs from '@aws-sdk/client-sqs';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { createAccountPort } from '../../lambda/aws/account-adapter.js';
import { createAwsClients, type AwsClients } from '../../lambda/aws/clients.js';
import { createExecutionsPort } from '../../lambda/aws/executions.js';
import { createNotifierPort } from '../../lambda/aws/notifier.js';
import { createTickQueuePort } from '../../lambda/aws/tick-queue.js';
import { secretSessions } from '../../lambda/kubernetes/secret-session.js';
import { kubeconfigText } from '../../sim/lab/control-plane-credentials.js';
import { freeLoopbackUrl, startProgram, type RunningProgram } from '../../sim/lab/control-plane-process.js';
import { findTools } from '../../sim/lab/tools.js';
import { disk, tags, typeNames } from '../aws/documents.js';
import { manualClock } from '../kubernetes/support.js';

// A second opinion on the shapes of requests and replies. moto has no prices, delays, limits or failed launches.

const ROLE = 'arn:aws:iam::123456789012:role/role';
const ZONE = 'us-east-1a';

let folder: string;
let moto: RunningProgram;
let endpoint: string;
let clients: AwsClients;
let image: Ec2.Image;

beforeAll(async () => {
  const tools = await findTools(['moto']);
  const url = await freeLoopbackUrl('http');
  folder = mkdtempSync(join(tmpdir(), 'ebbtide-moto-'));
  // Unlike the SDK here, moto's looks for a profile with the empty name.
  vi.stubEnv('AWS_PROFILE', undefined);
  moto = startProgram(tools.moto, ['--host', url.hostname, '--port', url.port], folder);
  endpoint = url.origin;
  await moto.waitUntil(async () => (await fetch(`${endpoint}/moto-api/`)).ok);
  clients = createAwsClients({ endpoint, timeoutMs: 120_000 });
  image = (await clients.ec2.send(new Ec2.DescribeImagesCommand({ Owners: ['amazon'] }))).Images![0]!;
});
afterAll(async () => {
  await moto.stop();
  rmSync(folder, { recursive: true });
});

/** Version 1 is an m5.large, and the default. Version 2 is a c5.xlarge. */
async function createTemplate(LaunchTemplateName: string) {
  const data = { ImageId: image.ImageId, BlockDeviceMappings: [disk(image.RootDeviceName!, 70)] };
  const versionOf = (InstanceType: Ec2._InstanceType) => ({
    LaunchTemplateName,
    LaunchTemplateData: { ...data, InstanceType },
  });
  await clients.ec2.send(new Ec2.CreateLaunchTemplateCommand(versionOf('m5.large')));
  await clients.ec2.send(new Ec2.CreateLaunchTemplateVersionCommand(versionOf('c5.xlarge')));
  return (Version: string) => ({ LaunchTemplateName, Version });
}

async function createGroup(name: string, cluster: string, fields: Partial<AutoScaling.CreateAutoScalingGroupType>) {
  const Tags = [...tags({ cluster, enabled: 'true' }), ...(fields.Tags ?? [])];
  const input = { AutoScalingGroupName: name, MinSize: 0, MaxSize: 5, AvailabilityZones: [ZONE], ...fields, Tags };
  await clients.autoScaling.send(new AutoScaling.CreateAutoScalingGroupCommand(input));
}

function portFor(cluster: string) {
  const discovery = [[{ key: 'enabled' }, { key: 'cluster', value: cluster }]];
  return createAccountPort(clients, { discovery, explicitGroups: [] }, manualClock());
}

describe('reading', () => {
  it('resolves templates, configurations and mixed policies of the discovered groups', async () => {
    const template = await createTemplate('kinds');
    const configuration = {
      LaunchConfigurationName: 'gpu',
      InstanceType: 'g4dn.xlarge',
      ImageId: image.ImageId,
      SpotPrice: '0.3',
    };
    await clients.autoScaling.send(new AutoScaling.CreateLaunchConfigurationCommand(configuration));
    await createGroup('configured', 'kinds', { LaunchConfigurationName: 'gpu' });
    await createGroup('default', 'kinds', { LaunchTemplate: template('$Default') });
    await createGroup('latest', 'kinds', { LaunchTemplate: template('$Latest') });
    await createGroup('mixed', 'kinds', {
      MixedInstancesPolicy: {
        LaunchTemplate: {
          LaunchTemplateSpecification: template('1'),
          Overrides: [
            { InstanceType: 'm6g.xlarge', WeightedCapacity: '2' },
            { InstanceType: 'inf1.xlarge', WeightedCapacity: '3' },
          ],
        },
        InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: 0 },
      },
    });
    await createGroup('stranger', 'other', { LaunchTemplate: template('1') });

    const groups = await portFor('kinds').readGroups(new Set());
    expect(groups.map((group) => [group.name, group.readError ?? group.missing ?? typeNames(group)])).toEqual([
      ['configured', ['g4dn.xlarge']],
      ['default', ['m5.large']],
      ['latest', ['c5.xlarge']],
      ['mixed', ['m6g.xlarge', 'inf1.xlarge']],
    ]);
    const large = { vcpus: 2, memoryMib: 8192, architecture: 'amd64', networkInterfaces: 3, addressesPerInterface: 10 };
    expect(groups.map(({ launch }) => launch)).toMatchObject([
      { isSpot: true, options: [{ type: { accelerators: { 'nvidia.com/gpu': 1 } } }] },
      { isSpot: false, rootVolumeGib: 70, options: [{ type: large }] },
      {},
      {
        isSpot: true,
        options: [
          { weight: 2, type: { architecture: 'arm64' } },
          { weight: 3, type: { accelerators: { 'aws.amazon.com/neuron': 1 } } },
        ],
      },
    ]);
    expect(groups[0]?.dollarsPerHourByType['g4dn.xlarge']).toBeGreaterThan(0);
  });

  it('follows pages of groups', async () => {
    const LaunchTemplate = (await createTemplate('paged'))('1');
    for (let index = 0; index < 105; index++) await createGroup(`paged-${index}`, 'paged', { LaunchTemplate });
    expect(await portFor('paged').readGroups(new Set())).toHaveLength(105);
  });

  it("reads a managed node group's labels and taints, and passes over one that does not exist", async () => {
    const names = { clusterName: 'prod', nodegroupName: 'batch' };
    await clients.eks.send(new Eks.CreateClusterCommand({ name: 'prod', roleArn: ROLE, resourcesVpcConfig: {} }));
    await clients.eks.send(
      new Eks.CreateNodegroupCommand({
        ...names,
        nodeRole: ROLE,
        subnets: ['subnet-1'],
        labels: { team: 'data' },
        taints: [{ key: 'batch', value: 'only', effect: 'NO_SCHEDULE' }],
      }),
    );
    const LaunchTemplate = (await createTemplate('managed'))('1');
    for (const name of ['batch', 'gone']) {
      const Tags = tags({ 'eks:cluster-name': 'prod', 'eks:nodegroup-name': name });
      await createGroup(name, 'managed', { LaunchTemplate, Tags });
    }
    const groups = await portFor('managed').readGroups(new Set());
    expect(groups.map(({ readError }) => readError)).toEqual([undefined, undefined]);
    expect(groups[0]?.managed).toMatchObject({
      labels: { team: 'data', 'eks.amazonaws.com/capacityType': 'ON_DEMAND' },
      taints: [{ key: 'batch', value: 'only', effect: 'NoSchedule' }],
    });
  });
});

it('grows a group, protects an instance, and terminates with and without a decrement', async () => {
  await createGroup('scaled', 'scaled', { LaunchTemplate: (await createTemplate('scaled'))('1') });
  const port = portFor('scaled');
  const read = async () => (await port.readGroup('scaled'))!;
  await port.setDesiredCapacity('scaled', 3);
  const [kept, removed, replaced] = (await read()).instances.map(({ id }) => id) as [string, string, string];
  expect(await port.readGroupOfInstance(kept)).toMatchObject({ name: 'scaled', desiredCapacity: 3, zones: [ZONE] });

  await port.setProtection('scaled', [kept], true);
  expect((await port.terminate(removed, true)).outcome).toBe('accepted');
  expect((await port.terminate(replaced, false)).outcome).toBe('accepted');
  expect(await read()).toMatchObject({
    desiredCapacity: 2,
    instances: [
      { id: kept, isProtected: true, lifecycleState: 'InService', typeName: 'm5.large', zone: ZONE, weight: 1 },
      { id: expect.not.stringMatching(replaced), isProtected: false },
    ],
  });
  expect(await port.readMachines([kept, removed, 'i-00000000000000000'])).toEqual({
    [kept]: { state: 'running', launchedAtMs: expect.closeTo(Date.now(), -7) },
    [removed]: expect.objectContaining({ state: 'terminated' }),
  });
});

it('reads a lifecycle hook', async () => {
  await createGroup('hooked', 'hooked', { LaunchTemplate: (await createTemplate('hooked'))('1') });
  await clients.autoScaling.send(
    new AutoScaling.PutLifecycleHookCommand({
      AutoScalingGroupName: 'hooked',
      LifecycleHookName: 'drain',
      LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
      HeartbeatTimeout: 300,
    }),
  );
  expect(await portFor('hooked').readHook('hooked', 'drain')).toMatchObject({ heartbeatTimeoutMs: 300_000 });
});

it('may start an execution again while it runs, and learns that it has ended', async () => {
  const definition = JSON.stringify({ StartAt: 'End', States: { End: { Type: 'Succeed' } } });
  const machine = await clients.sfn.send(
    new Sfn.CreateStateMachineCommand({ name: 'drain', definition, roleArn: ROLE }),
  );
  const port = createExecutionsPort(clients.sfn, machine.stateMachineArn!);
  const input = { instanceId: 'i-1', removalId: 'r', generation: 1, stepCount: 0 };
  expect([await port.start('first', input), await port.start('first', input)]).toEqual(['running', 'running']);

  const { executions } = await clients.sfn.send(
    new Sfn.ListExecutionsCommand({ stateMachineArn: machine.stateMachineArn }),
  );
  await clients.sfn.send(new Sfn.StopExecutionCommand({ executionArn: executions?.[0]?.executionArn }));
  expect(await port.start('first', input)).toBe('closed');
});

describe('messages', () => {
  async function createQueue(QueueName: string) {
    const { QueueUrl } = await clients.sqs.send(new Sqs.CreateQueueCommand({ QueueName }));
    const receive = async () => {
      const { Messages = [] } = await clients.sqs.send(
        new Sqs.ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }),
      );
      return Messages.map(({ Body }) => JSON.parse(Body!));
    };
    return { url: QueueUrl!, arn: `arn:aws:sqs:us-east-1:123456789012:${QueueName}`, receive };
  }

  it('hold a tick back for its delay', async () => {
    const queue = await createQueue('ticks');
    const ticks = [0, 900].map((delaySeconds) => ({ tick: { dueAtMs: delaySeconds }, delaySeconds }));
    await createTickQueuePort(clients.sqs, queue.url).send(ticks);
    expect(await queue.receive()).toEqual([{ dueAtMs: 0 }]);
  });

  it("reach a topic's subscriber", async () => {
    const queue = await createQueue('subscriber');
    const { TopicArn } = await clients.sns.send(new Sns.CreateTopicCommand({ Name: 'ebbtide' }));
    await clients.sns.send(new Sns.SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: queue.arn }));
    await createNotifierPort(clients.sns, TopicArn!).publish({ title: 'Scaled up', lines: ['général: 2 → 5'] });
    const [{ Subject, Message }] = await queue.receive();
    expect([Subject, JSON.parse(Message).content.description]).toEqual(['Scaled up', '```\ngénéral: 2 → 5\n```']);
  });
});

it('reads a kubeconfig from Secrets Manager', async () => {
  const secrets = new SecretsManagerClient({ endpoint });
  const SecretString = kubeconfigText('https://127.0.0.1:1', 'authority', 'token');
  const { ARN } = await secrets.send(new CreateSecretCommand({ Name: 'kubeconfig', SecretString }));
  expect(await secretSessions(secrets, ARN!, { nowMs: () => 0 })()).toMatchObject({
    server: 'https://127.0.0.1:1',
    headers: { Authorization: 'Bearer token' },
  });
});

import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { describe, expect, it } from 'vitest';
import type { EbbtideProps } from '../../infra/index.js';
import { sourcesIn } from '../package/sources.js';
import { actionsOf, statementsOf, synthesize } from './support.js';

const GROUP_ARN =
  'arn:<AWS::Partition>:autoscaling:<AWS::Region>:<AWS::AccountId>:autoScalingGroup:*:autoScalingGroupName';
const isRead = (action: string) => /:(Describe|Get)/.test(action);

function statementsWith(props: EbbtideProps): any[] {
  const { ebbtide, template } = synthesize(props);
  return [ebbtide.role, ebbtide.drainRole].flatMap((role) => statementsOf(template, role));
}

const groupWritesWith = (props: EbbtideProps) =>
  statementsWith(props).filter(({ Action }) =>
    Action.some((each: string) => /^autoscaling:/.test(each) && !isRead(each)),
  );

/** The IAM action of each command and paginator that the code imports. */
function actionsCalledIn(texts: Iterable<string>): string[] {
  const prefixes: Record<string, string> = { sfn: 'states' };
  const imports = [...texts].flatMap((text) => [...text.matchAll(/import \{([^}]*)\} from '@aws-sdk\/client-(.*)'/g)]);
  const actions = imports.flatMap(([, names, client]) =>
    [...names!.matchAll(/\b(?:paginate(\w+)|(\w+?)(?:Batch)?Command)\b/g)].map(
      ([, paged, single]) => `${prefixes[client!] ?? client!.replace('-', '')}:${paged ?? single}`,
    ),
  );
  return [...new Set(actions)].sort();
}

it('grants what the adapters call, and besides only what Lambda needs for logs, ticks and secrets', () => {
  const granted = [
    synthesize((stack) => ({ topic: new Topic(stack, 'Topic'), lifecycleHookNames: ['drain'] })),
    synthesize((stack) => ({ kubeconfigSecret: new Secret(stack, 'Secret') })),
  ].flatMap(({ ebbtide, template }) => [ebbtide.role, ebbtide.drainRole].flatMap((role) => actionsOf(template, role)));
  const unseen = [
    'logs:CreateLogStream',
    'logs:PutLogEvents',
    'secretsmanager:DescribeSecret',
    'sqs:DeleteMessage',
    'sqs:GetQueueAttributes',
    'sqs:ReceiveMessage',
  ];
  expect(new Set(granted)).toEqual(new Set([...actionsCalledIn(sourcesIn('lambda').values()), ...unseen]));
});

it('allows only reads on every resource', () => {
  const onEverything = statementsWith({ lifecycleHookNames: ['drain'] }).filter(({ Resource }) =>
    Resource.includes('*'),
  );
  expect(onEverything).not.toEqual([]);
  expect(onEverything.flatMap(({ Action }) => Action).filter((action) => !isRead(action))).toEqual([]);
});

it('lets only the iteration resize, and only the drain terminate', () => {
  const { ebbtide, template } = synthesize();
  const writesOf = (role: typeof ebbtide.role) =>
    actionsOf(template, role).filter((action) => action.startsWith('autoscaling:') && !isRead(action));
  expect(writesOf(ebbtide.role)).toEqual(['autoscaling:SetDesiredCapacity', 'autoscaling:SetInstanceProtection']);
  expect(writesOf(ebbtide.drainRole)).toEqual(['autoscaling:TerminateInstanceInAutoScalingGroup']);
});

describe('writes to groups', () => {
  it('need the default tags, present and not false', () => {
    const tags = {
      'aws:ResourceTag/k8s.io/cluster-autoscaler/enabled': 'false',
      'aws:ResourceTag/k8s.io/cluster-autoscaler/demo': 'false',
    };
    const condition = { Null: tags, StringNotEqualsIgnoreCase: tags };
    expect(groupWritesWith({}).map(({ Condition }) => Condition)).toEqual([condition, condition]);
  });

  it('follow each configured set of tags, and each named group', () => {
    const scopes = groupWritesWith({
      discovery: [{ team: 'web' }, { team: 'batch' }],
      explicitGroups: [{ name: 'odd*name', min: 0, max: 1 }],
    }).map(({ Resource, Condition }) => [Resource, Condition]);
    const ofOneRole = [
      [[`${GROUP_ARN}/*`], { StringEquals: { 'aws:ResourceTag/team': 'web' } }],
      [[`${GROUP_ARN}/*`], { StringEquals: { 'aws:ResourceTag/team': 'batch' } }],
      [[`${GROUP_ARN}/odd\${*}name`], undefined],
    ];
    expect(scopes).toEqual([...ofOneRole, ...ofOneRole]);
  });

  it('are not granted in a dry run, and nor is starting a drain', () => {
    const actions = statementsWith({ dryRun: true, lifecycleHookNames: ['drain'] }).flatMap(({ Action }) => Action);
    const services = actions.filter((action) => !isRead(action)).map((action) => action.split(':')[0]);
    expect(new Set(services)).toEqual(new Set(['dynamodb', 'logs', 'sqs']));
  });
});

it("denies the functions' own code the calls that attach them to a VPC", () => {
  const { ebbtide, template } = synthesize((stack) => ({ vpc: new Vpc(stack, 'Vpc') }));
  for (const role of [ebbtide.role, ebbtide.drainRole]) {
    const statements = statementsOf(template, role).filter(({ Action }) =>
      Action.includes('ec2:CreateNetworkInterface'),
    );
    expect(statements).toMatchObject([
      { Effect: 'Allow' },
      {
        Effect: 'Deny',
        Action: statements[0].Action,
        Condition: { ArnLike: { 'lambda:SourceFunctionArn': 'arn:*:lambda:*:*:function:*' } },
      },
    ]);
  }
});

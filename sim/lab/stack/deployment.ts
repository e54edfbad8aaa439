import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EbbtideProps } from '../../../infra/props.js';
import { SECOND_MS } from '../../../lambda/model/time.js';
import type { AuditLine } from '../../../lambda/ports/audit.js';
import type { EmbeddedAccount } from '../../account/account.js';
import type { BridgeEvent } from '../../account/types.js';
import type { Cloud } from '../aws/cloud.js';
import type { DynamoDb } from '../aws/dynamo-db.js';
import { publishFunctions } from '../aws/lambda.js';
import type { Logs } from '../aws/logs.js';
import type { ControlPlane } from '../control-plane.js';
import { Teardown } from '../teardown.js';
import { findTools } from '../tools.js';
import { Executions } from './executions.js';
import { LabFunction, type FunctionHost, type FunctionProperties } from './function.js';
import { auditLineOf } from './log.js';
import { printedRbac, writeTemplate } from './program.js';
import { roleIn } from './roles.js';
import { type Template, Resources } from './template.js';
import { scheduledEvent, Triggers } from './triggers.js';

const PARAMETERS = { CodeBucket: 'lab-code', CodePrefix: 'ebbtide/' };

export interface Ground {
  readonly clusterName: string;
  readonly folder: string;
  readonly plane: ControlPlane;
  readonly account: EmbeddedAccount;
  readonly cloud: Cloud;
  readonly dynamoDb: DynamoDb;
  readonly logs: Logs;
  readonly awsEndpoint: string;
  readonly awsEnvironment: Readonly<Record<string, string>>;
}

export interface DeployOptions {
  readonly flags?: readonly string[];
  readonly props?: Pick<EbbtideProps, 'timeout'>;
  /** When false, no schedule, tick or event invokes the function: only `iterate` does. */
  readonly isTriggered?: boolean;
  readonly onAuditLine?: (line: AuditLine) => void;
  readonly onFailure?: (error: string) => void;
}

interface Output {
  readonly log: readonly AuditLine[];
  /** Invocations that threw, timed out or were killed. */
  readonly failures: readonly string[];
}

export interface Deployment extends Output {
  readonly iterationFunction: LabFunction;
  readonly drainFunction: LabFunction;
  readonly executions: Executions;
  iterate(): Promise<unknown>;
  /** Like `cdk destroy`, this deletes the table and leaves the cluster as it is. */
  destroy(): Promise<void>;
}

/** Runs the template and the zips that `ebbtide template` writes. Nothing about the functions comes from anywhere else. */
export function deploy(ground: Ground, options: DeployOptions): Promise<Deployment> {
  const teardown = new Teardown();
  return teardown.guard(() => create(ground, options, teardown));
}

async function create(ground: Ground, options: DeployOptions, teardown: Teardown): Promise<Deployment> {
  const { cloud, logs, awsEnvironment } = ground;
  const { flags = [], isTriggered = true } = options;
  const folder = mkdtempSync(join(ground.folder, 'stack-'));
  const template = await templateIn(join(folder, PARAMETERS.CodeBucket, PARAMETERS.CodePrefix), ground, options);
  const resources = new Resources(template, PARAMETERS, ground.awsEndpoint);
  await ground.plane.admin.apply(...(await printedRbac(flags)));
  await createTable(ground.dynamoDb, resources, teardown);

  const { onLine, onFailure, ...output } = collectOutput(options);
  const { node: nodePath } = await findTools(['node']);
  const host = { nodePath, folder, cloud, logs, awsEnvironment, onLine, onFailure };
  const functions = resources
    .ofType<FunctionProperties>('Lambda::Function')
    .map((resource) => teardown.own(new LabFunction(resource, roleIn(resources, resource.properties.Role), host)));
  teardown.add(publishFunctions(cloud, resources.ofType<object>('Lambda::Function')));
  const functionIn = (address: string): LabFunction => {
    const found = functions.find(({ resource }) => address.split(':').includes(resource.ref));
    if (!found) throw new Error(`The template has no function ${address}`);
    return found;
  };
  const invoke = (address: string, event: unknown): Promise<unknown> => functionIn(address).invoke(event);

  const executions = teardown.own(new Executions(resources.only('StepFunctions::StateMachine'), invoke));
  const triggers = teardown.own(new Triggers(resources, invoke));
  connect(ground, executions, triggers, teardown);
  if (isTriggered) triggers.start();

  const named = (id: string): LabFunction =>
    functionIn(functions.find(({ resource }) => resource.ref.includes(id))?.resource.ref ?? id);
  return {
    ...output,
    iterationFunction: named('Iteration'),
    drainFunction: named('Drain'),
    executions,
    iterate: async () => {
      // An event's time is in whole seconds, so one from the second of the last iteration would count as served.
      await sleep(SECOND_MS - (Date.now() % SECOND_MS) + 1);
      return named('Iteration').invoke(scheduledEvent());
    },
    destroy: () => teardown.run(),
  };
}

async function createTable(dynamoDb: DynamoDb, resources: Resources, teardown: Teardown): Promise<void> {
  const { ref: TableName, properties } = resources.only<object>('DynamoDB::Table');
  await dynamoDb.call('CreateTable', properties);
  teardown.add(() => dynamoDb.call('DeleteTable', { TableName }));
}

function collectOutput(options: DeployOptions): Output & Pick<FunctionHost, 'onLine' | 'onFailure'> {
  const log: AuditLine[] = [];
  const failures: string[] = [];
  return {
    log,
    failures,
    onLine(text): void {
      const line = auditLineOf(text);
      if (!line) return;
      log.push(line);
      options.onAuditLine?.(line);
    },
    onFailure(error): void {
      failures.push(error);
      options.onFailure?.(error);
    },
  };
}

function connect({ account, cloud }: Ground, executions: Executions, triggers: Triggers, teardown: Teardown): void {
  const route = (event: BridgeEvent): void => triggers.route(event);
  account.on('event', route);
  cloud.services.set('states', (call) => executions.answer(call));
  cloud.services.set('sqs:SendMessageBatch', ({ input }) => triggers.sendMessageBatch(input));
  teardown.add(() => account.off('event', route));
}

async function templateIn(folder: string, { clusterName }: Ground, options: DeployOptions): Promise<Template> {
  const { flags = [], props: { timeout } = {} } = options;
  const args = [...flags, `--cluster-name=${clusterName}`, '--topic-arn=Notifications'];
  if (timeout) args.push(`--timeout=${timeout.toSeconds()}s`);
  return JSON.parse(readFileSync(await writeTemplate(folder, args), 'utf8')) as Template;
}

import { listGroups } from '../../lambda/aws/reading/group-calls.js';
import type { Settings } from '../../lambda/config/settings.js';
import { ApiClient } from '../../lambda/kubernetes/api-client.js';
import { counted } from '../../lambda/model/finding.js';
import { makePlan } from '../../lambda/planning/planner.js';
import { messageOf } from '../errors.js';
import type { Connection } from '../live/connection.js';
import { Deployment } from '../live/deployment.js';
import { observeSituation } from '../live/live-situation.js';
import type { Terminal } from '../terminal/terminal.js';
import { type Check, failed, passed, skipped } from './check.js';
import { checkHooks } from './hooks.js';
import { checkIterations } from './iterations.js';
import { checkNodes } from './nodes.js';
import { checkRbac } from './rbac.js';
import { checkRestartPolicy } from './restart-policy.js';
import { checkSetUp } from './set-up.js';
import { checkItems } from './table.js';

const AWS_FIX = 'Check --profile and --region, and the rights of that identity.';

/** After a failure, still runs the checks that do not depend on the failed one. */
export async function examine(terminal: Terminal, connection: Connection, flags: readonly string[]): Promise<Check[]> {
  const { deployment, check } = await findDeployment(terminal, connection);
  const settings = deployment.settings(flags);
  const [cluster, account] = await Promise.all([
    checkCluster(connection, settings),
    checkAccount(connection, settings),
  ]);
  return [
    cluster,
    account,
    check,
    ...(deployment.exists ? checkIterations(deployment.control, settings, connection.clock.nowMs()) : []),
    ...(deployment.exists ? await checkItems(deployment.store, deployment.control) : []),
    ...(cluster.status === 'ok'
      ? await checkRights(connection, settings)
      : [skipped('RBAC', 'This needs access to Kubernetes.')]),
    ...(cluster.status === 'ok' && account.status === 'ok'
      ? await checkReading(terminal, deployment, settings)
      : [skipped('discovery', 'Groups, tags and other autoscalers need access to both Kubernetes and AWS.')]),
  ];
}

async function findDeployment(
  terminal: Terminal,
  connection: Connection,
): Promise<{ deployment: Deployment; check: Check }> {
  const name = 'deployment';
  try {
    const deployment = await Deployment.find(terminal, connection);
    const check = deployment.exists
      ? passed(name, 'Its table is there.')
      : failed(name, await deployment.describeAbsence(), 'Deploy it, or check --cluster-name, --region and --profile.');
    return { deployment, check };
  } catch (error) {
    return { deployment: Deployment.absent(terminal, connection), check: failed(name, messageOf(error), AWS_FIX) };
  }
}

async function checkCluster(connection: Connection, settings: Settings): Promise<Check> {
  const name = 'you to Kubernetes';
  try {
    await connection.cluster(settings).readIdentity();
    const { server, contextName } = connection.kubernetes();
    return passed(name, `Reached ${server} in the context ${contextName}.`);
  } catch (error) {
    return failed(
      name,
      messageOf(error),
      'Check --kubeconfig and --context, until `kubectl get nodes` works with them.',
    );
  }
}

async function checkAccount(connection: Connection, settings: Settings): Promise<Check> {
  const name = 'you to AWS';
  try {
    const groups = await listGroups(connection.clients, settings);
    return passed(
      name,
      `Read ${counted(groups.length, 'group')} in ${await connection.clients.autoScaling.config.region()}.`,
    );
  } catch (error) {
    return failed(name, messageOf(error), AWS_FIX);
  }
}

async function checkRights(connection: Connection, settings: Settings): Promise<Check[]> {
  const api = new ApiClient(connection.kubernetes(), connection.clock);
  return [await checkRbac(api, settings), await checkRestartPolicy(api, settings)];
}

async function checkReading(terminal: Terminal, deployment: Deployment, settings: Settings): Promise<Check[]> {
  try {
    const context = deployment.context(settings);
    const situation = await observeSituation(terminal, context, deployment.control);
    const { plan } = makePlan(situation.snapshot, situation.memory, settings, situation.nowMs);
    return [
      ...checkSetUp(situation, plan),
      ...(await checkHooks(context.account, situation.snapshot.groups, settings)),
      ...checkNodes(situation, plan),
    ];
  } catch (error) {
    return [
      failed('discovery', messageOf(error), 'Run this as a user who may read what `ebbtide rbac --dry-run` lists.'),
    ];
  }
}

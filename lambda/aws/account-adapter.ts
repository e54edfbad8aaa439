import { DescribeAutoScalingInstancesCommand, DescribeLifecycleHooksCommand } from '@aws-sdk/client-auto-scaling';
import { paginateDescribeInstances } from '@aws-sdk/client-ec2';
import type { GroupState, Machine } from '../model/group.js';
import { SECOND_MS } from '../model/time.js';
import type { AccountPort } from '../ports/account.js';
import type { Clock } from '../ports/services.js';
import { createAccountWrites } from './account-writes.js';
import { allPages, batchesOf } from './batches.js';
import type { AwsClients } from './clients.js';
import { activitiesFrom, rolloutOf } from './convert/activities.js';
import { timeMsOf } from './convert/aws-documents.js';
import { isDiscovered, type DiscoverySettings } from './convert/discovery.js';
import { groupStateOf } from './convert/group-state.js';
import { groupsFrom } from './convert/groups.js';
import { nodegroupNameOf } from './convert/managed.js';
import { AccountReader } from './reading/account-reader.js';
import { describeActivities, describeGroups, describeNodegroup, describeRefreshes } from './reading/group-calls.js';

/** Once this long has passed since the groups were listed, no more group or price is read. */
const READ_BUDGET_MS = 20 * SECOND_MS;
const VALUES_PER_FILTER = 200;

/** Uses a filter, because one unknown id in `InstanceIds` fails the whole call. */
async function readMachines({ ec2: client }: AwsClients, ids: readonly string[]): Promise<Record<string, Machine>> {
  const machines: Record<string, Machine> = {};
  for (const Values of batchesOf(ids, VALUES_PER_FILTER)) {
    const pages = paginateDescribeInstances({ client, pageSize: 1000 }, { Filters: [{ Name: 'instance-id', Values }] });
    const instances = await allPages(pages, (page) => page.Reservations?.flatMap((each) => each.Instances ?? []));
    for (const { InstanceId, LaunchTime, State } of instances) {
      if (InstanceId && State?.Name) machines[InstanceId] = { launchedAtMs: timeMsOf(LaunchTime), state: State.Name };
    }
  }
  return machines;
}

async function readRollout(clients: AwsClients, group: GroupState): Promise<string | undefined> {
  const owner = nodegroupNameOf(group.tags);
  return rolloutOf(await describeRefreshes(clients, group.name), owner && (await describeNodegroup(clients, owner)));
}

async function readHook(clients: AwsClients, group: string, name: string): ReturnType<AccountPort['readHook']> {
  const reply = await clients.autoScaling.send(new DescribeLifecycleHooksCommand({ AutoScalingGroupName: group }));
  const { HeartbeatTimeout, GlobalTimeout } =
    reply.LifecycleHooks?.find((hook) => hook.LifecycleHookName === name) ?? {};
  if (HeartbeatTimeout === undefined || GlobalTimeout === undefined) return undefined;
  return { heartbeatTimeoutMs: HeartbeatTimeout * SECOND_MS, globalTimeoutMs: GlobalTimeout * SECOND_MS };
}

export function createAccountPort(clients: AwsClients, settings: DiscoverySettings, clock: Clock): AccountPort {
  const reader = new AccountReader(clients, settings, clock);

  async function readGroup(name: string): Promise<GroupState | undefined> {
    const [group] = await describeGroups(clients, { AutoScalingGroupNames: [name] });
    return group && isDiscovered(group, settings) ? groupStateOf(group) : undefined;
  }

  return {
    ...createAccountWrites(clients),
    readGroup,
    readMachines: (instanceIds) => readMachines(clients, instanceIds),
    readRollout: (group) => readRollout(clients, group),
    readHook: (group, name) => readHook(clients, group, name),
    readActivities: async (group) => activitiesFrom(await describeActivities(clients, group)),

    async readGroups(shrinkingGroups) {
      const { documents, errorsByGroup } = await reader.read((name) => shrinkingGroups.has(name), READ_BUDGET_MS);
      return groupsFrom(documents, settings).map((group) => {
        const readError = errorsByGroup.get(group.name);
        return readError === undefined ? group : { ...group, readError };
      });
    },

    async readGroupOfInstance(instanceId) {
      const reply = await clients.autoScaling.send(
        new DescribeAutoScalingInstancesCommand({ InstanceIds: [instanceId] }),
      );
      const name = reply.AutoScalingInstances?.[0]?.AutoScalingGroupName;
      return name === undefined ? undefined : readGroup(name);
    },
  };
}

import {
  DescribeInstanceRefreshesCommand,
  DescribeLifecycleHooksCommand,
  DescribeScalingActivitiesCommand,
  paginateDescribeAutoScalingGroups,
  paginateDescribeWarmPool,
} from '@aws-sdk/client-auto-scaling';
import type * as Api from '@aws-sdk/client-auto-scaling';
import { DescribeNodegroupCommand, type Nodegroup } from '@aws-sdk/client-eks';
import type { Settings } from '../../config/settings.js';
import { allPages, batchesOf } from '../batches.js';
import type { AwsClients } from '../clients.js';
import { discoveredAmong, selectsEverything, type DiscoverySettings } from '../convert/discovery.js';
import type { NodegroupName } from '../convert/managed.js';
import { hasErrorName } from '../../errors.js';

const GROUPS_PER_PAGE = 100;
/** The filters only shorten the listing. `discoveredAmong` checks every tag afterwards. */
const MAX_TAG_FILTERS = 3;
/** Refreshes come newest first, and a group has one at a time. */
const REFRESHES_READ = 5;

export function describeGroups(
  { autoScaling: client }: AwsClients,
  selection: Api.DescribeAutoScalingGroupsCommandInput,
): Promise<Api.AutoScalingGroup[]> {
  const pages = paginateDescribeAutoScalingGroups({ client, pageSize: GROUPS_PER_PAGE }, { ...selection });
  return allPages(pages, (page) => page.AutoScalingGroups);
}

function filterOf({ key, value }: Settings['discovery'][number][number]): Api.Filter {
  return value ? { Name: `tag:${key}`, Values: [value] } : { Name: 'tag-key', Values: [key] };
}

export async function listGroups(clients: AwsClients, settings: DiscoverySettings): Promise<Api.AutoScalingGroup[]> {
  const names = settings.explicitGroups.map(({ name }) => name);
  const selections = [
    ...settings.discovery.map((tags) => ({ Filters: tags.slice(0, MAX_TAG_FILTERS).map(filterOf) })),
    ...batchesOf(names, GROUPS_PER_PAGE).map((AutoScalingGroupNames) => ({ AutoScalingGroupNames })),
    ...(selectsEverything(settings) ? [{}] : []),
  ];
  const groups: Api.AutoScalingGroup[] = [];
  for (const selection of selections) groups.push(...(await describeGroups(clients, selection)));
  return discoveredAmong(groups, settings);
}

/** Returns the newest hundred. */
export async function describeActivities(clients: AwsClients, name: string): Promise<Api.Activity[]> {
  const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName: name, MaxRecords: 100 });
  return (await clients.autoScaling.send(command)).Activities ?? [];
}

export async function describeRefreshes(clients: AwsClients, name: string): Promise<Api.InstanceRefresh[]> {
  const input = { AutoScalingGroupName: name, MaxRecords: REFRESHES_READ };
  const reply = await clients.autoScaling.send(new DescribeInstanceRefreshesCommand(input));
  return reply.InstanceRefreshes ?? [];
}

export async function describeHooks(clients: AwsClients, name: string): Promise<Api.LifecycleHook[]> {
  const command = new DescribeLifecycleHooksCommand({ AutoScalingGroupName: name });
  return (await clients.autoScaling.send(command)).LifecycleHooks ?? [];
}

export function describeWarmPool({ autoScaling: client }: AwsClients, name: string): Promise<Api.Instance[]> {
  const pages = paginateDescribeWarmPool({ client }, { AutoScalingGroupName: name });
  return allPages(pages, (page) => page.Instances);
}

/** Returns undefined when there is no such node group: its tags may have been copied to a self-managed group. */
export async function describeNodegroup(clients: AwsClients, name: NodegroupName): Promise<Nodegroup | undefined> {
  try {
    return (await clients.eks.send(new DescribeNodegroupCommand(name))).nodegroup;
  } catch (error) {
    if (hasErrorName(error, /^ResourceNotFoundException$/)) return undefined;
    throw error;
  }
}

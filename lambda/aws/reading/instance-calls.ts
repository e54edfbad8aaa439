import { paginateDescribeInstances, type Instance } from '@aws-sdk/client-ec2';
import { allPages, batchesOf } from '../batches.js';
import type { AwsClients } from '../clients.js';

const VALUES_PER_FILTER = 200;

/** Uses a filter, because one unknown id in `InstanceIds` fails the whole call. */
export async function describeInstances({ ec2: client }: AwsClients, ids: readonly string[]): Promise<Instance[]> {
  const instances: Instance[] = [];
  for (const Values of batchesOf(ids, VALUES_PER_FILTER)) {
    const pages = paginateDescribeInstances({ client, pageSize: 1000 }, { Filters: [{ Name: 'instance-id', Values }] });
    instances.push(...(await allPages(pages, (page) => page.Reservations?.flatMap((each) => each.Instances ?? []))));
  }
  return instances;
}

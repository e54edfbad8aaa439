import type { Context } from '../context.js';
import { isLeaving, type GroupState } from '../model/group.js';
import { PROTECTIONS_CONFIG_MAP } from '../model/well-known.js';
import type { AccountPort } from '../ports/account.js';
import type { ClusterPort } from '../ports/cluster.js';
import type { Protection } from '../store/protections.js';

const COPY_KEY = 'protections.json';

/** The cluster keeps a copy of the table's protections, so that they can be lifted after the stack is gone. */
export function writeProtectionsCopy(cluster: ClusterPort, protections: readonly Protection[]): Promise<void> {
  return cluster.writeConfigMap(PROTECTIONS_CONFIG_MAP, { [COPY_KEY]: JSON.stringify(protections) });
}

export async function readProtectionsCopy(cluster: ClusterPort): Promise<Protection[]> {
  const configMap = await cluster.readConfigMap(PROTECTIONS_CONFIG_MAP);
  return JSON.parse(configMap?.data[COPY_KEY] ?? '[]') as Protection[];
}

/** Takes a fresh read of the group, since AWS refuses the whole call over one instance that has left. */
export async function unprotect(
  account: AccountPort,
  group: GroupState | undefined,
  protection: Protection,
): Promise<string[]> {
  const instanceIds = (group?.instances ?? [])
    .filter((instance) => instance.isProtected && !isLeaving(instance) && protection.instanceIds.includes(instance.id))
    .map(({ id }) => id);
  await account.setProtection(protection.group, instanceIds, false);
  return instanceIds;
}

/** Call under the group's lease. */
export async function liftProtection(
  context: Context,
  group: GroupState | undefined,
  protection: Protection,
): Promise<void> {
  const { account, cluster, store, reporter } = context;
  const instanceIds = await unprotect(account, group, protection);
  const others = (await store.protections.list()).filter((each) => each.group !== protection.group);
  await writeProtectionsCopy(cluster, others);
  await store.protections.remove(protection.group);
  const message = 'The scale-in protection that Ebbtide set is lifted.';
  reporter.log({
    event: 'protection-lifted',
    group: protection.group,
    message,
    details: { instances: instanceIds.length },
  });
}

import * as z from 'zod/mini';
import type { Context } from '../context.js';
import { isLeaving, type GroupState } from '../model/group.js';
import { PROTECTIONS_CONFIG_MAP } from '../model/well-known.js';
import type { AccountPort } from '../ports/account.js';
import type { ClusterPort } from '../ports/cluster.js';
import type { UnreadableItem } from '../store/decode.js';
import { PROTECTION_SCHEMA, type Protection } from '../store/protections.js';
import { parseAs } from '../store/schemas.js';

const COPY_KEY = 'protections.json';

/** The cluster keeps a copy of the table's protections, so that they can be lifted after the stack is gone. */
export function writeProtectionsCopy(cluster: ClusterPort, protections: readonly Protection[]): Promise<void> {
  return cluster.writeConfigMap(PROTECTIONS_CONFIG_MAP, { [COPY_KEY]: JSON.stringify(protections) });
}

export async function readProtectionsCopy(cluster: ClusterPort): Promise<readonly Protection[]> {
  const json = (await cluster.readConfigMap(PROTECTIONS_CONFIG_MAP))?.data[COPY_KEY] ?? '[]';
  const parsed = parseAs(json, z.array(PROTECTION_SCHEMA), Infinity);
  if ('value' in parsed) return parsed.value;
  throw new Error(`The ConfigMap ${PROTECTIONS_CONFIG_MAP} is broken: its ${COPY_KEY}${parsed.fault}. Delete it.`);
}

/** Brings the copy up to date. Its entry for a group whose item cannot be read is the only good one, and stays. */
export async function copyProtections(context: Context, liftedGroup?: string): Promise<void> {
  const { protections, unreadable } = await context.store.protections.list();
  const copied = unreadable.length > 0 ? await readProtectionsCopy(context.cluster) : [];
  const kept = copied.filter(({ group }) => unreadable.some(({ item }) => item.sk === group));
  await writeProtectionsCopy(
    context.cluster,
    [...protections, ...kept].filter(({ group }) => group !== liftedGroup),
  );
}

/** The copy is written before any instance is protected, so it lists every protection that was set. */
export async function rebuildProtection(context: Context, unreadable: UnreadableItem): Promise<void> {
  const copy = (await readProtectionsCopy(context.cluster)).find(({ group }) => group === unreadable.item.sk);
  await context.store.protections.replace(unreadable, copy);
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
  const { account, store, reporter } = context;
  const instanceIds = await unprotect(account, group, protection);
  await copyProtections(context, protection.group);
  await store.protections.remove(protection.group);
  const message = 'The scale-in protection that Ebbtide set is lifted.';
  reporter.log({
    event: 'protection-lifted',
    group: protection.group,
    message,
    details: { instances: instanceIds.length },
  });
}

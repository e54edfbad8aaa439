import { openContext, type Context } from '../../lambda/context.js';
import { requestCancel } from '../../lambda/drain/requests.js';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { PRIORITY_CONFIG_MAP } from '../../lambda/model/well-known.js';
import type { Item } from '../../lambda/ports/table.js';
import { DAMAGE, damageItem, isDamaged, LEASE_DAMAGE } from '../damaged-items.js';
import { isLeaseHeld } from '../promises/stand-down.js';
import { OPTIONAL_READS } from '../promises/troubles.js';
import type { Random } from '../random.js';
import type { Command } from '../runtime/autoscaler.js';
import type { Call } from '../runtime/call.js';
import type { World } from '../world.js';

const FAILING_READS: readonly ((call: Call) => boolean)[] = [
  ...OPTIONAL_READS.map((name) => (call: Call) => call.operation === name),
  ({ service }) => service === 'ec2',
  ({ service }) => service === 'ec2' || service === 'eks' || service === 'pricing',
  ({ subject }) => subject === PRIORITY_CONFIG_MAP,
];

/** Fails some optional reads until `endsAtMs` at the latest. Half of the time the containers are cold, and know nothing. */
export function failReads(world: World, random: Random, endsAtMs: number): void {
  const isFailing = random.pick(FAILING_READS) ?? (() => false);
  const injection = world.faults.repeat(isFailing, random.pick(['throttle', 'server-error', 'lost-request']));
  if (random.chance(0.5)) world.autoscaler.deploy();
  const durationMs = Math.min(random.integer(5, 30) * MINUTE_MS, endsAtMs - world.clock.nowMs());
  world.clock.schedule(durationMs, () => injection.stop());
}

/** The operator follows the notice's remedy, and tries again for as long as the item stays damaged. */
function mending(world: World, { pk, sk }: Item, remedy: (context: Context) => Promise<unknown>): Command {
  const command: Command = async (ports, settings, invocation) => {
    const item = await world.table.get(pk, sk);
    if (!item || !isDamaged(item, world.clock.nowMs())) return;
    world.clock.schedule(30 * SECOND_MS, () => world.autoscaler.operator.invoke(command));
    // The referee holds even an operator's commands to standing down beside Cluster Autoscaler.
    if (isLeaseHeld(world)) return;
    await remedy(openContext(ports, settings, invocation)).catch(() => undefined);
  };
  return command;
}

async function pathsToDamage({ table, account }: World, random: Random): Promise<string[]> {
  const stored = async (pk: string): Promise<string[]> => (await table.query(pk)).map(({ sk }) => `${pk}/${sk}`);
  const groups = account.groups();
  const choices = [
    ['lease/iteration', ...groups.map(({ name }) => `lease/group/${name}`)],
    ['control/pause', 'control/status', 'control/settings', 'control/schedule'],
    groups.flatMap(({ instances }) => instances.map(({ id }) => `record/${id}`)),
    await stored('record'),
    await stored('memory'),
    [...(await stored('protection')), 'protection/general'],
  ];
  return random.pick(choices) ?? [];
}

/** Damages one item of any partition. Those that only a person can mend are mended by `endsAtMs`. */
export async function damageAnItem(world: World, random: Random, endsAtMs: number): Promise<void> {
  const path = random.pick(await pathsToDamage(world, random));
  if (path === undefined) return;
  const [how, damage = {}] =
    random.pick(Object.entries<Partial<Item>>(path.startsWith('lease/') ? LEASE_DAMAGE : DAMAGE)) ?? [];
  world.trace.note(`DAMAGE ${path} has ${how}`);
  const item = await damageItem(world.table, path, damage);
  const { pk, sk } = item;
  if (pk !== 'record' && sk !== 'pause') return;
  const command = mending(world, item, (context) =>
    pk === 'record' ? requestCancel(context, sk) : context.store.control.resume(),
  );
  const delayMs = Math.min(random.integer(1, 20) * MINUTE_MS, endsAtMs - world.clock.nowMs());
  world.clock.schedule(delayMs, () => world.autoscaler.operator.invoke(command));
}

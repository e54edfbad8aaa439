import { zonesByCount } from '../account/launching.js';
import { countedUnits } from '../account/scaling.js';
import type { SimGroup } from '../account/types.js';
import { podsAtRisk } from './terminations.js';
import { onTermination, type Watch } from './watch.js';

/** P4: one removal lowers desired capacity exactly once. */
export function watchDecrements({ world, history, report }: Watch): void {
  const decremented = new Set<string | undefined>();
  world.account.on('desired-changed', ({ cause, instanceId }) => {
    if (cause !== 'terminate-call') return;
    if (decremented.has(instanceId)) report('P4', `The removal of ${instanceId} lowered desired capacity twice`);
    decremented.add(instanceId);
  });
  onTermination(world, ({ id, group }, { run }) => {
    if (world.records.ofInstance(id)?.cause !== 'unneeded' || decremented.has(id)) return;
    const isReplaced = countedUnits(world.account.group(group)) < world.desired(group);
    if (!isReplaced || history.isAfterRead(history.resizedAt(group), run, `group ${group}`)) return;
    report('P4', `${run.id} terminated the unneeded ${id} and left desired capacity as it was`);
  });
}

function zoneSkew(group: SimGroup): number {
  const zones = zonesByCount(group);
  return (zones.at(-1)?.instances.length ?? 0) - (zones[0]?.instances.length ?? 0);
}

/** P4: AWS never picks a victim with workload because of what Ebbtide did to a group. */
export function watchVictims({ world, history, report }: Watch): void {
  const { account, gate } = world;
  const shrunkByPerson = new Set<string>();
  const skewedByRemoval = new Set<string>();
  account.on('desired-changed', ({ group, from, to, cause }) => {
    if (countedUnits(account.group(group)) <= from) shrunkByPerson.delete(group);
    const run = gate.current?.run;
    const hasRaced = run !== undefined && history.isAfterRead(history.resizedAt(group), run, `group ${group}`);
    if (to < from && (cause === 'person' || hasRaced)) shrunkByPerson.add(group);
  });
  account.on('instance-launched', ({ group }) => {
    if (!account.group(group).isRebalancing && countedUnits(account.group(group)) <= world.desired(group)) {
      skewedByRemoval.delete(group);
    }
  });
  account.on('instance-chosen', (instance, cause) => {
    const { id, group } = instance;
    const isOurDoing =
      cause === 'scale-in' ? !shrunkByPerson.has(group) : cause === 'az-rebalance' && skewedByRemoval.has(group);
    const [pod] = isOurDoing ? podsAtRisk(world, instance) : [];
    if (pod) report('P4', `Ebbtide made AWS pick ${id} (${cause}), which holds ${pod.metadata.name}`);
    const wasDrained = cause === 'terminate-call' && world.machines.hasJoined(instance);
    if (wasDrained && zoneSkew(account.group(group)) > 1) skewedByRemoval.add(group);
    else skewedByRemoval.delete(group);
  });
}

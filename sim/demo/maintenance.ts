import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { appOf, isBatch } from '../cluster/facts.js';
import type { World } from '../world.js';

const NOTICE_DAYS = 14;

/** Announces maintenance of a whole group, and when its last old node has gone, tells what the cluster saw meanwhile. */
export function playMaintenance(
  world: World,
  tell: (message: string) => void,
  { group, services }: { readonly group: string; readonly services: readonly string[] },
): void {
  const { account, clock, cluster } = world;
  const startedAtMs = clock.nowMs();
  const remaining = new Set(account.group(group).instances.map(({ id }) => id));
  const fewestReady = new Map(services.map((name) => [name, world.readyPods(name).length]));
  const completed = new Set<string>();
  cluster.store.pods.onChange(({ after }) => {
    for (const [name, fewest] of fewestReady) fewestReady.set(name, Math.min(fewest, world.readyPods(name).length));
    if (after?.status.phase !== 'Succeeded' || !isBatch(after)) return;
    if (remaining.has(world.instanceId(after.spec.nodeName ?? ''))) completed.add(appOf(after));
  });
  account.on('instance-terminated', ({ id }) => {
    if (!remaining.delete(id) || remaining.size > 0) return;
    const minutes = Math.round((clock.nowMs() - startedAtMs) / MINUTE_MS);
    const lows = [...fewestReady].map(
      ([name, fewest]) => `${name} ${fewest} of ${cluster.controllers.desiredReplicasOf(name)}`,
    );
    const jobs = [...completed].map((name) => ` The job ${name} ran to its end.`).join('');
    tell(`The old nodes are gone after ${minutes} minutes. Fewest replicas Ready: ${lows.join(', ')}.${jobs}`);
  });
  tell(`AWS announces maintenance of every ${group} node in ${NOTICE_DAYS} days. No workload has a budget.`);
  account.scheduleMaintenance([...remaining], NOTICE_DAYS * 24 * HOUR_MS);
}

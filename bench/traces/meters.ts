import { sumBy } from '../../lambda/model/collections.js';
import { HOUR_MS } from '../../lambda/model/time.js';
import type { SimInstance } from '../../sim/account/types.js';
import { isAlive, isBatch, requestsOf } from '../../sim/cluster/facts.js';
import { onEviction } from '../../sim/measures.js';
import type { World } from '../../sim/world.js';

/** Returns its total so far. */
export type Meter = () => number;

/** EC2 bills by the second, from launch until the machine shuts down. */
export function meterDollars({ account, clock }: World): Meter {
  const endedAtMs = new Map<SimInstance, number | undefined>();
  account.on('instance-launched', (instance) => endedAtMs.set(instance, undefined));
  account.on('instance-terminating', (instance) => endedAtMs.set(instance, clock.nowMs()));
  return () =>
    sumBy(
      [...endedAtMs],
      ([instance, untilMs = clock.nowMs()]) =>
        (account.hourlyPrice(instance) * (untilMs - instance.launchedAtMs)) / HOUR_MS,
    );
}

/** The core-hours that Jobs' pods had run when something other than success ended them. */
export function meterLostWork({ cluster, clock }: World): Meter {
  const startedAtMs = new Map<string | undefined, number>();
  let coreHours = 0;
  cluster.store.pods.onChange(({ before, after }) => {
    const pod = after ?? before;
    if (!pod || !isBatch(pod)) return;
    const { uid } = pod.metadata;
    const sinceMs = startedAtMs.get(uid);
    if (after && isAlive(after)) {
      if (after.status.phase === 'Running') startedAtMs.set(uid, sinceMs ?? clock.nowMs());
    } else if (sinceMs !== undefined) {
      startedAtMs.delete(uid);
      const ranHours = (clock.nowMs() - sinceMs) / HOUR_MS;
      if (after?.status.phase !== 'Succeeded') coreHours += (requestsOf(pod.spec).millicores / 1000) * ranHours;
    }
  });
  return () => coreHours;
}

/** A single replica that is restarted elsewhere has been moved too, so it counts as evicted. */
export function meterEvictions(world: World): Meter {
  let count = 0;
  onEviction(world, () => count++);
  world.cluster.store.deployments.onChange(() => {
    if (world.gate.current?.operation === 'patch deployments') count++;
  });
  return () => count;
}

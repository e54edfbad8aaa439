import type { Settings } from '../config/settings.js';
import { CAUSES, mustGo } from '../model/causes.js';
import { isActive, launchedUnits, type Instance } from '../model/group.js';
import type { DeletionRecord } from '../model/record.js';
import { boundsOf } from '../policy/bounds.js';
import { breaksBase } from '../policy/on-demand-base.js';
import { mayUnbalance } from '../policy/zone-balance.js';
import type { Placement } from './instance.js';

/**
 * `replace` leaves desired capacity as it is. `unsure` is a `replace` that may turn into a `decrement` once another
 * termination in the group is confirmed. `at-minimum`, `on-demand-base` and `unbalancing` forbid the termination.
 */
export type Ending = 'decrement' | 'replace' | 'at-minimum' | 'on-demand-base' | 'unbalancing' | 'unsure';

export function chooseEnding(
  { cause, isUnfitForReuse }: DeletionRecord,
  { group: described, instance }: Placement,
  records: readonly DeletionRecord[],
  settings: Settings,
): Ending {
  const { ending } = CAUSES[cause];
  if (ending === 'replace') return 'replace';
  // Terminating is asynchronous: desired capacity may have fallen for an instance that still shows in service.
  const called = records.filter((other) => other.terminateAttempts > 0 && other.instanceId !== instance.id);
  const isIn = (phase: DeletionRecord['phase'], { id }: Instance): boolean =>
    called.some((other) => other.instanceId === id && other.phase === phase);
  const group = {
    ...described,
    instances: described.instances.filter((each) => isActive(each) && !isIn('done', each)),
  };

  // In a group that is above its size already, a decrement would have AWS pick a second victim.
  const isSurplus = launchedUnits(group) - instance.weight >= group.desiredCapacity;
  if (isSurplus) return group.instances.some((each) => isIn('terminating', each)) ? 'unsure' : 'replace';
  const { minSize } = boundsOf(group, settings);
  // With weights, the last instance may be worth more than what is desired.
  if (group.desiredCapacity <= minSize || Math.max(0, group.desiredCapacity - instance.weight) < minSize) {
    return ending === 'evacuate' ? 'replace' : 'at-minimum';
  }
  // A decrement would send the unwanted machine to the warm pool, which would bring it back.
  if (group.reusesInstances && (mustGo(cause) || isUnfitForReuse)) return 'replace';
  // Where a decrement would break the on-demand base or the zone balance, the group launches a replacement instead.
  // Ordinary scale-down then removes its surplus.
  const others = group.instances.filter(({ id }) => id !== instance.id);
  if (instance.isOnDemand && breaksBase(group.onDemandBaseUnits ?? 0, others, others)) {
    return ending === 'shrink' ? 'on-demand-base' : 'replace';
  }
  if (!mayUnbalance(group, instance)) return 'decrement';
  return ending === 'shrink' ? 'unbalancing' : 'replace';
}

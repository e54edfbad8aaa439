import { sumBy } from '../../lambda/model/collections.js';
import { isCounted, type AccountState } from './state.js';
import { takeOutOfService } from './terminating.js';
import type { SimGroup, SimInstance } from './types.js';

/** The share of its desired capacity by which a group may pass its maximum while it rebalances. */
const MARGIN_SHARE = 0.1;

/** In service, but no longer counted towards desired capacity, so that the group launches its replacement. */
export function isBeingReplaced(instance: SimInstance): boolean {
  return instance.isAtRisk === true && isCounted(instance);
}

export function mostUnitsOf(group: SimGroup): number {
  return group.maxSize + Math.ceil(group.desiredCapacity * MARGIN_SHARE);
}

/** Terminates each spot instance at risk once a replacement has passed its health check. */
export function retireReplaced(state: AccountState, group: SimGroup): void {
  const launchedByMs = state.clock.nowMs() - state.timings.bootDelayMs - state.timings.healthCheckDelayMs;
  const isHealthy = (each: SimInstance): boolean => isCounted(each) && each.launchedAtMs <= launchedByMs;
  for (const instance of group.instances.filter(isBeingReplaced)) {
    const others = group.instances.filter((each) => each !== instance && isHealthy(each));
    if (sumBy(others, ({ weight }) => weight) >= group.desiredCapacity) {
      takeOutOfService(state, instance, 'capacity-rebalance');
    }
  }
}

import { currentVersion, launch, zonesByCount } from './launching.js';
import { isCounted, type AccountState } from './state.js';
import { takeOutOfService } from './terminating.js';
import type { DesiredChange, SimGroup, SimInstance } from './types.js';

export function countedUnits(group: SimGroup): number {
  return group.instances.reduce((units, instance) => units + (isCounted(instance) ? instance.weight : 0), 0);
}

export function changeDesired(
  state: AccountState,
  group: SimGroup,
  change: Pick<DesiredChange, 'to' | 'cause' | 'instanceId'>,
): void {
  const from = group.desiredCapacity;
  group.desiredCapacity = change.to;
  if (from !== change.to) state.emit('desired-changed', { group: group.name, from, ...change });
  lookSoon(state, group);
}

export function lookSoon(state: AccountState, group: SimGroup, delayMs = state.timings.launchDelayMs): void {
  const atMs = state.clock.nowMs() + delayMs;
  if (group.nextLookAtMs !== undefined && group.nextLookAtMs <= atMs) return;
  group.nextLookAtMs = atMs;
  state.clock.schedule(delayMs, () => {
    if (group.nextLookAtMs !== atMs) return;
    group.nextLookAtMs = undefined;
    look(state, group);
  });
}

/** One pass of the group's own control loop. */
export function look(state: AccountState, group: SimGroup): void {
  if (!group.suspendedProcesses.has('Terminate')) {
    replaceUnhealthy(state, group);
    if (!group.isRebalancing) scaleIn(state, group, 'scale-in');
  }
  if (!group.suspendedProcesses.has('Launch')) scaleOut(state, group);
  if (needsRebalancing(group)) {
    state.clock.schedule(state.timings.rebalanceDelayMs, () => {
      rebalance(state, group);
    });
  }
}

function replaceUnhealthy(state: AccountState, group: SimGroup): void {
  if (group.suspendedProcesses.has('HealthCheck') || group.suspendedProcesses.has('ReplaceUnhealthy')) return;
  for (const instance of group.instances.filter(
    ({ unhealthyAtMs = Infinity }) => unhealthyAtMs <= state.clock.nowMs(),
  )) {
    takeOutOfService(state, instance, 'health-check');
  }
}

function scaleOut(state: AccountState, group: SimGroup): void {
  while (countedUnits(group) < group.desiredCapacity) {
    if (launch(state, group)) continue;
    lookSoon(state, group, state.timings.launchRetryMs);
    return;
  }
}

function scaleIn(state: AccountState, group: SimGroup, cause: 'scale-in' | 'az-rebalance'): void {
  for (let victim = pickVictim(group); victim; victim = pickVictim(group)) takeOutOfService(state, victim, cause);
}

/** The default termination policy: the fullest zone, then an old template, then age. It knows nothing of pods. */
function pickVictim(group: SimGroup): SimInstance | undefined {
  const surplus = countedUnits(group) - group.desiredCapacity;
  if (surplus <= 0) return undefined;
  const { number } = currentVersion(group);
  for (const { instances } of zonesByCount(group).reverse()) {
    const candidates = instances.filter((instance) => !instance.isProtected && instance.weight <= surplus);
    const victim = candidates.find((instance) => instance.templateVersion !== number) ?? candidates[0];
    if (victim) return victim;
  }
  return undefined;
}

function needsRebalancing(group: SimGroup): boolean {
  if (group.isRebalancing || group.zones.length < 2 || countedUnits(group) < group.desiredCapacity) return false;
  if (['AZRebalance', 'Launch', 'Terminate'].some((process) => group.suspendedProcesses.has(process))) return false;
  const zones = zonesByCount(group);
  const fullest = zones.at(-1)?.instances ?? [];
  return fullest.length - (zones[0]?.instances.length ?? 0) > 1 && fullest.some((instance) => !instance.isProtected);
}

/** Launches in the emptiest zone first, and only then terminates in the fullest. */
function rebalance(state: AccountState, group: SimGroup): void {
  if (!needsRebalancing(group)) return;
  if (!launch(state, group)) {
    lookSoon(state, group, state.timings.launchRetryMs);
    return;
  }
  group.isRebalancing = true;
  state.clock.schedule(state.timings.bootDelayMs, () => {
    group.isRebalancing = false;
    if (!group.suspendedProcesses.has('Terminate')) scaleIn(state, group, 'az-rebalance');
    lookSoon(state, group);
  });
}

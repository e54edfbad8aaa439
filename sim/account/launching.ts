import { sumBy } from '../../lambda/model/collections.js';
import { endActivities, launchDescription, recordFailedLaunch, startLaunch, subnetOf } from './activities.js';
import { typeNamed } from './catalog.js';
import { isCounted, resourceId, type AccountState } from './state.js';
import type { LaunchCause, SimGroup, SimInstance, TemplateVersion } from './types.js';

export function versionNamed(group: SimGroup, name: string): TemplateVersion | undefined {
  if (name === '$Latest') return group.versions.at(-1);
  return group.versions[name === '$Default' ? 0 : Number(name) - 1];
}

export function currentVersion(group: SimGroup): TemplateVersion {
  const version = versionNamed(group, group.spec.templateVersion ?? '$Latest');
  if (!version) throw new Error(`Group ${group.name} names a launch template version that it does not have`);
  return version;
}

/** Every zone of the group with its instances, emptiest first. */
export function zonesByCount(group: SimGroup): { zone: string; instances: SimInstance[] }[] {
  const counted = group.instances.filter(isCounted);
  return group.zones
    .map((zone) => ({ zone, instances: counted.filter((instance) => instance.zone === zone) }))
    .sort((first, second) => first.instances.length - second.instances.length);
}

/** The emptiest zone, leaving out those in `skipped`. */
export function emptiestZone(group: SimGroup, skipped?: ReadonlySet<string>): string {
  return zonesByCount(group).find(({ zone }) => !skipped?.has(zone))?.zone ?? '';
}

/** The on-demand capacity beyond the group's base. Negative while the base is short. */
export function unitsAboveBase(group: SimGroup): number {
  const onDemand = group.instances.filter((instance) => isCounted(instance) && !instance.isSpot);
  return sumBy(onDemand, ({ weight }) => weight) - (group.spec.onDemandBaseUnits ?? 0);
}

/** A stopped instance, in no list of its group yet. */
export function createInstance(state: AccountState, group: SimGroup, zone = emptiestZone(group)): SimInstance {
  const version = currentVersion(group);
  const { overrides = [] } = group.spec;
  const override = overrides[group.launchCount++ % overrides.length];
  const instance: SimInstance = {
    id: resourceId('i', state.instancesById.size + 1),
    group: group.name,
    zone,
    type: typeNamed(override?.instanceType ?? version.instanceType),
    weight: override?.weight ?? 1,
    isSpot: group.spec.isSpot === true && unitsAboveBase(group) >= 0,
    templateVersion: version.number,
    launchedAtMs: state.clock.nowMs(),
    lifecycleState: 'Warmed:Stopped',
    machineState: 'stopped',
    isProtected: false,
    deadlines: new Map(),
  };
  state.instancesById.set(instance.id, instance);
  return instance;
}

export function admit(
  state: AccountState,
  group: SimGroup,
  launchedAtMs: number,
  zone = emptiestZone(group),
): SimInstance {
  const warm = group.warmPool.find((each) => each.lifecycleState === 'Warmed:Stopped' && each.zone === zone);
  const instance = warm ?? createInstance(state, group, zone);
  group.warmPool = group.warmPool.filter((each) => each !== warm);
  Object.assign(instance, { lifecycleState: 'Pending', machineState: 'pending', launchedAtMs });
  group.instances.push(instance);
  state.emit('instance-launched', instance);
  return instance;
}

export function putInService(state: AccountState, instance: SimInstance): void {
  instance.lifecycleState = 'InService';
  if (instance.machineState !== 'pending') return;
  instance.machineState = 'running';
  state.emit('instance-started', instance);
}

/** Why a launch would fail in any zone. */
export function groupFailureOf({ launchFailure, instanceQuota = Infinity, instances }: SimGroup): string | undefined {
  const isOverQuota = instances.length >= instanceQuota;
  return (
    launchFailure ??
    (isOverQuota ? 'You have requested more vCPU capacity than your current vCPU limit allows.' : undefined)
  );
}

/** Returns undefined when the launch failed. */
export function launch(
  state: AccountState,
  group: SimGroup,
  zone: string,
  cause: LaunchCause,
): SimInstance | undefined {
  const failure = groupFailureOf(group) ?? shortageMessage(group, zone);
  if (failure !== undefined) {
    recordFailedLaunch(state, group, { zone, cause }, failure);
    return undefined;
  }
  const instance = admit(state, group, state.clock.nowMs(), zone);
  startLaunch(state, group, launchDescription(instance.id), { zone: instance.zone, cause }).StatusCode = 'PreInService';
  state.clock.schedule(state.timings.bootDelayMs, () => {
    const isStillWanted = instance.lifecycleState === 'Pending';
    endActivities(state, group, launchDescription(instance.id), isStillWanted ? 'Successful' : 'Cancelled');
    if (isStillWanted) putInService(state, instance);
  });
  return instance;
}

function shortageMessage(group: SimGroup, zone: string): string | undefined {
  const shortage = group.shortages.get(zone);
  if (shortage === undefined) return undefined;
  if (shortage === 'addresses') {
    return `There are not enough free addresses in subnet '${subnetOf(group, zone)}' to satisfy the requested number of instances.`;
  }
  return group.spec.isSpot
    ? 'Could not launch Spot Instances. InsufficientInstanceCapacity - There is no Spot capacity available that matches your request.'
    : `We currently do not have sufficient ${currentVersion(group).instanceType} capacity in the Availability Zone you requested (${zone}).`;
}

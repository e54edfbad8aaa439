import { sumBy } from '../../lambda/model/collections.js';
import { endActivities, launchDescription, startActivity } from './activities.js';
import { typeNamed } from './catalog.js';
import { announceFailedLaunch } from './events.js';
import { isCounted, resourceId, type AccountState } from './state.js';
import type { SimGroup, SimInstance, TemplateVersion } from './types.js';

const LAUNCH_CAUSE = 'an instance was started in response to a difference between desired and actual capacity';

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

/** The on-demand capacity beyond the group's base. Negative while the base is short. */
export function unitsAboveBase(group: SimGroup): number {
  const onDemand = group.instances.filter((instance) => isCounted(instance) && !instance.isSpot);
  return sumBy(onDemand, ({ weight }) => weight) - (group.spec.onDemandBaseUnits ?? 0);
}

/** A stopped instance, in no list of its group yet. */
export function createInstance(state: AccountState, group: SimGroup): SimInstance {
  const version = currentVersion(group);
  const { overrides = [] } = group.spec;
  const override = overrides[group.launchCount++ % overrides.length];
  const instance: SimInstance = {
    id: resourceId('i', state.instancesById.size + 1),
    group: group.name,
    zone: zonesByCount(group)[0]?.zone ?? '',
    type: typeNamed(override?.instanceType ?? version.instanceType),
    weight: override?.weight ?? 1,
    isSpot: group.spec.isSpot === true && unitsAboveBase(group) >= 0,
    rootVolumeGib: version.rootVolumeGib,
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

export function admit(state: AccountState, group: SimGroup, launchedAtMs: number): SimInstance {
  const instance = group.warmPool.shift() ?? createInstance(state, group);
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

/** Returns undefined when the launch failed. */
export function launch(state: AccountState, group: SimGroup): SimInstance | undefined {
  if (group.launchFailure !== undefined) {
    recordFailure(state, group, group.launchFailure);
    return undefined;
  }
  const instance = admit(state, group, state.clock.nowMs());
  startActivity(state, group, launchDescription(instance.id), LAUNCH_CAUSE).StatusCode = 'PreInService';
  state.clock.schedule(state.timings.bootDelayMs, () => {
    const isStillWanted = instance.lifecycleState === 'Pending';
    endActivities(state, group, launchDescription(instance.id), isStillWanted ? 'Successful' : 'Cancelled');
    if (isStillWanted) putInService(state, instance);
  });
  return instance;
}

function recordFailure(state: AccountState, group: SimGroup, message: string): void {
  const description = `Launching a new EC2 instance.  Status Reason: ${message}`;
  const activity = startActivity(state, group, description, LAUNCH_CAUSE);
  activity.StatusMessage = message;
  endActivities(state, group, description, 'Failed');
  announceFailedLaunch(state, group, activity);
}

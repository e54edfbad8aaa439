import { sumBy } from '../../lambda/model/collections.js';
import { zonesByCount } from '../account/launching.js';
import type { SimGroup, SimInstance } from '../account/types.js';
import { hasDeviceClaim, RESOURCE_GROUP } from '../cluster/device-requests.js';
import { HARD_TAINT, hasTaint, isAlive, isBatch, isSafeToEvict, isWorkload } from '../cluster/facts.js';
import type { PodObject } from '../cluster/objects.js';
import { filterFor } from '../cluster/placement.js';
import { isExpendable } from './covered-evictions.js';
import { passedLimit } from './limits.js';
import { hasOptedOut, mostLaunchesForZone, newNodeInfo } from './new-nodes.js';
import type { Ownership } from './ownership.js';
import type { Watch } from './watch.js';

/** The group picks the zone, and fills the emptier ones first. */
function launchesToReach(group: SimGroup, target: string): number {
  const zones = zonesByCount(group);
  const count = zones.find(({ zone }) => zone === target)?.instances.length ?? 0;
  const isAhead = (zone: string): boolean => group.zones.indexOf(zone) < group.zones.indexOf(target);
  return 1 + sumBy(zones, ({ zone, instances }) => Math.max(0, count + Number(isAhead(zone)) - instances.length));
}

export function canHost({ world, bill }: Watch, group: SimGroup, pod: PodObject): boolean {
  const { cluster, machines, autoscaler } = world;
  const isWorking =
    group.launchFailure === undefined &&
    !group.suspendedProcesses.has('Launch') &&
    !machines.groupsWithBrokenUserData.has(group.name);
  const maxSize = autoscaler.settings.explicitGroups.find(({ name }) => name === group.name)?.max ?? group.maxSize;
  if (!isWorking || hasOptedOut(group)) return false;
  const areDevicesHidden = machines.drivers.isBroken(group.name) || cluster.api.forbiddenGroups.has(RESOURCE_GROUP);
  if (hasDeviceClaim(pod) && areDevicesHidden) return false;
  return group.zones.some((zone) => {
    const launches = launchesToReach(group, zone);
    if (launches > mostLaunchesForZone(group)) return false;
    if (group.desiredCapacity + launches > maxSize || passedLimit(world, { extra: { group, count: launches } }))
      return false;
    if (bill.mayPassCap(group, launches)) return false;
    const nodeInfo = newNodeInfo(world, group, zone);
    return filterFor(cluster.store, pod, [...cluster.scheduler.nodeInfos(), nodeInfo])(nodeInfo);
  });
}

/** A drain may wait for a batch pod that never ends. Maintenance of a busy node may stay queued until it is near. */
function mayStillWaitAt({ world, deadlines }: Watch, instance: SimInstance, atMs: number): boolean {
  const { store, controllers } = world.cluster;
  const { cause, phase } = world.records.ofInstance(instance.id) ?? {};
  if ((phase !== 'queued' && phase !== 'draining') || deadlines.isNear(instance, atMs)) return false;
  const node = world.machines.nodeOf(instance);
  const pods = node ? store.podsOn(node.metadata.name) : [];
  if (phase === 'queued') return cause === 'maintenance' && deadlines.isComing(instance) && pods.some(isWorkload);
  const isEndless = (pod: PodObject): boolean => controllers.workloadOf(pod)?.runSeconds === undefined;
  return pods.some((pod) => isAlive(pod) && isBatch(pod) && !isSafeToEvict(pod) && isEndless(pod));
}

/** P10: returns what has not converged yet, and should have by `dueAtMs`. */
export function convergenceProblems(watch: Watch, ownership: Ownership, dueAtMs: number): string[] {
  const { world } = watch;
  const { machines, account, records, autoscaler } = world;
  const managed = account.groups().flatMap((group) => (hasOptedOut(group) ? [] : group.instances));
  const excused = managed.filter((instance) => mayStillWaitAt(watch, instance, dueAtMs)).map(({ id }) => id);
  const instances = managed.filter(({ id }) => !excused.includes(id));
  const nodeProblems = instances
    .flatMap((instance) => machines.nodeOf(instance) ?? [])
    .flatMap((node) => {
      const marks = hasTaint(node, HARD_TAINT) ? ['deletion taint'] : ownership.drainMarksOn(node);
      return marks.map((mark) => `${node.metadata.name} still has its ${mark}`);
    });
  const podProblems = world.pendingPods().flatMap((pod) => {
    if (isExpendable(world, pod)) return [];
    const group = account.groups().find((each) => canHost(watch, each, pod));
    return group ? [`${pod.metadata.name} is pending although ${group.name} can host it`] : [];
  });
  return [
    ...nodeProblems,
    ...podProblems,
    ...records
      .open()
      .filter(({ instanceId }) => !excused.includes(instanceId))
      .map(({ instanceId, phase }) => `the record of ${instanceId} is still ${phase}`),
    ...autoscaler.stepFunctions
      .running()
      .filter(({ input }) => !excused.some((id) => input.includes(id)))
      .map(({ name }) => `the execution ${name} still runs`),
    ...instances
      .filter(({ id, isProtected }) => isProtected && ownership.hasProtected(id))
      .map(({ id }) => `${id} is still protected`),
  ];
}

import { sumBy } from '../../lambda/model/collections.js';
import { zonesByCount } from '../account/launching.js';
import type { SimGroup } from '../account/types.js';
import { HARD_TAINT, hasTaint } from '../cluster/facts.js';
import type { PodObject } from '../cluster/objects.js';
import { filterFor } from '../cluster/placement.js';
import type { WorldView } from '../world-view.js';
import { passedLimit } from './limits.js';
import { hasOptedOut, newNodeInfo } from './new-nodes.js';
import type { Ownership } from './ownership.js';

/** The group picks the zone, and fills the emptier ones first. */
function launchesToReach(group: SimGroup, target: string): number {
  const zones = zonesByCount(group);
  const count = zones.find(({ zone }) => zone === target)?.instances.length ?? 0;
  const isAhead = (zone: string): boolean => group.zones.indexOf(zone) < group.zones.indexOf(target);
  return 1 + sumBy(zones, ({ zone, instances }) => Math.max(0, count + Number(isAhead(zone)) - instances.length));
}

function canHost(world: WorldView, group: SimGroup, pod: PodObject): boolean {
  const { cluster, machines, autoscaler } = world;
  const isWorking =
    group.launchFailure === undefined &&
    !group.suspendedProcesses.has('Launch') &&
    !machines.groupsWithBrokenUserData.has(group.name);
  const maxSize = autoscaler.settings.explicitGroups.find(({ name }) => name === group.name)?.max ?? group.maxSize;
  if (!isWorking || hasOptedOut(group)) return false;
  return group.zones.some((zone) => {
    const launches = launchesToReach(group, zone);
    if (group.desiredCapacity + launches > maxSize || passedLimit(world, group, launches)) return false;
    const nodeInfo = newNodeInfo(world, group, zone);
    return filterFor(cluster.store, pod, [...cluster.scheduler.nodeInfos(), nodeInfo])(nodeInfo);
  });
}

/** P10: returns what has not converged yet. */
export function convergenceProblems(world: WorldView, ownership: Ownership): string[] {
  const { machines, account, records, autoscaler } = world;
  const instances = account.groups().flatMap((group) => (hasOptedOut(group) ? [] : group.instances));
  const nodeProblems = instances
    .flatMap((instance) => machines.nodeOf(instance) ?? [])
    .flatMap((node) => {
      const marks = hasTaint(node, HARD_TAINT) ? ['deletion taint'] : ownership.drainMarksOn(node);
      return marks.map((mark) => `${node.metadata.name} still has its ${mark}`);
    });
  const podProblems = world.pendingPods().flatMap((pod) => {
    if (pod.spec.priority < autoscaler.settings.expendablePodsPriorityCutoff) return [];
    const group = account.groups().find((each) => canHost(world, each, pod));
    return group ? [`${pod.metadata.name} is pending although ${group.name} can host it`] : [];
  });
  return [
    ...nodeProblems,
    ...podProblems,
    ...records.open().map(({ instanceId, phase }) => `the record of ${instanceId} is still ${phase}`),
    ...autoscaler.stepFunctions.running().map(({ name }) => `the execution ${name} still runs`),
    ...instances
      .filter(({ id, isProtected }) => isProtected && ownership.hasProtected(id))
      .map(({ id }) => `${id} is still protected`),
  ];
}

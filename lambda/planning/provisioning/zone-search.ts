import { counted, finding, type Finding } from '../../model/finding.js';
import { isActive, type Instance } from '../../model/group.js';
import type { GroupMemory, ZoneMiss } from '../../model/memory.js';
import type { Pod } from '../../model/pod.js';
import { maxLaunchesToReachZone } from '../../policy/zone-balance.js';
import { isScalable, type GroupView, type ScalableGroup } from '../state/groups.js';
import { zoneBackoffOf } from '../state/launches.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import {
  appearedAtMs,
  instancesIn,
  lastMissOf,
  nextPauseMs,
  zoneMissOf,
  zoneNotLaunching,
  zoneOutage,
} from '../state/zone-misses.js';
import { groupEquivalentPods } from './pod-groups.js';
import { launchesAtRisk, zonesNeededBy } from './zonal-pods.js';

// A group cannot be told where to launch. For a pod that needs one of its zones it is raised until an instance lands
// there: a search. Its progress is read from the instances, so a crash loses none. Only its failure is remembered.

/** Why a search cannot begin or go on. */
interface Obstacle {
  readonly refusal: Finding;
  /** What to remember of these zones, if launches have been spent on them. */
  readonly miss?: ZoneMiss;
  readonly zones: readonly string[];
}

/** Since when launches may have been for this pod. A bound pod needs none until its node's removal has begun. */
function neededSinceMs({ cluster, simulation }: PlanState, { nodeName, createdAtMs }: Pod): number {
  if (nodeName === undefined) return createdAtMs;
  const record = cluster.recordByInstance.get(simulation.node(nodeName).instanceId ?? '');
  return record?.phase === 'waiting' || record?.phase === 'draining' ? record.createdAtMs : cluster.nowMs;
}

/** The instances that have landed in other zones, one after another, while the pod has waited. */
function strayLaunches(state: PlanState, group: ScalableGroup, pod: Pod, zones: readonly string[]): Instance[] {
  const { cluster } = state;
  const longestSearchMs =
    group.options.maxNodeProvisionTimeMs +
    maxLaunchesToReachZone(group.template.zones.length) * cluster.settings.scanIntervalMs;
  const instances = group.group.instances.filter(isActive);
  const sinceMs = Math.max(
    neededSinceMs(state, pod),
    cluster.nowMs - longestSearchMs,
    // A new try counts from the end of the last pause.
    ...zones.flatMap((zone) => lastMissOf(cluster, group, zone)?.untilMs ?? []),
    ...instances.filter(({ zone }) => zones.includes(zone)).map((each) => appearedAtMs(cluster, each)),
  );
  return instances.filter((each) => appearedAtMs(cluster, each) > sinceMs);
}

/** Whether a launch went to a zone that was fuller already. AWS does that only where it cannot launch in the emptier. */
function wasPassedOver(group: GroupView, zones: readonly string[], strays: readonly Instance[]): boolean {
  const fewest = Math.min(...zones.map((zone) => instancesIn(group, zone)));
  return [...new Set(strays.map(({ zone }) => zone))].some((zone) => instancesIn(group, zone) > fewest + 1);
}

/** A pod that still runs can wait, so its node's replacement takes the longest pause after the first failure. */
function holdOnReplacement({ cluster }: PlanState, group: GroupView, zones: readonly string[]): Finding | undefined {
  const holds = zones.map((zone) => {
    const { atMs = 0, cause } = lastMissOf(cluster, group, zone) ?? {};
    const untilMs = atMs + cluster.settings.nodeGroupBackoffResetTimeoutMs;
    return cause !== undefined && cluster.nowMs < untilMs ? zoneNotLaunching(zone, cause, untilMs) : undefined;
  });
  return holds.includes(undefined) ? undefined : holds[0];
}

function outOfReach(zone: string, launches: number, maxLaunches: number): Finding {
  return finding(
    'ZoneOutOfReach',
    `The pod needs ${zone}, and the group fills its emptier zones first. Ebbtide stops at ${String(maxLaunches)} launches for one zone.`,
    `Make room on a node in ${zone}, or raise the group by ${counted(launches, 'node')} by hand.`,
  );
}

/** The limit that leaves no room for the launches that the zone may take. */
function limitOnZone(state: PlanState, group: ScalableGroup, zone: string, launches: number): Finding | undefined {
  const limit = state.quotas.limitOn(group, launches);
  const need = `It may take ${counted(state.quotas.addedNodes(group) + launches, 'more node')} until one lands in ${zone}.`;
  return limit && { ...limit, message: `${need} ${limit.message}` };
}

/**
 * The limit that could stop these planned nodes short of their pods' zones. A pending pod takes that chance, but a
 * replacement does not: it would be given up, having launched nodes for nothing.
 */
export function limitOnTies(state: PlanState, nodes: readonly NewNode[]): Finding | undefined {
  for (const node of nodes) {
    const count = launchesAtRisk(state, node);
    const limit = count > 0 ? limitOnZone(state, node.group, node.zone, count) : undefined;
    if (limit) return limit;
  }
  return undefined;
}

function obstacleTo(state: PlanState, group: ScalableGroup, pod: Pod): Obstacle | undefined {
  const { cluster, quotas } = state;
  const { nowMs, settings } = cluster;
  const needed = zonesNeededBy(state, group, pod) ?? [];
  const [firstNeeded] = needed;
  if (firstNeeded === undefined) return undefined;
  const strays = strayLaunches(state, group, pod, needed);
  const obstacle = (
    zones: readonly string[],
    refusal: Finding,
    miss: Omit<ZoneMiss, 'atMs'> | undefined,
  ): Obstacle => ({
    zones,
    refusal,
    miss: miss && strays.length > 0 ? { atMs: nowMs, ...miss } : undefined,
  });
  const failed = (cause: string | undefined): Omit<ZoneMiss, 'atMs'> | undefined =>
    cause === undefined ? undefined : { cause, untilMs: nowMs + nextPauseMs(cluster, group, firstNeeded) };
  const { backoff } = group;
  if (backoff) return obstacle(needed, zoneNotLaunching(firstNeeded, backoff.message), failed(backoff.message));

  const zones = quotas.likeliestZones(group).flatMap(({ zone }) => (needed.includes(zone) ? zone : []));
  const [zone] = zones;
  if (zone === undefined) {
    const outage = zoneOutage(cluster, group, firstNeeded);
    return outage && obstacle(needed, outage, failed(zoneBackoffOf(group.memory, firstNeeded, nowMs)?.message));
  }
  const hold = pod.nodeName === undefined ? undefined : holdOnReplacement(state, group, zones);
  if (hold) return obstacle(zones, hold, undefined);

  const maxLaunches = maxLaunchesToReachZone(group.template.zones.length);
  const least = 1 + quotas.launchesBefore(group, zones).length;
  const most = 1 + quotas.launchesBefore(group, zones, { losesTies: true }).length;
  const allowed = Math.min(maxLaunches - strays.length, quotas.nodesLeft(group));
  if (least > allowed && wasPassedOver(group, zones, strays)) {
    const cause = 'Its last launches went to fuller zones.';
    const untilMs = nowMs + settings.nodeGroupBackoffResetTimeoutMs;
    return obstacle(zones, zoneNotLaunching(zone, cause), { cause, untilMs });
  }
  // Neither launching a stray nor removing it changes these numbers, so they move only when the odds really do.
  const odds = { lackedLaunches: most - allowed, allowedLaunches: allowed + strays.length };
  const hasMissedSo = zones.every((each) => {
    const { lackedLaunches = Infinity, allowedLaunches = Infinity } = zoneMissOf(cluster, group, each) ?? {};
    return lackedLaunches <= odds.lackedLaunches && allowedLaunches >= odds.allowedLaunches;
  });
  if (least <= allowed && !hasMissedSo) return undefined;
  const limit = strays.length + least <= maxLaunches ? limitOnZone(state, group, zone, most) : undefined;
  return obstacle(zones, limit ?? outOfReach(zone, most, maxLaunches), hasMissedSo ? undefined : odds);
}

/** Why the group is not grown for the zone that the pod needs. Undefined also for a pod that needs no certain zone. */
export function zoneRefusal(state: PlanState, group: ScalableGroup, pod: Pod): Finding | undefined {
  return obstacleTo(state, group, pod)?.refusal;
}

/** The misses of the searches that were for these pods and cannot go on, by zone. */
function newMisses(state: PlanState, group: ScalableGroup, pods: readonly Pod[]): Map<string, ZoneMiss> {
  const served = pods.filter(({ uid }) => state.cluster.memory.purchases[uid]?.group === group.name);
  return new Map(
    groupEquivalentPods(state, served).flatMap(({ sample }) => {
      const { zones = [], miss } = obstacleTo(state, group, sample) ?? {};
      return miss ? zones.map((zone) => [zone, miss] as const) : [];
    }),
  );
}

/**
 * Notes the searches that have failed. Without that, each would begin again once scale-down had removed its strays.
 * Call it before anything is launched. Returns what each group is to remember, by name.
 */
export function noteZoneMisses(
  state: PlanState,
  unschedulable: readonly Pod[],
): Map<string, GroupMemory['zoneMisses']> {
  const { cluster, simulation } = state;
  const byGroup = new Map<string, GroupMemory['zoneMisses']>();
  state.whatIf(() => {
    // A replacement is given up as soon as its group cannot grow, and its pods are then back on their node.
    const kept = [...state.cancelledDrains.keys()].flatMap((name) =>
      simulation.podsOn(name).filter(({ nodeName }) => nodeName === name),
    );
    for (const pod of kept) simulation.unplace(pod, pod.nodeName ?? '');
    for (const group of cluster.groups.filter(({ group: { zones } }) => zones.length > 1)) {
      const fresh = isScalable(group) ? newMisses(state, group, [...unschedulable, ...kept]) : undefined;
      const misses = group.group.zones.flatMap((zone) => {
        const earlier = lastMissOf(cluster, group, zone);
        const miss = cluster.nowMs < (earlier?.untilMs ?? 0) ? earlier : (fresh?.get(zone) ?? earlier);
        return miss ? [[zone, miss] as const] : [];
      });
      if (misses.length > 0) byGroup.set(group.name, Object.fromEntries(misses));
    }
  });
  return byGroup;
}

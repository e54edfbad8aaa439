import type { Settings, TimeWindow } from '../../lambda/config/settings.js';
import type { Pdb } from '../../lambda/model/cluster.js';
import { filterEntries, groupBy } from '../../lambda/model/collections.js';
import { isActive, launchedUnits, type Group, type Instance } from '../../lambda/model/group.js';
import { isTerminating, isWorkload, type Pod } from '../../lambda/model/pod.js';
import { matchesSelector } from '../../lambda/model/selector.js';
import { DAY_MS, HOUR_MS } from '../../lambda/model/time.js';
import { readClusterState } from '../../lambda/planning/state/cluster-state.js';
import { indexInput } from '../../lambda/planning/state/input.js';
import { isManaged } from '../../lambda/planning/state/nodes.js';
import { boundsOf } from '../../lambda/policy/bounds.js';
import { isWindowOpen } from '../../lambda/policy/windows.js';
import type { Situation } from '../situation.js';

export interface BilledNode {
  readonly name: string;
  readonly group: string;
  readonly dollarsPerHour?: number;
}

/** A situation in which nothing is under way, with the managed nodes that it pays for. */
export interface SteadyState extends Situation {
  readonly billed: readonly BilledNode[];
}

const ALWAYS: TimeWindow = { cron: '* * * * *', durationMs: HOUR_MS, timeZone: 'UTC' };
const UNLIMITED = Number.MAX_SAFE_INTEGER;
const UNNEEDED_TIME_TAG = /autoscaling-options\/scaledownunneededtime$/;

export function openAt<Entry extends { readonly window?: TimeWindow }>(
  entries: readonly Entry[],
  nowMs: number,
): Entry[] {
  return entries.filter(({ window }) => !window || isWindowOpen(window, nowMs));
}

/** Drops whatever only paces removals, and fixes each schedule as it is now. A limit of zero is a hold, and stays. */
function unpaced(settings: Settings, nowMs: number): Settings {
  return {
    ...settings,
    // The time from one plan to the next, which outlasts the timers that no setting lifts.
    scanIntervalMs: DAY_MS,
    scaleDownUnneededTimeMs: 0,
    scaleDownDelayAfterAddMs: 0,
    scaleDownDelayAfterDeleteMs: 0,
    scaleDownDelayAfterFailureMs: 0,
    maxScaleDownParallelism: settings.maxScaleDownParallelism && UNLIMITED,
    maxDrainParallelism: settings.maxDrainParallelism && UNLIMITED,
    disruptionBudget: settings.disruptionBudget?.amount === 0 ? settings.disruptionBudget : undefined,
    noDisruptionWindows: [],
    maxNodeAgeMs: undefined,
    replaceDriftedNodes: false,
    headroom: openAt(settings.headroom, nowMs).map((entry) => ({ ...entry, window: undefined })),
    scheduledMinimums: openAt(settings.scheduledMinimums, nowMs).map((entry) => ({ ...entry, window: ALWAYS })),
    // The groups take these bounds, and the planner stands in for AWS in keeping each at its minimum.
    explicitGroups: [],
    enforceNodeGroupMinSize: true,
  };
}

export function withInstances(group: Group, instances: readonly Instance[]): Group {
  return { ...group, instances, desiredCapacity: launchedUnits({ ...group, instances }) };
}

function steadyGroup(group: Group, settings: Settings, staying: ReadonlySet<string>): Group {
  const { minSize, maxSize } = boundsOf(group, settings);
  return {
    ...withInstances(
      group,
      group.instances.filter((instance) => staying.has(instance.id) || !isActive(instance)),
    ),
    minSize: settings.enforceNodeGroupMinSize ? minSize : Math.min(minSize, group.desiredCapacity),
    maxSize,
    tags: filterEntries(group.tags, (key) => !UNNEEDED_TIME_TAG.test(key)),
    activities: [],
    rollout: undefined,
  };
}

export function withOpenBudget(pdb: Pdb): Pdb {
  return { ...pdb, disruptionsAllowed: UNLIMITED, isStale: false };
}

/** A budget that allows one eviction, now or once its starting pods are Ready, allows them all in turn. */
function steadyBudgets(budgets: readonly Pdb[], starting: readonly Pod[]): Pdb[] {
  const byNamespace = groupBy(starting, ({ namespace }) => namespace);
  return budgets.map((pdb) => {
    const coming = byNamespace.get(pdb.namespace)?.filter(({ labels }) => matchesSelector(pdb.selector, labels)) ?? [];
    const willAllow = coming.length > 0 && pdb.currentHealthy + coming.length > pdb.desiredHealthy;
    return pdb.disruptionsAllowed > 0 || willAllow ? withOpenBudget(pdb) : pdb;
  });
}

/**
 * Ends whatever is passing. Nodes that are starting, unready or leaving are taken away, and their pods wait for the
 * planner to find or buy them room. Pods that are starting are Ready, and a day has passed, which ends every backoff.
 */
export function steadyStateOf({ snapshot, memory, settings, nowMs }: Situation): SteadyState {
  const managed = readClusterState(indexInput(snapshot, memory, settings, nowMs)).nodes.filter(isManaged);
  const staying = managed.filter(({ condition }) => condition === 'ready' || condition === 'set-aside');
  const ids = new Set(staying.map(({ instance }) => instance.id));
  const gone = new Set<string | undefined>(
    managed.filter(({ instance }) => !ids.has(instance.id)).map(({ node }) => node.name),
  );
  const { cluster } = snapshot;
  const isStarting = (pod: Pod): boolean => !pod.isReady && nowMs - pod.createdAtMs < settings.maxNodeProvisionTimeMs;
  const lasting = cluster.pods.filter((pod) => !isTerminating(pod) && (isWorkload(pod) || !gone.has(pod.nodeName)));
  const pods = lasting.map((pod): Pod => {
    if (gone.has(pod.nodeName))
      return { ...pod, nodeName: undefined, phase: 'Pending', isReady: false, unscheduledReason: 'Unschedulable' };
    return pod.nodeName !== undefined && isStarting(pod) ? { ...pod, phase: 'Running', isReady: true } : pod;
  });
  return {
    snapshot: {
      cluster: {
        ...cluster,
        nodes: cluster.nodes.filter(({ name }) => !gone.has(name)),
        pods,
        budgets: steadyBudgets(cluster.budgets, lasting.filter(isStarting)),
      },
      groups: snapshot.groups.map((group) => steadyGroup(group, settings, ids)),
      machines: {},
      // A drain that was given up may have found a blocker.
      records: snapshot.records.filter(({ phase }) => phase === 'cancelled'),
      unreadableRecords: snapshot.unreadableRecords,
    },
    memory,
    settings: unpaced(settings, nowMs),
    nowMs: nowMs + DAY_MS,
    billed: staying.map(({ node, groupName, dollarsPerHour }) => ({
      name: node.name,
      group: groupName,
      dollarsPerHour,
    })),
  };
}

import { launchesFirst } from '../../model/causes.js';
import { finding, findingsAmong, WAIT, type Finding } from '../../model/finding.js';
import { isInService, isStateKnown, launchedUnits, unknownState } from '../../model/group.js';
import { needsEviction, podKey } from '../../model/pod.js';
import { lastDrainOf, leftAloneUntilMs, type DeletionRecord } from '../../model/record.js';
import { setAsideFinding } from '../../model/set-aside.js';
import { isoTime } from '../../model/time.js';
import { isAdaptive } from '../../policy/timers.js';
import { clusterUnhealthy } from '../provisioning/availability.js';
import type { GroupView } from '../state/groups.js';
import type { ManagedNode } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';
import { backoffAfterLoss } from './losses.js';

/** The group would launch another in its place, since it no longer counts the instance that it means to retire. */
function mayReplaceInstanceAtRisk({ node }: ManagedNode, { group, options }: GroupView, nowMs: number): boolean {
  return (
    group.hasCapacityRebalancing === true &&
    nowMs - node.createdAtMs < options.maxNodeProvisionTimeMs &&
    launchedUnits(group) > group.desiredCapacity
  );
}

/** A new drain would forget a restart that may yet have to be undone, and evict the pod that still serves. */
function isRestoring({ record, pods }: ManagedNode): boolean {
  if (record?.phase !== 'cancelled') return record?.phase === 'cancelling';
  return record.restarts?.some(({ podUid }) => pods.some(({ uid }) => uid === podUid)) ?? false;
}

/** While one of these lasts the node does not count as unneeded, and its timer does not run. */
export function standingHolds(state: PlanState, managed: ManagedNode, view: GroupView): Finding[] {
  const { cluster } = state;
  const expected = state.expectedPods.get(managed.node.name);
  const { settings, nowMs } = cluster;
  const { group } = view;
  const rollout = view.rollout ?? (mayReplaceInstanceAtRisk(managed, view, nowMs) ? 'Capacity Rebalancing' : undefined);
  const { record, instance } = managed;
  const lastDrain = lastDrainOf(record);
  const retryAtMs = leftAloneUntilMs(lastDrain);
  return findingsAmong([
    managed.node.setAside && setAsideFinding(managed.node.setAside),
    cluster.snapshot.unreadableRecords?.[instance.id],
    !settings.scaleDownEnabled && finding('ScaleDownDisabled', 'Scale-down is off.', 'Set --scale-down-enabled=true.'),
    !cluster.isHealthy && clusterUnhealthy(cluster),
    managed.condition === 'unready' &&
      !settings.scaleDownUnreadyEnabled &&
      finding('UnreadyRemovalDisabled', 'Unready nodes are not removed.', 'Set --scale-down-unready-enabled=true.'),
    rollout !== undefined && finding('GroupRolling', `The group is under ${rollout}.`, 'Wait for it to end.'),
    group.suspendedProcesses.includes('Terminate') &&
      finding('TerminateSuspended', "The group's Terminate process is suspended.", 'Resume the process.'),
    !isStateKnown(instance) && unknownState(instance),
    !isInService(instance) && finding('NotInService', `The instance is ${instance.lifecycleState}.`, WAIT),
    managed.isReady && managed.pods.some(needsEviction) && backoffAfterLoss(view.memory.headroomLoss, nowMs),
    expected && finding('PodExpected', `${podKey(expected)} is expected on it.`, WAIT),
    isRestoring(managed) && finding('Restoring', 'Its last drain is being undone.', WAIT),
    nowMs < retryAtMs &&
      finding(
        'DrainBackoff',
        `It is left alone until ${isoTime(retryAtMs)}, because its last drain was given up: ${lastDrain?.cancellation?.message ?? ''}`,
        'Remove that cause.',
      ),
  ]);
}

/** Those of a group's nodes with workload, and of its empty ones. */
export type Cooldowns = Readonly<Record<'inUse' | 'empty', readonly Finding[]>>;

/** A waiting replacement does not rest after its own launch, nor after the records of the other nodes that it replaces. */
export function cooldowns(state: PlanState, view: GroupView, isWaiting: boolean): Cooldowns {
  const { cluster } = state;
  const { settings, nowMs } = cluster;
  const isInScope = (name: string): boolean => !settings.scaleDownDelayTypeLocal || name === view.name;
  const groups = cluster.groups.filter(({ name }) => isInScope(name));
  const records = cluster.snapshot.records.filter(({ group }) => isInScope(group));
  const latest = (read: (record: DeletionRecord) => number | undefined): number =>
    Math.max(0, ...records.map((record) => read(record) ?? 0));
  const cooldown = (event: string, flag: string, atMs: number, delayMs: number): Finding | false =>
    nowMs < atMs + delayMs &&
    finding(
      'Cooldown',
      `Scale-down rests until ${isoTime(atMs + delayMs)}, after ${event}.`,
      `Wait, or lower --${flag}.`,
    );

  const grewAtMs = (group: GroupView): number => {
    const { scaledUpAtMs = 0, replacedAtMs } = group.memory;
    if (state.isGrowing(group)) return nowMs;
    return isWaiting && scaledUpAtMs === replacedAtMs ? 0 : scaledUpAtMs;
  };
  const addedAtMs = Math.max(0, ...groups.map(grewAtMs));
  const failedAtMs = latest((record) => (record.cancellation?.isFailure ? record.closedAtMs : 0));
  const deletedAtMs = latest(({ cause, createdAtMs }) => (isWaiting && launchesFirst(cause) ? 0 : createdAtMs));
  const afterAdd = cooldown('a scale-up', 'scale-down-delay-after-add', addedAtMs, settings.scaleDownDelayAfterAddMs);
  const others = findingsAmong([
    cooldown('a removal', 'scale-down-delay-after-delete', deletedAtMs, settings.scaleDownDelayAfterDeleteMs),
    cooldown('a failed drain', 'scale-down-delay-after-failure', failedAtMs, settings.scaleDownDelayAfterFailureMs),
  ]);
  const all = findingsAmong([afterAdd, ...others]);
  // A group that grows every few minutes would otherwise never lose an empty node.
  return { inUse: all, empty: isAdaptive(settings, 'scaleDownDelayAfterAddMs') ? others : all };
}

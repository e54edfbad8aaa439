import type { TerminateInstanceInAutoScalingGroupType } from '@aws-sdk/client-auto-scaling';
import { sumBy } from '../../lambda/model/collections.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { isCounted } from '../account/state.js';
import type { SimGroup, SimInstance } from '../account/types.js';
import type { WorldView } from '../world-view.js';
import { watchDisruptionBudget, watchRepairs } from './drains-at-once.js';
import { boundsOf, GroupChanges } from './group-changes.js';
import type { Moment } from './history.js';
import { hasOptedOut, isLaunching, smallestTypeOf } from './new-nodes.js';
import { beforeCall, type Watch } from './watch.js';

const SHRINKING_CAUSES = new Set(['unneeded', 'cheaper', 'preferred-group']);

interface Supposing {
  /** Nodes that a group would get besides. */
  readonly extra?: { readonly group: SimGroup; readonly count: number };
  readonly isSeen?: (instance: SimInstance) => boolean;
}

/** The cluster limit that is exceeded once all desired capacity has arrived. */
export function passedLimit(
  { account, machines, autoscaler: { settings } }: WorldView,
  { extra, isSeen = () => true }: Supposing,
): string | undefined {
  const types = account.groups().flatMap((group) => {
    const counted = group.instances.filter(isCounted).filter(isSeen);
    // Of a group that it does not manage, Ebbtide sees only the nodes.
    if (hasOptedOut(group)) return counted.flatMap((instance) => (machines.nodeOf(instance) ? instance.type : []));
    const unmetUnits = isLaunching(group) ? group.desiredCapacity - sumBy(counted, ({ weight }) => weight) : 0;
    const largestWeight = Math.max(1, ...(group.spec.overrides ?? []).map(({ weight = 1 }) => weight));
    const coming = Math.max(0, Math.ceil(unmetUnits / largestWeight)) + (group === extra?.group ? extra.count : 0);
    return [...counted.map(({ type }) => type), ...Array.from({ length: coming }, () => smallestTypeOf(group))];
  });
  if (settings.maxNodesTotal > 0 && types.length > settings.maxNodesTotal) return 'max-nodes-total';
  return sumBy(types, ({ vcpus }) => vcpus) > settings.coresTotal.max ? 'cores-total' : undefined;
}

function watchMaximums({ world, history, bill, report }: Watch): void {
  const { account, cluster, gate, machines } = world;
  const launchedAt = new Map<string, Moment>();
  const joinedAt = new Map<string | undefined, Moment>();
  const lostAt = new Map<string, Moment>();
  account.on('instance-chosen', ({ group }) => lostAt.set(group, history.now()));
  account.on('instance-launched', ({ id }) => launchedAt.set(id, history.now()));
  cluster.store.nodes.onChange(({ before, after }) => {
    if (after && !before) joinedAt.set(machines.instanceOf(after)?.id, history.now());
  });
  account.on('desired-changed', ({ group, from, to, cause }) => {
    const run = gate.current?.run;
    if (run === undefined || cause !== 'set-call' || to < from) return;
    if (to > boundsOf(world, account.group(group)).max)
      report('P5', `${run.id} raised ${group} above its maximum, to ${to}`);
    const wasResized = account.groups().some(({ name }) => history.resizedAt(name) > history.startOf(run));
    // Auto Scaling launches beyond desired capacity by itself, as in Capacity Rebalancing.
    const isSeen = ({ id, group: name }: SimInstance): boolean =>
      hasOptedOut(account.group(name))
        ? !history.isAfterRead(joinedAt.get(id), run, 'nodes')
        : !history.isAfterRead(launchedAt.get(id), run, `group ${name}`);
    if (wasResized) return;
    const hasLostInstance = ({ name }: SimGroup): boolean => (lostAt.get(name) ?? -Infinity) > history.startOf(run);
    const limit =
      passedLimit(world, { isSeen }) ?? (bill.isPastCap(isSeen, hasLostInstance) ? 'max-hourly-cost' : undefined);
    if (limit !== undefined) report('P5', `${run.id} raised ${group} to ${to}, past --${limit}`);
  });
}

/** The drains that can only end with a decrement must all fit above the minimum. */
function watchShrinkingDrains({ world, history, report }: Watch, changes: GroupChanges): void {
  const { account, records } = world;
  const departingUnits = ({ instanceId, cause, phase }: DeletionRecord): number => {
    const instance = account.instance(instanceId);
    const isDeparting = SHRINKING_CAUSES.has(cause) && (phase === 'draining' || phase === 'terminating');
    return instance && isDeparting && isCounted(instance) ? instance.weight : 0;
  };
  records.onChange(({ before, after, call: { run } }) => {
    const isStarting =
      after.phase === 'draining' && (before?.removalId !== after.removalId || before.phase === 'waiting');
    if (!isStarting || !SHRINKING_CAUSES.has(after.cause) || history.resizedAt(after.group) > history.startOf(run))
      return;
    const group = account.group(after.group);
    const minimum = Math.min(...changes.minimumsDuring(run, group));
    const departing = sumBy(
      records.open().filter((record) => record.group === group.name),
      departingUnits,
    );
    if (Math.max(0, group.desiredCapacity - departing) >= minimum) return;
    report('P5', `${run.id} started a drain that would take ${group.name} below its minimum of ${minimum}`);
  });
}

/** Whatever the cause, a group at its minimum must be left to replace the instance. */
function watchDecrementsAtMinimum({ world, report }: Watch, changes: GroupChanges): void {
  beforeCall(world, 'TerminateInstanceInAutoScalingGroup', ({ input, run }) => {
    const { InstanceId = '', ShouldDecrementDesiredCapacity } = input as TerminateInstanceInAutoScalingGroupType;
    const instance = world.account.instance(InstanceId);
    if (!instance || !isCounted(instance) || !ShouldDecrementDesiredCapacity) return;
    const group = world.account.group(instance.group);
    const minimum = Math.min(...changes.minimumsDuring(run, group));
    if (Math.max(0, group.desiredCapacity - instance.weight) >= minimum || changes.hasRaced(run, group)) return;
    report('P5', `${run.id} asked for a decrement that would take ${group.name} below its minimum of ${minimum}`);
  });
}

/** P5: minimums, maximums, cluster limits and the limits on drains at once hold, counting drains under way. */
export function watchLimits(watch: Watch): void {
  const changes = new GroupChanges(watch);
  watchMaximums(watch);
  watchShrinkingDrains(watch, changes);
  watchDecrementsAtMinimum(watch, changes);
  watchDisruptionBudget(watch);
  watchRepairs(watch);
}

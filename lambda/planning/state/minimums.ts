import { sumBy } from '../../model/collections.js';
import { finding, type Finding } from '../../model/finding.js';
import { isActive, launchedUnits, type Instance } from '../../model/group.js';
import { amountOf, GIB } from '../../model/resources.js';
import { ZoneCounts } from '../../policy/zone-balance.js';
import type { UndoLog } from '../../scheduling/undo-log.js';
import { groupOf, type ClusterState } from './cluster-state.js';
import type { GroupView } from './groups.js';
import type { ManagedNode, NodeView } from './nodes.js';

/** Counts removals, those under way included, against the minimums and each group's zone balance. */
export class MinimumLimits {
  private readonly unitsLeft: Map<string, number>;
  private readonly zoneCounts: Map<string, ZoneCounts>;
  private coresLeft: number;
  private memoryBytesLeft: number;

  constructor(
    private readonly cluster: ClusterState,
    private readonly undoLog: UndoLog,
  ) {
    this.unitsLeft = new Map(
      cluster.groups.map((view) => {
        // Capacity that failed to launch, or never registered, is about to be taken back.
        const { group, unlaunchedNodes, lost } = view;
        const units =
          unlaunchedNodes > 0 ? group.desiredCapacity : Math.min(group.desiredCapacity, launchedUnits(group));
        const lostUnits = sumBy(lost, ({ id, weight }) => (cluster.recordByInstance.has(id) ? 0 : weight));
        return [view.name, units - departingUnits(view, cluster) - lostUnits];
      }),
    );
    this.zoneCounts = new Map(
      cluster.groups.map((view) => {
        const departing = new Set(departingInstances(view, cluster));
        return [view.name, new ZoneCounts(view.group, (instance) => departing.has(instance))];
      }),
    );
    const isStaying = ({ condition, record }: NodeView): boolean =>
      !['draining', 'leaving', 'parked'].includes(condition) && record?.phase !== 'waiting';
    const staying = cluster.nodes.filter(isStaying);
    this.coresLeft = sumBy(staying, ({ node }) => amountOf(node.capacity, 'cpu')) / 1000;
    this.memoryBytesLeft = sumBy(staying, ({ node }) => amountOf(node.capacity, 'memory'));
  }

  /** The minimum that removing all these nodes would break. */
  holdOn(managedNodes: readonly ManagedNode[]): Finding | undefined {
    const { settings } = this.cluster;
    for (const managed of managedNodes) {
      const { name, minSize, scheduledMinSize } = groupOf(this.cluster, managed);
      const units = sumBy(managedNodes, ({ groupName, instance }) => (groupName === name ? instance.weight : 0));
      // With weights the last instance can count for more than all of desired capacity.
      const left = Math.max(0, (this.unitsLeft.get(name) ?? 0) - units);
      if (left < minSize) return finding('MinSize', `The group's minimum is ${String(minSize)}.`, 'Lower the minimum.');
      if (left < scheduledMinSize) {
        return finding(
          'ScheduledMinimum',
          `A schedule keeps ${String(scheduledMinSize)} in the group.`,
          'Change the schedule.',
        );
      }
    }
    const total = (name: string): number => sumBy(managedNodes, ({ node }) => amountOf(node.capacity, name));
    const below = (flag: string): Finding =>
      finding('ClusterMinimum', `The cluster would fall below --${flag}.`, `Lower --${flag}.`);
    if (this.coresLeft - total('cpu') / 1000 < settings.coresTotal.min) return below('cores-total');
    return this.memoryBytesLeft - total('memory') < settings.memoryTotalGib.min * GIB
      ? below('memory-total')
      : undefined;
  }

  wouldUnbalance(managedNodes: readonly ManagedNode[]): boolean {
    return managedNodes.some(({ groupName }) => {
      const leaving = managedNodes.filter((managed) => managed.groupName === groupName).map(({ instance }) => instance);
      return this.zoneCounts.get(groupName)?.wouldUnbalance(leaving);
    });
  }

  remove({ groupName, instance, node }: ManagedNode): void {
    const count = (step: 1 | -1): void => {
      this.zoneCounts.get(groupName)?.add(instance.zone, step);
      this.unitsLeft.set(groupName, (this.unitsLeft.get(groupName) ?? 0) + step * instance.weight);
      this.coresLeft += (step * amountOf(node.capacity, 'cpu')) / 1000;
      this.memoryBytesLeft += step * amountOf(node.capacity, 'memory');
    };
    count(-1);
    this.undoLog.record(() => count(1));
  }
}

/** The group's instances whose removal is under way and that desired capacity still includes. */
export function departingInstances({ group, managedNodes }: GroupView, cluster: ClusterState): Instance[] {
  const draining = new Set(
    managedNodes.filter(({ condition }) => condition === 'draining').map(({ instance }) => instance),
  );
  return group.instances.filter((instance) => {
    const record = cluster.recordByInstance.get(instance.id);
    const isDeparting =
      record && record.cancellation === undefined ? record.cause !== 'spot-interruption' : draining.has(instance);
    return isDeparting && isActive(instance);
  });
}

export function departingUnits(view: GroupView, cluster: ClusterState): number {
  return sumBy(departingInstances(view, cluster), ({ weight }) => weight);
}

import { CAUSES } from '../../model/causes.js';
import { getOrAdd, sumBy } from '../../model/collections.js';
import { finding, type Finding } from '../../model/finding.js';
import { isActive, launchedUnits, type Instance } from '../../model/group.js';
import { amountOf, GIB } from '../../model/resources.js';
import { breaksBase, ON_DEMAND_BASE } from '../../policy/on-demand-base.js';
import { ZoneCounts } from '../../policy/zone-balance.js';
import type { UndoLog } from '../../scheduling/undo-log.js';
import { groupOf, type ClusterState } from './cluster-state.js';
import { gpusOnNextNode, gpusOnNode, type GpuLimit } from './gpu-totals.js';
import type { GroupView } from './groups.js';
import type { ManagedNode, NodeView } from './nodes.js';
import { withPurchaseOptions } from './on-demand.js';
import { UndoMap } from './undo-map.js';

export const MINIMUM_REASONS = ['MinSize', 'ScheduledMinimum', 'ClusterMinimum', ON_DEMAND_BASE.reason];

/** The group's instances whose removal is under way and that desired capacity still includes. */
function departingInstances({ group, managedNodes }: GroupView, cluster: ClusterState): Instance[] {
  const draining = new Set(
    managedNodes.filter(({ condition }) => condition === 'draining').map(({ instance }) => instance),
  );
  return group.instances.filter((instance) => {
    const record = cluster.recordByInstance.get(instance.id);
    const isUnderWay = record && record.cancellation === undefined && record.phase !== 'queued';
    const isDeparting = isUnderWay ? CAUSES[record.cause].ending !== 'replace' : draining.has(instance);
    return isDeparting && isActive(instance);
  });
}

export function departingUnits(view: GroupView, cluster: ClusterState): number {
  return sumBy(departingInstances(view, cluster), ({ weight }) => weight);
}

/** What is left once every departing instance has gone. */
function unitsLeftIn(view: GroupView, cluster: ClusterState): number {
  const { group, unlaunchedNodes, lost } = view;
  // Capacity that failed to launch, or never registered, is about to be taken back.
  const units = unlaunchedNodes > 0 ? group.desiredCapacity : Math.min(group.desiredCapacity, launchedUnits(group));
  const lostUnits = sumBy(lost, ({ id, weight }) => (cluster.recordByInstance.has(id) ? 0 : weight));
  return units - departingUnits(view, cluster) - lostUnits;
}

function capacityOf(views: readonly NodeView[], resource: string): number {
  return sumBy(views, ({ node }) => amountOf(node.capacity, resource));
}

/** Counts removals against the minimums and each group's zone balance. A node that is leaving already counts once. */
export class MinimumLimits {
  private readonly departing: UndoMap<Instance, true>;
  private readonly unitsLeft: UndoMap<string, number>;
  /** By resource name, over the whole cluster. */
  private readonly capacityLeft: UndoMap<string, number>;
  private readonly gpusLeft: UndoMap<GpuLimit, number>;
  private readonly zoneCounts = new Map<string, ZoneCounts>();
  private readonly purchaseOptions = new Map<GroupView, ReadonlyMap<Instance, Instance>>();

  constructor(
    private readonly cluster: ClusterState,
    private readonly undoLog: UndoLog,
  ) {
    this.departing = new UndoMap(undoLog);
    this.unitsLeft = new UndoMap(undoLog);
    this.capacityLeft = new UndoMap(undoLog);
    this.gpusLeft = new UndoMap(undoLog);
    for (const view of cluster.groups) {
      for (const instance of departingInstances(view, cluster)) this.departing.set(instance, true);
      this.unitsLeft.set(view.name, unitsLeftIn(view, cluster));
      this.zoneCounts.set(view.name, new ZoneCounts(view.group, (instance) => this.departing.has(instance)));
    }
    const staying = cluster.nodes.filter(
      ({ condition, record }) => !['draining', 'leaving', 'parked'].includes(condition) && record?.phase !== 'waiting',
    );
    for (const resource of ['cpu', 'memory']) this.capacityLeft.set(resource, capacityOf(staying, resource));
    for (const limit of cluster.settings.gpuTotal) this.gpusLeft.set(limit, this.gpusOn(staying, limit));
  }

  /** The minimum that removing all these nodes would break, where their group also launches `addedNodes`. */
  holdOn(views: readonly ManagedNode[], addedNodes = 0): Finding | undefined {
    const { settings } = this.cluster;
    const leaving = views.filter(({ instance }) => !this.departing.has(instance));
    const groups = views.map((view) => groupOf(this.cluster, view));
    const addedUnits = addedNodes * (groups[0]?.template?.weight ?? 0);
    for (const { name, minSize, scheduledMinSize } of groups) {
      const units = sumBy(leaving, ({ groupName, instance }) => (groupName === name ? instance.weight : 0));
      // With weights the last instance can count for more than all of desired capacity.
      const left = Math.max(0, (this.unitsLeft.get(name) ?? 0) + addedUnits - units);
      if (left < minSize) return finding('MinSize', `The group's minimum is ${String(minSize)}.`, 'Lower the minimum.');
      if (left < scheduledMinSize) {
        const message = `A schedule keeps ${String(scheduledMinSize)} in the group.`;
        return finding('ScheduledMinimum', message, 'Change the schedule.');
      }
    }
    const leftOf = (resource: string): number => (this.capacityLeft.get(resource) ?? 0) - capacityOf(leaving, resource);
    const below = (flag: string): Finding =>
      finding('ClusterMinimum', `The cluster would fall below --${flag}.`, `Lower --${flag}.`);
    if (leftOf('cpu') / 1000 < settings.coresTotal.min) return below('cores-total');
    if (leftOf('memory') < settings.memoryTotalGib.min * GIB) return below('memory-total');
    for (const [limit, left] of this.gpusLeft) {
      const gpus = this.gpusOn(leaving, limit);
      const added = groups[0] ? addedNodes * gpusOnNextNode(limit, groups[0]) : 0;
      if (gpus > 0 && left + added - gpus < limit.min) return below('gpu-total');
    }
    return groups.some((group) => this.breaksBaseOf(group, views)) ? ON_DEMAND_BASE : undefined;
  }

  /** Counts nodes that the plan launches in the group to take the place of others. */
  add(group: GroupView, nodes: number): void {
    const { name, template } = group;
    for (const [limit, left] of this.gpusLeft) this.gpusLeft.set(limit, left + nodes * gpusOnNextNode(limit, group));
    this.unitsLeft.set(name, (this.unitsLeft.get(name) ?? 0) + nodes * (template?.weight ?? 0));
  }

  wouldUnbalance(views: readonly ManagedNode[]): boolean {
    return views.some(({ groupName }) => {
      const leaving = views.filter((view) => view.groupName === groupName).map(({ instance }) => instance);
      return this.zoneCounts.get(groupName)?.wouldUnbalance(leaving);
    });
  }

  remove(view: ManagedNode): void {
    const { groupName, instance } = view;
    if (this.departing.has(instance)) return;
    this.departing.set(instance, true);
    this.unitsLeft.set(groupName, (this.unitsLeft.get(groupName) ?? 0) - instance.weight);
    for (const [resource, left] of this.capacityLeft)
      this.capacityLeft.set(resource, left - capacityOf([view], resource));
    for (const [limit, left] of this.gpusLeft) this.gpusLeft.set(limit, left - this.gpusOn([view], limit));
    const zones = this.zoneCounts.get(groupName);
    zones?.add(instance.zone, -1);
    this.undoLog.record(() => zones?.add(instance.zone, 1));
  }

  private gpusOn(views: readonly NodeView[], limit: GpuLimit): number {
    return sumBy(views, (view) => gpusOnNode(limit, view, this.cluster));
  }

  private breaksBaseOf(view: GroupView, leaving: readonly ManagedNode[]): boolean {
    const { onDemandBaseUnits } = view.group;
    if (!onDemandBaseUnits) return false;
    const options = getOrAdd(this.purchaseOptions, view, withPurchaseOptions);
    if (!leaving.some(({ instance }) => options.get(instance)?.isOnDemand)) return false;
    const staying = [...options].filter(
      ([each]) => !this.departing.has(each) && !leaving.some(({ instance }) => instance === each),
    );
    return breaksBase(
      onDemandBaseUnits,
      [...options.values()],
      staying.map(([, known]) => known),
    );
  }
}

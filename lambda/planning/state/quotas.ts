import { getOrAdd, groupBy, sumBy } from '../../model/collections.js';
import { finding, type Finding } from '../../model/finding.js';
import { isActive, launchedUnits } from '../../model/group.js';
import { amountOf, GIB } from '../../model/resources.js';
import { isoTime } from '../../model/time.js';
import type { UndoLog } from '../../scheduling/undo-log.js';
import type { ClusterState } from './cluster-state.js';
import { CostCap } from './cost-cap.js';
import { gpusOnNextNode, gpusOnNode } from './gpu-totals.js';
import type { GroupView, ScalableGroup } from './groups.js';
import { drainEndsAtMs } from './nodes.js';
import type { ZonalTemplate } from './templates/group-template.js';
import { UndoMap } from './undo-map.js';
import { zoneOutage } from './zone-misses.js';

const LIMIT_FLAGS = ['max-nodes-total', 'cores-total', 'memory-total', 'max-nodes-per-scaleup', 'gpu-total'] as const;

interface Totals {
  readonly nodes: number;
  readonly cores: number;
  readonly memoryBytes: number;
  /** For each limit of `--gpu-total`. */
  readonly gpus: readonly number[];
  /** What the plan's own nodes count for under `--max-hourly-cost`. */
  readonly addedDollars: number;
}

interface GroupUsage {
  readonly baseUnits: number;
  readonly addedNodes: number;
  readonly nodesByZone: ReadonlyMap<string, number>;
}

/** Draining nodes count, since their drains may yet be cancelled. */
function clusterTotals(cluster: ClusterState): Totals {
  const { nodes, groups, settings } = cluster;
  const present = nodes.filter(({ condition }) => condition !== 'parked');
  const withoutNode = (read: (group: GroupView) => number): number =>
    sumBy(groups, (group) => (group.counts.unregistered + group.counts.longUnregistered) * read(group));
  const capacity = (name: string): number => sumBy(present, ({ node }) => amountOf(node.capacity, name));
  return {
    nodes: present.length + withoutNode(() => 1),
    cores: capacity('cpu') / 1000 + withoutNode(({ template, standIn }) => (template ?? standIn)?.cores ?? 0),
    memoryBytes: capacity('memory') + withoutNode(({ template, standIn }) => (template ?? standIn)?.memoryBytes ?? 0),
    gpus: settings.gpuTotal.map(
      (limit) =>
        sumBy(present, (view) => gpusOnNode(limit, view, cluster)) +
        withoutNode((group) => gpusOnNextNode(limit, group)),
    ),
    addedDollars: 0,
  };
}

function atMaximum(group: GroupView, isReached: boolean): Finding {
  const drains = group.managedNodes
    .filter(({ condition }) => condition === 'draining')
    .map((managed) => {
      const endsAtMs = drainEndsAtMs(managed);
      return ` The drain of ${managed.node.name} frees a place${endsAtMs === undefined ? '' : ` by ${isoTime(endsAtMs)}`}.`;
    });
  const message = `The group is ${isReached ? 'at' : 'too near'} its maximum of ${String(group.maxSize)}.${drains.slice(0, 3).join('')}`;
  return finding('MaxSize', message, "Raise the group's maximum.");
}

/** Counts a plan's new nodes against the groups' maximums and the cluster's limits. */
export class ResourceQuotas {
  private totals: Totals;
  private readonly costCap: CostCap | undefined;
  private readonly usages: UndoMap<GroupView, GroupUsage>;
  private readonly workingZones = new Map<ScalableGroup, readonly ZonalTemplate[]>();

  constructor(
    private readonly cluster: ClusterState,
    private readonly undoLog: UndoLog,
  ) {
    this.totals = clusterTotals(cluster);
    this.costCap = CostCap.of(cluster);
    this.usages = new UndoMap(undoLog);
    for (const view of cluster.groups) {
      const { group } = view;
      // With weights a group can overshoot, and an increase within the overshoot would launch nothing.
      const isWeighted = group.instances.some(({ weight }) => weight > 1);
      const baseUnits = Math.max(group.desiredCapacity, isWeighted ? launchedUnits(group) : 0);
      const byZone = [...groupBy(group.instances.filter(isActive), ({ zone }) => zone)];
      const nodesByZone = new Map(byZone.map(([zone, instances]) => [zone, instances.length]));
      this.usages.set(view, { baseUnits, addedNodes: 0, nodesByZone });
    }
  }

  desiredCapacity(group: ScalableGroup): number {
    const { baseUnits, addedNodes } = this.usage(group);
    return baseUnits + addedNodes * group.template.weight;
  }

  addedNodes(group: GroupView): number {
    return this.usage(group).addedNodes;
  }

  /** Auto Scaling launches into the zone with the fewest instances, of those in which it can launch. */
  likeliestZones(group: ScalableGroup): readonly ZonalTemplate[] {
    const { zones } = group.template;
    if (zones.length === 1) return zones;
    const working = getOrAdd(this.workingZones, group, () =>
      zones.filter(({ zone }) => !zoneOutage(this.cluster, group, zone)),
    );
    // Where every zone has failed, the group's own backoff says when to try again.
    return (working.length > 0 ? working : zones).toSorted(
      (a, b) => this.nodesIn(group, a.zone) - this.nodesIn(group, b.zone),
    );
  }

  /** The launches that go to emptier zones before one can land in any of these. AWS does not say how it breaks a tie. */
  launchesBefore(group: ScalableGroup, zones: readonly string[], { losesTies = false } = {}): ZonalTemplate[] {
    if (group.template.zones.length === 1) return [];
    const level = Math.min(...zones.map((zone) => this.nodesIn(group, zone))) + Number(losesTies);
    return this.likeliestZones(group)
      .filter(({ zone }) => !zones.includes(zone))
      .flatMap((each) => Array<ZonalTemplate>(Math.max(0, level - this.nodesIn(group, each.zone))).fill(each));
  }

  /** How many more nodes the group may launch. */
  nodesLeft(group: ScalableGroup): number {
    const byCost = this.costCap?.nodesLeft(group, this.totals.addedDollars) ?? Infinity;
    return Math.floor(Math.max(0, Math.min(this.nodesBelowMaximum(group), byCost, ...this.nodesByFlag(group))));
  }

  /** The limit that this many more nodes would break. */
  limitOn(group: ScalableGroup, count = 1): Finding | undefined {
    const belowMaximum = this.nodesBelowMaximum(group);
    if (belowMaximum < count) return atMaximum(group, belowMaximum < 1);
    const flag = LIMIT_FLAGS[this.nodesByFlag(group).findIndex((nodes) => nodes < count)];
    if (!flag) return this.costCap?.limitOn(group, count, this.totals.addedDollars);
    const added = count === 1 ? 'Another node' : 'So many nodes';
    return finding('ClusterLimit', `${added} would exceed --${flag}.`, `Raise --${flag}.`);
  }

  /** A count of -1 takes a node back. */
  add(group: ScalableGroup, zone: string, count: 1 | -1 = 1): void {
    this.expect(group, zone, count);
    const usage = this.usage(group);
    this.usages.set(group, { ...usage, addedNodes: usage.addedNodes + count });
    const before = this.totals;
    this.totals = {
      nodes: before.nodes + count,
      cores: before.cores + count * group.template.cores,
      memoryBytes: before.memoryBytes + count * group.template.memoryBytes,
      gpus: this.cluster.settings.gpuTotal.map(
        (limit, index) => (before.gpus[index] ?? 0) + count * gpusOnNextNode(limit, group),
      ),
      addedDollars: before.addedDollars + count * (this.costCap?.priceOf(group) ?? 0),
    };
    this.undoLog.record(() => (this.totals = before));
  }

  /** Notes the zone of a launch that desired capacity includes already. */
  expect(group: ScalableGroup, zone: string, count = 1): void {
    if (group.template.zones.length === 1) return;
    const usage = this.usage(group);
    const nodesByZone = new Map(usage.nodesByZone).set(zone, this.nodesIn(group, zone) + count);
    this.usages.set(group, { ...usage, nodesByZone });
  }

  private nodesIn(group: GroupView, zone: string): number {
    return this.usage(group).nodesByZone.get(zone) ?? 0;
  }

  private nodesBelowMaximum(group: ScalableGroup): number {
    return (group.maxSize - this.desiredCapacity(group)) / group.template.weight;
  }

  /** How many more of the group's nodes each of `LIMIT_FLAGS` allows. */
  private nodesByFlag(group: ScalableGroup): number[] {
    const { maxNodesTotal, coresTotal, memoryTotalGib, maxNodesPerScaleUp, gpuTotal } = this.cluster.settings;
    const { cores, memoryBytes } = group.template;
    const byGpus = gpuTotal.reduce((least, limit, index) => {
      const gpus = gpusOnNextNode(limit, group);
      return gpus > 0 ? Math.min(least, (limit.max - (this.totals.gpus[index] ?? 0)) / gpus) : least;
    }, Infinity);
    return [
      (maxNodesTotal || Infinity) - this.totals.nodes,
      (coresTotal.max - this.totals.cores) / (cores || 1),
      (memoryTotalGib.max * GIB - this.totals.memoryBytes) / (memoryBytes || 1),
      (maxNodesPerScaleUp || Infinity) - this.addedNodes(group),
      byGpus,
    ];
  }

  private usage(group: GroupView): GroupUsage {
    const usage = this.usages.get(group);
    if (!usage) throw new Error(`The group ${group.name} was not read.`);
    return usage;
  }
}

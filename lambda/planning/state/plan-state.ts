import { getOrAdd, groupBy } from '../../model/collections.js';
import { asRestored } from '../../model/node-marks.js';
import type { CancelledDrain, NodeRemoval, NodeReplacement, ScaleUp } from '../../model/plan.js';
import type { Pod } from '../../model/pod.js';
import type { Cancellation } from '../../model/record.js';
import { sumOf, type Resources } from '../../model/resources.js';
import { HOSTNAME_LABEL } from '../../model/well-known.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import type { NodePool } from '../../scheduling/node-pool.js';
import { Simulation } from '../../scheduling/simulation.js';
import { UndoLog } from '../../scheduling/undo-log.js';
import { DisruptionBudgets } from './budgets.js';
import type { ClusterState } from './cluster-state.js';
import type { GroupView, ScalableGroup } from './groups.js';
import { MinimumLimits } from './minimums.js';
import { isManaged, type ManagedNode } from './nodes.js';
import { ResourceQuotas } from './quotas.js';
import type { ZonalTemplate } from './templates/group-template.js';
import { UndoMap } from './undo-map.js';
import { WorkLimit } from './work-limit.js';

/** A node that the plan would add, with the pods that it is for. */
export interface NewNode {
  readonly name: string;
  readonly group: ScalableGroup;
  readonly zone: string;
  readonly pods: Pod[];
}

export interface Launch extends NewNode {
  readonly reason: ScaleUp['reason'];
}

/** The cluster as the plan has left it so far. Every part writes to one undo log, so `transaction` undoes them all. */
export class PlanState {
  private readonly undoLog = new UndoLog();
  readonly simulation: Simulation;
  readonly quotas: ResourceQuotas;
  readonly minimums: MinimumLimits;
  readonly budgets: DisruptionBudgets;
  readonly workLimit: WorkLimit;

  /** The Ready nodes that stay. The fullest come first, so that pods gather on them. */
  readonly ready: NodePool;
  /** Nodes that were asked for earlier, and cannot run pods yet. */
  readonly upcoming: NodePool;
  /** Nodes that this plan asks for. */
  readonly launching: NodePool;
  /** Nodes that are kept empty as headroom. They are in no other pool. */
  readonly spare: NodePool;

  /** Maps with a `string` key are by node name. */
  readonly launches = new UndoMap<string, Launch>(this.undoLog);
  /** The group of each upcoming or launching node. */
  readonly groupOfNewNode = new UndoMap<string, GroupView>(this.undoLog);
  /** An unbound pod that is expected on the node, and so keeps it. */
  readonly expectedPods = new UndoMap<string, Pod>(this.undoLog);
  /** The Ready nodes on which placeholder pods may be. */
  readonly placeholderNodes = new UndoMap<string, GroupView>(this.undoLog);
  /** What the expendable pods request, on each node that still has any. */
  readonly preemptible = new UndoMap<string, Resources>(this.undoLog);
  /** The drains under way that this plan lets go on. */
  readonly runningDrains = new UndoMap<string, ManagedNode>(this.undoLog);
  readonly cancelledDrains = new UndoMap<string, CancelledDrain>(this.undoLog);
  /** The drains and the replacements that this plan starts. */
  readonly drains = new UndoMap<string, NodeRemoval>(this.undoLog);
  readonly replacements = new UndoMap<string, NodeReplacement>(this.undoLog);
  /** How many upcoming nodes of each group have no instance yet, and so no known zone. */
  readonly zonelessNodes = new UndoMap<ScalableGroup, number>(this.undoLog);

  private readonly upcomingByGroup = new UndoMap<string, NodePool>(this.undoLog);
  private simulatedCount = 0;

  constructor(
    readonly cluster: ClusterState,
    workLimit?: number,
  ) {
    const objects = cluster.snapshot.cluster;
    const nodes = cluster.nodes.map(({ node }) => node);
    const names = new Set(nodes.map(({ name }) => name));
    // A volume's provisioner drops its selected node once that is gone, and the pod is then scheduled anew.
    const claims = objects.claims.map((pvc) =>
      pvc.selectedNodeName === undefined || names.has(pvc.selectedNodeName)
        ? pvc
        : { ...pvc, selectedNodeName: undefined },
    );
    this.simulation = new Simulation({ ...objects, nodes, claims }, this.undoLog, cluster.claimCatalog);
    this.workLimit = new WorkLimit(this.simulation, cluster.memory.resumeAt, workLimit);
    this.quotas = new ResourceQuotas(cluster, this.undoLog);
    this.minimums = new MinimumLimits(cluster, this.undoLog);
    this.budgets = new DisruptionBudgets(cluster, this.undoLog);

    const ready = cluster.nodes
      .filter(({ condition, isRoomUnknown }) => condition === 'ready' && !isRoomUnknown)
      .sort((a, b) => b.utilization - a.utilization);
    this.ready = this.simulation.createPool(ready.map(({ node }) => node.name));
    const expendable = objects.pods.filter((pod) => isExpendable(pod, cluster.settings));
    for (const [name, pods] of groupBy(expendable, ({ nodeName }) => nodeName ?? ''))
      this.preemptible.set(name, sumOf(pods.map(({ needs }) => needs.requests)));
    this.upcoming = this.simulation.createPool();
    this.launching = this.simulation.createPool();
    this.spare = this.simulation.createPool();
    for (const managed of cluster.nodes.filter(isManaged)) {
      if (managed.condition === 'draining') this.runningDrains.set(managed.node.name, managed);
    }
  }

  /** Runs `change`, and undoes all that it did unless `shouldKeep` accepts its result. Transactions nest. */
  transaction<Result>(change: () => Result, shouldKeep: (result: Result) => boolean = Boolean): Result {
    const checkpoint = this.undoLog.checkpoint();
    const result = change();
    if (!shouldKeep(result)) this.undoLog.rollback(checkpoint);
    return result;
  }

  /** A transaction that is always undone. */
  whatIf<Result>(change: () => Result): Result {
    return this.transaction(change, () => false);
  }

  /** Adds a node that does not exist yet, under a name that no real node can have. */
  addSimulatedNode({ node, daemonPods }: ZonalTemplate): string {
    const name = `#${String(this.simulatedCount++)}`;
    // Names are used again, since the simulation's maps keep an entry for each one that they have seen.
    this.undoLog.record(() => this.simulatedCount--);
    this.simulation.addNode(
      { ...node, uid: name, name, labels: { ...node.labels, [HOSTNAME_LABEL]: name } },
      daemonPods,
    );
    return name;
  }

  markUpcoming(name: string, group: GroupView): void {
    getOrAdd(this.upcomingByGroup, group.name, () => this.simulation.createPool()).add(name);
    this.upcoming.add(name);
    this.groupOfNewNode.set(name, group);
  }

  upcomingIn(groupName: string): NodePool | undefined {
    return this.upcomingByGroup.get(groupName);
  }

  /** Makes simulated nodes part of the plan's scale-ups. The quotas have counted them already. */
  launch(nodes: readonly NewNode[], reason: ScaleUp['reason']): void {
    for (const { name, group, zone, pods } of nodes) {
      this.launches.set(name, { name, group, zone, pods, reason });
      this.launching.add(name);
      this.groupOfNewNode.set(name, group);
    }
  }

  /** Whether this plan launches nodes for anything but a replacement, which is launched only when nothing else is. */
  get isBuying(): boolean {
    const [first] = this.launches.values();
    return first !== undefined && first.reason !== 'Replacement';
  }

  /** Whether this plan adds nodes to the group for anything but a replacement. */
  isGrowing(group: GroupView): boolean {
    return this.isBuying && this.quotas.addedNodes(group) > 0;
  }

  cancelDrain({ node, instance }: ManagedNode, cancellation: Cancellation): void {
    this.cancelledDrains.set(node.name, { node: node.name, instanceId: instance.id, ...cancellation });
    const running = this.runningDrains.get(node.name);
    if (!running) return;
    this.runningDrains.delete(node.name);
    this.simulation.updateNode(asRestored(node));
    if (running.isReady && !running.isRoomUnknown) this.ready.add(node.name);
  }
}

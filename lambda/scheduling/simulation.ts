import type { Cluster } from '../model/cluster.js';
import type { Node } from '../model/node.js';
import { podKey, type Pod, type PodNeeds } from '../model/pod.js';
import { ChangeFeed } from './change-feed.js';
import { AllocationErrors } from './devices/allocation-errors.js';
import { ClaimCatalog, NO_DEVICES } from './devices/catalog.js';
import { DeviceState, NO_ALLOCATIONS, type Allocation } from './devices/device-state.js';
import { EquivalenceGroups, EquivalenceIds } from './equivalence.js';
import {
  firstRejection,
  passesFilters,
  passesOtherFilters,
  prefiltersOf,
  suitsNode,
  type Prefilter,
} from './filters/all.js';
import { dynamicResources } from './filters/devices.js';
import type { CycleState, Rejection } from './filters/filter.js';
import { NodeInfo, type Placement } from './node-info.js';
import { NodePool, type PoolContext } from './node-pool.js';
import { FREE_DEVICES, ResourceTable } from './resource-table.js';
import { SuitabilityIds } from './suitability.js';
import { Topology, WORK_PER_SET } from './topology/topology.js';
import { UndoLog } from './undo-log.js';
import { NO_VOLUMES, type BoundPvc } from './volumes/catalog.js';
import { VolumeState } from './volumes/volume-state.js';

export type { NodePool, Rejection };

/** A copy of the cluster in which pods and nodes can be added and moved, checked by the filters, and rolled back. */
export class Simulation {
  // A node that is rolled back leaves `undefined`: deleting and setting one key over and over makes a large Map slow.
  private readonly nodeInfos = new Map<string, NodeInfo | undefined>();
  private readonly resources: ResourceTable;
  private readonly changes = new ChangeFeed();
  private readonly topology: Topology;
  private readonly groups: EquivalenceGroups;
  private readonly storage: VolumeState;
  private readonly deviceState: DeviceState;
  private readonly devicesColumn: number | undefined;
  private readonly allocationErrors: AllocationErrors;
  private latestError: { state: CycleState; mark: number; error: Rejection | undefined } | undefined = undefined;
  private readonly equivalenceIds: EquivalenceIds;
  private readonly suitabilityIds = new SuitabilityIds();
  private readonly meter = { work: 0 };
  private readonly poolContext: PoolContext;
  private latestState: CycleState | undefined = undefined;

  /** Every node with its bound pods. Unbound pods, nominated ones included, are not placed. */
  constructor(
    cluster: Cluster,
    private readonly undoLog = new UndoLog(),
    claimCatalog = new ClaimCatalog(cluster),
  ) {
    this.resources = new ResourceTable([...claimCatalog.classes.byResource.keys()]);
    this.devicesColumn = cluster.devices && this.resources.columnOf(FREE_DEVICES);
    this.deviceState = new DeviceState(claimCatalog);
    this.allocationErrors = new AllocationErrors(this.deviceState);
    this.topology = new Topology(cluster.namespaces, () =>
      [...this.nodeInfos.values()].flatMap((nodeInfo) => nodeInfo?.node ?? []),
    );
    this.groups = new EquivalenceGroups(this.resources, (group) => this.topology.addGroup(group));
    this.storage = new VolumeState(cluster);
    this.equivalenceIds = new EquivalenceIds(cluster);
    this.poolContext = {
      undoLog: this.undoLog,
      changes: this.changes,
      resources: this.resources,
      nodeInfoOf: (name): NodeInfo => this.nodeInfoOf(name),
      prefiltersOf: (state): Prefilter[] => prefiltersOf(state, this.suitabilityIdOf(state.pod)),
      meter: this.meter,
    };
    for (const node of cluster.nodes) this.createNodeInfo(node);
    for (const pod of cluster.pods) {
      const nodeInfo = pod.nodeName === undefined ? undefined : this.nodeInfos.get(pod.nodeName);
      if (nodeInfo === undefined) continue;
      this.attach(this.placementOf(pod, nodeInfo, this.deviceState.heldBy(pod)), nodeInfo.placements.length);
    }
    this.storage.findUnusedAttachments((name) => this.nodeInfos.get(name));
  }

  /** About how many times a node has been looked at or changed. It stands in for time, and no rollback lowers it. */
  get work(): number {
    return this.meter.work + this.deviceState.classes.meter.work;
  }

  node(name: string): Node {
    return this.nodeInfoOf(name).node;
  }

  /** Returns the bound and the placed pods. Later moves do not modify the returned list. */
  podsOn(name: string): readonly Pod[] {
    return this.nodeInfoOf(name).pods;
  }

  requestedOn(name: string, resourceName: string): number {
    return this.nodeInfoOf(name).requestedOf(this.resources.columnOf(resourceName));
  }

  /** The DaemonSet pods are placed without filtering. Many nodes may share the same pod objects. */
  addNode(node: Node, daemonSetPods: readonly Pod[]): void {
    if (this.nodeInfos.get(node.name) !== undefined) throw new Error(`The simulation already has a node ${node.name}`);
    const nodeInfo = this.createNodeInfo(node);
    for (const pod of daemonSetPods) this.attach(this.placementOf(pod, nodeInfo), nodeInfo.placements.length);
    this.undoLog.record(() => {
      for (let last = nodeInfo.placements.at(-1); last; last = nodeInfo.placements.at(-1)) {
        this.detach(last, nodeInfo.placements.length - 1);
      }
      this.topology.countNode(node, -1);
      this.nodeInfos.set(node.name, undefined);
      nodeInfo.isPresent = false;
    });
  }

  updateNode(node: Node): void {
    const nodeInfo = this.nodeInfoOf(node.name);
    const before = nodeInfo.node;
    this.replaceNode(nodeInfo, node);
    this.undoLog.record(() => this.replaceNode(nodeInfo, before));
  }

  /** Runs no filter, and may overcommit the node. Binds the pod's waiting PVCs, and allocates its claims. */
  place(pod: Pod, nodeName: string): void {
    const placement = this.placementOf(pod, this.nodeInfoOf(nodeName));
    this.storage.planBindings(placement);
    this.append(placement);
  }

  /** Counts a nominated pod as the scheduler does: like `place`, but its PVCs stay unbound and it gets no device. */
  nominate(pod: Pod, nodeName: string): void {
    this.append(this.placementOf(pod, this.nodeInfoOf(nodeName), NO_ALLOCATIONS, true));
  }

  unplace(pod: Pod, nodeName: string): void {
    const { placements } = this.nodeInfoOf(nodeName);
    let position = placements.findIndex((other) => other.pod === pod);
    if (position < 0) position = placements.findIndex((other) => other.pod.uid === pod.uid);
    const placement = placements[position];
    if (placement === undefined) throw new Error(`The pod ${podKey(pod)} is not on the node ${nodeName}`);
    this.detach(placement, position);
    this.undoLog.record(() => this.attach(placement, position));
  }

  /** A bound pod, once unplaced, is checked as its replacement would be. The caller must check `needs.unmodelled`. */
  check(pod: Pod, nodeName: string): Rejection | undefined {
    const state = this.cycleStateOf(pod);
    return state.devices.fault ?? this.allocationErrorOf(state) ?? firstRejection(state, this.nodeInfoOf(nodeName));
  }

  fits(pod: Pod, nodeName: string): boolean {
    const state = this.cycleStateOf(pod);
    return passesFilters(state, this.nodeInfoOf(nodeName)) && !this.allocationErrorOf(state);
  }

  hasDevicesFor(pod: Pod, nodeName: string): boolean {
    const nodeInfo = this.nodeInfoOf(nodeName);
    return dynamicResources.find(this.cycleStateOf(pod), nodeInfo.node, nodeInfo) === undefined;
  }

  hasResourcesFor(pod: Pod, nodeName: string): boolean {
    const nodeInfo = this.nodeInfoOf(nodeName);
    return this.groups.of(pod).demands.every(({ column, amount }) => amount <= nodeInfo.freeOf(column));
  }

  /** Whether the pod has affinity or anti-affinity terms, or is matched by those of a pod that is placed. */
  meetsPodAffinity(pod: Pod): boolean {
    const { rules } = this.cycleStateOf(pod);
    return (
      rules.affinity.length + rules.antiAffinity.length > 0 ||
      rules.sets.some(({ antiAffinityCounters }) =>
        antiAffinityCounters.some(({ counts }) => counts.occupiedDomains > 0),
      )
    );
  }

  /** Runs only the static filters, whose result no other pod can change. The node need not be in the simulation. */
  suits(pod: Pod, node: Node): boolean {
    this.meter.work++;
    return suitsNode(pod.needs, node, this.storage.catalog.of(pod));
  }

  boundVolumesOf(pod: Pod): readonly BoundPvc[] {
    return this.storage.catalog.of(pod).bound;
  }

  createPool(nodeNames: Iterable<string> = []): NodePool {
    return new NodePool(this.poolContext, nodeNames);
  }

  /** The first node, in the pool's order, that the pod fits. */
  findNode(pod: Pod, pool: NodePool): string | undefined {
    this.meter.work++;
    if (pool.size === 0) return undefined;
    const state = this.cycleStateOf(pod);
    const fitsNowhere = state.volumes.faults.length > 0 || state.devices.fault || this.allocationErrorOf(state);
    return fitsNowhere ? undefined : pool.firstFit(state)?.node.name;
  }

  /** Returns the pod's equivalence id, which is equal for pods that the filters cannot tell apart. */
  equivalenceIdOf(pod: Pod): number {
    return this.equivalenceIds.of(pod, this.groups.of(pod), this.deviceState.catalog.of(pod).id);
  }

  /** Equal for pods that suit the same nodes. */
  suitabilityIdOf(pod: Pod): number {
    return this.suitabilityIds.of(pod.needs, this.storage.catalog.of(pod));
  }

  /** The same, with the pods' volumes left out. */
  suitabilityIdOfNeeds(needs: PodNeeds): number {
    return this.suitabilityIds.of(needs, NO_VOLUMES);
  }

  checkpoint(): number {
    return this.undoLog.checkpoint();
  }

  /** Undoes every change to nodes, pods and pools since the checkpoint. */
  rollback(checkpoint: number): void {
    this.undoLog.rollback(checkpoint);
  }

  private nodeInfoOf(name: string): NodeInfo {
    this.meter.work++;
    const nodeInfo = this.nodeInfos.get(name);
    if (nodeInfo === undefined) throw new Error(`The simulation has no node ${name}`);
    return nodeInfo;
  }

  private cycleStateOf(pod: Pod): CycleState {
    if (this.latestState?.pod === pod) return this.latestState;
    const { storage, topology, deviceState } = this;
    const group = this.groups.of(pod);
    const { needs, demands } = group;
    const volumes = storage.catalog.of(pod);
    const rules = topology.rulesOf(group);
    const devices = deviceState.catalog.of(pod);
    const column = devices.leastFree > 0 ? this.devicesColumn : undefined;
    const indexedDemands =
      column === undefined ? demands : [...demands, { name: FREE_DEVICES, column, amount: devices.leastFree }];
    return (this.latestState = {
      pod,
      needs,
      demands,
      indexedDemands,
      rules,
      topology,
      volumes,
      storage,
      devices,
      deviceState,
    });
  }

  private allocationErrorOf(state: CycleState): Rejection | undefined {
    if (state.devices === NO_DEVICES) return undefined;
    const mark = this.changes.mark();
    if (this.latestError?.state !== state || this.latestError.mark !== mark) {
      const error = this.allocationErrors.find(state.devices, (name) => {
        const nodeInfo = this.nodeInfoOf(name);
        return passesOtherFilters(state, nodeInfo) ? nodeInfo.node : undefined;
      });
      this.latestError = { state, mark, error };
    }
    return this.latestError.error;
  }

  private placementOf(
    pod: Pod,
    nodeInfo: NodeInfo,
    allocations: readonly Allocation[] = this.deviceState.plan(pod, nodeInfo.node),
    isNominated = false,
  ): Placement {
    return { pod, group: this.groups.of(pod), nodeInfo, isNominated, allocations, slot: 0 };
  }

  private createNodeInfo(node: Node): NodeInfo {
    const nodeInfo = new NodeInfo(node, this.resources.rowOf(node.allocatable));
    this.nodeInfos.set(node.name, nodeInfo);
    this.topology.countNode(node, 1);
    this.countFreeDevices(nodeInfo);
    return nodeInfo;
  }

  private replaceNode(nodeInfo: NodeInfo, node: Node): void {
    this.topology.countNodeWithPods(nodeInfo, -1);
    nodeInfo.node = node;
    nodeInfo.allocatable = this.resources.rowOf(node.allocatable);
    this.topology.countNodeWithPods(nodeInfo, 1);
    this.countFreeDevices(nodeInfo);
    this.changes.push(nodeInfo);
  }

  private countFreeDevices(nodeInfo: NodeInfo): void {
    if (this.devicesColumn !== undefined)
      nodeInfo.setFree(this.devicesColumn, this.deviceState.freeDevicesOn(nodeInfo.node));
  }

  private append(placement: Placement): void {
    const position = placement.nodeInfo.placements.length;
    this.attach(placement, position);
    this.undoLog.record(() => this.detach(placement, position));
  }

  private attach(placement: Placement, position: number): void {
    placement.nodeInfo.insert(placement, position);
    this.count(placement, 1);
  }

  private detach(placement: Placement, position: number): void {
    placement.nodeInfo.remove(placement, position);
    this.count(placement, -1);
  }

  private count(placement: Placement, step: 1 | -1): void {
    this.meter.work += 1 + this.topology.countPod(placement, step) * WORK_PER_SET;
    this.storage.countPod(placement, step);
    if (placement.allocations.length > 0) {
      this.deviceState.count(placement.allocations, step);
      this.countFreeDevices(placement.nodeInfo);
    }
    this.changes.push(placement.nodeInfo);
  }
}

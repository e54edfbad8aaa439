import { getOrAdd } from '../model/collections.js';
import type { PodNeeds } from '../model/pod.js';
import type { ChangeFeed } from './change-feed.js';
import { passesFilters, suitsNode } from './filters/all.js';
import type { CycleState } from './filters/filter.js';
import type { NodeInfo } from './node-info.js';
import type { ResourceTable } from './resource-table.js';
import { RoomTree } from './room-tree.js';
import type { UndoLog } from './undo-log.js';

/** Up to this size, scanning is cheaper than keeping an index. */
const SCAN_LIMIT = 16;
const MAX_NARROW_INDEXES = 32;

export interface PoolContext {
  readonly undoLog: UndoLog;
  readonly changes: ChangeFeed;
  readonly resources: ResourceTable;
  readonly nodeInfoOf: (name: string) => NodeInfo;
  readonly suitabilityOf: (needs: PodNeeds) => string;
}

/** Free resources by slot: of all members, or only of those that suit `needs`. */
interface RoomIndex {
  readonly needs?: PodNeeds;
  tree?: RoomTree;
  mark: number;
}

/** An ordered set of a simulation's nodes. A node that is removed and added again regains its position. */
export class NodePool {
  private readonly nodeInfos: NodeInfo[] = [];
  private readonly isMember: boolean[] = [];
  private readonly slots = new Map<string, number | undefined>();
  private memberCount = 0;
  private readonly fullIndex: RoomIndex = { mark: 0 };
  private readonly narrowIndexes = new Map<string, RoomIndex>();
  private readonly unsuitableVisits = new Map<string, number>();

  constructor(
    private readonly context: PoolContext,
    names: Iterable<string>,
  ) {
    for (const name of names) if (!this.has(name)) this.append(context.nodeInfoOf(name));
  }

  get size(): number {
    return this.memberCount;
  }

  has(name: string): boolean {
    const slot = this.slots.get(name);
    return slot !== undefined && this.isMember[slot] === true;
  }

  add(name: string): void {
    const nodeInfo = this.context.nodeInfoOf(name);
    const slot = this.slots.get(name);
    if (slot !== undefined) return this.changeMembership(slot, true);
    this.append(nodeInfo);
    this.context.changes.push(nodeInfo);
    this.context.undoLog.record(() => this.dropLast(name));
  }

  remove(name: string): void {
    const slot = this.slots.get(name);
    if (slot !== undefined) this.changeMembership(slot, false);
  }

  /** For `Simulation.findNode`. */
  firstFit(state: CycleState): NodeInfo | undefined {
    if (this.nodeInfos.length <= SCAN_LIMIT) {
      return this.nodeInfos.find((_nodeInfo, slot) => this.fitsAt(slot, state));
    }
    const { needs, demands } = state;
    const suitability = this.context.suitabilityOf(needs);
    const tree = this.treeOf(this.narrowIndexes.get(suitability) ?? this.fullIndex);
    let unsuitable = 0;
    let slot = tree.nextWithRoom(demands, 0);
    while (slot >= 0 && !this.fitsAt(slot, state)) {
      if (this.memberAt(slot, needs) === undefined) unsuitable++;
      slot = tree.nextWithRoom(demands, slot + 1);
    }
    if (unsuitable > 0) this.noteUnsuitable(suitability, needs, unsuitable);
    return slot < 0 ? undefined : this.nodeInfos[slot];
  }

  private fitsAt(slot: number, state: CycleState): boolean {
    const nodeInfo = this.memberAt(slot);
    return nodeInfo !== undefined && passesFilters(state, nodeInfo);
  }

  private memberAt(slot: number, suiting?: PodNeeds): NodeInfo | undefined {
    const nodeInfo = this.isMember[slot] ? this.nodeInfos[slot] : undefined;
    return nodeInfo?.isPresent && (suiting === undefined || suitsNode(suiting, nodeInfo.node)) ? nodeInfo : undefined;
  }

  /** Pods that often skip nodes with room, because of taints or labels, get an index without those nodes. */
  private noteUnsuitable(suitability: string, needs: PodNeeds, visits: number): void {
    const total = (this.unsuitableVisits.get(suitability) ?? 0) + visits;
    this.unsuitableVisits.set(suitability, total);
    if (total > 2 * this.nodeInfos.length && this.narrowIndexes.size < MAX_NARROW_INDEXES) {
      getOrAdd(this.narrowIndexes, suitability, () => ({ needs, mark: 0 }));
    }
  }

  private treeOf(index: RoomIndex): RoomTree {
    const { changes, resources } = this.context;
    const slotCount = this.nodeInfos.length;
    const known = index.tree;
    const isLargeEnough = known !== undefined && known.capacity >= slotCount && known.width === resources.width;
    const tree = isLargeEnough ? known : new RoomTree(2 ** Math.ceil(Math.log2(slotCount)), resources.width);
    const refresh = (slot: number | undefined): void => {
      if (slot !== undefined) tree.set(slot, this.memberAt(slot, index.needs));
    };
    const isCaughtUp =
      isLargeEnough && changes.replay(index.mark, slotCount, (nodeInfo) => refresh(this.slots.get(nodeInfo.node.name)));
    if (!isCaughtUp) for (let slot = 0; slot < slotCount; slot++) refresh(slot);
    index.tree = tree;
    index.mark = changes.mark();
    return tree;
  }

  private append(nodeInfo: NodeInfo): void {
    this.slots.set(nodeInfo.node.name, this.nodeInfos.push(nodeInfo) - 1);
    this.isMember.push(true);
    this.memberCount++;
  }

  private dropLast(name: string): void {
    this.nodeInfos.pop();
    this.isMember.pop();
    this.slots.set(name, undefined);
    this.memberCount--;
    const slot = this.nodeInfos.length;
    for (const { tree } of [this.fullIndex, ...this.narrowIndexes.values()]) {
      if (tree !== undefined && slot < tree.capacity) tree.set(slot, undefined);
    }
  }

  private changeMembership(slot: number, isMember: boolean): void {
    const nodeInfo = this.nodeInfos[slot];
    if (nodeInfo === undefined || this.isMember[slot] === isMember) return;
    const apply = (value: boolean): void => {
      this.isMember[slot] = value;
      this.memberCount += value ? 1 : -1;
      this.context.changes.push(nodeInfo);
    };
    apply(isMember);
    this.context.undoLog.record(() => apply(!isMember));
  }
}

import type { ChangeFeed } from './change-feed.js';
import { passesFilters, type Prefilter } from './filters/all.js';
import type { CycleState } from './filters/filter.js';
import type { NodeInfo } from './node-info.js';
import type { ResourceTable } from './resource-table.js';
import { RoomTree } from './room-tree.js';
import { WORK_PER_SET } from './topology/topology.js';
import type { UndoLog } from './undo-log.js';

/** Up to this size, scanning is cheaper than keeping an index. */
const SCAN_LIMIT = 16;
/** Most searches end within this many nodes, and need no prefilter. */
const QUICK_TRIES = 4;
const MAX_NARROW_INDEXES = 32;

export interface PoolContext {
  readonly undoLog: UndoLog;
  readonly changes: ChangeFeed;
  readonly resources: ResourceTable;
  readonly nodeInfoOf: (name: string) => NodeInfo;
  readonly prefiltersOf: (state: CycleState) => readonly Prefilter[];
  readonly meter: { work: number };
}

/** Free resources by slot: of all members, or only of those that pass one prefilter. */
interface RoomIndex {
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
  /** By the key of a prefilter, the oldest first. */
  private readonly narrowIndexes = new Map<string, RoomIndex>();
  /** By the same keys: how many nodes an index would have saved searches from visiting. */
  private readonly wastedVisits = new Map<string, number>();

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
    const tree = this.treeOf(this.fullIndex);
    let slot = -1;
    for (let tries = 0; tries < QUICK_TRIES; tries++) {
      slot = tree.nextWithRoom(state.indexedDemands, slot + 1);
      if (slot < 0) return undefined;
      if (this.fitsAt(slot, state)) return this.nodeInfos[slot];
    }
    return this.narrowSearch(state, slot + 1);
  }

  /** Pods that often skip nodes with room, because of labels, taints or other pods, get an index without those nodes. */
  private narrowSearch(state: CycleState, fromSlot: number): NodeInfo | undefined {
    const prefilters = this.context.prefiltersOf(state);
    const position = prefilters.findLastIndex(({ key }) => this.narrowIndexes.has(key));
    const indexed = prefilters[position];
    const tree = this.treeOf((indexed && this.narrowIndexes.get(indexed.key)) ?? this.fullIndex, indexed);
    const unindexed = prefilters.slice(position + 1).map((prefilter) => ({ ...prefilter, visits: 0 }));
    let slot = tree.nextWithRoom(state.indexedDemands, fromSlot);
    while (slot >= 0 && !this.fitsAt(slot, state)) {
      for (const prefilter of unindexed) {
        if (this.memberAt(slot, prefilter) !== undefined) continue;
        prefilter.visits++;
        break;
      }
      slot = tree.nextWithRoom(state.indexedDemands, slot + 1);
    }
    for (const { key, visits } of unindexed) this.noteWastedVisits(key, visits);
    return slot < 0 ? undefined : this.nodeInfos[slot];
  }

  private fitsAt(slot: number, state: CycleState): boolean {
    this.context.meter.work += state.rules.sets.length * WORK_PER_SET;
    const nodeInfo = this.memberAt(slot);
    return nodeInfo !== undefined && passesFilters(state, nodeInfo);
  }

  private memberAt(slot: number, prefilter?: Prefilter): NodeInfo | undefined {
    this.context.meter.work++;
    const nodeInfo = this.isMember[slot] ? this.nodeInfos[slot] : undefined;
    return nodeInfo?.isPresent && (prefilter === undefined || prefilter.passes(nodeInfo)) ? nodeInfo : undefined;
  }

  /** An index is built once searching without it has cost as much as building it. */
  private noteWastedVisits(key: string, visits: number): void {
    const total = (this.wastedVisits.get(key) ?? 0) + visits;
    const isWorthIt = total > this.nodeInfos.length;
    this.wastedVisits.set(key, isWorthIt ? 0 : total);
    if (!isWorthIt) return;
    const [oldest = ''] = this.narrowIndexes.keys();
    if (this.narrowIndexes.size === MAX_NARROW_INDEXES) this.narrowIndexes.delete(oldest);
    this.narrowIndexes.set(key, { mark: 0 });
  }

  private treeOf(index: RoomIndex, prefilter?: Prefilter): RoomTree {
    const { changes, resources } = this.context;
    const slotCount = this.nodeInfos.length;
    const known = index.tree;
    const isLargeEnough = known !== undefined && known.capacity >= slotCount && known.width === resources.width;
    const tree = isLargeEnough ? known : new RoomTree(2 ** Math.ceil(Math.log2(slotCount)), resources.width);
    const refresh = (slot: number | undefined): void => {
      if (slot !== undefined) tree.set(slot, this.memberAt(slot, prefilter));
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

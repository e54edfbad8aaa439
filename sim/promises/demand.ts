import { groupBy, sumBy } from '../../lambda/model/collections.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { isBeingReplaced } from '../account/capacity-rebalancing.js';
import { countedUnits, stayingUnits } from '../account/scaling.js';
import { isCounted } from '../account/state.js';
import type { SimGroup, SimInstance } from '../account/types.js';
import { sharedClaimNameOf } from '../cluster/device-requests.js';
import { appOf, HARD_TAINT, hasTaint, isReady, isWorkload, SOFT_TAINT } from '../cluster/facts.js';
import { NOT_READY } from '../cluster/kubelets.js';
import type { NodeObject, PodObject } from '../cluster/objects.js';
import { taintsOf } from '../machines.js';
import { awaitsAgent } from '../node-agent.js';
import type { WorldView } from '../world-view.js';
import {
  dependsOnZone,
  hasUnseenDevices,
  isLaunching,
  lacksDevicesFor,
  mostLaunchesForZone,
  podsPerNode,
} from './new-nodes.js';
import type { Watch } from './watch.js';

/** An instance younger than this must still be counted as upcoming. */
const SURELY_COMING_MS = 2 * MINUTE_MS;

export interface PodBatch {
  readonly sample: PodObject;
  readonly count: number;
  readonly perNode: number;
}

export function workloadOn({ machines, cluster }: WorldView, instance: SimInstance): PodObject[] {
  const node = machines.nodeOf(instance);
  return node ? cluster.store.podsOn(node.metadata.name).filter(isWorkload) : [];
}

export function batchesOf(world: WorldView, group: SimGroup, pods: readonly PodObject[]): PodBatch[] {
  const alike = groupBy(pods, (pod) => `${appOf(pod)} ${JSON.stringify(pod.spec.containers)}`);
  return [...alike.values()].flatMap(([sample, ...rest]) =>
    sample ? [{ sample, count: rest.length + 1, perNode: podsPerNode(world, group, sample) }] : [],
  );
}

/** Generous: it packs each workload on nodes of its own. Pods that need a zone may each need another. */
function nodesFor(world: WorldView, group: SimGroup, pods: readonly PodObject[]): number {
  return sumBy(batchesOf(world, group, pods), ({ sample, count, perNode }) => {
    if (lacksDevicesFor(world, group, sample)) return 0;
    // The pods that share a claim can only run together.
    const nodes = sharedClaimNameOf(sample.spec) !== undefined ? 1 : Math.ceil(count / Math.max(1, perNode));
    return dependsOnZone(sample) ? Math.max(count, mostLaunchesForZone(group, nodes)) : nodes;
  });
}

/** Not Ready yet or still without its agent or its devices, not cordoned, and with only the taints of a new node. */
function isStarting({ cluster }: WorldView, node: NodeObject, group: SimGroup): boolean {
  const awaitsDevices = group.spec.devices !== undefined && cluster.store.sliceOn(node.metadata.name) === undefined;
  const expected = [NOT_READY.key, SOFT_TAINT, group.spec.agent?.taintKey, ...taintsOf(group).map(({ key }) => key)];
  return (
    (!isReady(node) || awaitsAgent(node, group) || awaitsDevices) &&
    !node.spec.unschedulable &&
    (node.spec.taints ?? []).every(({ key }) => expected.includes(key))
  );
}

/** The nodes that are surely on their way, whether Ebbtide or Capacity Rebalancing asked for them. */
export function comingNodes(
  { world, history }: Watch,
  group: SimGroup,
  desiredCapacity = group.desiredCapacity,
  sinceMs = -Infinity,
): number {
  const isComing = (instance: SimInstance): boolean => {
    const node = world.machines.nodeOf(instance);
    const isYoung = instance.launchedAtMs > Math.max(sinceMs, world.clock.nowMs() - SURELY_COMING_MS);
    const isWell = isCounted(instance) && instance.machineState !== 'stopped' && !history.isReclaimed(instance);
    if (!isYoung || !isWell || isBeingReplaced(instance)) return false;
    if (node === undefined) return !world.machines.hasJoined(instance);
    // A pod that tolerates everything can take a node before it is ready.
    return isStarting(world, node, group) && workloadOn(world, instance).length === 0;
  };
  const unmet = isLaunching(group) ? Math.max(0, desiredCapacity - countedUnits(group)) : 0;
  const surplus = Math.max(0, stayingUnits(group) - desiredCapacity);
  return Math.max(0, group.instances.filter(isComing).length + unmet - surplus);
}

/** What headroom and minimums could ask of the group. */
export function reserveOf(watch: Watch, group: SimGroup, desiredCapacity: number): number {
  const { settings } = watch.world.autoscaler;
  const headroom = settings.headroom.filter((each) => each.group === group.name);
  const minimums = [
    ...settings.scheduledMinimums.filter((each) => each.group === group.name).map(({ minSize }) => minSize),
    ...settings.explicitGroups.filter(({ name }) => name === group.name).map(({ min }) => min),
  ];
  const shortfalls = minimums.map((minimum) => minimum - desiredCapacity + comingNodes(watch, group, desiredCapacity));
  return sumBy(headroom, ({ nodes, pods }) => nodes + pods) + Math.max(0, ...shortfalls);
}

/** The pods and the leaving nodes that could justify new nodes. It only grows. */
export class Demand {
  private readonly podsByUid = new Map<string | undefined, PodObject>();
  private readonly leaving = new Set<SimInstance>();
  /** Each may get a successor of its own, even if it is empty. After a spot warning, only the pods count. */
  private readonly replaceable = new Set<SimInstance>();
  private readonly groupsWithUnseenDevices: ReadonlySet<SimGroup>;

  constructor(private readonly watch: Watch) {
    const { world } = watch;
    this.groupsWithUnseenDevices = new Set(world.account.groups().filter((group) => hasUnseenDevices(world, group)));
    for (const pod of world.pendingPods()) this.addPod(pod);
    this.addLeaving();
  }

  get hasLeavingNodes(): boolean {
    return this.leaving.size > 0;
  }

  get pods(): PodObject[] {
    return [...this.podsByUid.values()];
  }

  addPod(pod: PodObject): void {
    if (!this.watch.world.cluster.scheduler.isQueued(pod)) this.podsByUid.set(pod.metadata.uid, pod);
  }

  addLeaving(): void {
    const { world, history } = this.watch;
    const recorded = new Set(world.records.open().map(({ instanceId }) => instanceId));
    for (const instance of world.account.groups().flatMap(({ instances }) => instances)) {
      const node = world.machines.nodeOf(instance);
      const isTaken = history.isReclaimed(instance) || isBeingReplaced(instance);
      // An instance that never joined leaves a gap in its group's minimum too.
      if (!node && recorded.has(instance.id) && isCounted(instance)) this.replaceable.add(instance);
      if (!node || !(recorded.has(instance.id) || hasTaint(node, HARD_TAINT) || isTaken)) continue;
      this.leaving.add(instance);
      if (isCounted(instance) && !instance.deadlines.has('spot')) this.replaceable.add(instance);
      for (const pod of workloadOn(world, instance)) this.addPod(pod);
    }
  }

  /** Only a node can show that the group's devices do not meet a claim, so one may be launched for all such claims. */
  mayProbe(group: SimGroup): boolean {
    const { world } = this.watch;
    const isUnseen = this.groupsWithUnseenDevices.has(group) || hasUnseenDevices(world, group);
    return isUnseen && this.pods.some((pod) => lacksDevicesFor(world, group, pod));
  }

  /** The most nodes of this group that it could need. */
  nodesIn(group: SimGroup): number {
    return nodesFor(this.watch.world, group, this.pods) + Number(this.mayProbe(group)) + this.replaceable.size;
  }
}

/** Whether the group's own replacement for an instance that has just left it could be of use. */
export function isReplacementNeeded(watch: Watch, { group: name, weight }: SimInstance): boolean {
  const group = watch.world.account.group(name);
  const without = group.desiredCapacity - weight;
  const demand = new Demand(watch);
  const coming = demand.pods.some(dependsOnZone) ? 0 : comingNodes(watch, group, without);
  return demand.nodesIn(group) + reserveOf(watch, group, without) > coming;
}

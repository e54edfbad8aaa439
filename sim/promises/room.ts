import { groupBy } from '../../lambda/model/collections.js';
import { SECOND_MS } from '../../lambda/model/time.js';
import { hasDeviceClaim, reservedNodeOf, sharedClaimNameOf } from '../cluster/device-requests.js';
import { appOf, CORDON, HARD_TAINT, hasTaint, isAlive, isFinished, isReady, ownerKindOf } from '../cluster/facts.js';
import type { NodeObject, PodObject, ResourceSliceObject } from '../cluster/objects.js';
import { filterFor, NodeInfo } from '../cluster/placement.js';
import { CLAIM_SYNC_MS } from '../cluster/resource-claims.js';
import type { Call, Run } from '../runtime/call.js';
import type { KubernetesInput } from '../runtime/gated-kubernetes.js';
import type { WorldView } from '../world-view.js';
import { isExpendable, onCoveredEviction } from './covered-evictions.js';
import type { Moment } from './history.js';
import type { Watch } from './watch.js';

/** An iteration's read is good for a scan interval and this much more. */
const READ_SLACK_MS = 30 * SECOND_MS;
/** From an eviction until the scheduler has set room aside for the successor. */
const SUCCESSION_MS = 200;
/** A search for a packing that takes longer proves nothing, and the eviction passes. */
const MAX_PACKING_STEPS = 5000;

/** The cluster as one iteration read it. */
interface Read {
  nodes: readonly NodeObject[];
  pods: readonly PodObject[];
  slices: readonly ResourceSliceObject[];
  podsReadAt: Moment;
  atMs: number;
}

interface Evicted {
  readonly pod: PodObject;
  readonly at: Moment;
  readonly atMs: number;
}

/** Whether all the pods fit on Ready nodes that none of them came from, in any arrangement. */
function canPlace(world: WorldView, pods: readonly PodObject[], nodeInfos: readonly NodeInfo[]): boolean {
  const isOpen = ({ node }: NodeInfo): boolean =>
    isReady(node) && pods.every(({ spec }) => spec.nodeName !== node.metadata.name);
  let steps = 0;
  const search = ([pod, ...rest]: readonly PodObject[], state: readonly NodeInfo[]): boolean => {
    if (pod === undefined || ++steps > MAX_PACKING_STEPS) return true;
    const fits = filterFor(world.cluster.store, pod, state);
    return state.some((chosen, index) => {
      if (!isOpen(chosen) || !fits(chosen)) return false;
      return search(rest, state.with(index, chosen.withPods([...chosen.pods, pod])));
    });
  };
  return search(pods, nodeInfos);
}

function withOnlyDevices(pod: PodObject): PodObject {
  return { ...pod, spec: { ...pod.spec, containers: [{ name: 'main', resources: { requests: {} } }] } };
}

/** A pod that is being bound has its devices already. */
function podsAsRead({ cluster: { store } }: WorldView): PodObject[] {
  return store.pods.all().map((pod) => {
    const nodeName = pod.spec.nodeName === undefined ? reservedNodeOf(store, pod) : undefined;
    return nodeName === undefined ? pod : withOnlyDevices({ ...pod, spec: { ...pod.spec, nodeName } });
  });
}

/** Expendable pods are left out too, since the scheduler preempts them. It never does so for their devices. */
function without(world: WorldView, gone: readonly PodObject[], nodeInfos: readonly NodeInfo[]): NodeInfo[] {
  const uids = new Set(gone.map(({ metadata }) => metadata.uid));
  const remainsOf = (pod: PodObject): PodObject[] => {
    if (uids.has(pod.metadata.uid)) return [];
    if (!isExpendable(world, pod)) return [pod];
    return hasDeviceClaim(pod) ? [withOnlyDevices(pod)] : [];
  };
  return nodeInfos.map((nodeInfo) => nodeInfo.withPods(nodeInfo.pods.flatMap(remainsOf)));
}

/** The taint that stands for a cordon goes a moment after the cordon. */
function asReopened(node: NodeObject): NodeObject {
  const taints = node.spec.taints?.filter(({ key }) => node.spec.unschedulable === true || key !== CORDON.key);
  return { ...node, spec: { ...node.spec, taints } };
}

/** Whether a successor would have fitted on another node while the pod, which has just been evicted, still ran. */
export function fitsBeside(world: WorldView, pod: PodObject): boolean {
  const nodeInfos = world.cluster.scheduler
    .nodeInfos()
    .map((nodeInfo) =>
      nodeInfo.withPods(nodeInfo.pods.map((other) => (other.metadata.uid === pod.metadata.uid ? pod : other))),
    );
  return canPlace(world, [pod], nodeInfos);
}

/** P13: a Ready node has room for an evicted pod, or had at a recent read, counting the pods evicted since. */
export class Room {
  private readonly reads = new Map<Run, Read>();
  private evicted: Evicted[] = [];

  constructor(private readonly watch: Watch) {
    watch.world.gate.observe({
      finished: (call, { isHeard }) => {
        if (isHeard && call.run.kind === 'iteration') this.noteRead(call);
      },
    });
    watch.world.cluster.store.nodes.onChange(({ before, after }) => {
      const run = watch.world.gate.current?.run;
      const read = run && this.reads.get(run);
      // An iteration that has called a drain off knows that node to be open.
      if (read && after && hasTaint(before, HARD_TAINT) && !hasTaint(after, HARD_TAINT))
        read.nodes = read.nodes.map((node) => (node.metadata.uid === after.metadata.uid ? asReopened(after) : node));
    });
    onCoveredEviction(watch, (pod, run) => {
      // A spot drain cannot wait for the plan that would look for room, since that needs Auto Scaling.
      const node = watch.world.cluster.store.nodes.get(pod.spec.nodeName);
      if (!node || !watch.world.machines.instanceOf(node)?.deadlines.has('spot')) this.check(pod, run);
    });
  }

  private oldestGoodMs(): number {
    const { clock, autoscaler } = this.watch.world;
    return clock.nowMs() - autoscaler.settings.scanIntervalMs - READ_SLACK_MS;
  }

  private noteRead({ operation, subject, input, run }: Call): void {
    const isOfNodes = operation === 'list nodes' || operation === 'watch nodes';
    const isOfPods = (operation === 'list pods' || operation === 'watch pods') && !subject.includes('spec.nodeName');
    const isOfSlices = operation === 'list resourceslices' || operation === 'watch resourceslices';
    if (!(isOfNodes || isOfPods || isOfSlices) || (input as KubernetesInput).route.query.has('continue')) return;
    const { world, history } = this.watch;
    for (const [earlier, { atMs }] of this.reads) if (atMs < this.oldestGoodMs()) this.reads.delete(earlier);
    const read = this.reads.get(run) ?? { nodes: [], pods: [], slices: [], podsReadAt: Infinity, atMs: 0 };
    this.reads.set(run, read);
    read.atMs = world.clock.nowMs();
    if (isOfNodes) read.nodes = world.cluster.store.nodes.all();
    else if (isOfSlices) read.slices = world.cluster.store.resourceslices.all();
    else Object.assign(read, { pods: podsAsRead(world), podsReadAt: history.now() });
  }

  private check(pod: PodObject, run: Run): void {
    const { world, history, report } = this.watch;
    if (!this.needsRoom(pod)) return;
    const oldestMs = this.oldestGoodMs();
    this.evicted = this.evicted.filter((each) => each.atMs >= oldestMs || this.awaitsSuccessor(each));
    this.evicted.push({ pod, at: history.now(), atMs: world.clock.nowMs() });
    const reads = [...this.reads.values()].filter(({ atMs, podsReadAt }) => atMs >= oldestMs && podsReadAt < Infinity);
    if (this.hasRoomNow() || reads.some((read) => this.hadRoom(read))) return;
    this.evicted.pop();
    report('P13', `${run.id} evicted ${pod.metadata.name} while no Ready node had room for it`);
  }

  /** Nothing replaces a pod that has no controller, or one whose successor has its node already. */
  private needsRoom(pod: PodObject): boolean {
    const { store, controllers } = this.watch.world.cluster;
    const placed = store.podsOf(appOf(pod)).filter((other) => isAlive(other) && other.spec.nodeName !== undefined);
    return ownerKindOf(pod) !== undefined && placed.length < controllers.desiredReplicasOf(appOf(pod));
  }

  private awaitsSuccessor({ pod, atMs }: Evicted): boolean {
    const { cluster, clock } = this.watch.world;
    const mustGoFirst = ownerKindOf(pod) === 'StatefulSet' || sharedClaimNameOf(pod.spec) !== undefined;
    if (mustGoFirst) return cluster.store.pods.refresh(pod) !== undefined;
    return clock.nowMs() - atMs < SUCCESSION_MS + (hasDeviceClaim(pod) ? CLAIM_SYNC_MS : 0);
  }

  private hasRoomNow(): boolean {
    const { world } = this.watch;
    const pods = this.evicted.filter((each) => this.awaitsSuccessor(each)).map(({ pod }) => pod);
    return canPlace(world, pods, without(world, pods, world.cluster.scheduler.nodeInfos()));
  }

  private hadRoom(read: Read): boolean {
    const { world } = this.watch;
    const pods = this.evicted.filter(({ at }) => at > read.podsReadAt).map(({ pod }) => pod);
    const byNode = groupBy(
      read.pods.filter((pod) => !isFinished(pod)),
      ({ spec }) => spec.nodeName,
    );
    const nodeInfos = read.nodes.map((node) => {
      const { name } = node.metadata;
      return new NodeInfo(
        node,
        [...(byNode.get(name) ?? [])],
        read.slices.find(({ spec }) => spec.nodeName === name),
      );
    });
    return canPlace(world, pods, without(world, pods, nodeInfos));
  }
}

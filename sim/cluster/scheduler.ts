import { isoTime, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { Random } from '../random.js';
import { debounced } from '../virtual-clock.js';
import { hasDeviceClaim, resourceClaimOf } from './device-requests.js';
import { deletePod } from './eviction.js';
import { appOf, isFinished } from './facts.js';
import { withStatus, type NodeObject, type PodObject } from './objects.js';
import { filterFor, NodeInfo, score } from './placement.js';
import { findPreemption } from './preemption.js';
import { canReserve, reserve, unreserve } from './resource-claims.js';
import type { ObjectStore } from './store.js';
import { claimOf, selectedNodeOf, type Volumes } from './volumes.js';
import type { Workload } from './workload.js';

const CYCLE_DELAY_MS = 100;
const BINDING_MS = 400;
const VOLUME_POLL_MS = SECOND_MS;
const VOLUME_TIMEOUT_MS = 10 * MINUTE_MS;
const ERROR_BACKOFF_MS = 10 * SECOND_MS;

function isNominated(pod: PodObject): boolean {
  return pod.status.nominatedNodeName !== undefined;
}

/** Places pods as kube-scheduler does: filter, score, assume, and bind a moment later without looking again. */
export class Scheduler {
  /** Node names by pod UID. */
  private readonly assumed = new Map<string | undefined, string>();
  private readonly backingOff = new Set<string | undefined>();
  /** The pods that have waited out their workload's queue. */
  private readonly admitted = new Set<string | undefined>();
  private readonly requestCycle: () => void;

  constructor(
    private readonly store: ObjectStore,
    private readonly volumes: Volumes,
    private readonly workloadOf: (pod: PodObject) => Workload | undefined,
    private readonly random: Random,
  ) {
    this.requestCycle = debounced(store.clock, CYCLE_DELAY_MS, () => {
      this.cycle();
    });
    store.nodes.onChange(this.requestCycle);
    store.persistentvolumeclaims.onChange(this.requestCycle);
    store.resourceslices.onChange(this.requestCycle);
    store.resourceclaims.onChange(this.requestCycle);
    store.pods.onChange(({ before, after }) => {
      if (!before && after && this.isQueued(after)) this.enqueue(after);
      const hasMoved = before?.spec.nodeName !== after?.spec.nodeName;
      if (!before || !after || hasMoved || isFinished(after) || after.metadata.deletionTimestamp) this.requestCycle();
    });
  }

  nodeInfos(): NodeInfo[] {
    const nodeInfos = new Map(
      this.store.nodes
        .all()
        .map((node) => [
          node.metadata.name,
          new NodeInfo(node, this.store.podsOn(node.metadata.name), this.store.sliceOn(node.metadata.name)),
        ]),
    );
    for (const pod of this.store.unboundPods()) nodeInfos.get(this.assumed.get(pod.metadata.uid) ?? '')?.add(pod);
    return [...nodeInfos.values()];
  }

  /** Nobody is trying to place the pod. */
  isQueued(pod: PodObject): boolean {
    const { spec, metadata } = pod;
    return spec.nodeName === undefined && this.workloadOf(pod)?.queue !== undefined && !this.admitted.has(metadata.uid);
  }

  private enqueue(created: PodObject): void {
    const { clock, pods } = this.store;
    const { waitSeconds = 0, reason } = this.workloadOf(created)?.queue ?? {};
    clock.schedule(CYCLE_DELAY_MS, () => {
      const pod = pods.refresh(created);
      if (pod && reason !== undefined && this.isQueued(pod)) this.report(pod, reason);
    });
    if (waitSeconds === Infinity) return;
    clock.schedule(waitSeconds * SECOND_MS, () => {
      this.admitted.add(created.metadata.uid);
      this.requestCycle();
    });
  }

  private cycle(): void {
    const queue = this.store
      .unboundPods()
      .filter(({ metadata }) => !this.assumed.has(metadata.uid) && !this.backingOff.has(metadata.uid))
      .filter((pod) => !this.isQueued(pod) && !this.awaitsClaim(pod))
      .sort((a, b) => b.spec.priority - a.spec.priority || Number(isNominated(b)) - Number(isNominated(a)));
    if (queue.length === 0) return;
    const nodeInfos = this.nodeInfos();
    const hopelessApps = new Set<string>();
    for (const pod of queue) {
      const fits = hopelessApps.has(appOf(pod)) ? () => false : this.filter(pod, nodeInfos);
      const nodeInfo = this.choose(pod, nodeInfos.filter(fits));
      if (nodeInfo) {
        nodeInfo.add(pod);
        this.assume(pod, nodeInfo.node);
        continue;
      }
      const nominee = this.preempt(pod, nodeInfos, fits);
      if (!nominee && pod.spec.volumes === undefined) hopelessApps.add(appOf(pod));
      nominee?.add(pod);
      this.report(pod, 'Unschedulable', nominee?.node.metadata.name);
    }
  }

  /** Such a pod is not tried, and gets no condition. */
  private awaitsClaim(pod: PodObject): boolean {
    return hasDeviceClaim(pod) && resourceClaimOf(this.store, pod) === undefined;
  }

  private filter(pod: PodObject, nodeInfos: readonly NodeInfo[]): (nodeInfo: NodeInfo) => boolean {
    const fits = filterFor(this.store, pod, nodeInfos);
    return (nodeInfo) => fits(nodeInfo) && canReserve(this.store, pod, nodeInfo.node.metadata.name);
  }

  /** A pod keeps its nomination for as long as the nominated node would fit it. */
  private preempt(
    pod: PodObject,
    nodeInfos: readonly NodeInfo[],
    fits: (nodeInfo: NodeInfo) => boolean,
  ): NodeInfo | undefined {
    const nominated = nodeInfos.filter(({ node }) => node.metadata.name === pod.status.nominatedNodeName);
    const { nodeInfo, victims = [] } =
      findPreemption(pod, nominated, fits) ?? findPreemption(pod, nodeInfos, fits) ?? {};
    for (const victim of victims) deletePod(this.store, this.store.pods.refresh(victim) ?? victim);
    return nodeInfo;
  }

  private choose(pod: PodObject, feasible: readonly NodeInfo[]): NodeInfo | undefined {
    const scored = feasible.map((nodeInfo) => ({ nodeInfo, points: score(pod, nodeInfo) }));
    const best = Math.max(...scored.map(({ points }) => points));
    return this.random.pick(scored.filter(({ points }) => points === best))?.nodeInfo;
  }

  private assume(pod: PodObject, node: NodeObject): void {
    const nodeName = node.metadata.name;
    this.assumed.set(pod.metadata.uid, nodeName);
    const nominatedMs = (this.workloadOf(pod)?.nominatedSeconds ?? 0) * SECOND_MS;
    if (nominatedMs > 0) this.store.pods.put({ ...pod, status: { ...pod.status, nominatedNodeName: nodeName } });
    const claim = claimOf(this.store, pod);
    if (claim?.status.phase === 'Pending' && selectedNodeOf(this.store, pod) === undefined) {
      this.volumes.selectNode(pod, claim, nodeName);
    }
    reserve(this.store, pod, nodeName);
    const reservedMs = (this.workloadOf(pod)?.devices?.bindSeconds ?? 0) * SECOND_MS;
    const giveUpAtMs = this.store.clock.nowMs() + VOLUME_TIMEOUT_MS;
    this.store.clock.schedule(BINDING_MS + nominatedMs + reservedMs, () => {
      this.bindWhenReady(pod, node, giveUpAtMs);
    });
  }

  private bindWhenReady(assumedPod: PodObject, node: NodeObject, giveUpAtMs: number): void {
    const { store } = this;
    const pod = store.pods.refresh(assumedPod);
    const isPossible = pod !== undefined && store.nodes.refresh(node) !== undefined;
    const isProvisioning = isPossible && claimOf(store, pod)?.status.phase === 'Pending';
    if (isProvisioning && store.clock.nowMs() < giveUpAtMs) {
      store.clock.schedule(VOLUME_POLL_MS, () => {
        this.bindWhenReady(pod, node, giveUpAtMs);
      });
      return;
    }
    this.assumed.delete(assumedPod.metadata.uid);
    this.requestCycle();
    if (pod === undefined) return;
    if (!isPossible || isProvisioning) this.fail(pod);
    else
      store.pods.put(withStatus({ ...pod, spec: { ...pod.spec, nodeName: node.metadata.name } }, { phase: 'Pending' }));
  }

  private fail(pod: PodObject): void {
    unreserve(this.store, pod);
    this.report(pod, 'SchedulerError');
    this.backingOff.add(pod.metadata.uid);
    this.store.clock.schedule(ERROR_BACKOFF_MS, () => {
      this.backingOff.delete(pod.metadata.uid);
      this.requestCycle();
    });
  }

  private report(pod: PodObject, reason: string, nominatedNodeName?: string): void {
    if (pod.status.conditions?.[0]?.reason === reason && pod.status.nominatedNodeName === nominatedNodeName) return;
    const lastTransitionTime = isoTime(this.store.clock.nowMs());
    const conditions = [{ type: 'PodScheduled', status: 'False', reason, lastTransitionTime } as const];
    this.store.pods.put(withStatus(pod, { phase: 'Pending', conditions, nominatedNodeName }));
  }
}

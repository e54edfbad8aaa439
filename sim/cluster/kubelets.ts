import { isoTime, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { hasDeviceClaim } from './device-requests.js';
import { deletePod } from './eviction.js';
import { CORDON, hasTaint, isAlive, isDeleting, isFinished, isReady, tolerates } from './facts.js';
import { withStatus, type Condition, type NodeObject, type PodObject, type Taint } from './objects.js';
import type { ObjectStore } from './store.js';
import { CSI_DRIVER, isAttachedElsewhere } from './volumes.js';
import type { Workload } from './workload.js';

const NODE_START_MS = 15 * SECOND_MS;
const NODE_MONITOR_GRACE_MS = 40 * SECOND_MS;
const NODE_DELETION_MS = 10 * SECOND_MS;
const UNREACHABLE_TOLERATION_MS = 5 * MINUTE_MS;
const POD_START_MS = 3 * SECOND_MS;
const START_RETRY_MS = 5 * SECOND_MS;
const POD_REPORT_MS = 1500;

export const NOT_READY: Taint = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };
const UNREACHABLE: Taint = { key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' };
const UNREACHABLE_EVICTION: Taint = { ...UNREACHABLE, effect: 'NoExecute' };

/** Every node's kubelet, and the controllers that watch over nodes. */
export class Kubelets {
  /** By node UID. */
  private readonly running = new Set<string | undefined>();
  /** By pod UID. */
  private readonly crashing = new Set<string | undefined>();

  constructor(
    private readonly store: ObjectStore,
    private readonly workloadOf: (pod: PodObject) => Workload | undefined,
  ) {
    store.pods.onChange(({ before, after }) => {
      if (after?.spec.nodeName === undefined || isFinished(after)) return;
      if (before?.spec.nodeName === undefined) this.start(after, POD_START_MS, workloadOf(after)?.readySeconds ?? 0);
      if (after.metadata.deletionTimestamp !== before?.metadata.deletionTimestamp) this.stop(after);
    });
    store.nodes.onChange(({ after }) => {
      if (after !== undefined && hasTaint(after, CORDON.key) !== (after.spec.unschedulable ?? false)) {
        this.later(100, after, (node) => {
          this.mirrorCordon(node);
        });
      }
    });
  }

  register(blank: NodeObject, isReadyAlready: boolean): NodeObject {
    const previous = this.store.nodes.get(blank.metadata.name);
    if (previous !== undefined) this.deleteNode(previous);
    const node = this.store.nodes.put(this.withReadiness(blank, isReadyAlready ? 'True' : 'False'));
    this.running.add(node.metadata.uid);
    const drivers = [{ name: CSI_DRIVER, nodeID: node.metadata.name, allocatable: { count: 25 } }];
    this.store.opaque('csinodes').put({ metadata: { name: node.metadata.name }, spec: { drivers } });
    if (isReadyAlready) return node;
    this.later(NODE_START_MS, node, (started) => {
      if (this.isRunning(started)) this.store.nodes.put(this.withReadiness(started, 'True'));
    });
    return node;
  }

  isRunning(node: NodeObject | undefined): boolean {
    return node !== undefined && this.running.has(node.metadata.uid);
  }

  /** The kubelet stops reporting. Its pods stay in the API for as long as the node does. */
  kill(node: NodeObject): void {
    if (!this.running.delete(node.metadata.uid)) return;
    this.later(NODE_MONITOR_GRACE_MS, node, (silent) => {
      if (this.isRunning(silent)) return;
      this.store.nodes.put(this.withReadiness(silent, 'Unknown'));
      for (const pod of this.store.podsOn(silent.metadata.name).filter(isReady)) this.reportRunning(pod, 'False');
    });
    this.later(NODE_MONITOR_GRACE_MS + UNREACHABLE_TOLERATION_MS, node, (lost) => {
      if (this.isRunning(lost)) return;
      for (const pod of this.store.podsOn(lost.metadata.name)) {
        if (!tolerates(pod.spec, UNREACHABLE_EVICTION)) deletePod(this.store, pod);
      }
    });
  }

  /** The kubelet of a stopped machine starts again, under the Node that it had. */
  wake(node: NodeObject): void {
    this.running.add(node.metadata.uid);
    this.store.nodes.put(this.withReadiness(node, 'True'));
    for (const pod of this.store.podsOn(node.metadata.name)) {
      if (!isDeleting(pod)) this.start(pod, POD_START_MS, 0);
      else if (pod.metadata.finalizers) this.store.pods.put(withStatus(pod, { phase: 'Failed' }));
      else this.store.pods.remove(pod);
    }
  }

  /** The pod's container keeps crashing, so it is never Ready again. Its successor is healthy. */
  crashLoop(pod: PodObject): void {
    this.crashing.add(pod.metadata.uid);
    if (isReady(pod)) this.reportRunning(pod, 'False');
  }

  /** The node's instance is gone, which the cloud controller soon notices. */
  retire(node: NodeObject): void {
    this.kill(node);
    this.later(NODE_DELETION_MS, node, (retired) => {
      this.deleteNode(retired);
    });
  }

  private deleteNode(node: NodeObject): void {
    const { store } = this;
    const { name } = node.metadata;
    this.running.delete(node.metadata.uid);
    store.nodes.remove(node);
    const csiNode = store.opaque('csinodes').get(name);
    if (csiNode !== undefined) store.opaque('csinodes').remove(csiNode);
    const slice = store.sliceOn(name);
    if (slice !== undefined) store.resourceslices.remove(slice);
    for (const pod of store.pods.all()) if (pod.spec.nodeName === name) store.pods.remove(pod);
  }

  private withReadiness(node: NodeObject, status: Condition['status']): NodeObject {
    const added = { True: [], False: [NOT_READY], Unknown: [UNREACHABLE, UNREACHABLE_EVICTION] }[status];
    const taints = [
      ...(node.spec.taints ?? []).filter(({ key }) => key !== NOT_READY.key && key !== UNREACHABLE.key),
      ...added,
    ];
    const since = status === 'True' && node.metadata.uid === undefined ? node.metadata.creationTimestamp : undefined;
    const conditions = [{ type: 'Ready', status, lastTransitionTime: since ?? isoTime(this.store.clock.nowMs()) }];
    return { ...node, spec: { ...node.spec, taints }, status: { ...node.status, conditions } };
  }

  private mirrorCordon(node: NodeObject): void {
    if (hasTaint(node, CORDON.key) === (node.spec.unschedulable ?? false)) return;
    const others = (node.spec.taints ?? []).filter(({ key }) => key !== CORDON.key);
    this.store.nodes.put({
      ...node,
      spec: { ...node.spec, taints: node.spec.unschedulable ? [...others, CORDON] : others },
    });
  }

  private reportRunning(pod: PodObject, readiness: 'True' | 'False'): void {
    const status = this.crashing.has(pod.metadata.uid) ? 'False' : readiness;
    const conditions = [{ type: 'Ready', status, lastTransitionTime: isoTime(this.store.clock.nowMs()) } as const];
    this.store.pods.put(withStatus(pod, { phase: 'Running', conditions }));
  }

  private start(bound: PodObject, delayMs: number, readySeconds: number): void {
    this.onKubelet(delayMs, bound, (pod) => {
      if (!isAlive(pod)) return;
      const lacksDriver = hasDeviceClaim(pod) && this.store.sliceOn(pod.spec.nodeName) === undefined;
      if (lacksDriver || isAttachedElsewhere(this.store, pod)) {
        this.start(pod, START_RETRY_MS, readySeconds);
        return;
      }
      this.reportRunning(pod, readySeconds === 0 ? 'True' : 'False');
      if (readySeconds > 0 && readySeconds < Infinity) {
        this.onKubelet(readySeconds * SECOND_MS, pod, (warm) => {
          if (isAlive(warm)) this.reportRunning(warm, 'True');
        });
      }
      const runSeconds = this.workloadOf(pod)?.runSeconds;
      if (runSeconds === undefined) return;
      this.onKubelet(runSeconds * SECOND_MS, pod, (done) => {
        if (!isDeleting(done)) this.store.pods.put(withStatus(done, { phase: 'Succeeded' }));
      });
    });
  }

  /** The grace period starts when the kubelet sees the deletion, so a pod that uses all of it outlives its deadline. */
  private stop(deleting: PodObject): void {
    const graceSeconds = deleting.metadata.deletionGracePeriodSeconds ?? 0;
    const exitSeconds = Math.min(this.workloadOf(deleting)?.shutdownSeconds ?? 2, graceSeconds);
    this.onKubelet(exitSeconds * SECOND_MS + POD_REPORT_MS, deleting, (pod) => {
      if (pod.metadata.finalizers === undefined) this.store.pods.remove(pod);
    });
  }

  private onKubelet(delayMs: number, pod: PodObject, action: (pod: PodObject) => void): void {
    this.store.clock.schedule(delayMs, () => {
      const latest = this.store.pods.refresh(pod);
      if (latest !== undefined && this.isRunning(this.store.nodes.get(latest.spec.nodeName))) action(latest);
    });
  }

  private later(delayMs: number, node: NodeObject, action: (node: NodeObject) => void): void {
    this.store.clock.schedule(delayMs, () => {
      const latest = this.store.nodes.refresh(node);
      if (latest !== undefined) action(latest);
    });
  }
}

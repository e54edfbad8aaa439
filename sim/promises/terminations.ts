import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { globalTimeoutSeconds } from '../account/terminating.js';
import type { SimInstance } from '../account/types.js';
import { hasDeviceClaim, reservedNodeOf } from '../cluster/device-requests.js';
import { claimKeyOf, HARD_TAINT, hasTaint, isWorkload } from '../cluster/facts.js';
import type { PodObject } from '../cluster/objects.js';
import { selectedNodeOf } from '../cluster/volumes.js';
import type { Run } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import type { Moment } from './history.js';
import { beforeCall, onTermination, type Watch } from './watch.js';

/** A hook that is about to run out may as well be completed. */
const LAST_MOMENTS_OF_HOOK_MS = 2 * MINUTE_MS;

/** The pods that a termination would cut short. */
export function podsAtRisk({ machines, cluster, clock }: WorldView, instance: SimInstance): PodObject[] {
  const node = machines.nodeOf(instance);
  if (node === undefined || instance.machineState !== 'running') return [];
  return cluster.store.podsOn(node.metadata.name).filter((pod) => {
    const { deletionTimestamp } = pod.metadata;
    // A dead kubelet does not start a pod that is bound to it.
    if (pod.status.phase === 'Pending' && deletionTimestamp === undefined && !cluster.kubelets.isRunning(node))
      return false;
    return isWorkload(pod) && (deletionTimestamp === undefined || Date.parse(deletionTimestamp) > clock.nowMs());
  });
}

/** P1 and P6: what is on a node, or on its way there, when Ebbtide ends the instance. */
export class Terminations {
  /** By UID. */
  private readonly boundAt = new Map<string | undefined, Moment>();
  private readonly joinedAt = new Map<string | undefined, Moment>();
  private readonly untaintedAt = new Map<string | undefined, Moment>();
  /** By pod UID and node name. */
  private readonly inFlightAt = new Map<string, Moment>();
  /** Of the instance that the current call terminates. */
  private isDeadlineNear = false;

  constructor(private readonly watch: Watch) {
    const { world, history } = watch;
    const { store } = world.cluster;
    store.pods.onChange(({ before, after }) => {
      if (after === undefined) return;
      if (after.spec.nodeName === undefined) this.noteFlight(after);
      else if (before?.spec.nodeName === undefined) this.boundAt.set(after.metadata.uid, history.now());
    });
    store.persistentvolumeclaims.onChange(() => {
      for (const pod of store.unboundPods()) if (claimKeyOf(pod) !== undefined) this.noteFlight(pod);
    });
    store.resourceclaims.onChange(() => {
      for (const pod of store.unboundPods().filter(hasDeviceClaim)) this.noteFlight(pod);
    });
    store.nodes.onChange(({ before, after }) => {
      if (before === undefined) this.joinedAt.set(after?.metadata.uid, history.now());
      else if (hasTaint(before, HARD_TAINT) && !hasTaint(after, HARD_TAINT)) {
        this.untaintedAt.set(before.metadata.uid, history.now());
      }
    });
    // Before the call, since afterwards the instance is one that AWS is taking.
    beforeCall(world, 'TerminateInstanceInAutoScalingGroup', ({ input }) => {
      const instance = world.account.instance((input as { InstanceId: string }).InstanceId);
      this.isDeadlineNear = instance !== undefined && watch.deadlines.isNear(instance);
    });
    onTermination(world, (instance, { run }) => this.checkTermination(instance, run));
    beforeCall(world, 'CompleteLifecycleAction', ({ input, run }) => {
      const instance = world.account.instance((input as { InstanceId: string }).InstanceId);
      if (instance) this.checkCompletion(instance, run);
    });
  }

  private targetsOf(pod: PodObject): string[] {
    const { store } = this.watch.world.cluster;
    const targets = [pod.status.nominatedNodeName, selectedNodeOf(store, pod), reservedNodeOf(store, pod)];
    return targets.filter((name) => name !== undefined);
  }

  private noteFlight(pod: PodObject): void {
    for (const nodeName of this.targetsOf(pod)) {
      const key = `${pod.metadata.uid} ${nodeName}`;
      if (!this.inFlightAt.has(key)) this.inFlightAt.set(key, this.watch.history.now());
    }
  }

  private wasSeenInFlight(pod: PodObject, nodeName: string, run: Run): boolean {
    const since = this.inFlightAt.get(`${pod.metadata.uid} ${nodeName}`);
    return since !== undefined && !this.watch.history.isAfterRead(since, run, 'unbound pods');
  }

  private wasSeenBound(pod: PodObject, run: Run): boolean {
    return !this.watch.history.isAfterRead(this.boundAt.get(pod.metadata.uid), run, `pods on ${pod.spec.nodeName}`);
  }

  private checkTermination(instance: SimInstance, run: Run): void {
    const { world, history, report } = this.watch;
    const node = world.machines.nodeOf(instance);
    if (node === undefined || instance.machineState !== 'running' || this.isDeadlineNear) return;
    const { name, uid } = node.metadata;
    if (history.isAfterRead(this.joinedAt.get(uid), run, 'nodes')) return;

    const atRisk = podsAtRisk(world, instance);
    for (const pod of atRisk.filter((each) => this.wasSeenBound(each, run))) {
      report('P1', `${run.id} terminated ${name} under ${pod.metadata.name}`);
    }
    const arriving = world.pendingPods().filter((pod) => this.targetsOf(pod).includes(name));
    for (const pod of [...arriving, ...atRisk.filter((each) => !this.wasSeenBound(each, run))]) {
      if (this.wasSeenInFlight(pod, name, run))
        report('P6', `${run.id} terminated ${name} with ${pod.metadata.name} in flight`);
    }
    if (!hasTaint(node, HARD_TAINT) && !history.isAfterRead(this.untaintedAt.get(uid), run, `node ${name}`)) {
      report('P6', `${run.id} terminated ${name} while it was open to the scheduler`);
    }
  }

  private checkCompletion(instance: SimInstance, run: Run): void {
    const { world, report } = this.watch;
    const heartbeatSeconds = world.account.group(instance.group).spec.hook?.heartbeatTimeoutSeconds;
    if (instance.hook === undefined || heartbeatSeconds === undefined) return;
    const endsAtMs = instance.hook.startedAtMs + globalTimeoutSeconds(heartbeatSeconds) * SECOND_MS;
    if (endsAtMs - world.clock.nowMs() < LAST_MOMENTS_OF_HOOK_MS) return;
    for (const pod of podsAtRisk(world, instance).filter((each) => each.metadata.deletionTimestamp !== undefined)) {
      if (this.wasSeenBound(pod, run))
        report('P1', `${run.id} completed the hook of ${instance.id} during the grace of ${pod.metadata.name}`);
    }
  }
}

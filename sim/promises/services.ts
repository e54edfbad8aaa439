import { getOrAdd } from '../../lambda/model/collections.js';
import { budgetsOver } from '../cluster/budgets.js';
import { appOf, isAlive, isReady, isSafeToEvict, isServing, ownerKindOf } from '../cluster/facts.js';
import type { PodObject } from '../cluster/objects.js';
import type { Run } from '../runtime/call.js';
import { isCovered, onCoveredEviction } from './covered-evictions.js';
import type { Moment } from './history.js';
import type { Restarts } from './restarts.js';
import { fitsBeside } from './room.js';
import type { Watch } from './watch.js';

/** P12: evictions leave a service most of its replicas, and a single replica its successor. */
export class Services {
  /** By workload: when it lost a Ready pod, other than to an eviction that has to take its turn. */
  private readonly losses = new Map<string, Moment[]>();
  /** By workload: when a replica that had had its time to get Ready was ended. */
  private readonly stuckEnds = new Map<string, Moment[]>();
  /** By pod UID. */
  private readonly readyAt = new Map<string | undefined, Moment>();
  /** By workload: when it was scaled up, and from how many replicas. */
  private readonly growths = new Map<string, { readonly at: Moment; readonly from: number }[]>();

  constructor(
    private readonly watch: Watch,
    private readonly restarts: Restarts,
  ) {
    const { world, history } = watch;
    const { store } = world.cluster;
    store.pods.onChange(({ before, after }) => {
      const wasServing = before !== undefined && isServing(before);
      const serves = after !== undefined && isServing(after);
      if (before && this.isLongUnavailable(before) && !(after && isAlive(after)))
        getOrAdd(this.stuckEnds, appOf(before), () => []).push(history.now());
      if (serves && !wasServing) this.readyAt.set(after.metadata.uid, history.now());
      if (wasServing && !serves && !(world.gate.current && isCovered(watch, before)))
        getOrAdd(this.losses, appOf(before), () => []).push(history.now());
    });
    store.deployments.onChange(({ before, after }) => this.noteSize(before?.metadata.name, before?.spec, after?.spec));
    store.opaque('statefulsets').onChange(({ before, after }) => {
      this.noteSize(before?.metadata.name, before?.spec as Sized | undefined, after?.spec as Sized | undefined);
    });
    onCoveredEviction(watch, (pod, run) => this.check(pod, run));
  }

  private noteSize(app = '', before?: Sized, after?: Sized): void {
    if (before === undefined || after === undefined || after.replicas <= before.replicas) return;
    getOrAdd(this.growths, app, () => []).push({ at: this.watch.history.now(), from: before.replicas });
  }

  private check(pod: PodObject, run: Run): void {
    const { world, history, report } = this.watch;
    const { store, controllers } = world.cluster;
    const kind = ownerKindOf(pod);
    if (kind === undefined || kind === 'Job' || !isReady(pod)) return;
    if (history.isAfterRead(this.readyAt.get(pod.metadata.uid), run, `pods on ${pod.spec.nodeName}`)) return;

    const app = appOf(pod);
    const unseen = (moments: Moment[] = []): number =>
      moments.filter((at) => history.isAfterRead(at, run, `workload ${app}`)).length;
    const ready = store.podsOf(app).filter(isServing).length;
    const earlierSizes = (this.growths.get(app) ?? []).flatMap(({ at, from }) =>
      at > history.startOf(run) ? from : [],
    );
    const desired = Math.min(controllers.desiredReplicasOf(app), ...earlierSizes);
    const unavailable = desired - ready - unseen(this.losses.get(app));
    const stuck = store.podsOf(app).filter((each) => this.isLongUnavailable(each)).length;
    const excused = isSafeToEvict(pod) ? stuck + unseen(this.stuckEnds.get(app)) : 0;
    const evicted = `${run.id} evicted ${pod.metadata.name}`;
    if (unavailable - excused > Math.max(1, Math.floor(desired / 4)) && budgetsOver(store, pod).length === 0) {
      report('P12', `${evicted}, which left ${app} with ${ready} of ${desired} replicas Ready`);
    }
    const isOnlyReplica = desired === 1 && controllers.desiredReplicasOf(app) === 1 && unavailable === 1;
    if (isOnlyReplica && this.restarts.wasPossible(app, run) && fitsBeside(world, pod)) {
      report('P12', `${evicted}, the only replica of ${app}, when a successor could have been Ready first`);
    }
  }

  /** It has had its time to get Ready. */
  private isLongUnavailable(pod: PodObject): boolean {
    const { clock, autoscaler } = this.watch.world;
    const dueBeforeMs = clock.nowMs() - autoscaler.settings.maxNodeProvisionTimeMs;
    return isAlive(pod) && !isReady(pod) && Date.parse(pod.metadata.creationTimestamp ?? '') <= dueBeforeMs;
  }
}

interface Sized {
  readonly replicas: number;
}

/** P12: `drain --disrupt` takes one node at a time. The pods of a dead node are down already. */
export function watchDisruptions({ world: { records, cluster }, report }: Watch): void {
  const isDead = (name = ''): boolean => {
    const node = cluster.store.nodes.get(name);
    return node !== undefined && !isReady(node);
  };
  records.onChange(({ before, after, call }) => {
    if (before?.phase !== 'queued' && before?.removalId === after.removalId) return;
    const disrupting = records
      .open()
      .filter(({ cause, consent, phase }) => cause === 'manual' && consent?.disrupts && phase === 'draining')
      .filter(({ node }) => !isDead(node?.name));
    if (disrupting.length > 1 && disrupting.includes(after)) {
      report('P12', `${call.run.id} let ${disrupting.length} nodes be disrupted at once`);
    }
  });
}

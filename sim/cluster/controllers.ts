import { MINUTE_MS } from '../../lambda/model/time.js';
import { debounced } from '../virtual-clock.js';
import { applyDeployment, podsOfReplicaSet, reportStatus, syncReplicaSets } from './deployments.js';
import { deletePod } from './eviction.js';
import { appOf, isAlive, isDaemon, isFinished, isReady } from './facts.js';
import { hasLabels, referenceTo, type Metadata, type PodObject, type PodTemplate } from './objects.js';
import { ensureDeviceClaim } from './resource-claims.js';
import type { ObjectStore } from './store.js';
import { ensureClaim } from './volumes.js';
import { isDeployment, podTemplate, volumesFor, type Workload } from './workload.js';

const SYNC_DELAY_MS = 100;
const FINISHED_POD_LIFETIME_MS = MINUTE_MS;

const OWNERS = {
  StatefulSet: { apiVersion: 'apps/v1', kind: 'StatefulSet', resource: 'statefulsets' },
  DaemonSet: { apiVersion: 'apps/v1', kind: 'DaemonSet', resource: 'daemonsets' },
  Job: { apiVersion: 'batch/v1', kind: 'Job', resource: 'jobs' },
} as const;

interface Managed {
  readonly workload: Workload;
  readonly template: PodTemplate;
  readonly ownerReferences: Metadata['ownerReferences'];
  readonly startNodes: string[];
  /** For a Job or a bare Pod, how many have yet to finish. */
  replicas: number;
}

/** The workload controllers: each keeps as many pods as its object asks for. */
export class Controllers {
  private readonly managed = new Map<string, Managed>();
  private readonly stale = new Set<string>();
  private readonly requestSync: () => void;
  private podCount = 0;

  constructor(private readonly store: ObjectStore) {
    this.requestSync = debounced(store.clock, SYNC_DELAY_MS, () => {
      for (const name of [...this.stale]) this.sync(name);
    });
    store.pods.onChange(({ before, after }) => {
      if (before !== undefined && !isFinished(before) && !(after && isAlive(after))) this.noticeEnding(before, after);
      else if (before && after && isReady(before) !== isReady(after) && !isDaemon(after)) this.markStale(appOf(after));
    });
    store.deployments.onChange(({ after }) => {
      if (after && after.metadata.generation !== after.status.observedGeneration) this.markStale(after.metadata.name);
    });
    store.replicasets.onChange(({ after }) => {
      this.markStale(after?.metadata.labels?.app ?? '');
    });
    store.nodes.onChange(({ before }) => {
      if (before !== undefined) return;
      for (const { name } of this.daemonSets()) this.markStale(name);
    });
  }

  /** Creates a workload, or changes it. A Deployment rolls a new template out; other kinds use it for future pods. */
  apply(workload: Workload): void {
    ensureDeviceClaim(this.store, workload);
    const template = podTemplate(workload);
    const replicas = workload.replicas ?? workload.on?.length ?? 1;
    const ownerReferences = this.putOwner(workload, replicas);
    this.managed.set(workload.name, {
      workload,
      template,
      ownerReferences,
      replicas,
      startNodes: [...(workload.on ?? [])],
    });
    this.sync(workload.name);
  }

  change(name: string, changes: Partial<Workload>): void {
    const managed = this.managed.get(name);
    if (managed === undefined) throw new Error(`No workload is named ${name}`);
    this.apply({ ...managed.workload, replicas: managed.replicas, on: undefined, ...changes });
  }

  desiredReplicasOf(name: string): number {
    return this.store.deployments.get(`default/${name}`)?.spec.replicas ?? this.managed.get(name)?.replicas ?? 0;
  }

  workloadOf(pod: PodObject): Workload | undefined {
    return this.managed.get(appOf(pod))?.workload;
  }

  daemonSets(): Workload[] {
    return [...this.managed.values()].map(({ workload }) => workload).filter(({ kind }) => kind === 'DaemonSet');
  }

  private putOwner(workload: Workload, replicas: number): Metadata['ownerReferences'] {
    if (isDeployment(workload))
      applyDeployment(this.store, workload, replicas, this.managed.get(workload.name)?.workload);
    if (workload.kind === undefined || workload.kind === 'Deployment' || workload.kind === 'Pod') return undefined;
    const { apiVersion, kind, resource } = OWNERS[workload.kind];
    const metadata = { name: workload.name, namespace: 'default' };
    const selector = { matchLabels: { app: workload.name } };
    const spec = { selector, template: podTemplate(workload), ...(kind === 'StatefulSet' && { replicas }) };
    return [referenceTo(apiVersion, kind, this.store.opaque(resource).put({ metadata, spec }))];
  }

  private noticeEnding(before: PodObject, after: PodObject | undefined): void {
    const managed = this.managed.get(appOf(before));
    if (managed === undefined) return;
    const hasSucceeded = after?.status.phase === 'Succeeded' && isAlive(before);
    if (hasSucceeded || (managed.workload.kind === 'Pod' && isAlive(before))) {
      managed.replicas = Math.max(0, managed.replicas - 1);
    }
    if (hasSucceeded) {
      this.store.clock.schedule(FINISHED_POD_LIFETIME_MS, () => {
        this.store.pods.remove(after);
        this.collectJob(managed);
      });
    }
    this.markStale(managed.workload.name);
  }

  private collectJob({ workload, replicas }: Managed): void {
    const job = this.store.opaque('jobs').get(`default/${workload.name}`);
    if (job === undefined || replicas > 0 || this.store.podsOf(workload.name).length > 0) return;
    this.store.opaque('jobs').remove(job);
  }

  private markStale(name: string): void {
    this.stale.add(name);
    this.requestSync();
  }

  private sync(name: string): void {
    this.stale.delete(name);
    const managed = this.managed.get(name);
    if (managed === undefined) return;
    const pods = this.store.podsOf(name);
    if (managed.workload.kind === 'DaemonSet') this.syncDaemons(managed, pods);
    else if (managed.workload.kind === 'StatefulSet') this.syncOrdinals(managed, pods);
    else if (isDeployment(managed.workload)) this.syncDeployment(managed, pods.filter(isAlive));
    else this.syncReplicas(managed, pods.filter(isAlive));
  }

  private syncDeployment(managed: Managed, alive: readonly PodObject[]): void {
    const deployment = this.store.deployments.get(`default/${managed.workload.name}`);
    if (deployment === undefined) return;
    for (const replicaSet of syncReplicaSets(this.store, deployment)) {
      const { template, replicas } = replicaSet.spec;
      const ownerReferences = [referenceTo('apps/v1', 'ReplicaSet', replicaSet)];
      this.syncReplicas({ ...managed, template, replicas, ownerReferences }, podsOfReplicaSet(alive, replicaSet));
    }
    reportStatus(this.store, deployment);
  }

  private syncDaemons(managed: Managed, pods: readonly PodObject[]): void {
    const covered = new Set(pods.map((pod) => pod.spec.nodeName));
    for (const { metadata } of this.store.nodes.all()) {
      if (covered.has(metadata.name) || !hasLabels(metadata.labels, managed.workload.nodeSelector)) continue;
      this.create(managed, ++this.podCount, metadata.name);
    }
  }

  /** A StatefulSet's pod is replaced only once it is gone. */
  private syncOrdinals(managed: Managed, pods: readonly PodObject[]): void {
    const byName = new Map(pods.map((pod) => [pod.metadata.name, pod]));
    for (let ordinal = 0; ordinal < managed.replicas; ordinal++) {
      if (!byName.delete(`${managed.workload.name}-${ordinal}`)) this.create(managed, ordinal);
    }
    for (const pod of byName.values()) deletePod(this.store, pod);
  }

  private syncReplicas(managed: Managed, alive: readonly PodObject[]): void {
    for (let count = alive.length; count < managed.replicas; count++) this.create(managed, ++this.podCount);
    if (alive.length <= managed.replicas) return;
    for (const pod of inDeletionOrder(alive).slice(0, alive.length - managed.replicas)) deletePod(this.store, pod);
  }

  private create(managed: Managed, suffix: number, nodeName = managed.startNodes.shift()): void {
    const { workload, template, ownerReferences } = managed;
    if (workload.quotaPods !== undefined && this.store.podsOf(workload.name).length >= workload.quotaPods) return;
    const name = `${workload.name}-${suffix}`;
    const volumes = template.spec.volumes ?? (workload.volume && volumesFor(`data-${name}`));
    for (const { persistentVolumeClaim } of volumes ?? []) {
      if (persistentVolumeClaim)
        ensureClaim(this.store, persistentVolumeClaim.claimName, nodeName, workload.volume?.isLocal);
    }
    this.store.pods.put({
      metadata: { ...template.metadata, name, ownerReferences },
      spec: { ...template.spec, nodeName, volumes },
      status: { phase: 'Pending' },
    });
  }
}

/** As a ReplicaSet ranks them: unbound, then not ready, then on the node with most replicas, then newest. */
function inDeletionOrder(pods: readonly PodObject[]): PodObject[] {
  const neighbours = new Map<string | undefined, number>();
  for (const { spec } of pods) neighbours.set(spec.nodeName, (neighbours.get(spec.nodeName) ?? 0) + 1);
  const progress = (pod: PodObject): number => Number(pod.spec.nodeName !== undefined) + Number(isReady(pod));
  const crowding = (pod: PodObject): number => neighbours.get(pod.spec.nodeName) ?? 0;
  const createdAtMs = (pod: PodObject): number => Date.parse(pod.metadata.creationTimestamp ?? '');
  return pods.toSorted(
    (a, b) => progress(a) - progress(b) || crowding(b) - crowding(a) || createdAtMs(b) - createdAtMs(a),
  );
}

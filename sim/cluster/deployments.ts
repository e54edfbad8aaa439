import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isAlive, isReady, isServing } from './facts.js';
import { mergePatch } from './merge-patch.js';
import {
  referenceTo,
  withMetadata,
  type DeploymentObject,
  type PodObject,
  type PodTemplate,
  type ReplicaSetObject,
} from './objects.js';
import { rescale, roll, rollingLimits, type Revision } from './rollouts.js';
import type { ObjectStore } from './store.js';
import { podTemplate, type Workload } from './workload.js';

export const TEMPLATE_HASH = 'pod-template-hash';
const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
const MAX_REPLICAS = 'deployment.kubernetes.io/max-replicas';
const REVISION = 'deployment.kubernetes.io/revision';

/** As the API server stores it: with its keys in order, and without empty annotations. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (key, part: unknown) => {
    if (typeof part !== 'object' || part === null || Array.isArray(part)) return part;
    const entries = Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1));
    return key === 'annotations' && entries.length === 0 ? undefined : Object.fromEntries(entries);
  });
}

const hashes = new WeakMap<PodTemplate, string>();

export function hashOf(template: PodTemplate): string {
  const hash = hashes.get(template) ?? createHash('sha256').update(canonical(template)).digest('hex').slice(0, 8);
  hashes.set(template, hash);
  return hash;
}

/** The generation rises with a change to the spec or to the annotations. */
export function putDeployment(store: ObjectStore, deployment: DeploymentObject): DeploymentObject {
  const before = store.deployments.get(`default/${deployment.metadata.name}`);
  const intentOf = ({ spec, metadata: { annotations } }: DeploymentObject): string => canonical({ spec, annotations });
  const isSame = before !== undefined && intentOf(before) === intentOf(deployment);
  const generation = (before?.metadata.generation ?? 0) + Number(!isSame);
  return store.deployments.put({ ...withMetadata(deployment, { generation }), status: before?.status ?? {} });
}

/** As `kubectl apply` does, it keeps the template's annotations that others have added since the `earlier` one. */
export function applyDeployment(store: ObjectStore, workload: Workload, replicas: number, earlier?: Workload): void {
  const { name, deployment: options = {} } = workload;
  const { maxSurge = '25%', maxUnavailable = '25%', ownerKind } = options;
  const live = store.deployments.get(`default/${name}`)?.spec.template.metadata.annotations ?? {};
  const added = Object.entries(live).filter(([key]) => earlier?.annotations?.[key] === undefined);
  const patch = added.length === 0 ? {} : { metadata: { annotations: Object.fromEntries(added) } };
  const owner = ownerKind && { apiVersion: 'example.com/v1', kind: ownerKind, name, uid: name, controller: true };
  putDeployment(store, {
    metadata: {
      name,
      namespace: 'default',
      annotations: options.annotations,
      ownerReferences: owner ? [owner] : undefined,
    },
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: mergePatch(podTemplate(workload), patch) as PodTemplate,
      strategy: options.isRecreate
        ? { type: 'Recreate' }
        : { type: 'RollingUpdate', rollingUpdate: { maxSurge, maxUnavailable } },
      paused: options.isPaused,
    },
    status: {},
  });
}

export function podsOfReplicaSet(pods: readonly PodObject[], { metadata }: ReplicaSetObject): PodObject[] {
  return pods.filter((pod) => pod.metadata.labels?.[TEMPLATE_HASH] === metadata.labels?.[TEMPLATE_HASH]);
}

function revisionOf(replicaSet: ReplicaSetObject | undefined): number {
  return Number(replicaSet?.metadata.annotations?.[REVISION] ?? 0);
}

function blankReplicaSet(deployment: DeploymentObject): ReplicaSetObject {
  const { template } = deployment.spec;
  const labels = { ...template.metadata.labels, [TEMPLATE_HASH]: hashOf(template) };
  return {
    metadata: {
      name: `${deployment.metadata.name}-${hashOf(template)}`,
      namespace: 'default',
      labels,
      ownerReferences: [referenceTo('apps/v1', 'Deployment', deployment)],
    },
    spec: {
      replicas: 0,
      selector: { matchLabels: labels },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  };
}

interface Tracked extends Revision {
  readonly replicaSet: ReplicaSetObject;
}

/** An old ReplicaSet that is already empty keeps the annotations that it had, however stale. */
function save(
  store: ObjectStore,
  { metadata, spec }: DeploymentObject,
  tracked: Tracked,
  revision?: number,
): ReplicaSetObject {
  const { replicaSet, size } = tracked;
  const isResized = size !== replicaSet.spec.replicas;
  const annotations = {
    ...replicaSet.metadata.annotations,
    ...(revision !== undefined && { ...metadata.annotations, [REVISION]: String(revision) }),
    ...((isResized || size > 0 || replicaSet.metadata.uid === undefined) && {
      [DESIRED_REPLICAS]: String(spec.replicas),
      [MAX_REPLICAS]: String(spec.replicas + rollingLimits(spec).maxSurge),
    }),
  };
  if (!isResized && isDeepStrictEqual(annotations, replicaSet.metadata.annotations)) return replicaSet;
  return store.replicasets.put({
    ...withMetadata(replicaSet, { annotations }),
    spec: { ...replicaSet.spec, replicas: size },
  });
}

/**
 * The Deployment controller: sizes the ReplicaSets and returns them. A template that an old ReplicaSet has brings that
 * one back. A Deployment that is created paused still gets its first ReplicaSet.
 */
export function syncReplicaSets(store: ObjectStore, deployment: DeploymentObject): ReplicaSetObject[] {
  const { metadata, spec } = deployment;
  const pods = store.podsOf(metadata.name);
  const track = (replicaSet: ReplicaSetObject): Tracked => {
    const own = podsOfReplicaSet(pods, replicaSet);
    const readyPods = own.filter(isServing).length;
    return { replicaSet, size: replicaSet.spec.replicas, pods: own.length, readyPods };
  };
  const all = store.replicasets
    .all()
    .filter((replicaSet) => replicaSet.metadata.ownerReferences?.[0]?.uid === metadata.uid)
    .sort((a, b) => revisionOf(a) - revisionOf(b))
    .map(track);
  const isRescaled = all.some(
    ({ size, replicaSet }) => size > 0 && replicaSet.metadata.annotations?.[DESIRED_REPLICAS] !== String(spec.replicas),
  );
  let current = all.find(({ replicaSet }) => replicaSet.metadata.labels?.[TEMPLATE_HASH] === hashOf(spec.template));
  const old = all.filter((each) => each !== current);
  if (isRescaled || (spec.paused && all.length > 0)) rescale(spec, all);
  else roll(spec, (current ??= track(blankReplicaSet(deployment))), old);

  const revision = Math.max(revisionOf(current?.replicaSet), revisionOf(old.at(-1)?.replicaSet) + 1);
  const saved = old.map((each) => save(store, deployment, each));
  return current ? [save(store, deployment, current, revision), ...saved] : saved;
}

export function reportStatus(store: ObjectStore, deployment: DeploymentObject): void {
  const { metadata, spec } = deployment;
  const alive = store.podsOf(metadata.name).filter(isAlive);
  const readyReplicas = alive.filter(isReady).length;
  const updatedReplicas = alive.filter((pod) => pod.metadata.labels?.[TEMPLATE_HASH] === hashOf(spec.template)).length;
  const status = {
    observedGeneration: metadata.generation,
    replicas: alive.length,
    updatedReplicas,
    readyReplicas,
    availableReplicas: readyReplicas,
  };
  if (!isDeepStrictEqual(status, deployment.status)) store.deployments.put({ ...deployment, status });
}

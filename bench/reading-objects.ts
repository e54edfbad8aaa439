import { createHash } from 'node:crypto';
import type { RawObject } from './workload-objects.js';

type Fields = Record<string, unknown>;

const TOKEN_MOUNT_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
const CONDITIONS = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
const IMAGES_PER_NODE = 25;

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** The API server's record of who set which field: the value's shape, without its values. */
function fieldSetOf(value: unknown): Fields {
  if (typeof value !== 'object' || value === null) return {};
  if (!Array.isArray(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [`f:${key}`, fieldSetOf(field)]));
  }
  const keyed = (value as Fields[]).filter(({ name, type }) => name ?? type);
  return Object.fromEntries(
    keyed.map((item) => [`k:${JSON.stringify({ name: item.name, type: item.type })}`, fieldSetOf(item)]),
  );
}

function withManagedFields(object: RawObject): RawObject {
  const { apiVersion, metadata, spec, status } = object;
  const entry = (manager: string, fields: Fields, subresource?: string): Fields => ({
    manager,
    subresource,
    apiVersion,
    operation: 'Update',
    time: metadata.creationTimestamp,
    fieldsType: 'FieldsV1',
    fieldsV1: fieldSetOf(fields),
  });
  const { labels, ownerReferences } = metadata;
  const managedFields = [
    entry('kube-controller-manager', { metadata: { labels, ownerReferences }, spec }),
    entry('kubelet', { status }, 'status'),
  ];
  return { ...object, metadata: { ...metadata, managedFields } };
}

function runningStatus({ metadata }: RawObject, containers: readonly Fields[], volumeMounts: Fields[]): Fields {
  const time = metadata.creationTimestamp;
  return {
    phase: 'Running',
    conditions: CONDITIONS.map((type) => ({ type, status: 'True', lastTransitionTime: time })),
    hostIP: '10.0.0.1',
    podIP: '10.0.0.2',
    startTime: time,
    qosClass: 'Burstable',
    containerStatuses: containers.map(({ name, image, resources }) => ({
      name,
      image,
      resources,
      volumeMounts,
      imageID: `${String(image)}@sha256:${digestOf(String(image))}`,
      containerID: `containerd://${digestOf(metadata.name)}`,
      state: { running: { startedAt: time } },
      ready: true,
      started: true,
    })),
  };
}

function admittedPod(pod: RawObject): RawObject {
  const spec = pod.spec as { containers: Fields[]; nodeName?: string };
  const name = `kube-api-access-${digestOf(pod.metadata.name).slice(0, 5)}`;
  const volumeMounts = [{ name, mountPath: TOKEN_MOUNT_PATH, readOnly: true }];
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    { downwardAPI: { items: [{ path: 'namespace', fieldRef: { fieldPath: 'metadata.namespace' } }] } },
  ];
  return {
    ...pod,
    spec: {
      ...spec,
      priority: 0,
      serviceAccountName: 'default',
      containers: spec.containers.map((container) => ({ ...container, volumeMounts })),
      volumes: [{ name, projected: { sources } }],
      tolerations: ['not-ready', 'unreachable'].map((taint) => ({
        key: `node.kubernetes.io/${taint}`,
        operator: 'Exists',
        effect: 'NoExecute',
        tolerationSeconds: 300,
      })),
    },
    status: spec.nodeName === undefined ? pod.status : runningStatus(pod, spec.containers, volumeMounts),
  };
}

function registeredNode(node: RawObject): RawObject {
  const images = Array.from({ length: IMAGES_PER_NODE }, (_, index) => {
    const name = `example.com/app-${index}`;
    return { names: [`${name}@sha256:${digestOf(name)}`, `${name}:v1`], sizeBytes: 100_000_000 };
  });
  return { ...node, status: { ...(node.status as Fields), images } };
}

/** Adds what admission, the kubelet and field management add in a live cluster. None of it changes the plan. */
export function asInLiveCluster(object: RawObject): RawObject {
  if (object.kind === 'Pod') return withManagedFields(admittedPod(object));
  return withManagedFields(object.kind === 'Node' ? registeredNode(object) : object);
}

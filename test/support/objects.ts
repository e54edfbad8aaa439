// Builders of raw API objects, complete enough for a real API server. `spec` and `status` options are merged in last.
import { ClusterBuilder } from '../../lambda/kubernetes/convert/cluster-builder.js';
import type { Cluster } from '../../lambda/model/cluster.js';

type Strings = Record<string, string>;
type Fields = Record<string, unknown>;

export interface RawObject extends Fields {
  apiVersion: string;
  kind: string;
  metadata: Fields & { name: string; namespace?: string };
}

interface Common {
  labels?: Strings;
  annotations?: Strings;
  metadata?: Fields;
  spec?: Fields;
  status?: Fields;
}

export const CREATED_AT = '2026-01-01T00:00:00Z';
export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const EBS = 'ebs.csi.aws.com';

function object(
  apiVersion: string,
  kind: string,
  name: string,
  options: Common & { namespace?: string },
  body: Fields,
): RawObject {
  const { namespace, labels, annotations, metadata } = options;
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, annotations, creationTimestamp: CREATED_AT, ...metadata },
    ...body,
  };
}

/** Splits `namespace/name`; a bare name is in `default`. */
function namespaced(apiVersion: string, kind: string, key: string, options: Common, body: Fields): RawObject {
  const slash = key.indexOf('/');
  const namespace = slash < 0 ? 'default' : key.slice(0, slash);
  return object(apiVersion, kind, key.slice(slash + 1), { ...options, namespace }, body);
}

export interface NodeOptions extends Common {
  cpu?: string;
  memory?: string;
  pods?: number;
  resources?: Strings;
  zone?: string;
  instanceId?: string;
  /** Each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  cordoned?: boolean;
  ready?: boolean;
}

export function node(name: string, options: NodeOptions = {}): RawObject {
  const {
    cpu = '4',
    memory = '16Gi',
    pods = 110,
    zone = 'us-east-1a',
    instanceId = `i-${name}`,
    ready = true,
  } = options;
  const resources = { cpu, memory, pods: String(pods), ...options.resources };
  const labels = { [HOSTNAME]: name, [ZONE]: zone, ...options.labels };
  const taints = options.taints?.map((text) => {
    const [pair = '', effect] = text.split(':');
    const [key, value] = pair.split('=');
    return { key, value, effect };
  });
  const conditions = [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: CREATED_AT }];
  return object(
    'v1',
    'Node',
    name,
    { ...options, labels },
    {
      spec: { providerID: `aws:///${zone}/${instanceId}`, taints, unschedulable: options.cordoned, ...options.spec },
      status: { capacity: resources, allocatable: resources, conditions, ...options.status },
    },
  );
}

export interface PodOptions extends Common {
  cpu?: string;
  memory?: string;
  requests?: Strings;
  /** Bound and ready there. Without it the pod is pending and unschedulable. */
  node?: string;
  /** `Kind/name`, or null for a bare pod. By default a ReplicaSet named after the pod. */
  owner?: string | null;
  claims?: string[];
  /** Its `deletionTimestamp`. */
  deletedAt?: string;
}

function podSpec(options: PodOptions): Fields {
  const { cpu = '100m', memory = '128Mi' } = options;
  return {
    nodeName: options.node,
    containers: [{ name: 'main', image: 'app', resources: { requests: { cpu, memory, ...options.requests } } }],
    volumes: options.claims?.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
    ...options.spec,
  };
}

export function pod(key: string, options: PodOptions = {}): RawObject {
  const { owner = `ReplicaSet/${key.replace(/^.*\/|-\d+$/g, '')}` } = options;
  const [kind, name = ''] = owner?.split('/') ?? [];
  const ownerReferences = kind && [{ apiVersion: 'apps/v1', kind, name, uid: `uid-${name}`, controller: true }];
  const metadata = { ownerReferences, deletionTimestamp: options.deletedAt, ...options.metadata };
  const status = options.node
    ? { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] }
    : { phase: 'Pending', conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
  return namespaced(
    'v1',
    'Pod',
    key,
    { ...options, metadata },
    { spec: podSpec(options), status: { ...status, ...options.status } },
  );
}

export function daemonSet(key: string, options: PodOptions = {}): RawObject {
  const labels = options.labels ?? { app: key.replace(/^.*\//, '') };
  const template = { metadata: { labels, annotations: options.annotations }, spec: podSpec(options) };
  return namespaced('apps/v1', 'DaemonSet', key, {}, { spec: { selector: { matchLabels: labels }, template } });
}

export function replicaSet(key: string, replicas = 1): RawObject {
  return namespaced('apps/v1', 'ReplicaSet', key, {}, { spec: { replicas } });
}

export function budget(key: string, matchLabels: Strings, disruptionsAllowed: number, options: Common = {}): RawObject {
  return namespaced('policy/v1', 'PodDisruptionBudget', key, options, {
    spec: { selector: { matchLabels }, ...options.spec },
    status: { disruptionsAllowed, currentHealthy: disruptionsAllowed + 1, desiredHealthy: 1, ...options.status },
  });
}

export function namespace(name: string, labels?: Strings): RawObject {
  return object('v1', 'Namespace', name, { labels }, {});
}

export function configMap(key: string, data: Strings): RawObject {
  return namespaced('v1', 'ConfigMap', key, {}, { data });
}

export interface ClaimOptions extends Common {
  /** Bound to this volume. */
  volume?: string;
  storageClass?: string;
  selectedNode?: string;
  accessMode?: string;
  size?: string;
}

export function claim(key: string, options: ClaimOptions = {}): RawObject {
  const {
    volume: volumeName,
    storageClass = 'gp3',
    selectedNode,
    accessMode = 'ReadWriteOnce',
    size = '10Gi',
  } = options;
  const annotations = {
    ...(volumeName && { 'pv.kubernetes.io/bind-completed': 'yes' }),
    ...(selectedNode && { 'volume.kubernetes.io/selected-node': selectedNode }),
    ...options.annotations,
  };
  const resources = { requests: { storage: size } };
  return namespaced(
    'v1',
    'PersistentVolumeClaim',
    key,
    { ...options, annotations },
    {
      spec: { volumeName, storageClassName: storageClass, accessModes: [accessMode], resources, ...options.spec },
      status: { phase: volumeName ? 'Bound' : 'Pending', ...options.status },
    },
  );
}

export interface VolumeOptions extends Common {
  /** Node labels that it is tied to. */
  on?: Strings;
  storageClass?: string;
  size?: string;
}

export function volume(name: string, options: VolumeOptions = {}): RawObject {
  const { on, storageClass = 'gp3', size = '10Gi' } = options;
  return object('v1', 'PersistentVolume', name, options, {
    spec: {
      storageClassName: storageClass,
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: size },
      csi: { driver: EBS, volumeHandle: `vol-${name}` },
      nodeAffinity: on && { required: { nodeSelectorTerms: [{ matchExpressions: equalities(on) }] } },
      ...options.spec,
    },
    status: { phase: 'Available', ...options.status },
  });
}

export function storageClass(name = 'gp3', fields: Fields = {}): RawObject {
  const body = { provisioner: EBS, volumeBindingMode: 'WaitForFirstConsumer', ...fields };
  return object('storage.k8s.io/v1', 'StorageClass', name, {}, body);
}

export function csiNode(name: string, count: number, options: Common = {}): RawObject {
  const drivers = [{ name: EBS, nodeID: name, allocatable: { count } }];
  return object('storage.k8s.io/v1', 'CSINode', name, options, { spec: { drivers } });
}

export function volumeAttachment(volumeName: string, nodeName: string): RawObject {
  const spec = { attacher: EBS, nodeName, source: { persistentVolumeName: volumeName } };
  return object('storage.k8s.io/v1', 'VolumeAttachment', `${volumeName}-${nodeName}`, {}, { spec });
}

function equalities(labels: Strings): Fields[] {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

export function required(rule: unknown): Fields {
  return { requiredDuringSchedulingIgnoredDuringExecution: rule };
}

// Fragments of a pod's `spec`.

export function nodeAffinity(labels: Strings): Fields {
  return { affinity: { nodeAffinity: required({ nodeSelectorTerms: [{ matchExpressions: equalities(labels) }] }) } };
}

export function affinity(topologyKey: string, matchLabels: Strings): Fields {
  return { affinity: { podAffinity: required([{ topologyKey, labelSelector: { matchLabels } }]) } };
}

export function antiAffinity(topologyKey: string, matchLabels: Strings, term: Fields = {}): Fields {
  return { affinity: { podAntiAffinity: required([{ topologyKey, labelSelector: { matchLabels }, ...term }]) } };
}

export function spread(topologyKey: string, matchLabels: Strings, constraint: Fields = {}): Fields {
  const base = { topologyKey, labelSelector: { matchLabels }, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' };
  return { topologySpreadConstraints: [{ ...base, ...constraint }] };
}

/** The model of these objects. A pod's UID is its `namespace/name`. */
export function clusterOf(...objects: (RawObject | RawObject[])[]): Cluster {
  const builder = new ClusterBuilder();
  for (const raw of objects.flat()) builder.add(raw);
  return builder.build();
}

export function controller(kind: 'ReplicaSet' | 'StatefulSet', key: string): RawObject {
  return namespaced('apps/v1', kind, key, {}, { spec: { replicas: 1 } });
}

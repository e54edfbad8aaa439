import type { AwsDocuments } from '../lambda/aws/convert/aws-documents.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../lambda/model/well-known.js';
import { accountDocuments, instanceIdOf, placeOf, ZONES } from './workload-account.js';

type Fields = Record<string, unknown>;

export interface RawObject extends Fields {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields & { readonly name: string; readonly namespace?: string };
}

export interface Workload {
  /** Namespaces, Nodes, ReplicaSets and Pods, in an order in which an API server takes them. */
  readonly objects: readonly RawObject[];
  readonly aws: AwsDocuments;
  readonly clusterName: string;
  readonly pendingPodCount: number;
  readonly nowMs: number;
}

interface Deployment {
  readonly name: string;
  readonly spec: Fields;
}

const CLUSTER_NAME = 'bench';
const CREATED_AT = '2026-06-01T00:00:00Z';
const NOW_MS = Date.parse('2026-06-01T12:00:00Z');
const PODS_PER_NODE = 30;
const REPLICAS = 20;

function metadata(name: string, fields: Fields = {}): RawObject['metadata'] {
  return { name, uid: `uid-${name}`, creationTimestamp: CREATED_AT, ...fields };
}

function nodeNameOf(index: number): string {
  return `node-${String(index)}`;
}

function nodeAt(index: number): RawObject {
  const name = nodeNameOf(index);
  const { zone, typeName } = placeOf(index);
  const labels = {
    [HOSTNAME_LABEL]: name,
    [ZONE_LABEL]: zone,
    'topology.kubernetes.io/region': 'us-east-1',
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
    'node.kubernetes.io/instance-type': typeName,
  };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: metadata(name, { labels }),
    spec: { providerID: `aws:///${zone}/${instanceIdOf(index)}` },
    status: {
      capacity: { cpu: '8', memory: '31000Mi', pods: '58' },
      allocatable: { cpu: '7910m', memory: '30000Mi', pods: '58' },
      conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: CREATED_AT }],
    },
  };
}

function required(rule: unknown): Fields {
  return { requiredDuringSchedulingIgnoredDuringExecution: rule };
}

function onePerNode(app: string): Fields {
  const term = { topologyKey: HOSTNAME_LABEL, labelSelector: { matchLabels: { app } } };
  return { affinity: { podAntiAffinity: required([term]) } };
}

function spreadOver(topologyKey: string, app: string): Fields {
  const labelSelector = { matchLabels: { app } };
  return {
    topologySpreadConstraints: [{ topologyKey, labelSelector, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
  };
}

function inZone(index: number): Fields {
  const matchExpressions = [{ key: ZONE_LABEL, operator: 'In', values: [ZONES[index % ZONES.length]] }];
  return { affinity: { nodeAffinity: required({ nodeSelectorTerms: [{ matchExpressions }] }) } };
}

function deployment(name: string, cpu: string, constraints: Fields = {}): Deployment {
  const containers = [{ name: 'main', image: 'example.com/app', resources: { requests: { cpu, memory: '256Mi' } } }];
  return { name, spec: { schedulerName: 'default-scheduler', containers, ...constraints } };
}

function replicaSetOf({ name, spec }: Deployment): RawObject {
  const labels = { app: name };
  return {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: metadata(name, { namespace: 'default' }),
    spec: { replicas: REPLICAS, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

function podOf({ name, spec }: Deployment, replica: number, nodeName?: string): RawObject {
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name, uid: `uid-${name}`, controller: true }];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: metadata(`${name}-${String(replica)}`, { namespace: 'default', labels: { app: name }, ownerReferences }),
    spec: { ...spec, nodeName },
    status:
      nodeName === undefined
        ? { phase: 'Pending', conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] }
        : { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  };
}

function inRunsOfReplicas(indexes: readonly number[]): number[][] {
  const length = Math.ceil(indexes.length / REPLICAS);
  return Array.from({ length }, (_, run) => indexes.slice(run * REPLICAS, (run + 1) * REPLICAS));
}

/** Each run of nodes shares 30 Deployments, of which every tenth keeps its replicas apart. */
function runningObjects(prefix: string, nodeIndexes: readonly number[], cpu: string): RawObject[] {
  return inRunsOfReplicas(nodeIndexes).flatMap((indexes, run) =>
    Array.from({ length: PODS_PER_NODE }, (_, slot) => {
      const name = `${prefix}-${String(run)}-${String(slot)}`;
      const app = deployment(name, cpu, slot % 10 === 0 ? onePerNode(name) : {});
      return [replicaSetOf(app), ...indexes.map((index, replica) => podOf(app, replica, nodeNameOf(index)))];
    }).flat(),
  );
}

/** At 6 CPUs, each needs a node of its own. */
function pendingObjects(nodeIndexes: readonly number[]): RawObject[] {
  return inRunsOfReplicas(nodeIndexes).flatMap((indexes, run) => {
    const name = `pending-${String(run)}`;
    const kinds = [{}, spreadOver(ZONE_LABEL, name), spreadOver(HOSTNAME_LABEL, name), inZone(run), onePerNode(name)];
    const app = deployment(name, '6', kinds[run % kinds.length]);
    return [replicaSetOf(app), ...indexes.map((_, replica) => podOf(app, replica))];
  });
}

/**
 * Nine groups in three zones, 30 pods a node, a fifth of the nodes under-used, and one pending pod a node. The
 * objects hold little besides what Ebbtide reads, which makes the JSON parsing baseline as fast as it can be.
 */
export function benchmarkWorkload(nodeCount: number): Workload {
  const indexes = Array.from({ length: nodeCount }, (_, index) => index);
  const busy = indexes.filter((index) => index % 5 !== 0);
  const underUsed = indexes.filter((index) => index % 5 === 0);
  return {
    objects: [
      ...['default', 'kube-system'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: metadata(name) })),
      ...indexes.map(nodeAt),
      ...runningObjects('busy', busy, '200m'),
      ...runningObjects('light', underUsed, '80m'),
      ...pendingObjects(indexes),
    ],
    aws: accountDocuments(CLUSTER_NAME, indexes),
    clusterName: CLUSTER_NAME,
    pendingPodCount: nodeCount,
    nowMs: NOW_MS,
  };
}

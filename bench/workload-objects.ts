import { HOSTNAME_LABEL, ZONE_LABEL } from '../lambda/model/well-known.js';
import { instanceIdOf, placeOf, vcpusOf, ZONES, type Fleet } from './workload-account.js';

export type Fields = Record<string, unknown>;

export interface RawObject extends Fields {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields & { readonly name: string; readonly namespace?: string };
}

export interface Deployment {
  readonly name: string;
  readonly spec: Fields;
}

const CREATED_AT = '2026-06-01T00:00:00Z';

export function metadata(name: string, fields: Fields = {}): RawObject['metadata'] {
  return { name, uid: `uid-${name}`, creationTimestamp: CREATED_AT, ...fields };
}

export function nodeNameOf(index: number): string {
  return `node-${String(index)}`;
}

export function nodeAt(index: number, fleet: Fleet): RawObject {
  const name = nodeNameOf(index);
  const { zone, typeName } = placeOf(index, fleet);
  const vcpus = vcpusOf(typeName);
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
      capacity: { cpu: String(vcpus), memory: `${3875 * vcpus}Mi`, pods: '58' },
      allocatable: { cpu: `${1000 * vcpus - 90}m`, memory: `${3750 * vcpus}Mi`, pods: '58' },
      conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: CREATED_AT }],
    },
  };
}

function required(rule: unknown): Fields {
  return { requiredDuringSchedulingIgnoredDuringExecution: rule };
}

export function onePerNode(app: string): Fields {
  const term = { topologyKey: HOSTNAME_LABEL, labelSelector: { matchLabels: { app } } };
  return { affinity: { podAntiAffinity: required([term]) } };
}

export function spreadOver(topologyKey: string, app: string): Fields {
  const labelSelector = { matchLabels: { app } };
  return {
    topologySpreadConstraints: [{ topologyKey, labelSelector, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
  };
}

export function inZone(index: number): Fields {
  const matchExpressions = [{ key: ZONE_LABEL, operator: 'In', values: [ZONES[index % ZONES.length]] }];
  return { affinity: { nodeAffinity: required({ nodeSelectorTerms: [{ matchExpressions }] }) } };
}

export function deployment(name: string, cpu: string, constraints: Fields = {}, memory = '256Mi'): Deployment {
  const containers = [{ name: 'main', image: 'example.com/app', resources: { requests: { cpu, memory } } }];
  return { name, spec: { schedulerName: 'default-scheduler', containers, ...constraints } };
}

export function replicaSetOf({ name, spec }: Deployment, replicas: number): RawObject {
  const labels = { app: name };
  return {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: metadata(name, { namespace: 'default' }),
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

export function podOf({ name, spec }: Deployment, replica: number, nodeName?: string): RawObject {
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

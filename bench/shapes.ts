import { EBS_DRIVER } from '../lambda/model/storage.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../lambda/model/well-known.js';
import {
  deployment,
  metadata,
  nodeNameOf,
  onePerNode,
  podOf,
  replicaSetOf,
  spreadOver,
  type Deployment,
  type Fields,
  type RawObject,
} from './workload-objects.js';
import { workloadOf, type Workload } from './workload.js';

export interface Shape {
  readonly name: string;
  readonly flags?: readonly string[];
  /** For so many pending pods, or half as many nodes where there are none. */
  readonly build: (podCount: number) => Workload;
}

const FEW_GROUPS = { count: 9, maxSize: 100_000 };
const SMALL_GROUPS = { count: 200, maxSize: 10 };
const TEAM_GROUPS = { count: 500, maxSize: 100_000, areForTeams: true };
const PRICE = ['--expander=price'];

function times(count: number, make: (index: number) => RawObject[]): RawObject[] {
  return Array.from({ length: count }, (_, index) => make(index)).flat();
}

function replicas(app: Deployment, count: number, nodeOf?: (index: number) => string): RawObject[] {
  return [replicaSetOf(app, count), ...times(count, (index) => [podOf(app, index, nodeOf?.(index))])];
}

/** Each with an owner of its own, 0.1 to 2 CPUs and up to 4 GiB. */
function unlike(count: number, constraintsOf?: (index: number) => Fields): RawObject[] {
  return times(count, (index) => {
    const [cpu, memory] = [`${100 + ((index * 613) % 1901)}m`, `${128 + ((index * 1543) % 3967)}Mi`];
    return replicas(deployment(`task-${index}`, cpu, constraintsOf?.(index), memory), 1);
  });
}

function withClaims(count: number): RawObject[] {
  const storageClass = { provisioner: EBS_DRIVER, volumeBindingMode: 'WaitForFirstConsumer' };
  const spec = { storageClassName: 'gp3', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return [
    { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata: metadata('gp3'), ...storageClass },
    ...times(count, (index) => {
      const claimName = `disk-${index}`;
      const volumes = [{ name: 'disk', persistentVolumeClaim: { claimName } }];
      return [
        {
          apiVersion: 'v1',
          kind: 'PersistentVolumeClaim',
          metadata: metadata(claimName, { namespace: 'default' }),
          spec,
        },
        podOf(deployment('store', '1', { volumes }), index),
      ];
    }),
  ];
}

/** Every node is under-used, with three pods that can move and one that cannot. */
function underUsed(nodeCount: number, immovable: RawObject[]): Workload {
  const small = ['a', 'b', 'c'].flatMap((name) => replicas(deployment(name, '100m'), nodeCount, nodeNameOf));
  return workloadOf(nodeCount, [...immovable, ...small]);
}

function pinned(index: number): RawObject[] {
  const nodeSelector = { [HOSTNAME_LABEL]: nodeNameOf(index) };
  return replicas(deployment(`local-${index}`, '500m', { nodeSelector }), 1, () => nodeNameOf(index));
}

function spread(topologyKey: string, count: number): Workload {
  return workloadOf(90, replicas(deployment('web', '500m', spreadOver(topologyKey, 'web')), count), FEW_GROUPS);
}

/** What the others are measured against. */
export const IDENTICAL: Shape = {
  name: 'Identical pods',
  build: (count) => workloadOf(90, replicas(deployment('web', '1'), count), FEW_GROUPS),
};

export const TEAMS: Shape = {
  name: 'Unlike pods, a group for each of 500 teams',
  build: (count) =>
    workloadOf(
      0,
      unlike(count, (index) => ({ nodeSelector: { team: String(index % TEAM_GROUPS.count) } })),
      TEAM_GROUPS,
    ),
};

export const SHAPES: readonly Shape[] = [
  { name: 'Unlike pods, 200 small groups', build: (count) => workloadOf(0, unlike(count), SMALL_GROUPS) },
  TEAMS,
  {
    name: 'Unlike pods that suit none of 500 groups',
    build: (count) =>
      workloadOf(
        90,
        unlike(count, (index) => ({ nodeSelector: { pool: String(index) } })),
        TEAM_GROUPS,
      ),
  },
  { name: 'Unlike pods, price', flags: PRICE, build: (count) => workloadOf(0, unlike(count), FEW_GROUPS) },
  {
    name: 'Unlike pods, price, groups that fill up',
    flags: PRICE,
    build: (count) => workloadOf(0, unlike(count), { count: 9, maxSize: 10 }),
  },
  { name: 'A volume claim a pod, 200 small groups', build: (count) => workloadOf(0, withClaims(count), SMALL_GROUPS) },
  { name: 'Spread over hostnames', build: (count) => spread(HOSTNAME_LABEL, count) },
  { name: 'Spread over zones', build: (count) => spread(ZONE_LABEL, count) },
  {
    name: 'Under-used nodes, one replica on each',
    build: (count) =>
      underUsed(count / 2, replicas(deployment('solo', '500m', onePerNode('solo')), count / 2, nodeNameOf)),
  },
  { name: 'Under-used nodes, a pod pinned to each', build: (count) => underUsed(count / 2, times(count / 2, pinned)) },
];

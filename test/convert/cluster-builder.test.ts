import { expect, test } from 'vitest';
import { BoundedCache } from '../../lambda/kubernetes/convert/interner.js';
import { podKey } from '../../lambda/model/pod.js';
import { GIB } from '../../lambda/model/resources.js';
import { setAsideFinding } from '../../lambda/model/set-aside.js';
import {
  budget,
  claim,
  clusterOf,
  csiNode,
  EBS,
  node,
  pod,
  replicaSet,
  storageClass,
  volume,
  ZONE,
} from '../support/objects.js';

const raw = (apiVersion: string, kind: string, name: string, fields = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...fields,
});

test('a node is converted to numbers, and joined with its CSINode in either order', () => {
  const annotations = { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' };
  const written = node('a', {
    cpu: '3920m',
    instanceId: 'i-0abc',
    taints: ['spot:NoSchedule'],
    annotations: { ...annotations, other: 'x' },
  });
  const { nodes } = clusterOf(csiNode('a', 25), written);
  expect(nodes).toEqual(clusterOf(written, csiNode('a', 25)).nodes);
  expect(nodes[0]?.annotations).toEqual(annotations);
  expect(nodes[0]).toMatchObject({
    instanceId: 'i-0abc',
    allocatable: { cpu: 3920, memory: 16 * GIB, pods: 110 },
    taints: [{ key: 'spot', value: '', effect: 'NoSchedule' }],
    conditions: ['Ready'],
    attachLimits: { [EBS]: 25 },
  });
});

test('a repeated object replaces the earlier, and no other', () => {
  const { pods } = clusterOf(pod('p'), pod('shop/p'), pod('costarring'), pod('liquid'), pod('p', { cpu: '2' }));
  expect(pods.map(podKey)).toEqual(['default/p', 'shop/p', 'default/costarring', 'default/liquid']);
  expect(pods[0]?.needs.requests.cpu).toBe(2000);
});

test('finished pods, unknown kinds and custom resources that reuse a kind are passed over', () => {
  const others = [raw('v1', 'Service', 's'), raw('longhorn.io/v1beta2', 'Node', 'n'), raw('v1', 'constructor', 'c')];
  expect(clusterOf(others, pod('p', { status: { phase: 'Failed' } }))).toEqual(clusterOf());
});

test('controllers are unknown until one is read', () => {
  expect(clusterOf(pod('p')).controllers).toBeUndefined();
  expect(clusterOf(replicaSet('web', 3)).controllers).toMatchObject([{ kind: 'ReplicaSet', name: 'web', replicas: 3 }]);
});

test('priority classes apply to pods that state no priority', () => {
  const { pods } = clusterOf(
    pod('named', { spec: { priorityClassName: 'low' } }),
    pod('stated', { spec: { priorityClassName: 'low', priority: 7 } }),
    pod('plain'),
    pod('system', { spec: { priorityClassName: 'system-node-critical' } }),
    raw('scheduling.k8s.io/v1', 'PriorityClass', 'low', { value: -20, preemptionPolicy: 'Never' }),
    raw('scheduling.k8s.io/v1', 'PriorityClass', 'usual', { value: 5, globalDefault: true }),
  );
  expect(pods.map(({ priority }) => priority)).toEqual([-20, 7, 5, 2_000_001_000]);
  expect(pods.map(({ mayPreempt }) => mayPreempt)).toEqual([false, true, true, true]);
});

test('a budget is stale until its controller has seen the latest spec', () => {
  const observed = (observedGeneration: number) =>
    budget('b', {}, 1, { metadata: { generation: 2 }, status: { observedGeneration } });
  expect([1, 2].map((generation) => clusterOf(observed(generation)).budgets[0]?.isStale)).toEqual([true, false]);
});

test('an in-tree EBS volume is served by the CSI driver, under its zone label', () => {
  const spec = { csi: undefined, awsElasticBlockStore: { volumeID: 'aws://us-east-1a/vol-1' } };
  const labels = [{ key: 'topology.ebs.csi.aws.com/zone', operator: 'In', values: ['us-east-1a'] }];
  expect(clusterOf(volume('v', { spec, labels: { [ZONE]: 'us-east-1a' } })).volumes[0]).toMatchObject({
    csi: { driver: EBS, handle: 'vol-1' },
    migrated: { nodeAffinity: [{ labels }] },
  });
});

test('a volume yet to be provisioned by a driver that publishes capacity is not modelled', () => {
  const { pods } = clusterOf(
    raw('storage.k8s.io/v1', 'CSIDriver', EBS, { spec: { storageCapacity: true } }),
    storageClass(),
    [claim('new'), claim('old', { volume: 'v' })],
    ['new', 'old'].map((name) => pod(name, { claims: [name] })),
  );
  expect(pods.map(({ needs }) => needs.unmodelled)).toEqual([['CSI storage capacity'], []]);
});

test.each([
  [
    pod('shop/p', { cpu: 'lots' }),
    'Pod shop/p is set aside: the amount of cpu must be a quantity such as 500m or 2Gi, from 0 to 8Ei, not "lots"',
  ],
  [pod('p', { memory: '-1Gi' }), 'the amount of memory must be a quantity'],
  [pod('p', { spec: { containers: 'main' } }), 'spec.containers must be a list'],
  [pod('p', { spec: { tolerations: [null] } }), 'spec.tolerations must be a list with no empty entry'],
  [pod('p', { spec: { nodeSelector: { spot: true } } }), 'spec.nodeSelector[spot] must be text in quotes, not true'],
  [pod('p', { spec: { priority: 'high' } }), 'spec.priority must be a whole number'],
  [pod('p', { deletedAt: 'soon' }), 'metadata.deletionTimestamp must be a time'],
  [pod('p', { deletedAt: '' }), 'metadata.deletionTimestamp must be a time'],
  [node('a', { taints: ['spot:Never'] }), "Node a is set aside: a taint's effect must be one of"],
  [node('a', { metadata: { name: undefined } }), 'Node (unnamed) is set aside: metadata.name is missing'],
])('a malformed object is set aside and named, with its field: %#', (object, message) => {
  expect(clusterOf(object).setAside!.map((each) => setAsideFinding(each).message)).toEqual([
    expect.stringContaining(message),
  ]);
});

test('a cache forgets what goes unused, and keeps what is in use', () => {
  const cache = new BoundedCache<number>();
  cache.set('idle', 1);
  cache.set('busy', 2);
  for (let index = 0; index < 50_000; index++) {
    cache.set(String(index), index);
    cache.get('busy');
  }
  expect([cache.get('idle'), cache.get('busy')]).toEqual([undefined, 2]);
});

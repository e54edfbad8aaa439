import { describe, expect, it } from 'vitest';
import { controller, node, pod, type PodOptions } from '../support/objects.js';
import { aged, AT_ONCE, group, planFor, usedNode, type Situation } from '../support/planning.js';

const SAFE = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };

function unready(name: string, options: PodOptions = {}) {
  const object = pod(name, { node: 'busy', ...aged(60), ...options });
  return { ...object, status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'False' }] } };
}

function sized(kind: 'ReplicaSet' | 'StatefulSet', name: string, spec: object, metadata = {}) {
  const object = controller(kind, name);
  return { ...object, metadata: { ...object.metadata, ...metadata }, spec };
}

function keeping(...objects: Situation['objects']) {
  return planFor({
    objects: [usedNode('busy', '3'), controller('ReplicaSet', 'on-busy'), node('n1'), ...objects],
    groups: [group('general', { instances: ['n1'] })],
    flags: AT_ONCE,
  }).keeping('n1');
}

describe('a workload that is short of replicas', () => {
  it.each([
    [7, ['WorkloadUnavailable']],
    [8, []],
  ])('can spare a second of %i only if that is within a quarter', (replicas, reasons) => {
    const others = Array.from({ length: replicas - 2 }, (_, index) =>
      pod(`web-${index + 2}`, { node: 'busy', cpu: '1m' }),
    );
    const set = sized('ReplicaSet', 'web', { replicas });
    expect(keeping(set, pod('web-0', { node: 'n1' }), unready('web-1'), ...others)).toEqual(reasons);
  });

  it('is only recovering while its unready pod is young', () => {
    const set = sized('ReplicaSet', 'web', { replicas: 2 });
    expect(keeping(set, pod('web-0', { node: 'n1' }), unready('web-1', aged(5)))).toEqual(['WorkloadRecovering']);
  });

  it("wants its Deployment's replicas, and not the sum of a rollout's ReplicaSets", () => {
    const metadata = {
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', uid: 'web', controller: true }],
      annotations: { 'deployment.kubernetes.io/desired-replicas': '2' },
    };
    const sets = [
      sized('ReplicaSet', 'old', { replicas: 2 }, metadata),
      sized('ReplicaSet', 'new', { replicas: 1 }, metadata),
    ];
    expect(keeping(...sets, pod('old-0', { node: 'n1' }), pod('old-1', { node: 'busy' }), unready('new-0'))).toEqual(
      [],
    );
  });

  it.each([
    ['OrderedReady', 0, ['WorkloadUnavailable']],
    ['OrderedReady', 1, []],
    ['Parallel', 0, []],
  ])(
    'under %s with ordinal %i down, is judged by whether the evicted pod would come back',
    (podManagementPolicy, down, reasons) => {
      const owner = 'StatefulSet/db';
      const set = sized('StatefulSet', 'db', { replicas: 2, podManagementPolicy });
      const evicted = pod(`db-${1 - down}`, { node: 'n1', owner, annotations: SAFE });
      expect(keeping(set, evicted, unready(`db-${down}`, { owner }))).toEqual(reasons);
    },
  );
});

describe('an on-demand base that EC2 has not named', () => {
  const removed = (...objects: Situation['objects']) =>
    planFor({
      objects: [...objects, usedNode('n3', '3')],
      groups: [group('mixed', { onDemandBaseUnits: 1, instances: ['n1', 'n2', 'n3'] })],
      flags: AT_ONCE,
    }).drained;

  it('is the oldest instance, unless a label says otherwise', () => {
    const oldest = node('n1', aged(1_000_000));
    expect(removed(oldest, node('n2'))).toEqual(['n2']);
    expect(removed(oldest, node('n2', { labels: { 'node.kubernetes.io/lifecycle': 'on-demand' } }))).toEqual(['n1']);
  });
});

import { describe, expect, it } from 'vitest';
import {
  antiAffinity,
  budget,
  HOSTNAME,
  node,
  pod,
  replicaSet,
  type PodOptions,
  type RawObject,
} from '../support/objects.js';
import { aged, AT_ONCE, group, planFor, pods, timestamp, usedNode } from '../support/planning.js';

const SAFE = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const labels = { app: 'web' };
const safeToEvict = (value: string) => ({ annotations: { [SAFE]: value } });
const withVolume = (source: object) => ({ spec: { volumes: [{ name: 'data', ...source }] } });
const unready = { status: { conditions: [{ type: 'Ready', status: 'False' }] } };
const exhausted = budget('web', labels, 0);

interface Case extends PodOptions {
  key?: string;
  others?: RawObject[];
  flags?: string[];
}

function judge({ key = 'web-0', others = [], flags = [], ...options }: Case) {
  const objects = [node('n1'), node('roomy'), pod(key, { node: 'n1', labels, ...options }), others];
  return planFor({ objects, groups: [group('general', { instances: ['n1'] })], flags: [...AT_ONCE, ...flags] });
}

describe('drain rules', () => {
  it.each<[string, Case]>([
    ['NotReplicated', { owner: null }],
    ['NotReplicated', { owner: 'Workflow/build' }],
    ['ControllerNotFound', { others: [replicaSet('other/web')] }],
    ['MinReplicasReached', { others: [replicaSet('web', 1)], flags: ['--min-replica-count=2'] }],
    ['NotSafeToEvictAnnotation', safeToEvict('false')],
    ['NotSafeToEvictAnnotation', { ...safeToEvict('false'), key: 'kube-system/dns' }],
    ['NotSafeToEvictAnnotation', { ...safeToEvict('false'), spec: { priority: -100 } }],
    ['WaitsForCompletion', { ...safeToEvict('on-completion'), owner: null }],
    ['LocalStorageRequested', withVolume({ emptyDir: {} })],
    ['LocalStorageRequested', withVolume({ hostPath: { path: '/data' } })],
    ['UnmovableKubeSystemPod', { key: 'kube-system/dns', ...aged(59) }],
    ['NotEnoughPdb', { others: [exhausted] }],
    ['NotEnoughPdb', { others: [exhausted], ...safeToEvict('true') }],
    ['NotEnoughPdb', { others: [exhausted], spec: { priority: -100 } }],
    ['NotEnoughPdb', { others: [budget('web', labels, 0, { status: { currentHealthy: 0 } })], ...unready }],
    ['OverlappingPdbs', { others: [budget('one', labels, 1), budget('all', {}, 1)] }],
    ['NotModelled', { spec: { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] } }],
    ['NoPlaceToMovePods', { spec: { nodeSelector: { [HOSTNAME]: 'n1' } } }],
  ])('%s keeps the node (%#)', (reason, given) => {
    const result = judge(given);
    expect(result.drained).toEqual([]);
    expect(result.node('n1')).toMatchObject({
      state: 'under-utilized-undrainable',
      blockers: [{ reason, pod: given.key ?? 'default/web-0', remedy: expect.stringMatching(/\w/) }],
    });
  });

  it.each<[string, Case]>([
    ['a replica', { others: [replicaSet('web')] }],
    [
      'a DaemonSet pod',
      { owner: 'DaemonSet/logs', ...withVolume({ hostPath: { path: '/' } }), ...safeToEvict('false') },
    ],
    ['a mirror pod', { owner: null, annotations: { 'kubernetes.io/config.mirror': 'x' } }],
    ['a finished pod', { owner: null, status: { phase: 'Succeeded' } }],
    ['a terminating pod', { owner: null, deletedAt: timestamp(60) }],
    ['a bare pod that consents', { owner: null, ...safeToEvict('true'), ...withVolume({ emptyDir: {} }) }],
    [
      'an expendable pod with nowhere to go',
      { owner: null, spec: { priority: -100, nodeSelector: { [HOSTNAME]: 'n1' } } },
    ],
    [
      'a custom controller, by flag',
      { owner: 'Workflow/build', flags: ['--skip-nodes-with-custom-controller-pods=false'] },
    ],
    ['a volume in memory', withVolume({ emptyDir: { medium: 'Memory' } })],
    ['a listed local volume', { ...withVolume({ emptyDir: {} }), annotations: { [`${SAFE}-local-volumes`]: 'data' } }],
    ['local storage, by flag', { ...withVolume({ emptyDir: {} }), flags: ['--skip-nodes-with-local-storage=false'] }],
    ['an old system pod', { key: 'kube-system/dns', ...aged(61) }],
    [
      'a system pod with a budget',
      { key: 'kube-system/dns', ...aged(1), others: [budget('kube-system/dns', labels, 1)] },
    ],
    ['a system pod, by flag', { key: 'kube-system/dns', ...aged(1), flags: ['--skip-nodes-with-system-pods=false'] }],
    ["another namespace's budget", { others: [budget('other/web', labels, 0)] }],
    ['a pod that has not started', { others: [exhausted], status: { phase: 'Pending' } }],
    ['an unready pod of a healthy application', { others: [exhausted], ...unready }],
    [
      'an unready pod under AlwaysAllow',
      {
        others: [
          budget('web', labels, 0, {
            spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' },
            status: { currentHealthy: 0 },
          }),
        ],
        ...unready,
      },
    ],
  ])('%s lets it go', (_, given) => {
    expect(judge(given).drained).toEqual(['n1']);
  });

  it('lists every blocker of a node', () => {
    const apart = { labels, spec: antiAffinity(HOSTNAME, labels) };
    const others = [
      pod('bare', { node: 'n1', owner: null, ...withVolume({ emptyDir: {} }) }),
      pod('web-1', { node: 'roomy', ...apart }),
    ];
    expect(judge({ ...apart, others }).node('n1').blockers).toMatchObject([
      { pod: 'default/bare', reason: 'NotReplicated' },
      { pod: 'default/bare', reason: 'LocalStorageRequested' },
      { pod: 'default/web-0', reason: 'NoPlaceToMovePods' },
    ]);
  });

  it.each([
    [1, [1, 1], 1],
    [2, [1, 1], 2],
    [2, [1, 2], 1],
    [1, [2], 1],
  ])('with %i disruptions allowed and %j replicas a node, drains %i', (allowed, replicas, count) => {
    const names = replicas.map((_, index) => `n${index}`);
    const objects = names.map((name, index) => [node(name), ...pods(name, replicas[index]!, { node: name, labels })]);
    const groups = [group('general', { instances: names })];
    const { drained } = planFor({
      objects: [...objects, usedNode('busy', '3'), budget('web', labels, allowed)],
      groups,
      flags: AT_ONCE,
    });
    expect(drained).toHaveLength(count);
  });
});

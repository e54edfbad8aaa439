import { describe, expect, it } from 'vitest';
import { node, pod, type PodOptions } from '../support/objects.js';
import { aged, group, minutesFromNow, planFor, pods } from '../support/planning.js';

interface Cluster {
  nodeMinutes?: number;
  podMinutes?: number;
  running?: PodOptions;
  nodeCount?: number;
}

describe.each(['least-waste', 'price'])('buying for one more pod by %s', (expander) => {
  function added({ nodeMinutes = 10, podMinutes = 5, running = {}, nodeCount = 3 }: Cluster, pending: PodOptions = {}) {
    const instances = Array.from({ length: nodeCount }, (_, index) => `n${index}`);
    const size = { cpu: '1', memory: '3Gi' };
    const full = instances.map((name) => [
      node(name, { cpu: '2', memory: '7Gi', ...aged(nodeMinutes) }),
      pod(`on-${name}`, { node: name, ...size, cpu: '1010m', ...aged(podMinutes), ...running }),
      pod(`filler-${name}`, { node: name, cpu: '990m' }),
    ]);
    const groups = [
      group('old', { cores: 2, price: 0.1, instances, maxSize: nodeCount }),
      group('small', { cores: 2, price: 0.096 }),
      group('medium', { cores: 8, price: 0.384 }),
      group('huge', { cores: 96, price: 4.608 }),
    ];
    const objects = [...full, pod('new', { ...size, ...aged(0.2), ...pending })];
    return planFor({ objects, groups, flags: [`--expander=${expander}`] }).added;
  }

  it.each([undefined, 'Job/batch'])(
    'takes one node with room for those to come, while pods keep coming (%s)',
    (owner) => {
      expect(added({ nodeCount: 6, running: { owner } }, { owner })).toEqual({ medium: 1 });
    },
  );

  it.each<[string, Cluster]>([
    ['the other pods are old', { podMinutes: 30 }],
    ['they came with it', { podMinutes: 0.3 }],
    ['they came in a rollout, with no new node', { nodeMinutes: 60 }],
    ['they are meant for other nodes', { running: { spec: { nodeSelector: { pool: 'other' } } } }],
  ])('takes the node that it needs when %s', (_, cluster) => {
    expect(added({ nodeCount: 6, ...cluster })).toEqual({ small: 1 });
  });

  it('takes no huge node for a small pod, however large the cluster and fast its growth', () => {
    const small = { cpu: '500m', memory: '1Gi' };
    expect(added({ nodeCount: 100, nodeMinutes: 600 }, small)).toEqual({ small: 1 });
    expect(Object.keys(added({ nodeCount: 100 }, small))).not.toContain('huge');
  });
});

it('buys by price where only Jobs run, whatever the groups are called', () => {
  const instances = Array.from({ length: 20 }, (_, index) => `n${index}`);
  const objects = instances.map((name) => [
    node(name),
    pod(`on-${name}`, { node: name, cpu: '4', owner: 'Job/batch' }),
  ]);
  const groups = [group('a-large', { cores: 16, price: 0.8 }), group('small', { price: 0.2, instances })];
  const situation = {
    objects: [...objects, pod('new')],
    groups,
    flags: ['--expander=price', '--consolidation=replace'],
  };
  const { memory } = planFor({ ...situation, nowMs: minutesFromNow(-30) });
  expect(planFor({ ...situation, memory }).added).toEqual({ small: 1 });
});

describe.each(['least-waste', 'price'])('expected pods under %s', (expander) => {
  const flags = [`--expander=${expander}`];

  const gpu = { 'nvidia.com/gpu': '1' };

  it.each([gpu, {}])('do not send a pod to GPU nodes that it has no use for, if they request %j', (requests) => {
    const objects = [
      node('g1', { resources: { 'nvidia.com/gpu': '4' }, ...aged(10) }),
      pods('recent', 2, { node: 'g1', cpu: '1200m', memory: '4Gi', requests, ...aged(5) }),
      pod('filler', { node: 'g1', cpu: '1500m' }),
      pod('new', { cpu: '1200m', memory: '4Gi', ...aged(0.2) }),
    ];
    const groups = [group('gpu', { price: 0.7, instances: ['g1'] }), group('small', { cores: 2, price: 0.096 })];
    expect(planFor({ objects, groups, flags }).added).toEqual({ small: 1 });
  });

  it('buy no huge node where the small group has room for only one more', () => {
    const instances = ['n1', 'n2', 'n3', 'n4', 'n5', 'n6'];
    const size = { cpu: '500m', memory: '1Gi' };
    const objects = instances.map((name) => [
      node(name, { cpu: '2', memory: '7Gi', ...aged(10) }),
      ...pods(`on-${name}`, 4, { node: name, ...size, ...aged(5) }),
    ]);
    const groups = [
      group('small', { cores: 2, price: 0.096, instances, maxSize: 7 }),
      group('huge', { cores: 96, price: 4.608 }),
    ];
    expect(planFor({ objects: [...objects, pod('new', { ...size, ...aged(0.2) })], groups, flags }).added).toEqual({
      small: 1,
    });
  });
});

import { describe, expect, test } from 'vitest';
import { node, pod, required } from '../support/objects.js';
import { simulate, verdicts } from './support.js';

describe('resources', () => {
  test('an exact fit passes, and a millicore more does not', () => {
    const nodes = [node('a', { cpu: '2' }), node('b', { cpu: '1999m' })];
    const bound = ['a', 'b'].map((name) => pod(name, { node: name, cpu: '1' }));
    expect(verdicts(nodes, bound, pod('p', { cpu: '1' }))).toEqual(['fits', 'InsufficientResources']);
  });

  test.each(['nvidia.com/gpu', 'hugepages-2Mi', 'ephemeral-storage'])('a node must offer %s', (name) => {
    const nodes = [node('a', { resources: { [name]: '2' } }), node('b')];
    expect(verdicts(nodes, pod('p', { requests: { [name]: '2' } }))).toEqual(['fits', 'InsufficientResources']);
  });

  test('a request of zero fits an overcommitted node', () => {
    expect(verdicts(node('a'), pod('big', { node: 'a', cpu: '9' }), pod('p', { cpu: '0' }))).toEqual(['fits']);
  });

  test('a terminating pod holds its slot, and a finished one does not', () => {
    const nodes = [node('a', { pods: 1 }), node('b', { pods: 1 })];
    const leaving = pod('leaving', { node: 'a', deletedAt: '2026-01-01T00:00:00Z' });
    const done = pod('done', { node: 'b', status: { phase: 'Succeeded' } });
    expect(verdicts(nodes, leaving, done, pod('p'))).toEqual(['InsufficientResources', 'fits']);
  });

  test('the rejection gives the amounts', () => {
    const { simulation, podNamed } = simulate(node('a'), pod('x', { node: 'a' }), pod('p', { memory: '16Gi' }));
    expect(simulation.check(podNamed('p'), 'a')?.message).toBe(
      'the pod requests 16Gi of memory, and the node has 16256Mi free of 16Gi',
    );
  });
});

test.each([
  ['team=a:NoSchedule', undefined, 'UntoleratedTaint'],
  ['team=a:NoExecute', undefined, 'UntoleratedTaint'],
  ['team=a:PreferNoSchedule', undefined, 'fits'],
  ['team=a:NoSchedule', { key: 'team', value: 'a' }, 'fits'],
  ['team=a:NoSchedule', { key: 'team', value: 'b' }, 'UntoleratedTaint'],
  ['team=a:NoSchedule', { key: 'team' }, 'UntoleratedTaint'],
  ['team=a:NoSchedule', { key: 'team', operator: 'Exists' }, 'fits'],
  ['team=a:NoSchedule', { operator: 'Exists' }, 'fits'],
  ['team=a:NoSchedule', { operator: 'Exists', effect: 'NoExecute' }, 'UntoleratedTaint'],
])('the taint %s with the toleration %j: %s', (taint, toleration, verdict) => {
  const spec = { tolerations: toleration && [toleration] };
  expect(verdicts(node('a', { taints: [taint] }), pod('p', { spec }))).toEqual([verdict]);
});

test('a cordon keeps out all pods but those that tolerate it', () => {
  const tolerations = [{ key: 'node.kubernetes.io/unschedulable', operator: 'Exists' }];
  expect(verdicts(node('a', { cordoned: true }), pod('p'))).toEqual(['Cordoned']);
  expect(verdicts(node('a', { cordoned: true }), pod('p', { spec: { tolerations } }))).toEqual(['fits']);
});

describe('node selector and affinity', () => {
  const nodes = [node('a', { labels: { rack: '2' } }), node('b', { labels: { rack: '10' } }), node('c')];
  const rack = (operator: string, ...values: string[]) => ({ matchExpressions: [{ key: 'rack', operator, values }] });
  const named = { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['c'] }] };

  test.each([
    [[rack('In', '2')], 'a'],
    [[rack('NotIn', '2')], 'bc'],
    [[rack('Exists')], 'ab'],
    [[rack('DoesNotExist')], 'c'],
    [[rack('Gt', '2')], 'b'],
    [[rack('Lt', '10')], 'a'],
    [[rack('In', '2'), named], 'ac'],
    [[{ ...rack('In', '2'), ...named }], ''],
    [[{}], ''],
  ])('%j selects "%s"', (nodeSelectorTerms, selected) => {
    const spec = { affinity: { nodeAffinity: required({ nodeSelectorTerms }) } };
    expect(verdicts(nodes, pod('p', { spec }))).toEqual(
      ['a', 'b', 'c'].map((name) => (selected.includes(name) ? 'fits' : 'NodeAffinity')),
    );
  });

  test('both must hold', () => {
    const affinity = { nodeAffinity: required({ nodeSelectorTerms: [rack('Exists')] }) };
    const spec = { nodeSelector: { rack: '10' }, affinity };
    expect(verdicts(nodes, pod('p', { spec }))).toEqual(['NodeAffinity', 'fits', 'NodeAffinity']);
  });
});

test.each([
  [{}, {}, 'HostPortInUse'],
  [{}, { hostPort: 81 }, 'fits'],
  [{}, { protocol: 'UDP' }, 'fits'],
  [{}, { hostIP: '127.0.0.1' }, 'HostPortInUse'],
  [{ hostIP: '127.0.0.1' }, {}, 'HostPortInUse'],
  [{ hostIP: '127.0.0.1' }, { hostIP: '127.0.0.2' }, 'fits'],
])('host port 80 held as %j and wanted as %j: %s', (held, wanted, verdict) => {
  const specOf = (port: object) => ({ containers: [{ ports: [{ hostPort: 80, ...port }] }] });
  const holder = pod('holder', { node: 'a', spec: specOf(held) });
  expect(verdicts(node('a'), holder, pod('p', { spec: specOf(wanted) }))).toEqual([verdict]);
});

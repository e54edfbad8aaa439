import { describe, expect, test } from 'vitest';
import { convertPod } from '../../lambda/kubernetes/convert/pod.js';
import {
  antiAffinity,
  clusterOf,
  daemonSet,
  HOSTNAME,
  nodeAffinity,
  pod,
  type PodOptions,
  spread,
} from '../support/objects.js';

const converted = (options: PodOptions) => convertPod(pod('p', options));
const asking = (cpu: string, fields = {}) => ({ name: 'main', resources: { requests: { cpu } }, ...fields });
const sidecar = (cpu: string) => asking(cpu, { name: 'side', restartPolicy: 'Always' });

test.each([
  ['Never', true],
  ['OnFailure', true],
  ['Always', undefined],
  [undefined, undefined],
])('whether a pod whose restartPolicy is %s runs to completion', (restartPolicy, expected) => {
  expect(converted({ spec: { restartPolicy } }).runsToCompletion).toBe(expected);
});

describe('requests', () => {
  test.each([
    ['containers add up', { containers: [asking('1'), asking('250m')] }, 1250],
    ['a limit stands in for a missing request', { containers: [{ resources: { limits: { cpu: 2 } } }] }, 2000],
    ['a request of zero is kept', { containers: [{ resources: { requests: { cpu: '0' }, limits: { cpu: 2 } } }] }, 0],
    ['the largest init container counts alone', { initContainers: [asking('2'), asking('3')] }, 3000],
    ['a sidecar runs beside the containers', { initContainers: [sidecar('2')] }, 3000],
    ['a sidecar runs beside later init containers', { initContainers: [sidecar('2'), asking('3')] }, 5000],
    ['a sidecar starts after earlier init containers', { initContainers: [asking('4'), sidecar('2')] }, 4000],
    ['a pod-level request replaces the sum', { resources: { requests: { cpu: '5' } } }, 5000],
    ["a pod-level limit yields to the containers' requests", { resources: { limits: { cpu: '5' } } }, 1000],
    ['a pod-level limit counts where none asks', { containers: [{}], resources: { limits: { cpu: '5' } } }, 5000],
    ['overhead comes on top', { resources: { requests: { cpu: '5' } }, overhead: { cpu: '100m' } }, 5100],
  ])('%s', (_, spec, cpu) => {
    expect(converted({ cpu: '1', spec }).needs.requests.cpu).toBe(cpu);
  });

  test('fractions of a byte are summed before they are rounded up', () => {
    const container = { resources: { requests: { memory: '1500m' } } };
    expect(converted({ spec: { containers: [container, container] } }).needs.requests).toEqual({ memory: 3 });
  });

  test.each([
    ['1', '3', '2', 'Deferred', 3000],
    ['1', '2', '3', 'Deferred', 3000],
    ['4', '1', '2', 'Deferred', 4000],
    ['4', '1', '2', 'Infeasible', 2000],
  ])('a resize to %s, with %s held and %s granted, %s', (cpu, held, granted, reason, expected) => {
    const status = {
      containerStatuses: [asking(held, { allocatedResources: { cpu: granted } })],
      conditions: [{ type: 'PodResizePending', status: 'True', reason }],
    };
    expect(converted({ cpu, status }).needs.requests.cpu).toBe(expected);
  });
});

test('host ports come from containers and sidecars, and from every port on the host network', () => {
  const ports = (containerPort: number, hostPort?: number) => ({ ports: [{ containerPort, hostPort }] });
  const spec = {
    initContainers: [ports(1, 1), { ...sidecar('0'), ...ports(2, 2) }],
    containers: [ports(3, 3), ports(4)],
  };
  const portsOf = (hostNetwork: boolean) =>
    converted({ spec: { ...spec, hostNetwork } }).needs.hostPorts.map(({ port }) => port);
  expect(portsOf(false)).toEqual([2, 3]);
  expect(portsOf(true)).toEqual([2, 3, 4]);
});

test("a stored pod's new label counts for its spread, and not for its affinity", () => {
  const merged = { key: 'revision', operator: 'In', values: ['1'] };
  const term = { labelSelector: { matchExpressions: [merged] }, matchLabelKeys: ['revision'] };
  const spec = { ...antiAffinity(HOSTNAME, {}, term), ...spread(HOSTNAME, {}, term) };
  const { needs } = converted({ labels: { revision: '2' }, metadata: { resourceVersion: '7' }, spec });
  expect(needs.antiAffinity[0]?.selector).toEqual([merged]);
  expect(needs.spread[0]?.selector).toEqual([merged, { ...merged, values: ['2'] }]);
});

test('a resource claim is the one that the pod names or that was generated for it, unless none was needed', () => {
  const generated = ['made', 'awaited', 'needless'].map((name) => ({ name, resourceClaimTemplateName: 't' }));
  const spec = { resourceClaims: [{ name: 'named', resourceClaimName: 'a' }, ...generated] };
  const status = {
    resourceClaimStatuses: [{ name: 'made', resourceClaimName: 'b' }, { name: 'needless' }],
    extendedResourceClaimStatus: { resourceClaimName: 'c' },
  };
  expect(converted({ spec, status }).resourceClaims).toEqual([
    { name: 'named', claimName: 'a' },
    { name: 'made', claimName: 'b', templateName: 't' },
    { name: 'awaited', templateName: 't' },
    { name: '', claimName: 'c', isForExtendedResources: true },
  ]);
});

test("Cluster Autoscaler's annotations are read", () => {
  const annotations = Object.fromEntries(
    Object.entries({
      'safe-to-evict': 'false',
      'safe-to-evict-local-volumes': 'cache,other',
      'enable-ds-eviction': 'false',
      'daemonset-pod': 'true',
      'pod-scale-up-delay': '1m30s',
    }).map(([key, value]) => [`cluster-autoscaler.kubernetes.io/${key}`, value]),
  );
  const volumes = [
    { name: 'cache', emptyDir: {} },
    { name: 'scratch', emptyDir: {} },
    { name: 'ram', emptyDir: { medium: 'Memory' } },
    { name: 'logs', hostPath: { path: '/var/log' } },
  ];
  expect(converted({ annotations, spec: { volumes } })).toMatchObject({
    safeToEvict: 'false',
    localVolumes: ['scratch', 'logs'],
    wantsDaemonEviction: false,
    isDaemon: true,
    scaleUpDelayMs: 90_000,
  });
});

test('a pod written by hand gets the defaults', () => {
  expect(convertPod({ metadata: { name: 'p' } })).toMatchObject({
    uid: 'default/p',
    namespace: 'default',
    phase: 'Pending',
    priority: 0,
    gracePeriodSeconds: 30,
    schedulerName: 'default-scheduler',
    controller: undefined,
    isGated: false,
  });
});

describe('sharing', () => {
  test('equal needs and labels are one object, whoever owns the pods', () => {
    const [first, second] = clusterOf(['web-0', 'db-0'].map((name) => pod(name, { labels: { tier: 'a' } }))).pods;
    expect(first?.needs).toBe(second?.needs);
    expect(first?.labels).toBe(second?.labels);
  });

  test('a replica that differs from its neighbours keeps what is its own', () => {
    const { pods } = clusterOf(
      pod('web-0', { labels: { a: '1', b: '2' }, requests: { gpu: '1' } }),
      pod('web-1', { labels: { a: '1' }, metadata: { creationTimestamp: '1970-01-01T00:00:01Z' } }),
      pod('web-2', { labels: { a: '1', b: '3' }, requests: { gpu: '2' } }),
    );
    expect(pods.map(({ labels }) => labels.b)).toEqual(['2', undefined, '3']);
    expect(pods.map(({ needs }) => needs.requests.gpu)).toEqual([1, undefined, 2]);
    expect(pods.map(({ createdAtMs }) => createdAtMs === 1000)).toEqual([false, true, false]);
  });

  test("a DaemonSet's pod is pinned to its node only until it is bound", () => {
    const options = { owner: 'DaemonSet/agent', spec: nodeAffinity({ [HOSTNAME]: 'a' }) };
    expect(converted(options).needs.nodeAffinity).toHaveLength(1);
    expect(converted({ ...options, node: 'a' }).needs.nodeAffinity).toBeUndefined();
  });
});

test("a DaemonSet's template gets its controller's tolerations", () => {
  const keysOf = (hostNetwork: boolean) =>
    clusterOf(daemonSet('agent', { spec: { hostNetwork } })).daemonSets[0]?.pod.needs.tolerations.map(({ key }) => key);
  expect(keysOf(false)).toContain('node.kubernetes.io/unschedulable');
  expect(keysOf(false)).not.toContain('node.kubernetes.io/network-unavailable');
  expect(keysOf(true)).toContain('node.kubernetes.io/network-unavailable');
});

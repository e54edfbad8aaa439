// What Kubernetes added to scheduling after 1.34. No later scheduler could be run, so these follow its source.
import { describe, expect, it } from 'vitest';
import { verdicts } from '../scheduling/support.js';
import { claim, clusterOf, csiNode, EBS, node, pod, storageClass, volume } from '../support/objects.js';
import { aged, AT_ONCE, group, planFor, pods, usedNode } from '../support/planning.js';

const RESTART_ALL = 'RestartAllContainersOnContainerExits';
const container = (fields) => [{ name: 'main', resources: { requests: { cpu: '3' } }, ...fields }];
const RESTARTS = container({ restartPolicyRules: [{ action: 'RestartAllContainers' }] });
const declaring = (name, feature, options = {}) => node(name, { status: { declaredFeatures: [feature] }, ...options });

describe('declared features', () => {
  it.each([
    [RESTART_ALL, { containers: RESTARTS }],
    [RESTART_ALL, { initContainers: RESTARTS }],
    ['UserNamespacesHostNetworkSupport', { hostNetwork: true, hostUsers: false }],
    ['VolumeBindMountOptions', { containers: container({ volumeMounts: [{ bindMountOptions: ['noexec'] }] }) }],
  ])('keep a pod off nodes that lack %s', (feature, spec) => {
    expect(verdicts(declaring('new', feature), declaring('old', 'Other'), pod('p', { spec }))).toEqual([
      'fits',
      'NodeFeatureMissing',
    ]);
  });

  const wanting = pods('train', 3, { spec: { containers: RESTARTS } });
  const remembering = (seen) => planFor({ objects: [seen], groups: [group('g', { instances: ['n1'] })] }).memory;
  const added = (options, memory?) => planFor({ objects: [wanting], groups: [group('g', options)], memory }).added;

  it('are remembered at zero', () => {
    expect([added({}, remembering(declaring('n1', RESTART_ALL))), added({}, remembering(node('n1')))]).toEqual([
      { g: 3 },
      {},
    ]);
  });

  it('are learned from one node where the launch settings have not been seen', () => {
    const relaunched = { launch: { ...group('g').launch, key: 'second' } };
    expect([added({}), added(relaunched, remembering(node('n1')))]).toEqual([{ g: 1 }, { g: 1 }]);
  });

  it("are unknown, and not absent, in an earlier release's memory", () => {
    const memory = structuredClone(remembering(node('n1')));
    delete memory.groups.g.template.features;
    const later = planFor({ objects: [], groups: [group('g')], memory }).memory;
    expect([added({}, memory), added({}, later)]).toEqual([{ g: 1 }, { g: 1 }]);
  });
});

describe('a CSI driver with preventPodSchedulingIfMissing', () => {
  const driver = (isSet) => ({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'CSIDriver',
    metadata: { name: EBS },
    spec: { preventPodSchedulingIfMissing: isSet },
  });
  const bound = [claim('data', { volume: 'pv' }), volume('pv')];
  const p = pod('p', { claims: ['data'] });

  it.each([
    ['a bound volume', bound],
    ['one that is yet to be provisioned', [claim('data'), storageClass()]],
  ])('keeps a pod with %s off nodes where it is not registered', (_, storage) => {
    const objects = [node('with'), csiNode('with', 25), node('without'), ...storage, p];
    expect(verdicts(objects, driver(true))).toEqual(['fits', 'CsiDriverMissing']);
    expect(verdicts(objects, driver(false))).toEqual(['fits', 'fits']);
  });

  it('is awaited on a young node, and expected on a new one', () => {
    const young = planFor({
      objects: [driver(true), bound, p, node('n1', aged(1))],
      groups: [group('g', { instances: ['n1'] })],
      flags: AT_ONCE,
    });
    expect([young.added, young.drained, young.pod('p').outcome]).toEqual([{}, [], 'fits-upcoming-node']);
    expect(planFor({ objects: [driver(true), bound, p], groups: [group('g')] }).added).toEqual({ g: 1 });
  });

  it('buys nothing in a group whose nodes lack it, until that group is at zero', () => {
    const live = planFor({
      objects: [driver(true), bound, p, node('n1')],
      groups: [group('g', { instances: ['n1'] })],
    });
    expect([live.added, live.pod('p').groups[0].reason]).toEqual([{}, 'CsiDriverMissing']);
    expect(planFor({ objects: [driver(true), bound, p], groups: [group('g')], memory: live.memory }).added).toEqual({
      g: 1,
    });
  });
});

describe('a pod that is resized as a whole', () => {
  const infeasible = [{ type: 'PodResizePending', status: 'True', reason: 'Infeasible' }];
  it.each([
    ['shrinks', '1', [], 2000],
    ['grows', '3', [], 3000],
    ['cannot grow', '3', infeasible, 2000],
  ])('counts as what it holds or will, when it %s', (_, cpu, conditions, millicores) => {
    const status = { resources: { requests: { cpu: '2' } }, allocatedResources: { cpu: '1500m' }, conditions };
    const [resized] = clusterOf(pod('p', { node: 'n1', spec: { resources: { requests: { cpu } } }, status })).pods;
    expect(resized.needs.requests.cpu).toBe(millicores);
  });
});

it.each([
  ['Gt', '900', ['950', '900', '0950', '+950', 'high', '9'.repeat(19)]],
  ['Lt', '0', ['-1', '0', '-01']],
])('a toleration with %s %s compares only plain 64-bit numbers', (operator, value, values) => {
  const nodes = values.map((each, index) => node(`n${index}`, { taints: [`sla=${each}:NoSchedule`] }));
  const found = verdicts(nodes, pod('p', { spec: { tolerations: [{ key: 'sla', operator, value }] } }));
  expect(found).toEqual(['fits', ...Array(values.length - 1).fill('UntoleratedTaint')]);
});

it.each([{ schedulingGroup: { podGroupName: 'train' } }, { workloadRef: { name: 'train' } }])(
  'a gang is named as not modelled, buys nothing and keeps its nodes: %j',
  (spec) => {
    const objects = [
      node('n1'),
      pod('running', { node: 'n1', spec }),
      usedNode('n2', '3'),
      pod('p', { cpu: '3950m', spec }),
    ];
    const result = planFor({ objects, groups: [group('g', { cores: 8, instances: ['n1', 'n2'] })], flags: AT_ONCE });
    expect([result.added, result.drained]).toEqual([{}, []]);
    expect(result.pod('p')).toMatchObject({
      outcome: 'not-modelled',
      message: expect.stringContaining('gang scheduling'),
    });
  },
);

it("counts on no room beside a pod whose devices take the node's CPU", () => {
  const status = { nodeAllocatableResourceClaimStatuses: [{ resourceClaimName: 'cores' }] };
  const objects = [node('n1'), pod('pinned', { node: 'n1', status }), pod('p')];
  expect(planFor({ objects, groups: [group('g', { instances: ['n1'] })] }).added).toEqual({ g: 1 });
});

it.each([
  ['v1.37.4-eks-3abbec1', false],
  ['v1.38.0', true],
  ['unknown', false],
])('a kubelet of %s gets a notice: %s', (kubeletVersion, isNoticed) => {
  const { notices } = planFor({ objects: [node('n1', { status: { nodeInfo: { kubeletVersion } } })] });
  expect(notices.includes('NewerKubernetes')).toBe(isNoticed);
});

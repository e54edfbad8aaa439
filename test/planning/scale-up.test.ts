import { describe, expect, it } from 'vitest';
import {
  affinity,
  antiAffinity,
  claim,
  daemonSet,
  HOSTNAME,
  node,
  pod,
  spread,
  storageClass,
  volume,
  ZONE,
} from '../support/objects.js';
import {
  aged,
  group,
  instanceType,
  planFor,
  pods,
  TEMPLATE_TAG,
  timestamp,
  usedNode,
  ZONE_A,
  ZONE_B,
  ZONE_C,
} from '../support/planning.js';

const general = group('general');
const zonal = [ZONE_A, ZONE_B, ZONE_C].map((zone) => ({ zone, name: zone.slice(-1) }));

describe('buying for pending pods', () => {
  it('packs the largest first, and names the pods', () => {
    const objects = [pods('small', 2, { cpu: '900m' }), pods('large', 2, { cpu: '3' })];
    const { plan } = planFor({ objects, groups: [general] });
    expect(plan.scaleUps).toMatchObject([{ group: 'general', from: 0, to: 2, reason: 'PendingPods' }]);
    expect(plan.scaleUps[0]!.pods).toHaveLength(4);
  });

  it('uses existing room before buying', () => {
    const objects = [usedNode('n1', '2'), pods('web', 2, { cpu: '2' })];
    const { added, plan } = planFor({ objects, groups: [group('general', { instances: ['n1'] })] });
    expect(added).toEqual({ general: 1 });
    expect(plan.pods.map(({ outcome }) => outcome)).toEqual(['fits-existing-node', 'triggers-scale-up']);
  });

  it('counts only the DaemonSets that would run on the new node', () => {
    const elsewhere = daemonSet('gpu-agent', { cpu: '2', spec: { nodeSelector: { gpu: 'true' } } });
    const objects = [daemonSet('logs', { cpu: '1' }), elsewhere, pods('web', 6, { cpu: '1200m' })];
    expect(planFor({ objects, groups: [general] }).added).toEqual({ general: 3 });
  });

  it('grows several groups in one plan', () => {
    const teams = ['red', 'blue'];
    const groups = teams.map((team) => group(team, { tags: { [`${TEMPLATE_TAG}/label/team`]: team } }));
    const objects = teams.map((team, index) => pods(team, index + 1, { cpu: '3', spec: { nodeSelector: { team } } }));
    expect(planFor({ objects, groups }).added).toEqual({ red: 1, blue: 2 });
  });

  it('drops a node whose pods fit the room left on another that it must buy', () => {
    const objects = [
      pod('small', { cpu: '1800m', memory: '6Gi' }),
      pod('large', { cpu: '5', spec: { nodeSelector: { 'node.kubernetes.io/instance-type': 'm.8' } } }),
    ];
    const groups = [group('two', { cores: 2 }), group('eight', { cores: 8 })];
    expect(planFor({ objects, groups }).added).toEqual({ eight: 1 });
  });

  it('says why each group cannot help', () => {
    const tainted = group('tainted', { cores: 16, tags: { [`${TEMPLATE_TAG}/taint/team`]: 'a:NoSchedule' } });
    const full = group('full', { cores: 16, maxSize: 0 });
    const verdict = planFor({ objects: [pod('big', { cpu: '8' })], groups: [general, tainted, full] }).pod('big');
    expect(verdict).toMatchObject({ outcome: 'no-group-fits', remedy: "Raise the group's maximum." });
    expect(verdict.groups!.map(({ message }) => message)).toEqual([
      expect.stringContaining('maximum'),
      expect.stringMatching(/cpu/i),
      expect.stringContaining('team'),
    ]);
  });

  it('goes on with the other groups when one is unreadable, unknown or suspended', () => {
    const groups = [
      group('a', { readError: 'throttled', launch: undefined }),
      group('b', { launch: undefined, missing: 'No launch template.' }),
      group('c', { suspendedProcesses: ['Launch'] }),
      group('d', { cores: 32 }),
    ];
    const { added, notices } = planFor({ objects: [pod('web')], groups });
    expect(added).toEqual({ d: 1 });
    expect(notices).toEqual(expect.arrayContaining(['GroupUnreadable', 'TemplateUnknown']));
  });

  it('raises a weighted group by the weight of its smallest type', () => {
    const types = [
      { ...instanceType(8), weight: 4 },
      { ...instanceType(4), weight: 2 },
    ];
    expect(planFor({ objects: [pods('web', 3, { cpu: '3' })], groups: [group('g', { types })] }).added).toEqual({
      g: 6,
    });
  });
});

describe('pods that buy nothing', () => {
  const condition = (reason: string) => ({ conditions: [{ type: 'PodScheduled', status: 'False', reason }] });
  it.each([
    ['gated', { spec: { schedulingGates: [{ name: 'quota' }] }, status: condition('SchedulingGated') }, []],
    ['expendable', { spec: { priority: -11 } }, []],
    ['expendable', { spec: { priority: 5 } }, ['--expendable-pods-priority-cutoff=6']],
    ['not-modelled', { spec: { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] } }, []],
    ['ignored', { owner: 'DaemonSet/logs' }, []],
    ['ignored', { deletedAt: timestamp(1) }, []],
    ['ignored', { spec: { schedulerName: 'volcano' } }, ['--allowed-scheduler-names=default-scheduler']],
    ['waiting', { status: { conditions: [] } }, []],
    ['waiting', aged(1), ['--new-pod-scale-up-delay=2m']],
    ['waiting', { ...aged(1), annotations: { 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay': '2m' } }, []],
  ])('%s: %j %j', (outcome, options, flags) => {
    const result = planFor({ objects: [pod('web', options)], groups: [general], flags });
    expect(result.added).toEqual({});
    expect(result.pod('web').outcome).toBe(outcome);
  });

  it.each([
    [{ spec: { priority: -10 } }, []],
    [{ status: condition('SchedulerError') }, []],
    [{ status: { conditions: [] } }, ['--bypassed-scheduler-names=default-scheduler']],
    [aged(3), ['--new-pod-scale-up-delay=2m']],
    [{ status: { nominatedNodeName: 'gone' } }, []],
  ])('but this one buys: %j %j', (options, flags) => {
    expect(planFor({ objects: [pod('web', options)], groups: [general], flags }).added).toEqual({ general: 1 });
  });

  it.each([
    ['PreemptLowerPriority', {}],
    ['Never', { general: 1 }],
  ])('with the policy %s, room under an expendable pod gives %j', (preemptionPolicy, added) => {
    const filler = pod('filler', { node: 'n1', cpu: '3', spec: { priority: -100 } });
    const objects = [node('n1'), filler, pod('web', { cpu: '3', spec: { preemptionPolicy } })];
    expect(planFor({ objects, groups: [group('general', { instances: ['n1'] })] }).added).toEqual(added);
  });
});

describe('topology', () => {
  const groups = zonal.map(({ name, zone }) => group(name, { zones: [zone], instances: [name] }));
  const fullNodes = zonal.flatMap(({ name, zone }) => usedNode(name, '4', { zone }));
  const overZones = spread(ZONE, { app: 'web' });

  it.each([antiAffinity(HOSTNAME, { app: 'web' }), spread(HOSTNAME, { app: 'web' })])(
    'keeps pods apart: %j',
    (spec) => {
      const objects = [usedNode('a', '4'), pods('web', 4, { spec })];
      expect(planFor({ objects, groups: groups.slice(0, 1) }).added).toEqual({ a: 4 });
    },
  );

  it.each([
    [6, '100m', 1],
    [30, '3', 10],
  ])('spreads %i pods of %s over zones in one plan', (count, cpu, each) => {
    const { added } = planFor({ objects: [fullNodes, pods('web', count, { cpu, spec: overZones })], groups });
    expect(added).toEqual({ a: each, b: each, c: each });
  });

  it('buys only in the lagging zone when that makes room elsewhere usable', () => {
    const roomy = node('a', { cpu: '16', zone: ZONE_A });
    const objects = [roomy, usedNode('b', '4', { zone: ZONE_B }), pods('web', 3, { cpu: '3', spec: overZones })];
    expect(planFor({ objects, groups: groups.slice(0, 2) }).added).toEqual({ b: 1 });
  });

  it('places a pod with the one it is drawn to, whichever is larger', () => {
    const follower = pod('cache', { cpu: '2', spec: affinity(HOSTNAME, { app: 'web' }) });
    const { added, pod: verdict } = planFor({ objects: [follower, pods('web', 1, { cpu: '1' })], groups: [general] });
    expect(added).toEqual({ general: 1 });
    expect(verdict('cache').outcome).toBe('triggers-scale-up');
  });

  it("prefers a group in the volume's zone to one that only may launch there", () => {
    const objects = [
      storageClass(),
      volume('pv', { on: { [ZONE]: ZONE_B } }),
      claim('data', { volume: 'pv' }),
      pod('db', { claims: ['data'] }),
    ];
    const wide = group('wide', { cores: 2, zones: [ZONE_A, ZONE_B] });
    expect(planFor({ objects, groups: [wide, general, group('b', { zones: [ZONE_B] })] }).added).toEqual({ b: 1 });
    expect(planFor({ objects, groups: [wide, general] }).added).toEqual({ wide: 1 });
  });
});

describe('limits', () => {
  const objects = [usedNode('n1', '4'), node('unmanaged', { cordoned: true }), pods('web', 6, { cpu: '3' })];
  const groups = [group('general', { instances: ['n1'], desiredCapacity: 2, maxSize: 6 })];

  it.each([
    [[], 4, 'MaxSize'],
    [['--nodes=0:4:general'], 2, 'MaxSize'],
    [['--max-nodes-total=4'], 1, 'ClusterLimit'],
    [['--cores-total=0:23'], 2, 'ClusterLimit'],
    [['--memory-total=0:96'], 3, 'ClusterLimit'],
    [['--max-nodes-per-scaleup=2'], 2, 'ClusterLimit'],
  ])('%j allows %i more, counting upcoming and unmanaged nodes', (flags, count, reason) => {
    const result = planFor({ objects, groups, flags });
    expect(result.added).toEqual({ general: count });
    expect(result.pod('web-5').groups).toMatchObject([{ reason }]);
  });

  it('spills into the next group at a maximum', () => {
    const two = [group('snug', { maxSize: 2 }), group('loose', { types: [instanceType(4, { memoryMib: 65_536 })] })];
    expect(planFor({ objects: [pods('web', 5, { cpu: '3', memory: '8Gi' })], groups: two }).added).toEqual({
      snug: 2,
      loose: 3,
    });
  });

  it('leaves a cluster with no ready node alone under --scale-up-from-zero=false', () => {
    const result = planFor({ objects: [pod('web')], groups: [general], flags: ['--scale-up-from-zero=false'] });
    expect(result.pod('web').groups).toMatchObject([{ reason: 'NoReadyNode' }]);
  });
});

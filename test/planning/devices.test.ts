import { describe, expect, it } from 'vitest';
import { parseFlags } from '../../lambda/config/flags.js';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import { withUnmodelled } from '../../lambda/model/pod.js';
import { makePlan } from '../../lambda/planning/planner.js';
import { ClaimCatalog } from '../../lambda/scheduling/devices/catalog.js';
import { SHARD_SCHEMAS } from '../../lambda/store/memory-schema.js';
import { validEntries } from '../../lambda/store/schemas.js';
import {
  ATTRIBUTES,
  claimingPod,
  claimTemplate,
  device,
  deviceClass,
  DRIVER,
  podUsing,
  request,
  resourceClaim,
  slice,
  taintRule,
  templatePod,
} from '../support/devices.js';
import { clusterOf, daemonSet, namespace, node, pod } from '../support/objects.js';
import {
  AT_ONCE,
  DRAIN_TAINT,
  group,
  instanceType,
  minutesFromNow,
  NOW_MS,
  planFor,
  pods,
  record,
  TEMPLATE_TAG,
  timestamp,
} from '../support/planning.js';

const GPU = 'nvidia.com/gpu';
const LABEL = { 'k8s.amazonaws.com/accelerator': 't4' };
const gpuType = (count, resource = GPU) =>
  instanceType(4 * count, { name: `g.${count}`, accelerators: { [resource]: count } });
const gpus = (instances: any[] = [], count = 1, options = {}) =>
  group('gpu', { types: [gpuType(count)], instances, ...options });
const pending = (count, fields = {}) =>
  Array.from({ length: count }, (_, index) => claimingPod(`p${index}`, { requests: [request('gpu', fields)] })).flat();
const plan = ({ objects, ...rest }) => planFor({ objects: [deviceClass(), ...objects], ...rest });
const busy = (name, devices: any = 1) => [
  node(name),
  slice(name, devices),
  ...claimingPod(`on-${name}`, {}, { node: name }),
];

function joined(name, minutesAgo, options = {}) {
  const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: timestamp(-minutesAgo) }];
  return node(name, { metadata: { creationTimestamp: timestamp(-minutesAgo) }, status: { conditions }, ...options });
}

/** The memory after the group has had this node, as the table would return it. */
function remembering(objects, count = 1, rest = {}) {
  const { memory } = plan({ objects, groups: [gpus(['g1'], count)], ...rest });
  return { ...memory, groups: validEntries(JSON.stringify(memory.groups), SHARD_SCHEMAS.groups, NOW_MS) };
}

describe("the devices of a group's next node", () => {
  it('are those of its nodes', () => {
    expect(plan({ objects: [busy('g1', 4), pending(12)], groups: [gpus(['g1'], 4), group('plain')] }).added).toEqual({
      gpu: 3,
    });
  });

  it('are remembered at zero, also through iterations that did not read them', () => {
    const unread = planFor({
      objects: [node('g1')],
      groups: [gpus(['g1'], 4)],
      memory: remembering([busy('g1', 4)], 4),
    });
    expect(plan({ objects: [pending(9)], groups: [gpus([], 4)], memory: unread.memory }).added).toEqual({ gpu: 3 });
  });

  it('are those of other nodes of the type, for a group that has had none', () => {
    const full = group('full', { types: [gpuType(1)], instances: ['g1'], maxSize: 1 });
    expect(plan({ objects: [busy('g1'), pending(3)], groups: [full, gpus()] }).added).toEqual({ gpu: 3 });
  });

  it('that are only borrowed or outdated rule out neither a probe nor a device plugin', () => {
    const full = group('full', { types: [gpuType(1)], instances: ['g1'], maxSize: 1 });
    const beside = (objects) => plan({ objects: [busy('g1'), objects], groups: [full, gpus()] }).added;
    const plugin = pods('old', 2, { requests: { [GPU]: '1' } });
    expect(
      beside([
        deviceClass('mig.nvidia.com', { selectors: [{ cel: { expression: `has(${ATTRIBUTES}.profile)` } }] }),
        ...pending(3, { deviceClassName: 'mig.nvidia.com' }),
      ]),
    ).toEqual({ gpu: 1 });
    expect(beside(plugin)).toEqual({ gpu: 2 });
    const relaunched = gpus([], 1, { launch: { ...gpus().launch, key: 'second' } });
    expect(plan({ objects: [plugin], groups: [relaunched], memory: remembering([busy('g1')]) }).added).toEqual({
      gpu: 2,
    });
  });

  it("say nothing of another family's model, so a selector gets one probe", () => {
    const types = [instanceType(4, { name: 'p.1', accelerators: { [GPU]: 1 } })];
    const groups = [gpus([], 1, { launch: { ...group('gpu', { types }).launch, key: 'second' } })];
    const memory = remembering([busy('g1', [device({ model: 't4' })])]);
    const added = (fields) => plan({ objects: [pending(5, fields)], groups, memory }).added;
    expect([added({}), added({ where: `${ATTRIBUTES}.model == 't4'` })]).toEqual([{ gpu: 5 }, { gpu: 1 }]);
  });

  it('keep the attributes that nodes only list in another order', () => {
    const nodes = ['a', 'b', 'c'].map((first, index) => [
      node(`g${index}`, { cordoned: true }),
      slice(
        `g${index}`,
        [...new Set([first, 'a', 'b', 'c'])].map((profile) => device({ profile, board: `x${index}` })),
      ),
    ]);
    const added = (where) =>
      plan({ objects: [...nodes, pending(1, { where })], groups: [gpus(['g0', 'g1', 'g2'])] }).added;
    expect([added(`${ATTRIBUTES}.profile == 'b'`), added(`${ATTRIBUTES}.board.startsWith('x')`)]).toEqual([
      { gpu: 1 },
      {},
    ]);
  });

  it('count once where a tag names the resource that they back', () => {
    const objects = [
      deviceClass(DRIVER, { extendedResourceName: GPU }),
      pods('old', 2, { requests: { [GPU]: '1' } }),
      pending(2),
    ];
    const tagged = gpus([], 1, { tags: { [`${TEMPLATE_TAG}/resources/${GPU}`]: '1' } });
    expect(plan({ objects, groups: [tagged], memory: remembering([busy('g1')]) }).added).toEqual({ gpu: 4 });
  });

  it('follow the count of a new instance type', () => {
    const relaunched = gpus([], 4, { launch: { ...gpus([], 4).launch, key: 'second' } });
    expect(plan({ objects: [pending(8)], groups: [relaunched], memory: remembering([busy('g1')]) }).added).toEqual({
      gpu: 2,
    });
  });

  it("have no node's identities, but keep which devices share one", () => {
    const memory = remembering([
      node('g1'),
      slice(
        'g1',
        ['a', 'b', 'b'].map((parentUUID) => device({ parentUUID })),
      ),
    ]);
    const added = (claim) => plan({ objects: [claimingPod('p', claim)], groups: [gpus()], memory }).added;
    const sharing = (count) => ({
      requests: [request('gpu', { count })],
      constraints: [{ matchAttribute: `${DRIVER}/parentUUID` }],
    });
    expect(added({ requests: [request('gpu', { where: `${ATTRIBUTES}.parentUUID == 'a'` })] })).toEqual({});
    expect([added(sharing(2)), added(sharing(3))]).toEqual([{ gpu: 1 }, {}]);
  });

  it("lack one node's taint, and have one that most nodes or a rule for the driver have", () => {
    const tainted = (name) => [
      node(name),
      slice(name, [device({}, { taints: [{ key: 'xid', effect: 'NoSchedule' }] })]),
    ];
    const added = (objects, instances) => plan({ objects: [...objects, pending(1)], groups: [gpus(instances)] }).added;
    expect(added([tainted('g1')], ['g1'])).toEqual({ gpu: 1 });
    expect(added([tainted('g1'), tainted('g2')], ['g1', 'g2'])).toEqual({});
    expect(added([busy('g1'), taintRule('one', { pool: 'g1' })], ['g1'])).toEqual({ gpu: 1 });
    expect(added([busy('g1'), taintRule('all', { driver: DRIVER })], ['g1'])).toEqual({});
  });

  it('are shared with the DaemonSets that claim some', () => {
    const agent = daemonSet('agent', { spec: { resourceClaims: [{ name: 'accel', resourceClaimTemplateName: 't' }] } });
    const memory = remembering([busy('g1', 2)], 2);
    expect(plan({ objects: [agent, claimTemplate('t'), pending(4)], groups: [gpus([], 2)], memory }).added).toEqual({
      gpu: 4,
    });
  });

  it('back extended resources and claims alike', () => {
    const objects = [
      deviceClass(DRIVER, { extendedResourceName: GPU }),
      pods('old', 3, { requests: { [GPU]: '1' } }),
      pending(3),
    ];
    expect(plan({ objects, groups: [gpus([], 2)], memory: remembering([busy('g1', 2)], 2) }).added).toEqual({ gpu: 3 });
  });

  it('fit the table, or are not remembered', () => {
    const devices = (text) =>
      Array.from({ length: 128 }, (_, index) => device({ model: 'a100', uuid: `GPU-${index}`, note: text(index) }));
    const kept = (text) => remembering([node('g1'), slice('g1', devices(text))]).groups.gpu.devices;
    expect(JSON.stringify(kept(() => 'same')).length).toBeLessThan(2500);
    expect(kept((index) => String(index).padEnd(80, 'x'))).toBeUndefined();
  });

  it('are listed for the group that someone asks about', () => {
    const snapshot = {
      cluster: clusterOf(deviceClass(), busy('g1', 4)),
      groups: [gpus(['g1'], 4)],
      machines: {},
      records: [],
    };
    const result = makePlan(snapshot, EMPTY_MEMORY, parseFlags([]).settings, NOW_MS, { subjectGroup: 'gpu' });
    expect(result.plan.groups[0].nextNode.facts).toContainEqual({
      kind: 'devices',
      name: DRIVER,
      value: '4',
      source: 'nodes',
    });
  });
});

describe('a group whose devices have not been seen', () => {
  const other = (name, type, options = {}) => group(name, { types: [type], ...options });

  it('launches one node, of the cheapest type that may do', () => {
    const groups = [
      other('a-large', gpuType(8), { price: 30 }),
      other('b-neuron', gpuType(1, 'aws.amazon.com/neuron'), { price: 0.1 }),
      gpus([], 1, { price: 1 }),
      group('plain', { price: 0.1 }),
    ];
    expect(plan({ objects: [pending(5)], groups }).added).toEqual({ gpu: 1 });
    expect(plan({ objects: [pending(5, { count: 2 })], groups }).added).toEqual({ 'a-large': 1 });
  });

  it("launches one for a pod that wants the type's accelerators, and other devices beside them", () => {
    const channel = request('channel', { deviceClassName: 'compute-domain.nvidia.com' });
    const added = (objects) =>
      plan({ objects: [deviceClass('compute-domain.nvidia.com'), objects], groups: [gpus()] }).added;
    expect(added(claimingPod('p', { requests: [request(), channel] }))).toEqual({ gpu: 1 });
    expect(added(claimingPod('p', { requests: [channel] }, { requests: { [GPU]: '1' } }))).toEqual({ gpu: 1 });
  });

  it('launches none for a claim that wants no accelerator', () => {
    const result = plan({
      objects: [deviceClass('dra.net'), pending(1, { deviceClassName: 'dra.net' })],
      groups: [gpus()],
    });
    expect([result.added, result.pod('p0').outcome]).toEqual([{}, 'no-group-fits']);
  });

  it.each([
    ['has no Node', []],
    ['has no slices', [joined('g1', 5)]],
    ['has a device plugin, and no slices yet', [joined('g1', 5, { resources: { [GPU]: '1' } })]],
    ['has half of its slices', [joined('g1', 5), slice('g1', 0, { pool: { resourceSliceCount: 2 } })]],
  ])('launches no second while the first %s', (_, objects) => {
    const result = plan({
      objects: [objects, pending(3)],
      groups: [gpus(['g1']), other('next', gpuType(4))],
      flags: AT_ONCE,
    });
    expect([result.added, result.drained, result.pod('p2').outcome]).toEqual([{}, [], 'fits-upcoming-node']);
  });

  it('grows for the rest once the first has its slices', () => {
    expect(plan({ objects: [joined('g1', 1), slice('g1', 1), pending(3)], groups: [gpus(['g1'])] }).added).toEqual({
      gpu: 2,
    });
  });

  it('is refused while its nodes show none, and is tried again at zero less and less often', () => {
    expect(plan({ objects: [node('g1'), pending(1)], groups: [gpus(['g1'])] }).added).toEqual({});
    const once = remembering([joined('g1', 200)], 1, { nowMs: minutesFromNow(-100) });
    const twice = remembering([joined('g1', 40)], 1, { memory: once });
    const added = (memory, minutes) =>
      plan({ objects: [pending(1)], groups: [gpus()], memory, nowMs: minutesFromNow(minutes) }).added;
    expect([added(once, -90), added(twice, 10), added(twice, 300)]).toEqual([{ gpu: 1 }, {}, { gpu: 1 }]);
  });

  it('is tried again after a day at zero, since its driver may have changed', () => {
    const objects = [pending(2, { where: `${ATTRIBUTES}.release == 2` })];
    const memory = remembering([busy('g1', [device({ release: 1 })])]);
    const added = (hours) => plan({ objects, groups: [gpus()], memory, nowMs: minutesFromNow(60 * hours) }).added;
    expect([added(23), added(25)]).toEqual([{}, { gpu: 1 }]);
  });

  it('is tried again for a selector that only its earlier launch settings failed', () => {
    const objects = [pending(2, { where: `${ATTRIBUTES}.model == 'a100'` })];
    const memory = remembering([busy('g1', [device({ model: 't4' })])]);
    const refused = plan({ objects, groups: [group('a-plain'), gpus()], memory });
    expect([refused.added, refused.pod('p0').message]).toEqual([
      {},
      expect.stringMatching(/gpu: The request gpu .* 0 of the node's 1 meet/),
    ]);
    expect(
      plan({ objects, groups: [gpus([], 1, { launch: { ...gpus().launch, key: 'second' } })], memory }).added,
    ).toEqual({ gpu: 1 });
  });
});

describe('a node with DRA devices', () => {
  it('is starting until its slices appear, and its pods buy no other meanwhile', () => {
    const nics = (name) => slice(name, 1, { driver: 'dra.net' });
    const situation = (objects) =>
      plan({
        objects: [busy('g1'), nics('g1'), joined('g2', 5), objects, pending(1)],
        groups: [gpus(['g1', 'g2'])],
        flags: AT_ONCE,
      });
    for (const some of [[], [nics('g2')], [slice('g2', 1)]]) {
      const result = situation(some);
      expect([result.added, result.drained, result.plan.health.counts.starting]).toEqual([{}, [], 1]);
    }
    expect(situation([nics('g2'), slice('g2', 1)]).pod('p0').node).toBe('g2');
  });

  it('is ready with the accelerator label and nothing to run', () => {
    const unready = (objects) =>
      plan({ objects: [node('g1', { labels: LABEL }), objects], groups: [gpus(['g1'])] }).plan.health.counts.unready;
    expect([unready([slice('g1', 1)]), unready([]), unready([slice('g1', 1, { driver: 'dra.net' })])]).toEqual([
      0, 1, 1,
    ]);
  });

  it('is measured by its accelerators, or by the higher of its other devices and its CPU', () => {
    const utilization = (objects) =>
      plan({ objects: [node('g1'), pod('web', { node: 'g1', cpu: '3' }), objects], groups: [gpus(['g1'], 4)] }).node(
        'g1',
      ).utilization;
    expect(utilization([slice('g1', 4), ...claimingPod('user', {}, { node: 'g1' })])).toBe(0.25);
    expect(utilization([slice('g1', 4, { driver: 'dra.net' })])).toBe(0.75);
  });

  it('has unknown room while the claim of a pod on it is missing', () => {
    const objects = [node('g1'), slice('g1', 1), podUsing('user', 'unlisted', { node: 'g1' }), pending(1)];
    expect(plan({ objects, groups: [gpus(['g1'])] }).added).toEqual({ gpu: 1 });
  });

  it('is not replaced while an expendable pod waits that would take the new devices', () => {
    const filler = claimingPod('filler', {}, { spec: { priority: -100 } });
    const drifted = (objects) =>
      plan({
        objects: [busy('g1'), objects],
        groups: [gpus([{ node: 'g1', isOutdated: true }])],
        flags: ['--replace-drifted-nodes'],
      });
    expect(drifted([]).replaced).toEqual(['g1']);
    expect([drifted(filler).added, drifted(filler).node('g1').holds[0].reason]).toEqual([{}, 'DevicesContested']);
  });

  it('stays for a pod whose claim is reserved there, although it is being drained', () => {
    const objects = [
      node('g1', { taints: [DRAIN_TAINT] }),
      slice('g1', 1),
      claimingPod('p', { on: 'g1', reservedFor: ['p'] }),
    ];
    const result = plan({ objects, groups: [gpus(['g1'])], records: [record('g1', { group: 'gpu' })] });
    expect([result.pod('p').outcome, result.plan.cancelledDrains[0].reason]).toEqual(['in-flight', 'PodInFlight']);
  });

  it("offers no expendable pod's device, since the scheduler does not preempt for one", () => {
    const filler = claimingPod('filler', {}, { node: 'g1', spec: { priority: -100 } });
    expect(plan({ objects: [node('g1'), slice('g1', 1), filler, pending(1)], groups: [gpus(['g1'])] }).added).toEqual({
      gpu: 1,
    });
  });
});

describe('a pod with a claim', () => {
  const target = (free) => [
    node('g2'),
    slice('g2', 3 + free),
    ...claimingPod('big', { devices: ['d0', 'd1', 'd2'], requests: [request('gpu', { count: 3 })] }, { node: 'g2' }),
  ];
  const moving = (objects, free = 1, rest = {}) =>
    plan({
      objects: [node('g1'), slice('g1', 4), objects, target(free)],
      groups: [gpus(['g1', 'g2'], 4)],
      flags: AT_ONCE,
      ...rest,
    });
  const generated = [templatePod('p', 't', 'c', { node: 'g1' }), resourceClaim('c', { on: 'g1', reservedFor: ['p'] })];

  it('moves only where a device is free', () => {
    for (const objects of [claimingPod('p', {}, { node: 'g1' }), [...generated, claimTemplate('t')], generated]) {
      expect(moving(objects).drained).toEqual(['g1']);
      expect(moving(objects, 0).node('g1').blockers[0].message).toContain('the node has 0 free of 3');
    }
  });

  it('moves as its template now is, and not at all if that is gone', () => {
    expect(moving([...generated, claimTemplate('t', [request('gpu', { count: 2 })])]).drained).toEqual([]);
    expect(moving([...generated, claimTemplate('other')]).node('g1').blockers[0].message).toContain(
      'ResourceClaimTemplate default/t was not found',
    );
  });

  it('stays while it shares the claim, which would tie each successor to the node', () => {
    const sharing = [
      ...['p', 'q'].map((name) => podUsing(name, 'c', { node: 'g1' })),
      resourceClaim('c', { on: 'g1', reservedFor: ['p', 'q'] }),
    ];
    const result = moving(sharing);
    expect([result.drained, result.node('g1').blockers[0].message]).toEqual([
      [],
      expect.stringContaining('is allocated on the node g1'),
    ]);
  });

  it('does not cancel the drain while it waits for its predecessor to release the claim', () => {
    const objects = [
      node('g1', { taints: [DRAIN_TAINT] }),
      ...claimingPod('old', {}, { node: 'g1', deletedAt: timestamp(1) }),
      podUsing('new', 'old'),
    ];
    const result = moving(objects, 1, { records: [record('g1', { group: 'gpu' })] });
    expect([result.cancelled, result.added, result.pod('new').node]).toEqual([[], {}, 'g2']);
  });

  it('takes no room while a quota keeps its claim from being generated', () => {
    const objects = [
      node('g1'),
      slice('g1', 1),
      claimTemplate('t'),
      templatePod('p', 't', undefined, { status: { conditions: [] } }),
    ];
    const result = plan({ objects, groups: [gpus(['g1'])], flags: AT_ONCE });
    expect([result.pod('p').outcome, result.drained]).toEqual(['waiting', ['g1']]);
  });
});

describe('what is not modelled', () => {
  const counters = { consumesCounters: [{ counterSet: 'gpu-0', counters: { memory: { value: '5Gi' } } }] };
  const claim = (fields) => ({ requests: [request('gpu', fields)] });

  it.each([
    ['partitionable devices', device({}, counters), {}],
    ['shared-capacity devices', device({}, { allowMultipleAllocations: true }), {}],
    ['shared-capacity devices', device(), claim({ capacity: { requests: { memory: '1Gi' } } })],
    [
      'lists as attributes',
      { attributes: { model: { strings: ['a'] } } },
      claim({ where: `'a' in ${ATTRIBUTES}.model` }),
    ],
    ['distinctAttribute', device(), { constraints: [{ distinctAttribute: `${DRIVER}/root` }] }],
    ['isURL', device(), claim({ where: 'isURL(device.driver)' })],
  ])('is named, buys nothing and keeps its node: %s', (name, odd, spec) => {
    const objects = [
      node('g1'),
      slice('g1', [odd, odd, odd]),
      claimingPod('running', spec, { node: 'g1' }),
      claimingPod('p', spec),
      pod('web', { cpu: '3950m' }),
    ];
    const result = plan({
      objects,
      groups: [gpus(['g1'], 1, { maxSize: 1 }), group('plain', { cores: 8 })],
      flags: AT_ONCE,
    });
    expect(result.pod('p')).toMatchObject({ outcome: 'not-modelled', message: expect.stringContaining(name) });
    expect(result.node('g1').blockers).toContainEqual(
      expect.objectContaining({ reason: 'NotModelled', message: expect.stringContaining(name) }),
    );
    expect(result.added).toEqual({ plain: 1 });
  });

  it('is named at zero too', () => {
    const memory = remembering([node('g1'), slice('g1', [device({}, counters)])]);
    expect(plan({ objects: [pending(1)], groups: [gpus()], memory }).pod('p0')).toMatchObject({
      outcome: 'not-modelled',
      message: expect.stringContaining('partitionable'),
    });
  });

  it('does not touch a claim that selects no such device', () => {
    const objects = [busy('g1'), slice('g1', [device({}, counters)], { driver: 'dra.net' }), pending(1)];
    expect(plan({ objects, groups: [gpus(['g1'])] }).added).toEqual({ gpu: 1 });
  });

  it('holds back only the namespace whose selectors cost too much', () => {
    const list = `[${Array.from({ length: 30 }, (_, index) => index).join()}]`;
    const costly = Array.from({ length: 150 }, (_, index) => {
      const where = `${list}.all(a, ${list}.all(b, a + b + ${ATTRIBUTES}.index >= -${index}))`;
      return [
        podUsing(`tenant/p${index}`, `c${index}`),
        resourceClaim(`c${index}`, { ...claim({ where }), metadata: { namespace: 'tenant' } }),
      ];
    });
    const devices = Array.from({ length: 32 }, (_, index) => device({ index }));
    const result = plan({
      objects: [
        busy('g1', devices),
        ...costly,
        podUsing('tenant/plain', 'plain'),
        resourceClaim('plain', { ...claim({ where: `${ATTRIBUTES}.index == 31` }), metadata: { namespace: 'tenant' } }),
        claimingPod('p', claim({ where: `${ATTRIBUTES}.index == 31` }), { spec: { priority: 1 } }),
      ],
      groups: [gpus(['g1'])],
    });
    expect(result.plan.pods.find(({ pod }) => pod === 'tenant/p149').message).toContain('so many device selectors');
    expect(result.pod('p').outcome).toBe('fits-existing-node');
  });

  it('leaves no selector to evaluate for a pod that is marked', () => {
    const cluster = clusterOf([deviceClass(), ...pending(1)]);
    const catalog = new ClaimCatalog(cluster);
    const marked = withUnmodelled(cluster.pods[0], 'a costly selector');
    expect([cluster.pods[0], marked].map((each) => catalog.of(each).uses.length)).toEqual([1, 0]);
    expect(catalog.wantsDevices(marked)).toBe(true);
  });

  it('includes every claim when DRA is turned off', () => {
    const result = plan({
      objects: [busy('g1'), pending(1)],
      groups: [gpus(['g1'])],
      flags: ['--enable-dynamic-resource-allocation=false'],
    });
    expect([result.added, result.pod('p0').outcome]).toEqual([{}, 'not-modelled']);
  });
});

describe('while the DRA objects cannot be read', () => {
  function unread(objects, records = []) {
    const cluster = { ...clusterOf(namespace('kube-system'), ...objects), deviceError: 'Reading failed.' };
    const snapshot = { cluster, groups: [gpus(['g1']), group('plain')], machines: {}, records };
    return makePlan(snapshot, EMPTY_MEMORY, parseFlags([]).settings, NOW_MS).plan;
  }

  it('a node is not taken for unready for lack of slices where pods have claims, and a notice says why', () => {
    const { health, notices } = unread([node('g1', { labels: LABEL }), podUsing('p', 'c')]);
    expect([health.counts.unready, notices.at(-1).reason]).toEqual([0, 'DevicesUnreadable']);
  });

  it("a device plugin's group still grows past a node whose plugin has failed", () => {
    const wanting = pod('p', { requests: { [GPU]: '1' } });
    for (const objects of [
      [node('g1', { labels: LABEL })],
      [node('g1', { labels: LABEL, resources: { [GPU]: '0' } }), podUsing('q', 'c')],
    ])
      expect(unread([...objects, wanting]).scaleUps).toMatchObject([{ group: 'gpu', nodes: 1 }]);
  });

  it('no drain evicts a pod with a claim', () => {
    const objects = [node('g1', { taints: [DRAIN_TAINT] }), podUsing('p', 'c', { node: 'g1' })];
    expect(unread(objects, [record('g1', { group: 'gpu' })]).cancelledDrains).toMatchObject([
      { reason: 'NotModelled' },
    ]);
    expect(unread(objects, [record('g1', { group: 'gpu', cause: 'manual' })]).clearances).toMatchObject([
      { room: 'none', pod: 'default/p' },
    ]);
  });
});

describe('--gpu-total', () => {
  const plugin = (name) => node(name, { labels: LABEL, resources: { [GPU]: '4' } });
  const wanting = pods('train', 5, { requests: { [GPU]: '4' } });

  it.each(['t4', GPU])('caps the GPUs of the type %s, counting nodes that are on their way', (type) => {
    const result = planFor({
      objects: [plugin('g1'), wanting, pod('web', { cpu: '7' })],
      groups: [gpus(['g1', 'booting'], 4), group('plain', { cores: 8 })],
      flags: [`--gpu-total=${type}:0:15`, '--gpu-total=a100:0:0'],
    });
    expect([result.added, result.pod('train-4').message]).toEqual([
      { gpu: 1, plain: 1 },
      expect.stringContaining('would exceed --gpu-total'),
    ]);
  });

  it('counts DRA devices, and holds a probe back too', () => {
    const flags = [`--gpu-total=${GPU}:0:3`];
    expect(plan({ objects: [busy('g1'), pending(5)], groups: [gpus(['g1'])], flags }).added).toEqual({ gpu: 2 });
    expect(plan({ objects: [pending(5)], groups: [gpus([], 4)], flags }).added).toEqual({});
  });

  it("counts the devices of another owner's nodes", () => {
    expect(
      plan({
        objects: [busy('g1'), busy('theirs'), pending(5)],
        groups: [gpus(['g1'])],
        flags: [`--gpu-total=${GPU}:0:3`],
      }).added,
    ).toEqual({ gpu: 1 });
  });

  it('keeps the minimum, and lets other nodes go below it', () => {
    const situation = (min) =>
      planFor({
        objects: [plugin('g1'), plugin('g2'), node('n1')],
        groups: [gpus(['g1', 'g2'], 4), group('plain', { instances: ['n1'] })],
        flags: [...AT_ONCE, `--gpu-total=t4:${min}:99`],
      });
    expect([situation(4).drained, situation(20).drained]).toEqual([['g1', 'n1'], ['n1']]);
    expect(situation(4).node('g2').holds[0].message).toContain('--gpu-total');
  });

  it.each(['t4', 't4:2', ':0:1', 't4:3:2', 't4:-1:2'])('refuses %s', (value) => {
    expect(() => parseFlags([`--gpu-total=${value}`])).toThrow('--gpu-total');
  });
});

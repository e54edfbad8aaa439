import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { KINDS, type Kind } from '../../lambda/kubernetes/convert/kinds.js';
import * as dra from '../support/devices.js';
import * as make from '../support/objects.js';
import { AT_ONCE, group, planFor, usedNode, ZONE_A } from '../support/planning.js';

const labels = { app: 'odd' };
const spec = {
  affinity: {
    ...(make.nodeAffinity({ [make.ZONE]: ZONE_A }).affinity as object),
    ...(make.antiAffinity(make.HOSTNAME, labels, { namespaces: ['default'], matchLabelKeys: ['app'] })
      .affinity as object),
  },
  ...make.spread(make.ZONE, labels, { minDomains: 1, nodeTaintsPolicy: 'Honor' }),
  nodeSelector: { [make.ZONE]: ZONE_A, pool: 'odd' },
  tolerations: [{ key: 'k', operator: 'Equal', value: 'v', effect: 'NoSchedule' }],
  initContainers: [
    { name: 'init', restartPolicy: 'Always', ports: [{ hostPort: 80 }], resources: { limits: { cpu: '1m' } } },
  ],
  overhead: { memory: '1Mi' },
  resources: { limits: { memory: '1Gi' } },
  priority: 0,
  preemptionPolicy: 'Never',
  restartPolicy: 'Always',
  schedulerName: 'default-scheduler',
  terminationGracePeriodSeconds: 30,
};
const annotations = {
  'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true',
  'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes': 'scratch',
  'cluster-autoscaler.kubernetes.io/pod-scale-up-delay': '1s',
};
const onNode = { labels, annotations, spec, node: 'odd' };
const raw = (kind: Kind, name: string, body: object) => ({
  apiVersion: KINDS[kind].apiVersion,
  kind,
  metadata: { name },
  ...body,
});
const template = { metadata: { annotations: { 'ebbtide/restart': 'false' } } };
const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'odd', uid: 'u', controller: true }];

/** One or more of each kind, with the fields that conversion reads. None has a bearing on the group `general`. */
const SAMPLES: make.RawObject[] = JSON.parse(
  JSON.stringify([
    make.pod('odd-0', { ...onNode, claims: ['bound'] }),
    make.pod('odd-1', { ...onNode, deletedAt: '2026-06-01T12:00:10Z', metadata: { deletionGracePeriodSeconds: 30 } }),
    make.pod('odd-2', { labels, annotations, spec, claims: ['waiting'], status: { nominatedNodeName: '' } }),
    make.pod('odd-3', {
      ...onNode,
      owner: 'StatefulSet/odd',
      spec: { ...spec, volumes: [{ name: 'scratch', emptyDir: {} }] },
    }),
    make.node('odd', { labels: { pool: 'odd' }, annotations: { 'ebbtide/drain': 'x' }, taints: ['k=v:NoSchedule'] }),
    make.daemonSet('odd', { spec }),
    {
      ...make.replicaSet('odd', 3),
      metadata: { name: 'odd', ownerReferences, annotations: { 'deployment.kubernetes.io/desired-replicas': '3' } },
    },
    make.budget('odd', labels, 1, { spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' }, metadata: { generation: 0 } }),
    make.claim('bound', { volume: 'odd' }),
    make.claim('waiting', { spec: { volumeMode: 'Block', selector: { matchLabels: labels } } }),
    make.volume('odd', { on: { [make.ZONE]: ZONE_A }, spec: { claimRef: { name: 'bound' } } }),
    make.storageClass('gp3', {
      allowedTopologies: [{ matchLabelExpressions: [{ key: make.ZONE, values: [ZONE_A] }] }],
    }),
    make.csiNode('odd', 25),
    make.volumeAttachment('odd', 'odd'),
    make.namespace('default', labels),
    make.configMap('odd', { priorities: '1: [".*"]' }),
    raw('Deployment', 'odd', {
      spec: { replicas: 3, template, strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } } },
      status: { replicas: 3 },
    }),
    raw('StatefulSet', 'odd', {
      spec: { replicas: 4, ordinals: { start: 0 }, podManagementPolicy: 'Parallel', template },
    }),
    raw('ReplicationController', 'odd', { spec: { replicas: 1 } }),
    raw('Job', 'odd', { spec: { template } }),
    raw('CSIDriver', make.EBS, { spec: { storageCapacity: false } }),
    dra.deviceClass(dra.DRIVER, { extendedResourceName: 'nvidia.com/gpu' }),
    dra.slice('odd', [
      dra.device({ index: 0 }),
      dra.device({ index: 1 }, { taints: [{ key: 'k', effect: 'NoSchedule' }] }),
    ]),
    ...dra.claimingPod('odd-4', {}, onNode),
    ...dra.claimingPod(
      'odd-5',
      {
        requests: [
          {
            name: 'gpu',
            firstAvailable: [
              {
                name: 'a',
                ...dra.exactly({ count: 1, where: `${dra.ATTRIBUTES}.index > 0`, tolerations: spec.tolerations }),
              },
            ],
          },
        ],
        constraints: [{ matchAttribute: `${dra.DRIVER}/index`, requests: ['gpu'] }],
      },
      { labels, spec },
    ),
    dra.templatePod('odd-6', 'odd', 'odd-6'),
    dra.claimTemplate('odd'),
    dra.taintRule('odd', { driver: dra.DRIVER, pool: 'odd', device: 'd0' }),
    raw('Lease', 'odd', { spec: { holderIdentity: 'a', renewTime: make.CREATED_AT, leaseDurationSeconds: 15 } }),
  ]),
);

const INHERITED = ['constructor', '__proto__', 'toString', 'hasOwnProperty'];
const oddValue = fc.oneof(
  fc.constantFrom<unknown>('10e399', '-1', '1e30', '8Ei', '0', '', 'SomethingNew', ...INHERITED),
  fc.constantFrom<unknown>('0000-00-00T00:00:00Z', '9999-12-31T23:59:59Z', '+275760-09-13T00:00:00Z'),
  fc.constantFrom<unknown>(
    -1,
    0,
    0.5,
    2 ** 31 - 1,
    2 ** 63,
    1e308,
    true,
    null,
    [],
    [null],
    [[]],
    [{}],
    {},
    { toString: 1 },
  ),
  fc.jsonValue({ maxDepth: 2 }),
);

function pathsIn(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [[key], ...pathsIn(child).map((path) => [key, ...path])]);
}

/** Replaces the value at the path, or moves it to another key. Any key becomes an own one, as in `JSON.parse`. */
function changed(target: any, [key, ...rest]: string[], change: { value: unknown } | { key: string }): any {
  if (typeof target !== 'object' || target === null) return target;
  const entries = Object.entries(target).map(([name, value]): [string, unknown] => {
    if (name !== key) return [name, value];
    if (rest.length > 0) return [name, changed(value, rest, change)];
    return 'key' in change ? [change.key, value] : [name, change.value];
  });
  return Array.isArray(target) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

const oddObject = fc.constantFrom(...SAMPLES).chain((sample) => {
  const path = fc.constantFrom(...pathsIn(sample).filter(([key]) => key !== 'kind' && key !== 'apiVersion'));
  const change = fc.oneof(
    { weight: 4, arbitrary: fc.record({ value: oddValue }) },
    { weight: 1, arbitrary: fc.record({ key: fc.constantFrom(...INHERITED) }) },
  );
  return fc
    .array(fc.tuple(path, change), { minLength: 1, maxLength: 3 })
    .map((changes) => ({ sample, odd: changes.reduce((object, each) => changed(object, ...each), sample) }));
});

const convert = (object: make.RawObject) => KINDS[object.kind as Kind].convert(object);

function numbersIn(value: unknown): number[] {
  if (typeof value === 'number') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(numbersIn) : [];
}

describe('whatever an object holds', () => {
  it('the samples cover every kind, and are understood', () => {
    expect(new Set(SAMPLES.map(({ kind }) => kind))).toEqual(new Set(Object.keys(KINDS)));
    expect(make.clusterOf(SAMPLES).setAside).toBeUndefined();
  });

  it('it is converted to plain data, and the same each time', () => {
    fc.assert(
      fc.property(oddObject, ({ odd }) => {
        const model = convert(odd);
        expect(numbersIn(model).filter((number) => !Number.isFinite(number))).toEqual([]);
        expect(JSON.stringify(convert(odd))).toBe(JSON.stringify(model));
      }),
      { numRuns: 2000 },
    );
  });

  it('it is named if it is set aside, its node stays, and the rest of the plan goes on', () => {
    const selector = { spec: { nodeSelector: { pool: 'general' } } };
    const inPool = (pool: string) => ({ labels: { pool }, taints: [`${pool}:NoSchedule`] });
    const tolerations = [{ key: 'general', operator: 'Exists' }];
    const rest = [
      usedNode('busy', '4', inPool('general')),
      make.node('empty', inPool('idle')),
      make.pod('shop/web', { cpu: '3', spec: { ...selector.spec, tolerations } }),
    ];
    const groups = [
      group('general', { instances: ['busy'] }),
      group('idle', { instances: ['empty'] }),
      group('other', { instances: ['odd'] }),
    ];
    const flags = [...AT_ONCE, '--scale-down-delay-type-local', '--scale-down-delay-after-add=0s'];
    fc.assert(
      fc.property(oddObject, ({ sample, odd }) => {
        const objects = [...rest, SAMPLES.map((each) => (each === sample ? odd : each))];
        const { plan, added, drained } = planFor({ objects, groups, flags });
        expect([added.general, drained.includes('empty')]).toEqual([1, true]);
        expect(numbersIn(plan).filter((number) => !Number.isFinite(number))).toEqual([]);

        const model = convert(odd);
        if (!model.setAside) return;
        expect(plan.notices.filter(({ object }) => object?.startsWith(`${sample.kind} `))).toHaveLength(1);
        const isOnNode = 'phase' in model && model.nodeName === 'odd' && model.deletionDeadlineMs === undefined;
        if (isOnNode || sample.kind === 'Node') expect(drained).not.toContain('odd');
      }),
      { numRuns: 800 },
    );
  });
});

describe('a field that is not used sets nothing aside', () => {
  const limited = [{ name: 'main', resources: { requests: { memory: '1Gi' }, limits: { memory: '10e399' } } }];
  const junk = { annotations: { 'example.com/count': 7 } as any };
  it.each<[string, make.RawObject]>([
    [
      "a claim's other requests",
      make.claim('c', { spec: { resources: { requests: { storage: '1Gi', iops: '-1' } } } }),
    ],
    ["a volume's other capacities", make.volume('v', { spec: { capacity: { storage: '1Gi', iops: '10e399' } } })],
    ['a limit beside a request', make.pod('p', { spec: { containers: limited } })],
    ["a pod's limit beside a request", make.pod('p', { spec: { resources: { limits: { memory: '10e399' } } } })],
    ['a soft spread constraint', make.pod('p', { spec: make.spread('', {}, { whenUnsatisfiable: 'ScheduleAnyway' }) })],
    ["a node's resource that no pod can request", make.node('n', { resources: { constructor: '1' } })],
    ["a Job's template", raw('Job', 'j', { spec: { replicas: 'x', template: { spec: { containers: 7 } } } })],
    [
      'an unparsable delay',
      make.pod('p', { annotations: { 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay': 'x' } }),
    ],
    ["a pod's other annotations", make.pod('p', junk)],
    ["a node's", make.node('n', junk)],
    ["a claim's", make.claim('c', junk)],
  ])('%s', (_, object) => {
    expect(convert(object).setAside).toBeUndefined();
  });
});

describe('what cannot be read is taken cautiously', () => {
  it.each<[string, make.RawObject, object]>([
    [
      'a phase',
      make.pod('p', { node: 'n', status: { phase: 'Hibernating' } }),
      { phase: 'Running', isReady: true, needs: { requests: { cpu: 100 } } },
    ],
    [
      'a grace period',
      make.pod('p', { spec: { terminationGracePeriodSeconds: 2 ** 62 } }),
      { gracePeriodSeconds: 9_223_372_036 },
    ],
    ['a restart policy', make.pod('p', { spec: { restartPolicy: 'Sometimes' } }), { runsToCompletion: true }],
    [
      "a node's conditions",
      make.node('n', { status: { conditions: 'Ready' } }),
      { conditions: ['Ready'], instanceId: 'i-n' },
    ],
    ["a budget's selector", make.budget('b', { app: 7 } as any, 1), { selector: [] }],
    ["a volume's affinity", make.volume('v', { spec: { nodeAffinity: { required: 7 } } }), { nodeAffinity: [] }],
    ['replicas', make.replicaSet('r', -1), { replicas: undefined }],
  ])('%s', (_, object, expected) => {
    expect(convert(object)).toMatchObject({ setAside: { kind: object.kind }, ...expected });
  });

  it('a deadline that has overflowed has not passed', () => {
    const pod = make.pod('p', { deletedAt: '1800-01-01T00:00:00Z', metadata: { deletionGracePeriodSeconds: 2 ** 62 } });
    expect(KINDS.Pod.convert(pod).deletionDeadlineMs).toBeGreaterThan(Date.parse('9999-01-01'));
  });
});

describe('beside what cannot be read', () => {
  const odd = { key: 'app', operator: 'Matches', values: ['a'] };
  const required = (value: unknown) => ({ requiredDuringSchedulingIgnoredDuringExecution: value });
  const term = { topologyKey: make.ZONE, labelSelector: { matchLabels: labels } };
  const nodeAffinity = required({ nodeSelectorTerms: [{ matchExpressions: [odd] }] });

  it.each([
    ['node affinity', { nodeAffinity, podAntiAffinity: required([term]) }],
    ['term', { podAntiAffinity: required([{ ...term, labelSelector: { matchExpressions: [odd] } }, term]) }],
  ])('an anti-affinity term is kept in spite of an odd %s', (_, affinity) => {
    expect(KINDS.Pod.convert(make.pod('p', { spec: { affinity } }))).toMatchObject({
      setAside: { kind: 'Pod' },
      needs: { antiAffinity: [{ topologyKey: make.ZONE, selector: [{ key: 'app', values: ['odd'] }] }] },
    });
  });

  it('the other labels are kept', () => {
    const pod = make.pod('p', { labels: { a: 'x', b: 7 as any, c: 'y' } });
    expect(KINDS.Pod.convert(pod).labels).toEqual({ a: 'x', c: 'y' });
  });

  it("a vast odd list costs a bounded number of tries, and not the pod's node", () => {
    let reads = 0;
    const toleration = {
      get operator() {
        reads++;
        return 'Near';
      },
    };
    const pod = { metadata: { name: 'p' }, spec: { tolerations: Array(10_000).fill(toleration), nodeName: 'n' } };
    expect(KINDS.Pod.convert(pod).nodeName).toBe('n');
    expect(reads).toBeLessThan(1000);
  });
});

it.each([true, false, 'Perhaps'])('a status of %j sets an object aside, if the condition is used', (status) => {
  const problems = (type: string) =>
    [make.node, make.pod].map(
      (object) => convert(object('a', { status: { conditions: [{ type, status }] } })).setAside?.problem,
    );
  const named = expect.stringContaining("a condition's status");
  expect(problems('Ready')).toEqual([named, named]);
  expect(problems('PodScheduled')).toEqual([undefined, named]);
  expect(problems('DiskPressure')).toEqual([named, undefined]);
});

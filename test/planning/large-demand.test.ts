import { describe, expect, it } from 'vitest';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { sumBy } from '../../lambda/model/collections.js';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import type { Plan } from '../../lambda/model/plan.js';
import { makePlan } from '../../lambda/planning/planner.js';
import type { AuditEntry } from '../../lambda/ports/audit.js';
import { ChangeLog } from '../../lambda/reporting/change-log.js';
import { reportVerdicts } from '../../lambda/reporting/verdicts.js';
import {
  affinity,
  antiAffinity,
  claim,
  clusterOf,
  configMap,
  HOSTNAME,
  node,
  pod,
  spread,
  storageClass,
  volume,
  ZONE,
  type PodOptions,
} from '../support/objects.js';
import {
  AT_ONCE,
  group,
  NOW_MS,
  planFor,
  pods,
  TEMPLATE_TAG,
  ZONE_A,
  ZONE_B,
  ZONE_C,
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

function times<Item>(count: number, make: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

const millicoresOf = (index: number) => 100 + ((index * 613) % 1901);

function unlike(name: string, count: number, optionsOf: (index: number) => PodOptions = () => ({})) {
  return times(count, (index) => pod(`${name}-${index}`, { cpu: `${millicoresOf(index)}m`, ...optionsOf(index) }));
}

function groupsOf(count: number, maxSize: number, optionsOf: (index: number) => GroupOptions = () => ({})) {
  return times(count, (index) => {
    const cores = 4 << (index % 3);
    return group(`g${index}`, { cores, price: cores * (0.05 + (index % 7) / 1000), maxSize, ...optionsOf(index) });
  });
}

const team = (index: number) => ({ tags: { [`${TEMPLATE_TAG}/label/team`]: `t${index}` } });
const nowhere = { spec: { nodeSelector: { pool: 'gone' } } };
const count = ({ pods: verdicts }: Plan, outcome: string) => verdicts.filter((each) => each.outcome === outcome).length;

function underUsed(nodeCount: number, optionsOf: (name: string) => PodOptions): Situation {
  const names = times(nodeCount, (index) => `n${index}`);
  return {
    objects: names.flatMap((name) => [node(name), pod(`on-${name}`, { node: name, cpu: '100m', ...optionsOf(name) })]),
    groups: [group('general', { instances: names, maxSize: nodeCount })],
    flags: AT_ONCE,
  };
}

describe('the work of a plan grows in step with', () => {
  const SIZE = 1500;
  const solo = { labels: { app: 'solo' } };
  const shapes: Record<string, () => Situation> = {
    'unlike pods for small groups': () => ({ objects: unlike('job', SIZE), groups: groupsOf(60, 5) }),
    'unlike pods at the best price': () => ({
      objects: unlike('job', SIZE),
      groups: groupsOf(9, 5000),
      flags: ['--expander=price'],
    }),
    'the pods of many teams, and some that go anywhere': () => ({
      objects: unlike('job', SIZE, (index) =>
        index % 10 ? { spec: { nodeSelector: { team: `t${index % 97}` } } } : {},
      ),
      groups: groupsOf(97, 5000, team),
    }),
    'pods with a claim each': () => ({
      objects: [
        storageClass(),
        ...times(SIZE, (index) => [
          claim(`data-${index}`),
          pod(`db-${index}`, { cpu: '1', claims: [`data-${index}`] }),
        ]),
      ],
      groups: groupsOf(60, 10),
    }),
    'pods that preempt, one a node': () => ({
      objects: [
        ...underUsed(SIZE, () => ({ cpu: '3', spec: { priority: -100 } })).objects,
        ...pods('web', SIZE, { cpu: '3' }),
      ],
    }),
    'unlike pods that keep apart': () => ({
      objects: unlike('solo', SIZE, () => ({ ...solo, spec: antiAffinity(HOSTNAME, solo.labels) })),
      groups: groupsOf(3, 5000),
    }),
    'pods that a full node keeps to one a node': () => ({
      objects: [
        node('full', { cpu: '100m' }),
        ...unlike('solo', SIZE, () => ({ ...solo, spec: spread(HOSTNAME, solo.labels) })),
      ],
      groups: groupsOf(3, 5000),
    }),
  };

  it.each(Object.keys(shapes))('%s', (name) => {
    const { plan } = planFor({ ...shapes[name]!(), workLimit: 600 * SIZE });
    expect(count(plan, 'triggers-scale-up') + count(plan, 'fits-existing-node')).toBe(SIZE);
  });

  it('under-used nodes in groups with headroom', () => {
    const names = times(600, (index) => `n${index}`);
    const groups = times(60, (index) => group(`g${index}`, { instances: names.slice(10 * index, 10 * index + 10) }));
    const flags = groups.map(({ name }) => `--headroom=group=${name},pods=10,cpu=500m`);
    const { objects } = underUsed(600, () => ({}));
    expect(planFor({ objects, groups, flags, workLimit: 600 * 3000 }).notices).not.toContain('WorkLimit');
  });

  it.each([
    ['keep apart', { ...solo, spec: antiAffinity(HOSTNAME, solo.labels) }],
    ['hold a host port', { spec: { containers: [{ name: 'main', ports: [{ containerPort: 80, hostPort: 80 }] }] } }],
  ])('under-used nodes whose pods %s', (_, options) => {
    const { plan } = planFor({ ...underUsed(SIZE, () => options), workLimit: 100 * SIZE });
    expect(new Set(plan.nodes.map(({ blockers }) => blockers[0]?.reason))).toEqual(new Set(['NoPlaceToMovePods']));
  });
});

describe('demand of many batches', () => {
  it.each(['least-waste', 'price', 'most-pods', 'least-nodes'])(
    'is packed tightly and bought once by %s',
    (expander) => {
      const situation = { objects: unlike('job', 1800), groups: groupsOf(30, 10), flags: [`--expander=${expander}`] };
      const { plan, added, memory } = planFor(situation);
      const boughtCores = sumBy(
        situation.groups,
        ({ name, launch }) => (added[name] ?? 0) * launch!.options[0]!.type.vcpus,
      );
      expect(count(plan, 'triggers-scale-up')).toBe(1800);
      expect(boughtCores).toBeLessThan((1.06 * sumBy(times(1800, millicoresOf), Number)) / 1000);

      const purchases = Object.fromEntries(
        plan.pods.map(({ uid, group: name }) => [uid, { group: name!, atMs: NOW_MS, futileCounts: {} }]),
      );
      const groups = situation.groups.map((each) => ({ ...each, desiredCapacity: added[each.name] ?? 0 }));
      expect(planFor({ ...situation, groups, memory: { ...memory, purchases } }).added).toEqual({});
    },
  );

  it('serves replicas that spread over the zones of their volumes', () => {
    const zones = [ZONE_A, ZONE_B, ZONE_C];
    const labels = { app: 'db' };
    const objects = times(600, (index) => [
      volume(`pv-${index}`, { on: { [ZONE]: zones[Math.floor(index / 200)]! } }),
      claim(`data-${index}`, { volume: `pv-${index}` }),
      pod(`db-${index}`, { cpu: '1', labels, claims: [`data-${index}`], spec: spread(ZONE, labels) }),
    ]);
    const full = zones.map((zone) => node(zone, { zone, cpu: '100m' }));
    const groups = zones.map((zone) => group(zone, { zones: [zone] }));
    expect(count(planFor({ objects: [storageClass(), full, ...objects], groups }).plan, 'triggers-scale-up')).toBe(600);
  });

  it('serves a pod that needs the company of one in a later batch', () => {
    const follower = pod('web', { cpu: '3', spec: affinity(ZONE, { app: 'cache' }) });
    const objects = [follower, ...unlike('job', 300), pod('cache', { cpu: '10m', labels: { app: 'cache' } })];
    expect(planFor({ objects, groups: groupsOf(1, 500) }).pod('web').outcome).toBe('triggers-scale-up');
  });

  it('gives the last places of a group to the highest priority', () => {
    const objects = [
      ...pods('bulk', 20, { cpu: '3500m' }),
      ...pods('urgent', 5, { cpu: '3', spec: { priority: 1000 } }),
    ];
    const { plan } = planFor({ objects, groups: groupsOf(1, 5) });
    expect(plan.scaleUps[0]!.pods).toEqual(times(5, (index) => `default/urgent-${index}`));
  });

  it('fills every preferred group before any other, also when only a few groups are compared', () => {
    const priorities = configMap('kube-system/cluster-autoscaler-priority-expander', {
      priorities: '2: ["g.*[05]$"]\n1: [".*"]',
    });
    const groups = groupsOf(200, 3);
    const { added } = planFor({
      objects: [priorities, ...unlike('job', 2000)],
      groups,
      flags: ['--expander=priority,least-waste'],
    });
    expect(groups.filter(({ name }) => /[05]$/.test(name) && added[name] !== 3)).toEqual([]);
  });

  it('lists every refusal for the first pods and for one that is asked about, and the closest for the rest', () => {
    const groups = groupsOf(100, 0, team);
    const cluster = clusterOf(unlike('job', 300, () => ({ spec: { nodeSelector: { team: 't42' } } })));
    const snapshot = { cluster, groups, machines: {}, records: [] };
    const { plan } = makePlan(snapshot, EMPTY_MEMORY, defaultSettings(), NOW_MS);
    const abridged = plan.pods.filter(({ omittedGroups }) => omittedGroups !== undefined);
    expect(plan.pods.filter((verdict) => verdict.groups?.length === 100)).toHaveLength(200);
    expect(abridged).toHaveLength(100);
    for (const verdict of abridged)
      expect(verdict).toMatchObject({ groups: [{ group: 'g42', reason: 'MaxSize' }], omittedGroups: 99 });

    const subject = cluster.pods.find(({ uid }) => uid === abridged[0]!.uid);
    const asked = makePlan(snapshot, EMPTY_MEMORY, defaultSettings(), NOW_MS, { subject }).plan;
    expect(asked.pods.find(({ uid }) => uid === subject!.uid)?.groups).toHaveLength(100);
  });
});

describe('past the work limit', () => {
  function playOn(situation: Situation, plans: number, workLimit = 1) {
    let memory = EMPTY_MEMORY;
    return times(plans, () => {
      const result = planFor({ ...situation, memory, workLimit });
      memory = result.memory;
      return result;
    });
  }

  it('buys for the highest priority, and says what it left', () => {
    const objects = [...unlike('job', 900), ...pods('urgent', 3, { cpu: '50m', spec: { priority: 100 } })];
    const [first] = playOn({ objects, groups: groupsOf(3, 5000) }, 1);
    const left = count(first!.plan, 'deferred');
    expect(times(3, (index) => first!.pod(`urgent-${index}`).outcome)).toEqual(Array(3).fill('triggers-scale-up'));
    expect(count(first!.plan, 'triggers-scale-up')).toBe(903 - left);
    expect(left).toBeGreaterThan(600);
    expect(first!.plan.notices.slice(-1)).toMatchObject([
      { reason: 'WorkLimit', message: expect.stringContaining(`${left} pending pods`) },
    ]);
  });

  it('reaches every pod in turn behind pods that fit nowhere, and the most urgent each time', () => {
    const stuck = unlike('stuck', 900, () => ({ spec: { ...nowhere.spec, priority: 10 } }));
    const objects = [...stuck, pod('urgent', { cpu: '1', spec: { priority: 100 } }), pod('humble', { cpu: '1' })];
    const results = playOn({ objects, groups: groupsOf(3, 10) }, 7);
    const judged = results.flatMap(({ plan }) => plan.pods.filter(({ outcome }) => outcome !== 'deferred'));
    expect(new Set(judged.map((verdict) => verdict.pod)).size).toBe(902);
    expect(new Set(results.map((result) => result.pod('urgent').outcome))).toEqual(new Set(['triggers-scale-up']));
    expect(new Set(results.map((result) => result.pod('humble').outcome))).toEqual(
      new Set(['deferred', 'triggers-scale-up']),
    );
  });

  it('logs a pod once, however often it is left and judged again', () => {
    const situation = { objects: unlike('stuck', 600, () => nowhere), groups: groupsOf(1, 10) };
    const logged: (string | undefined)[] = [];
    const reporter: any = { announce() {}, log: (entry: AuditEntry) => entry.pod && logged.push(entry.pod) };
    let reported = {};
    for (const { plan } of playOn(situation, 8)) {
      const changes = new ChangeLog(reported, NOW_MS);
      reportVerdicts(reporter, { plan, snapshot: { records: [] } as any, namespace: '', nowMs: NOW_MS }, changes);
      reported = changes.toMemory();
    }
    expect([logged.length, new Set(logged).size]).toEqual([600, 600]);
  });

  it('removes no node that it has not tried, runs no timer for one, and tries each in turn', () => {
    const situation = underUsed(8, (name) => (name === 'n7' ? {} : { spec: { nodeSelector: { [HOSTNAME]: name } } }));
    const results = playOn(situation, 8, 60);
    expect(results[0]).toMatchObject({
      drained: [],
      notices: expect.arrayContaining(['WorkLimit']),
      memory: { unneededSinceMs: {} },
    });
    expect(results[0]!.keeping('n7')).toEqual(['WorkLimit']);
    expect(results[0]!.plan.softTaints.add).toEqual([]);
    expect(new Set(results.flatMap(({ drained }) => drained))).toEqual(new Set(['n7']));
  });
});

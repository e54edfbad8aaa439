import { describe, expect, it } from 'vitest';
import { configMap, daemonSet, node, pod } from '../support/objects.js';
import { group, planFor, pods, TEMPLATE_TAG, usedNode, ZONE_A, ZONE_B, ZONE_C } from '../support/planning.js';

const sizes = [group('small'), group('medium', { cores: 8 }), group('large', { cores: 32 })];

function priorities(text: string) {
  return configMap('kube-system/cluster-autoscaler-priority-expander', { priorities: text });
}

describe('expanders', () => {
  const three = pods('web', 3, { cpu: '3', memory: '12Gi' });

  it.each([
    ['least-waste', { small: 3 }],
    ['least-nodes', { large: 1 }],
    ['most-pods,least-nodes', { large: 1 }],
  ])('%s', (expander, added) => {
    expect(planFor({ objects: [three], groups: sizes, flags: [`--expander=${expander}`] }).added).toEqual(added);
  });

  it('most-pods takes the group that helps every pod', () => {
    const objects = [three, pod('big', { cpu: '20' })];
    expect(planFor({ objects, groups: sizes, flags: ['--expander=most-pods'] }).added).toEqual({ large: 1 });
  });

  it('least-waste chooses alike for very many pods, and still finds the group of a rare one', () => {
    const rare = group('rare', {
      tags: { [`${TEMPLATE_TAG}/label/rare`]: 'yes', [`${TEMPLATE_TAG}/taint/rare`]: ':NoSchedule' },
    });
    const odd = pod('odd', { spec: { nodeSelector: { rare: 'yes' }, tolerations: [{ operator: 'Exists' }] } });
    const objects = [pods('web', 297, { cpu: '2500m', memory: '8Gi' }), odd];
    expect(planFor({ objects, groups: [...sizes.slice(0, 2), rare] }).added).toEqual({ medium: 99, rare: 1 });
  });

  it('random varies from pod to pod, but not from plan to plan', () => {
    const choose = (index: number) =>
      planFor({ objects: [pod(`web-${index}`)], groups: sizes, flags: ['--expander=random'] }).plan.scaleUps[0]!.group;
    const indexes = Array.from({ length: 30 }, (_, index) => index);
    expect(new Set(indexes.map(choose)).size).toBe(3);
    expect(indexes.map(choose)).toEqual(indexes.map(choose));
  });

  it.each([
    ['10: [small]\n50: ["^la"]', { large: 1 }],
    ['10:\n  - .*\n50:\n  - (?i)MEDIUM\n  - large\n', { medium: 2 }],
    ['-5: [large]', { large: 1 }],
    ['50: [nothing]', { small: 3 }],
  ])('priority follows %j, then least-waste', (text, added) => {
    const result = planFor({
      objects: [three, priorities(text)],
      groups: sizes,
      flags: ['--expander=priority,least-waste'],
    });
    expect(result.added).toEqual(added);
    expect(result.notices).not.toContain('PriorityConfigMapInvalid');
  });

  it.each([[[]], ...['high: [a]', '10: a', '10: ["("]', '[', ''].map((text) => [[priorities(text)]])])(
    'priority reports a missing or invalid ConfigMap, and goes on (%#)',
    (given) => {
      const result = planFor({ objects: [three, ...given], groups: sizes, flags: ['--expander=priority,least-waste'] });
      expect(result.added).toEqual({ small: 3 });
      expect(result.notices).toContain('PriorityConfigMapInvalid');
    },
  );

  it('priority falls back within one plan when the preferred group is full', () => {
    const groups = [group('spot', { maxSize: 1 }), group('on-demand')];
    const objects = [three, priorities('50: [spot]\n10: [on-demand]')];
    expect(planFor({ objects, groups, flags: ['--expander=priority'] }).added).toEqual({ spot: 1, 'on-demand': 2 });
  });
});

describe('the price expander', () => {
  const flags = ['--expander=price'];

  it('mixes groups, and shows the cost', () => {
    const groups = [group('small', { price: 0.2 }), group('huge', { cores: 32, price: 1.2 })];
    const { plan } = planFor({ objects: [pods('web', 9, { cpu: '3900m' })], groups, flags });
    expect(plan.scaleUps).toMatchObject([
      { group: 'huge', nodes: 1, dollarsPerHour: 1.2 },
      { group: 'small', nodes: 1, dollarsPerHour: 0.2 },
    ]);
  });

  it('counts what DaemonSets take from each node', () => {
    const groups = [group('small', { price: 0.19 }), group('large', { cores: 16, price: 0.8 })];
    const objects = [pods('web', 12, { cpu: '1' })];
    expect(planFor({ objects, groups, flags }).added).toEqual({ small: 4 });
    expect(planFor({ objects: [...objects, daemonSet('logs', { cpu: '1' })], groups, flags }).added).toEqual({
      large: 1,
    });
  });

  it("puts the price tag before AWS's price", () => {
    const groups = [group('a', { price: 0.1, tags: { 'ebbtide/hourly-price': '0.3' } }), group('b', { price: 0.2 })];
    expect(planFor({ objects: [pod('web')], groups, flags }).added).toEqual({ b: 1 });
  });

  it('falls back to least-waste with no price, and says so', () => {
    const result = planFor({ objects: [pod('web')], groups: sizes, flags });
    expect(result.added).toEqual({ small: 1 });
    expect(result.notices).toContain('NoPrice');
  });

  it('chooses only among the groups that priority leaves', () => {
    const groups = [group('cheap', { price: 0.1 }), group('spot-a', { price: 0.3 }), group('spot-b', { price: 0.2 })];
    const objects = [pod('web'), priorities('50: [spot]')];
    expect(planFor({ objects, groups, flags: ['--expander=priority,price'] }).added).toEqual({ 'spot-b': 1 });
  });

  it.each([500, 1300, 2500])('finds the cheapest mix for pods of %im, as an exhaustive search does', (millis) => {
    const offers = [
      { cores: 2, allocatable: 1930, cents: 14 },
      { cores: 4, allocatable: 3920, cents: 20 },
      { cores: 8, allocatable: 7910, cents: 48 },
      { cores: 32, allocatable: 31_850, cents: 96 },
    ].filter(({ allocatable }) => allocatable >= millis);
    const groups = offers.map(({ cores, cents }) => group(`g${cores}`, { cores, price: cents / 100 }));
    const cheapest = [0];
    for (let count = 1; count <= 30; count++) {
      const costs = offers.map(
        ({ allocatable, cents }) => cents + cheapest[Math.max(0, count - Math.floor(allocatable / millis))]!,
      );
      cheapest.push(Math.min(...costs));
      const { plan } = planFor({ objects: [pods('web', count, { cpu: `${millis}m` })], groups, flags });
      expect(100 * plan.scaleUps.reduce((total, { dollarsPerHour }) => total + dollarsPerHour!, 0)).toBeCloseTo(
        cheapest[count]!,
      );
    }
  });
});

describe('balancing', () => {
  const flags = ['--balance-similar-node-groups'];
  const labelled = (name: string, zone: string, team: string) =>
    group(name, { zones: [zone], tags: { [`${TEMPLATE_TAG}/label/team`]: team } });
  const four = pods('web', 4, { cpu: '3' });

  it('gives new nodes to the smallest of the similar groups, one at zero included', () => {
    const objects = [
      usedNode('a1', '4'),
      usedNode('a2', '4'),
      usedNode('b1', '4', { zone: ZONE_B }),
      pods('web', 6, { cpu: '3' }),
    ];
    const groups = [
      group('a', { instances: ['a1', 'a2'] }),
      group('b', { zones: [ZONE_B], instances: ['b1'] }),
      group('c', { zones: [ZONE_C] }),
    ];
    expect(planFor({ objects, groups, flags }).added).toEqual({ a: 1, b: 2, c: 3 });
    expect(planFor({ objects, groups }).plan.scaleUps).toHaveLength(1);
  });

  it.each([
    [[], { a: 4 }],
    [['--balancing-ignore-label=team'], { a: 2, b: 2 }],
    [['--balancing-label=kubernetes.io/os'], { a: 2, b: 2 }],
  ])('with other labels and %j', (more, added) => {
    const groups = [labelled('a', ZONE_A, 'red'), labelled('b', ZONE_B, 'blue')];
    expect(planFor({ objects: [four], groups, flags: [...flags, ...more] }).added).toEqual(added);
  });

  it('leaves out a group at zero whose tags give it a label that the live nodes lack', () => {
    const groups = [group('a', { instances: ['a1'] }), labelled('b', ZONE_B, 'blue')];
    expect(planFor({ objects: [usedNode('a1', '4'), four], groups, flags }).plan.scaleUps).toHaveLength(1);
  });

  it.each([
    ['16200Mi', 2],
    ['15Gi', 1],
  ])('with 16Gi against %s grows %i groups', (memory, count) => {
    const objects = [node('a1', { cordoned: true }), node('b1', { memory, cordoned: true }), four];
    const groups = [group('a', { instances: ['a1'] }), group('b', { instances: ['b1'] })];
    expect(planFor({ objects, groups, flags }).plan.scaleUps).toHaveLength(count);
  });
});

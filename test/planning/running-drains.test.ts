import { describe, expect, it } from 'vitest';
import { budget, claim, controller, node, pod, storageClass, volume } from '../support/objects.js';
import {
  aged,
  AT_ONCE,
  minutesFromNow,
  DRAIN_TAINT,
  group,
  planFor,
  record,
  timestamp,
  usedNode,
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

const draining = node('n2', { taints: [DRAIN_TAINT, 'node.kubernetes.io/unschedulable:NoSchedule'], cordoned: true });
const slow = (cpu: string) => pod('slow', { node: 'n2', cpu, deletedAt: timestamp(104) });

function planWith(objects: Situation['objects'], options: GroupOptions = {}, rest: Partial<Situation> = {}) {
  return planFor({
    objects,
    groups: [group('general', { instances: ['n1', 'n2'], ...options })],
    flags: AT_ONCE,
    ...rest,
  });
}

describe('a pending pod and a long drain', () => {
  const web = pod('web', { cpu: '2' });

  it('cancels the drain if it fits beside what is still there', () => {
    const result = planWith([usedNode('n1', '4'), draining, slow('2'), web]);
    expect([result.cancelled, result.added, result.pod('web').outcome]).toEqual([['n2'], {}, 'cancels-drain']);
  });

  it('lets the drain go on if it fits another node, or one on its way', () => {
    expect(planWith([usedNode('n1', '2'), draining, slow('2'), web]).cancelled).toEqual([]);
    expect(planWith([usedNode('n1', '4'), draining, slow('2'), web], { desiredCapacity: 3 }).cancelled).toEqual([]);
  });

  it('grows the group otherwise, and at the maximum says when the drain ends', () => {
    const objects = [usedNode('n1', '4'), draining, slow('3'), web];
    expect(planWith(objects)).toMatchObject({ added: { general: 1 }, cancelled: [] });
    expect(planWith(objects, { maxSize: 2 }).pod('web').message).toContain('n2 frees a place by 2026-06-01T13:44:00Z');
  });

  it.each([
    ['ReplicaSet/slow', true],
    ['ReplicaSet/other', false],
  ])('a new pod of %s makes the cancelled drain a failure: %s', (owner, isFailure) => {
    const records = [record('n2', { taintedAtMs: minutesFromNow(-1) })];
    const { plan } = planWith(
      [usedNode('n1', '4'), draining, slow('2'), pod('new', { owner, ...aged(0.5) })],
      {},
      { records },
    );
    expect(plan.cancelledDrains).toMatchObject([{ isFailure }]);
  });

  it('cancels no more drains than it needs', () => {
    const objects = [node('n1', { taints: [DRAIN_TAINT] }), draining, web, pod('second', { cpu: '2' })];
    expect(planWith(objects).cancelled).toHaveLength(1);
  });

  it.each(['manual', 'maintenance', 'lifecycle-hook'] as const)('never cancels a %s drain', (cause) => {
    const result = planWith([usedNode('n1', '4'), draining, web], {}, { records: [record('n2', { cause })] });
    expect([result.cancelled, result.added]).toEqual([[], { general: 1 }]);
  });

  it('is not cancelled by a DaemonSet pod', () => {
    expect(planWith([usedNode('n1', '4'), draining, pod('logs', { owner: 'DaemonSet/logs' })]).cancelled).toEqual([]);
  });
});

describe('pods that are still to be evicted', () => {
  const movable = pod('movable', { node: 'n2', cpu: '2', labels: { app: 'web' } });

  it('keep the node that they will need', () => {
    expect(planWith([node('n1'), draining, movable])).toMatchObject({ drained: [], cancelled: [] });
  });

  it('end a voluntary drain when their room is gone', () => {
    const { plan, added } = planWith([usedNode('n1', '4'), draining, movable]);
    expect(plan.cancelledDrains).toMatchObject([{ node: 'n2', reason: 'NoPlaceToMovePods', pod: 'default/movable' }]);
    expect(added).toEqual({});
  });

  it.each([
    ['3', { added: { general: 1 }, cancelled: [] }],
    ['2', { added: {}, cancelled: ['n2'] }],
  ])('and a pending pod of %s CPU cannot both count on the same room', (cpu, outcome) => {
    const { added, cancelled } = planWith([usedNode('n1', '1'), draining, movable, pod('web', { cpu })]);
    expect({ added, cancelled }).toEqual(outcome);
  });

  it('spend their budget before any new drain can', () => {
    const twin = pod('twin', { node: 'n1', labels: { app: 'web' } });
    const result = planWith([
      node('roomy'),
      node('n1'),
      twin,
      draining,
      movable,
      usedNode('busy', '3', { cpu: '5' }),
      budget('web', { app: 'web' }, 1),
    ]);
    expect([result.drained, result.keeping('n1')]).toEqual([[], ['NotEnoughPdb']]);
  });

  it.each(['maintenance', 'spot-interruption'] as const)('on %s have their node bought at once', (cause) => {
    expect(
      planWith([usedNode('n1', '4'), draining, movable], {}, { records: [record('n2', { cause })] }).added,
    ).toEqual({ general: 1 });
  });
});

describe('records and taints', () => {
  it('adopts a taint with no record, on managed nodes only', () => {
    const { plan } = planWith([node('n1'), draining, node('other', { taints: [DRAIN_TAINT] })]);
    expect(plan.adoptions.map((adoption) => adoption.node)).toEqual(['n2']);
    expect(planWith([node('n1'), draining], {}, { records: [record('n2')] }).plan.adoptions).toEqual([]);
  });

  it('takes a node with a record for draining before it is tainted', () => {
    expect(planWith([node('n1'), node('n2')], {}, { records: [record('n2')] }).node('n2').state).toBe('draining');
  });

  it('leaves alone a new node that reuses the name of one with a record', () => {
    const records = [record('n2', { instanceId: 'i-old', node: { name: 'n2', uid: 'old' } })];
    expect(planWith([node('n1'), usedNode('n2', '3')], {}, { records }).node('n2').state).toBe('busy');
  });
});

describe('pods in flight', () => {
  const withClaim = (options: object) => [
    storageClass(),
    volume('pv'),
    claim('data', options),
    pod('db', { claims: ['data'] }),
  ];

  it.each([[[pod('db', { status: { nominatedNodeName: 'n2' } })]], [withClaim({ selectedNode: 'n2' })]])(
    'keep their node, and cancel its drain (%#)',
    (objects) => {
      const result = planWith([usedNode('n1', '3'), node('n2'), objects]);
      expect([result.drained, result.node('n2').state, result.pod('db').outcome]).toEqual([
        [],
        'awaiting-pod',
        'in-flight',
      ]);
      expect(planWith([usedNode('n1', '3'), draining, objects]).cancelled).toEqual(['n2']);
    },
  );

  it.each([{ selectedNode: 'n2', volume: 'pv' }, { selectedNode: 'gone' }])('%j is no evidence', (options) => {
    const result = planWith([usedNode('n1', '3'), node('n2'), withClaim(options)]);
    expect([result.drained, result.pod('db').node]).toEqual([['n2'], 'n1']);
  });

  it('hold their room against other pods', () => {
    const objects = [
      usedNode('n1', '4'),
      node('n2'),
      pod('db', { cpu: '3', status: { nominatedNodeName: 'n2' } }),
      pod('web', { cpu: '3' }),
    ];
    expect(planWith(objects).added).toEqual({ general: 1 });
  });

  it('a pod that the scheduler has not judged keeps the room it would take', () => {
    expect(planWith([usedNode('n1', '4'), node('n2'), pod('web', { status: { conditions: [] } })]).drained).toEqual([]);
  });
});

describe('a terminating StatefulSet pod', () => {
  const ending = (name: string, minutes = 30) =>
    pod(name, { node: 'n2', cpu: '1', owner: 'StatefulSet/db', deletedAt: timestamp(minutes) });
  const set = (spec: object) => ({ ...controller('StatefulSet', 'db'), spec });

  it.each([
    ['db-1', [set({ replicas: 2 })], 1],
    ['db-1', [], 1],
    ['db-2', [set({ replicas: 2 })], 0],
    ['db-6', [set({ replicas: 2, ordinals: { start: 5 } })], 1],
    ['db-1', [set({ replicas: 2, ordinals: { start: 5 } })], 0],
    ['db-1', [controller('StatefulSet', 'other')], 0],
  ])('has a node bought only if it will come back (%#)', (name, controllers, nodes) => {
    const { added, cancelled } = planWith([usedNode('n1', '4'), draining, ending(name), controllers]);
    expect([added.general ?? 0, cancelled]).toEqual([nodes, []]);
  });

  it('keeps a Ready node that is its only room, but not a dead one that it is stuck on', () => {
    const full = usedNode('n1', '4');
    expect(planWith([full, node('n2'), ending('db-0')]).keeping('n2')).toEqual(['NoPlaceToMovePods']);
    expect(planWith([full, node('n2', { ready: false }), ending('db-0', -30)]).drained).toEqual(['n2']);
  });
});

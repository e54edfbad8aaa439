import { describe, expect, it } from 'vitest';
import { node, pod } from '../support/objects.js';
import {
  aged,
  AT_ONCE,
  group,
  minutesFromNow,
  planFor,
  pods,
  record,
  usedNode,
  type Situation,
} from '../support/planning.js';

const REMOVE = [...AT_ONCE, '--expander=price'];
const REPLACE = [...REMOVE, '--consolidation=replace'];
const BIG = { cpu: '16', memory: '64Gi' };

function podsOn(nodeName: string, ...cpus: string[]) {
  return cpus.map((cpu, index) => pod(`${nodeName}${'abcdefgh'[index]}`, { node: nodeName, cpu }));
}

describe('the score of a swap', () => {
  /** Saves $0.10 an hour. Three pods cost $0.05 to move, and the overlap $0.01. */
  function swap({ ageMinutes = 600, podCount = 3, otherPodMinutes = 6000, scale = 1 }) {
    const objects = [
      node('n1', { cpu: '8', memory: '32Gi', ...aged(ageMinutes) }),
      pods('web', podCount, { node: 'n1', cpu: `${Math.floor(4800 / podCount)}m`, memory: '64Mi' }),
      node('other'),
      pod('other', { node: 'other', cpu: '4', ...aged(otherPodMinutes) }),
    ];
    const groups = [
      group('old', { cores: 8, price: 0.4 * scale, instances: ['n1'] }),
      group('new', { cores: 6, price: 0.3 * scale }),
      group('full', { price: 0.2 * scale, instances: ['other'], minSize: 1, maxSize: 1 }),
    ];
    return planFor({ objects, groups, flags: REPLACE }).replaced;
  }

  it.each([1, 7, 0.3])('weighs the saving against the pods that move, at %s times the prices', (scale) => {
    expect([3, 30].map((podCount) => swap({ ageMinutes: 120, podCount, scale }))).toEqual([['n1'], []]);
  });

  it('expects a saving to last as long as its node has', () => {
    expect([35, 37].map((ageMinutes) => swap({ ageMinutes }))).toEqual([[], ['n1']]);
  });

  it('expects less of a load that has just changed, but something of an old node', () => {
    expect([600, 1200].map((ageMinutes) => swap({ ageMinutes, otherPodMinutes: 5 }))).toEqual([[], ['n1']]);
  });

  it('leaves a node half an hour to fill up, however much a swap would save, unless the timer is set', () => {
    const replaced = (minutes: number, ...flags: string[]) =>
      planFor({
        objects: [usedNode('n1', '3', aged(minutes))],
        groups: [group('old', { price: 2, instances: ['n1'] }), group('new', { price: 0.2 })],
        flags: ['--consolidation=replace', ...flags],
      }).replaced;
    expect([replaced(29), replaced(31), replaced(29, '--scale-down-unneeded-time=10m')]).toEqual([[], ['n1'], ['n1']]);
  });
});

describe('busy nodes', () => {
  const instances = ['n1', 'n2', 'n3'];

  it('are merged, also in a plan with no memory', () => {
    const objects = instances.map((name) => usedNode(name, '2100m'));
    const groups = [group('small', { price: 0.2, instances }), group('medium', { cores: 8, price: 0.4 })];
    expect(planFor({ objects, groups, flags: REPLACE })).toMatchObject({ added: { medium: 1 }, replaced: instances });
  });

  it('go with no successor when the others have room, unless that room is headroom', () => {
    const situation = {
      objects: instances.map((name) => [node(name), ...podsOn(name, '1100m', '1100m')]),
      groups: [group('small', { price: 0.2, instances })],
    };
    const { added, plan } = planFor({ ...situation, flags: REPLACE });
    expect(added).toEqual({});
    expect(plan.replacements).toMatchObject([{ message: expect.stringContaining('The other nodes') }]);
    const flags = [...REPLACE, '--headroom=group=small,pods=1,cpu=100m,memory=100Mi'];
    expect(planFor({ ...situation, flags }).replaced).toEqual([]);
  });
});

describe('a removal whose pods fit only if they are packed perfectly', () => {
  // The scheduler would put the small pod on n2, the emptiest, where the large one then does not fit.
  const situation = (large: string, records: Situation['records'] = []): Situation => ({
    objects: [node('h1', BIG), podsOn('h1', large, '500m'), usedNode('n1', '3400m'), usedNode('n2', '2100m')],
    groups: [group('general', { instances: ['h1', 'n1', 'n2'] })],
    flags: AT_ONCE,
    records,
  });
  const cancellation = { reason: 'NoPlaceToMovePods', message: '', isFailure: true };
  const times = { evictedAtMs: minutesFromNow(-61), closedAtMs: minutesFromNow(-60) };
  const failed = record('h1', { phase: 'cancelled', cancellation, failures: 1, ...times });

  it('is no swap either, once it has moved pods in vain', () => {
    const groups = [group('huge', { cores: 16, price: 1.6, instances: ['h1'] }), group('small', { price: 0.2 })];
    const replaced = (records: Situation['records']) =>
      planFor({ objects: [usedNode('h1', '1', BIG)], groups, flags: REPLACE, records }).replaced;
    expect([replaced([]), replaced([failed])]).toEqual([['h1'], []]);
  });

  it('is tried, but not again once it has moved pods in vain', () => {
    expect(planFor(situation('1800m')).drained).toEqual(['h1']);
    expect(planFor(situation('1800m', [failed])).keeping('h1')).toEqual(['TightFit']);
    expect(planFor(situation('1', [failed])).drained).toEqual(['h1']);
  });
});

describe('a swap that fits only if the pods are packed perfectly', () => {
  it('is made with a node that holds them all', () => {
    // The 1.5-core pod would fit on n1, but the scheduler puts it on the new node, where the 3-core pod then does not fit.
    const objects = [node('h1', BIG), ...podsOn('h1', '3', '1500m'), usedNode('n1', '2200m')];
    const groups = [
      group('huge', { cores: 16, price: 1.6, instances: ['h1'] }),
      group('small', { price: 0.2, instances: ['n1'], minSize: 1 }),
      group('medium', { cores: 8, price: 0.35 }),
    ];
    expect(planFor({ objects, groups, flags: REPLACE })).toMatchObject({ added: { medium: 1 }, replaced: ['h1'] });
  });
});

describe('a Job under way', () => {
  function situation(minutes: number, annotations = {}): Situation {
    const metadata = { ...aged(minutes).metadata, annotations };
    return {
      objects: [node('h1', BIG), pod('render', { node: 'h1', cpu: '1', owner: 'Job/render', metadata })],
      groups: [group('huge', { cores: 16, price: 1.6, instances: ['h1'] }), group('small', { price: 0.2 })],
    };
  }

  it('is not swapped, however young, unless it says that it may be', () => {
    expect(planFor({ flags: REPLACE, ...situation(5) }).replaced).toEqual([]);
    const safe = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };
    expect(planFor({ flags: REPLACE, ...situation(60, safe) }).replaced).toEqual(['h1']);
  });

  it('keeps a node that is otherwise unneeded, with its timer running, with replacement on or off', () => {
    const objects = [...situation(60).objects, usedNode('n1', '2200m')];
    const groups = [group('huge', { cores: 16, instances: ['h1'] }), group('small', { instances: ['n1'] })];
    const { drained, keeping, node: verdictOn } = planFor({ flags: REPLACE, objects, groups });
    expect([drained, keeping('h1')]).toEqual([[], ['WaitsForCompletion']]);
    expect(verdictOn('h1').unneededSince).toBeDefined();
    expect(planFor({ objects, groups, flags: REMOVE }).drained).toEqual([]);
  });
});

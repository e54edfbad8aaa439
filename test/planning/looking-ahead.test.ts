import { describe, expect, it } from 'vitest';
import { node, pod } from '../support/objects.js';
import { aged, AT_ONCE, group, minutesFromNow, planFor, usedNode, type Situation } from '../support/planning.js';

const REMOVE = [...AT_ONCE, '--expander=price'];
const REPLACE = [...REMOVE, '--consolidation=replace'];
const BIG = { cpu: '16', memory: '64Gi' };

/** The plan for a cluster that was first seen half an hour ago, as `earlier`. */
function planWatched(situation: Situation, earlier: Partial<Situation> = {}) {
  const { memory } = planFor({ flags: REPLACE, ...situation, ...earlier, nowMs: minutesFromNow(-30) });
  return planFor({ flags: REPLACE, ...situation, memory });
}

function podsOn(nodeName: string, ...cpus: string[]) {
  return cpus.map((cpu, index) => pod(`${nodeName}${'abcdefgh'[index]}`, { node: nodeName, cpu }));
}

describe('buying for a trickle of pods', () => {
  function situation(nodeCount: number, owner?: string): Situation {
    const instances = Array.from({ length: nodeCount }, (_, index) => `n${index}`);
    const full = instances.map((name) => [node(name), ...podsOn(name, '1200m', '1200m', '1200m')]);
    const groups = [group('small', { price: 0.2, instances }), group('medium', { cores: 8, price: 0.35 })];
    return { objects: [...full, pod('new', { cpu: '1200m', owner })], groups };
  }

  it('takes the group that runs the usual pods for least', () => {
    expect(planWatched(situation(10)).added).toEqual({ medium: 1 });
  });

  it('takes the cheapest node at first sight, without replacement, in a small cluster, and for a Job', () => {
    const plans = [
      planFor({ ...situation(10), flags: REPLACE }),
      planWatched({ ...situation(10), flags: REMOVE }),
      planWatched(situation(3)),
      planWatched(situation(10, 'Job/batch')),
    ];
    expect(plans.map(({ added }) => added)).toEqual(Array(4).fill({ small: 1 }));
  });
});

describe('busy nodes', () => {
  const instances = ['n1', 'n2', 'n3'];
  const objects = instances.map((name) => usedNode(name, '2100m'));
  const groupsWith = (price: number, small = instances) => [
    group('small', { price: 0.2, instances: small }),
    group('medium', { cores: 8, price }),
  ];

  it('are merged once the cluster has been watched', () => {
    expect(planWatched({ objects, groups: groupsWith(0.4) })).toMatchObject({
      added: { medium: 1 },
      replaced: instances,
    });
    expect(planFor({ objects, groups: groupsWith(0.4), flags: REPLACE }).replaced).toEqual([]);
  });

  it('need twice the minimum saving', () => {
    expect(planWatched({ objects, groups: groupsWith(0.5) }).replaced).toEqual([]);
  });

  it('are left alone while the cluster grows', () => {
    const earlier = { groups: groupsWith(0.4, ['n1', 'n2']) };
    expect(planWatched({ objects, groups: groupsWith(0.4) }, earlier).replaced).toEqual([]);
  });

  it('go with no successor when the others have room, unless that room is headroom', () => {
    const situation = {
      objects: instances.map((name) => [node(name), ...podsOn(name, '1100m', '1100m')]),
      groups: [group('small', { price: 0.2, instances })],
    };
    const { added, plan } = planWatched(situation);
    expect(added).toEqual({});
    expect(plan.replacements).toMatchObject([{ message: expect.stringContaining('The other nodes') }]);
    const flags = [...REPLACE, '--headroom=group=small,pods=1,cpu=100m,memory=100Mi'];
    expect(planWatched({ ...situation, flags }).replaced).toEqual([]);
  });
});

describe('a swap that fits only if the pods are packed perfectly', () => {
  it('is made with a node that holds them all', () => {
    // The 1.5-core pod would fit on n1, but the scheduler puts it on the new node, where the 3-core pod then does not fit.
    const objects = [node('h1', BIG), ...podsOn('h1', '3', '1500m'), usedNode('n1', '2200m')];
    const groups = [
      group('huge', { cores: 16, price: 1.6, instances: ['h1'] }),
      group('small', { price: 0.2, instances: ['n1'] }),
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
    expect(planWatched(situation(5)).replaced).toEqual([]);
    const safe = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };
    expect(planWatched(situation(60, safe)).replaced).toEqual(['h1']);
  });

  it('keeps a node that is otherwise unneeded, with its timer running, with replacement on or off', () => {
    const objects = [...situation(60).objects, usedNode('n1', '2200m')];
    const groups = [group('huge', { cores: 16, instances: ['h1'] }), group('small', { instances: ['n1'] })];
    const { drained, keeping, node: verdictOn } = planWatched({ objects, groups });
    expect([drained, keeping('h1')]).toEqual([[], ['WaitsForCompletion']]);
    expect(verdictOn('h1').unneededSince).toBeDefined();
    expect(planWatched({ objects, groups, flags: REMOVE }).drained).toEqual([]);
  });
});

import { describe, expect, it } from 'vitest';
import { node, pod } from '../support/objects.js';
import {
  aged,
  AT_ONCE,
  group,
  minutesFromNow,
  planFor,
  record,
  usedNode,
  ZONE_A,
  ZONE_B,
} from '../support/planning.js';

const POOL = { labels: { pool: 'special' } };
const choosy = (name: string, cpu: string) => pod('choosy', { node: name, cpu, spec: { nodeSelector: POOL.labels } });

describe('a pod with nowhere to go', () => {
  const messageBeside = (...objects: ReturnType<typeof usedNode>[]) =>
    planFor({
      objects: [node('n1', POOL), choosy('n1', '1500m'), ...objects],
      groups: [group('a', { instances: ['a1'] }), group('general', { instances: ['n1', 'n2'] })],
      flags: AT_ONCE,
    }).node('n1').blockers[0]?.message;

  it('is shown failing on another node that it is meant for, or else on any', () => {
    expect(messageBeside(usedNode('a1', '3'), usedNode('n2', '3', POOL))).toMatch(/On n2, for one, .*cpu/i);
    expect(messageBeside(usedNode('a1', '3', POOL), usedNode('n2', '3'))).toMatch(/On a1, for one, .*cpu/i);
    expect(messageBeside(usedNode('a1', '3'))).toMatch(/On a1, for one, /);
    expect(messageBeside()).toBe('It fits on no other node.');
  });

  it("speaks of the group's maximum only for a drain that was asked for, and only at the maximum", () => {
    const keeping = (maxSize: number, records: ReturnType<typeof record>[]) =>
      planFor({
        objects: [
          node('n1'),
          pod('pinned', { node: 'n1', spec: { nodeSelector: { 'kubernetes.io/hostname': 'n1' } } }),
        ],
        groups: [group('general', { instances: ['n1'], maxSize })],
        flags: AT_ONCE,
        records,
      }).keeping('n1');
    const asked = [record('n1', { cause: 'manual', phase: 'queued' })];
    expect([keeping(1, []), keeping(2, asked), keeping(1, asked)]).toEqual([
      ['NoPlaceToMovePods'],
      ['NoPlaceToMovePods'],
      ['NoPlaceToMovePods', 'NoRoom'],
    ]);
  });

  it("does not blame the group's unready node where the drain waits for room anyway", () => {
    const { keeping } = planFor({
      objects: [usedNode('n1', '3'), node('n2', { ready: false, ...aged(30) })],
      groups: [group('general', { instances: ['n1', 'n2'], maxSize: 2 })],
      records: [record('n1', { cause: 'manual', phase: 'queued', createdAtMs: minutesFromNow(-40) })],
    });
    expect(keeping('n1')).toEqual(['NoPlaceToMovePods', 'NoRoom']);
  });
});

describe("a node that another's pod is to move to", () => {
  it('stays for that pod, and is not blamed for it', () => {
    const result = planFor({
      objects: [node('n1', POOL), choosy('n1', '100m'), usedNode('n2', '1', POOL), usedNode('busy', '2500m')],
      groups: [group('general', { instances: ['n1', 'n2', 'busy'] })],
      flags: AT_ONCE,
    });
    expect([result.drained, result.keeping('n2')]).toEqual([['n1'], ['TakesOtherPods']]);
  });

  it("stays although an operator has asked for it, while that pod's drain runs", () => {
    const result = planFor({
      objects: [node('n1', POOL), choosy('n1', '100m'), node('n2', POOL)],
      groups: [group('general', { instances: ['n1', 'n2'], maxSize: 2 })],
      records: [record('n1'), record('n2', { cause: 'manual', phase: 'queued' })],
    });
    expect([result.drained, result.keeping('n2')]).toEqual([[], ['TakesOtherPods']]);
  });
});

it('names the minimum alone where zone balance would keep the node as well', () => {
  const inB = ['b1', 'b2'].map((name) => ({ node: name, zone: ZONE_B }));
  const { keeping } = planFor({
    objects: [node('a1'), ...inB.map((each) => usedNode(each.node, '3', { zone: ZONE_B }))],
    groups: [group('general', { zones: [ZONE_A, ZONE_B], instances: ['a1', ...inB], minSize: 3 })],
    flags: AT_ONCE,
  });
  expect(keeping('a1')).toEqual(['MinSize']);
});

it('names the minimum alone where headroom would keep the node as well', () => {
  const { keeping } = planFor({
    objects: [usedNode('n1', '3500m'), node('n2')],
    groups: [group('general', { instances: ['n1', 'n2'], minSize: 2 })],
    flags: [...AT_ONCE, '--headroom=group=general,pods=1,cpu=2'],
  });
  expect(keeping('n2')).toEqual(['MinSize']);
});

it('names no drain at a maximum where none runs', () => {
  const { pod: verdictOn } = planFor({
    objects: [usedNode('n1', '4'), pod('web')],
    groups: [group('general', { instances: ['n1'], maxSize: 1 })],
  });
  expect(verdictOn('web').message).toMatch(/maximum of 1\.$/);
});

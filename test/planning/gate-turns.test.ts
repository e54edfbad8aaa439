import { describe, expect, it } from 'vitest';
import { EMPTY_MEMORY, type GroupMemory } from '../../lambda/model/memory.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { budget, node, pod, replicaSet } from '../support/objects.js';
import {
  aged,
  AT_ONCE,
  DRAIN_TAINT,
  group,
  minutesFromNow,
  planFor,
  record,
  timestamp,
  usedNode,
  type Situation,
} from '../support/planning.js';

const WEB = { labels: { app: 'web' } };
const UNREADY = { status: { conditions: [{ type: 'Ready', status: 'False' }] } };
const WAITING = { phase: 'waiting', giveUpAtMs: minutesFromNow(10) } as const;
const QUEUED = { cause: 'manual', phase: 'queued' } as const;
const RENEW = '--max-node-age=24h';
const WIDE = '--disruption-budget=10';
const YOUNG = aged(120);
const draining = (name: string) => node(name, { taints: [DRAIN_TAINT] });

/** The young node `home` is in no group, and has room for every pod. The group has the nodes named n1, n2 and so on. */
function planOf(objects: Situation['objects'], rest: Partial<Situation> = {}, remembered?: Partial<GroupMemory>) {
  const instances = objects.flat().flatMap(({ kind, metadata }) => (kind === 'Node' ? metadata.name : []));
  const general = { firstSeenAtMs: 0, desiredCapacity: instances.length, ...remembered };
  return planFor({
    objects: [node('home', { cpu: '32', ...YOUNG }), ...objects],
    groups: [group('general', { instances })],
    memory: { ...EMPTY_MEMORY, groups: { general } },
    flags: AT_ONCE,
    ...rest,
  });
}

describe('a workload with a replica that is still starting', () => {
  const web = [
    pod('web-0', { node: 'n1', ...WEB }),
    pod('web-1', { node: 'home', ...WEB, ...UNREADY, ...aged(1) }),
    replicaSet('web', 2),
  ];

  it('holds a new removal, but not one that has begun', () => {
    expect(planOf([node('n1'), web]).keeping('n1')).toEqual(['WorkloadRecovering']);
    expect(planOf([node('n1'), web], { records: [record('n1', QUEUED)] }).drained).toEqual(['n1']);
  });

  it('holds no removal while another drain is taking its pods, since the two then take turns', () => {
    const other = [draining('n2'), pod('web-2', { node: 'n2', ...WEB, deletedAt: timestamp(1) })];
    expect(planOf([node('n1'), web, other], { records: [record('n2')] }).drained).toEqual(['n1']);
  });

  it('holds no repair', () => {
    const silent = node('n1', {
      status: { conditions: [{ type: 'Ready', status: 'Unknown', lastTransitionTime: timestamp(-2) }] },
    });
    expect(planOf([silent, web]).plan.drains).toMatchObject([{ cause: 'repair' }]);
  });

  describe('and whose budget is spent', () => {
    const spent = budget('web', WEB.labels, 0);
    const noticesOf = (...objects: Situation['objects']) =>
      planOf([node('n1'), pod('first', { node: 'n1' }), replicaSet('first'), ...objects], {
        records: [record('n1', QUEUED)],
      }).notices;

    it('only puts off a requested drain, which is blocked where nothing is starting', () => {
      expect(noticesOf(web, spent)).toEqual([]);
      expect(noticesOf(web[0]!, pod('web-1', { node: 'home', ...WEB }), web[2]!, spent)).toEqual(['DrainBlocked']);
    });

    it('does not hide a lasting blocker', () => {
      const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
      expect(noticesOf(pod('web-0', { node: 'n1', annotations }), web.slice(1))).toEqual(['DrainBlocked']);
    });

    it('is unlike a pod with no workload, whose spent budget blocks the drain', () => {
      const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };
      expect(noticesOf(pod('bare', { node: 'n1', owner: null, annotations, ...WEB }), spent)).toEqual(['DrainBlocked']);
    });

    it('keeps a node from counting as unneeded', () => {
      expect(planOf([node('n1'), web, spent]).memory.unneededSinceMs).toEqual({});
    });
  });
});

describe('a budget that a running drain has spent', () => {
  const shared = [
    [draining('n2'), pod('other', { node: 'n2', ...WEB })],
    [node('n1'), pod('own', { node: 'n1', cpu: '3', ...WEB })],
    budget('web', WEB.labels, 1),
  ];
  const besides = (fields: Partial<DeletionRecord>) => ({
    records: [record('n2'), record('n1', fields)],
    flags: [WIDE],
  });

  it("lets a roll launch the next node's replacement", () => {
    expect(planOf(shared, { records: [record('n2')], flags: [RENEW, WIDE] }).replaced).toEqual(['n1']);
  });

  it.each([{ cause: 'max-age', ...WAITING } as const, QUEUED])('lets no drain start for $cause', (fields) => {
    expect(planOf(shared, besides(fields)).keeping('n1')).toEqual(['NotEnoughPdb']);
  });

  it('holds a repair whose pod is still taken for Ready', () => {
    const conditions = [{ type: 'Ready', status: 'Unknown', lastTransitionTime: timestamp(-2) }];
    const objects = shared.with(1, [node('n1', { status: { conditions } }), pod('own', { node: 'n1', ...WEB })]);
    expect(planOf(objects, { records: [record('n2')] }).keeping('n1')).toEqual(['NotEnoughPdb']);
  });

  it('lets no swap launch', () => {
    const groups = [group('general', { instances: ['n1', 'n2'], price: 1 }), group('cheap', { price: 0.1 })];
    const situation = { objects: shared, groups, records: [record('n2', { cause: 'spot-interruption' })] };
    expect(
      planFor({
        ...situation,
        objects: [...shared, node('tiny', { cpu: '1' })],
        flags: [...AT_ONCE, '--consolidation=replace'],
      }).replaced,
    ).toEqual([]);
  });

  it('counts each of its pods', () => {
    const objects = [...shared.slice(0, 2), pod('another', { node: 'n2', ...WEB }), budget('web', WEB.labels, 2)];
    expect(planOf(objects, besides(QUEUED)).keeping('n1')).toEqual(['NotEnoughPdb']);
  });
});

describe('the default budget of a roll', () => {
  const old = usedNode('n1', '3');

  it('is not spent by a removal, nor by a swap that waits', () => {
    const flags = [RENEW];
    expect(planOf([old, draining('n2')], { records: [record('n2')], flags }).replaced).toEqual(['n1']);
    const slow = {
      flags: [...flags, '--scale-down-delay-after-failure=1h'],
      records: [record('n2', { cause: 'cheaper', ...WAITING })],
    };
    expect(planOf([old, usedNode('n2', '3')], slow, { scaledUpAtMs: minutesFromNow(-1) }).replaced).toEqual(['n1']);
  });

  it('is spent by another roll, which it names', () => {
    const { node: verdictOn } = planOf([old, draining('n2')], {
      records: [record('n2', { cause: 'drift' })],
      flags: [RENEW],
    });
    expect(verdictOn('n1').holds).toMatchObject([
      { message: expect.stringMatching(/at once, and n2 is being removed\.$/) },
    ]);
    expect(planOf([old], { flags: [RENEW, '--disruption-budget=0'] }).node('n1').holds[0]?.message).toMatch(
      /at once\.$/,
    );
  });
});

describe('the place that is kept for a node which waits for its replacement', () => {
  it('is given up when its drain starts', () => {
    const records = [record('n1', { cause: 'max-age', ...WAITING })];
    const result = planOf([usedNode('n1', '3'), usedNode('n2', '3')], {
      records,
      flags: [RENEW, '--disruption-budget=2'],
    });
    expect([result.drained, result.replaced]).toEqual([['n1'], ['n2']]);
  });

  it('does not hold the removal of an empty node', () => {
    const objects = [usedNode('n1', '3'), pod('job', { node: 'n1', owner: null }), node('n2', YOUNG)];
    const records = [record('n1', { cause: 'max-age', ...WAITING })];
    expect(planOf(objects, { records, flags: [...AT_ONCE, '--disruption-budget=1'] }).drained).toEqual(['n2']);
  });
});

describe('a drain that evicts without room', () => {
  const records = [record('n1', { ...QUEUED, consent: { disrupts: true } }), record('n2', { cause: 'manual' })];
  const job = pod('job', { node: 'n2', owner: 'Job/job' });

  it.each([
    ['has pods to evict', [pod('other', { node: 'n2' }), job], []],
    ['is about to terminate', [], []],
    ['only waits for a Job', [job], ['n1']],
  ])('waits for another that %s, or not', (_, onOther, drained) => {
    expect(planOf([usedNode('n1', '1'), draining('n2'), onOther], { records, flags: [WIDE] }).drained).toEqual(drained);
  });
});

describe('a rest', () => {
  const streak = { atMs: minutesFromNow(-1), count: 1 };

  it('after headroom was lost holds only Ready nodes with pods to move', () => {
    const pressed = { status: { conditions: ['Ready', 'DiskPressure'].map((type) => ({ type, status: 'True' })) } };
    const result = planOf(
      [usedNode('n1', '1'), node('n2'), usedNode('n3', '1', pressed)],
      {},
      { headroomLoss: streak },
    );
    expect([result.keeping('n1'), result.drained]).toEqual([['HeadroomLost'], ['n2', 'n3']]);
  });

  it('after a swap was undone holds neither a roll nor a swap that has its node already', () => {
    const objects = [usedNode('n1', '3')];
    expect(planOf(objects, { flags: [RENEW] }, { swapLoss: streak }).replaced).toEqual(['n1']);
    const records = [record('n1', { cause: 'cheaper', ...WAITING })];
    expect(planOf(objects, { records }, { swapLoss: streak }).drained).toEqual(['n1']);
  });

  describe('of a swap that waits', () => {
    const swap = record('n1', { cause: 'cheaper', ...WAITING });
    const grown = { scaledUpAtMs: minutesFromNow(-1), replacedAtMs: minutesFromNow(-1) };

    it('does not follow its own launch, as that of any other node does', () => {
      const result = planOf([usedNode('n1', '3'), node('n2')], { records: [swap] }, grown);
      expect([result.drained, result.keeping('n2')]).toEqual([['n1'], ['Cooldown']]);
    });

    it('follows another scale-up', () => {
      const remembered = { ...grown, replacedAtMs: minutesFromNow(-2) };
      expect(planOf([usedNode('n1', '3')], { records: [swap] }, remembered).keeping('n1')).toEqual(['Cooldown']);
    });

    it.each([
      ['cheaper', []],
      ['unneeded', ['Cooldown']],
    ] as const)('follows a removal for %s, or not', (cause, reasons) => {
      const records = [swap, record('gone', { cause, phase: 'done' })];
      const flags = ['--scale-down-delay-after-delete=5m'];
      expect(planOf([usedNode('n1', '3')], { records, flags }).keeping('n1')).toEqual(reasons);
    });
  });
});

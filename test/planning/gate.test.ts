import { describe, expect, it } from 'vitest';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { node, pod } from '../support/objects.js';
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
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

const WINDOW = '--no-disruption-window=cron=0 11 * * *,duration=2h';
const PAUSE = { scope: 'scale-down', sinceMs: 0, reason: '' } as const;
const OPT_OUT = { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' } };
const FAILED = { reason: 'EvictionRefused', message: '', isFailure: true };

interface Obstacle extends Partial<Situation> {
  victim?: object;
  options?: GroupOptions;
  fields?: Partial<DeletionRecord>;
}

/** The requests, each with the record that it leaves. */
const REQUESTS = {
  manual: { cause: 'manual', consent: {} },
  disrupt: { cause: 'manual', consent: { disrupts: true } },
  distant: { cause: 'maintenance', reclaimAtMs: minutesFromNow(1000) },
  approved: { cause: 'maintenance', reclaimAtMs: minutesFromNow(1000), consent: {} },
  pressing: { cause: 'maintenance', reclaimAtMs: minutesFromNow(40) },
  due: { cause: 'maintenance', reclaimAtMs: minutesFromNow(5) },
} satisfies Record<string, Partial<DeletionRecord>>;

/** n1 has room for the pod of n2, whose drain is queued. */
function planRequest(request: Partial<DeletionRecord>, obstacle: Obstacle) {
  const { victim, options, fields, objects = [], records = [], ...rest } = obstacle;
  return planFor({
    objects: [usedNode('n1', '2500m'), usedNode('n2', '1', victim), ...objects],
    groups: [group('general', { instances: ['n1', 'n2'], ...options })],
    records: [record('n2', { phase: 'queued', ...request, ...fields }), ...records],
    ...rest,
  });
}

const heldBy = (obstacle: Obstacle) =>
  Object.entries(REQUESTS)
    .filter(([, request]) => !planRequest(request, obstacle).plan.drains.some(({ cause }) => cause === request.cause))
    .map(([name]) => name);

describe('a requested drain', () => {
  const UNHURRIED = ['manual', 'disrupt', 'distant', 'approved'];
  const otherDrain = {
    objects: [node('n3', { taints: [DRAIN_TAINT] })],
    options: { instances: ['n1', 'n2', 'n3'] },
    records: [record('n3')],
  };
  const fillsN1 = pod('filler', { node: 'n1', cpu: '1' });

  it.each<[string, Obstacle, string[]]>([
    ['nothing', {}, []],
    ['scale-down being off', { flags: ['--scale-down-enabled=false'] }, []],
    ["the group's minimum", { options: { minSize: 2 } }, []],
    ['a budget of zero', { flags: ['--disruption-budget=0'] }, []],
    ['a pause', { pause: PAUSE }, ['manual', 'disrupt']],
    ['a window', { flags: [WINDOW] }, ['distant', 'approved']],
    ["the node's opt-out", { victim: OPT_OUT }, ['distant']],
    ['a node that is set aside', { victim: { cpu: 'plenty' } }, ['manual', 'distant', 'approved']],
    ['a pod that blocks', { objects: [pod('bare', { node: 'n2', owner: null })] }, UNHURRIED],
    ['a spent disruption budget', { ...otherDrain, flags: ['--disruption-budget=1'] }, UNHURRIED],
    ['parallelism', { ...otherDrain, flags: ['--max-scale-down-parallelism=1'] }, UNHURRIED],
    ['a group that cannot be read', { options: { readError: 'Throttled' } }, UNHURRIED],
    [
      'a failed drain',
      { fields: { setback: { cancellation: FAILED, closedAtMs: minutesFromNow(-1), failures: 1 } } },
      UNHURRIED,
    ],
    ['nodes being bought', { objects: [pod('pending', { cpu: '3500m' })] }, UNHURRIED],
    ['a lack of room', { objects: [fillsN1], options: { maxSize: 2 } }, ['manual', 'distant', 'approved']],
    [
      'a lack of room, with a new node that is not ready',
      {
        objects: [fillsN1, node('n3', { ready: false, ...aged(30) })],
        options: { instances: ['n1', 'n2', 'n3'], maxSize: 3 },
        fields: { createdAtMs: minutesFromNow(-40) },
      },
      [...UNHURRIED, 'pressing'],
    ],
    [
      'a lack of room, with a node that was unready before it was asked for',
      {
        objects: [fillsN1, node('n3', { ready: false, ...aged(30) })],
        options: { instances: ['n1', 'n2', 'n3'], maxSize: 3 },
      },
      ['manual', 'distant', 'approved'],
    ],
    [
      'a new node that is not ready, where its pods have room',
      {
        objects: [node('n3', { ready: false, ...aged(30) })],
        options: { instances: ['n1', 'n2', 'n3'] },
        fields: { createdAtMs: minutesFromNow(-40) },
      },
      [],
    ],
    [
      'a lack of room, with a new node that is ready',
      {
        objects: [fillsN1, usedNode('n3', '4', aged(30))],
        options: { instances: ['n1', 'n2', 'n3'], maxSize: 3 },
        fields: { createdAtMs: minutesFromNow(-40) },
      },
      ['manual', 'distant', 'approved'],
    ],
  ])('is held by %s, or not', (_, obstacle, held) => {
    expect(heldBy(obstacle)).toEqual(held);
  });

  it('of a dead node waits for no turn if an operator asked for it, but for a pause', () => {
    const dead = { ...otherDrain, victim: { ready: false }, flags: ['--disruption-budget=1'] };
    expect(heldBy(dead)).toEqual(['distant']);
    expect(heldBy({ ...dead, pause: PAUSE })).toEqual(UNHURRIED);
    expect(planRequest({ cause: 'manual' }, dead).drained).toEqual(['n2']);
  });

  it('of a dead node that has opted out waits for maintenance to be near', () => {
    expect(heldBy({ victim: { ready: false, ...OPT_OUT } })).toEqual(['distant']);
  });

  it('says that no node can be added only where its pods lack room', () => {
    const options = { maxSize: 2 };
    expect(planRequest(REQUESTS.manual, { options, objects: [fillsN1] }).keeping('n2')).toEqual([
      'NoPlaceToMovePods',
      'NoRoom',
    ]);
    expect(planRequest(REQUESTS.manual, { options, pause: PAUSE }).keeping('n2')).toEqual(['Paused']);
  });

  it.each([
    [[], []],
    [[fillsN1], ['NoPlaceToMovePods', 'NoRoom']],
  ])('that has started says the same (%#)', (objects, reasons) => {
    const obstacle = { options: { maxSize: 2 }, objects, fields: { phase: 'draining' as const } };
    expect(planRequest(REQUESTS.manual, obstacle).keeping('n2')).toEqual(reasons);
  });

  it('that has started names the Job that it waits for, and no other blocker', () => {
    const objects = [pod('job', { node: 'n2', owner: 'Job/job' }), pod('bare', { node: 'n2', owner: null })];
    const { node: verdictOn } = planRequest(REQUESTS.manual, { objects, fields: { phase: 'draining' } });
    expect(verdictOn('n2').blockers.map((blocker) => blocker.pod)).toEqual(['default/job']);
  });
});

describe('the removal of an unneeded node', () => {
  const planWith = ({ victim, options, objects = [], flags = [], ...rest }: Obstacle) =>
    planFor({
      objects: [usedNode('n1', '2500m'), usedNode('n2', '1', victim), ...objects],
      groups: [group('general', { instances: ['n1', 'n2'], ...options })],
      flags: [...AT_ONCE, ...flags],
      ...rest,
    });
  const closed = (fields: Partial<DeletionRecord>) =>
    record('gone', { phase: 'cancelled', closedAtMs: minutesFromNow(-1), ...fields });
  const restarted = (podUid: string) =>
    record('n2', {
      phase: 'cancelled',
      restarts: [{ namespace: 'default', deployment: 'web', podUid, startedAtMs: 0, generation: 1 }],
    });
  const surplus = { hasCapacityRebalancing: true, instances: ['n1', 'n2', 'n3'], desiredCapacity: 2 };
  const n3 = usedNode('n3', '4');
  const AFTER_DELETE = '--scale-down-delay-after-delete=5m';

  it.each<[string, Obstacle, string[]]>([
    [
      'a young node that may replace an instance at risk',
      { victim: aged(2), options: surplus, objects: [n3] },
      ['GroupRolling'],
    ],
    ['an old node in such a group', { options: surplus, objects: [n3] }, []],
    ['a young node where there is no surplus', { victim: aged(2), options: { hasCapacityRebalancing: true } }, []],
    [
      'a young node without Capacity Rebalancing',
      { victim: aged(2), options: { ...surplus, hasCapacityRebalancing: false }, objects: [n3] },
      [],
    ],
    [
      'an instance that is not in service',
      { options: { instances: ['n1', { node: 'n2', lifecycleState: 'Pending' }] } },
      ['NotInService'],
    ],
    ['a Ready node while unready ones are not removed', { flags: ['--scale-down-unready-enabled=false'] }, []],
    [
      'a node whose last drain is being undone',
      { records: [record('n2', { phase: 'cancelling', cancellation: FAILED })] },
      ['Restoring'],
    ],
    ['a node whose pod a cancelled drain has restarted', { records: [restarted('default/on-n2')] }, ['Restoring']],
    ['a node whose restarted pod has gone', { records: [restarted('gone')] }, []],
    ['a node after a failed drain', { records: [closed({ cancellation: FAILED })] }, ['Cooldown']],
    ['a node after a cancelled drain', { records: [closed({ cancellation: { ...FAILED, isFailure: false } })] }, []],
    ['a node after a removal', { records: [closed({ phase: 'done' })], flags: [AFTER_DELETE] }, ['Cooldown']],
    [
      'a node after a swap',
      { records: [closed({ phase: 'done', cause: 'cheaper' })], flags: [AFTER_DELETE] },
      ['Cooldown'],
    ],
    ['a node after a failure in another group', { records: [closed({ group: 'other', cancellation: FAILED })] }, []],
    [
      'the same, where rests are not local',
      { records: [closed({ group: 'other', cancellation: FAILED })], flags: ['--scale-down-delay-type-local=false'] },
      ['Cooldown'],
    ],
  ])('%s', (_, obstacle, reasons) => {
    const { keeping, drained } = planWith(obstacle);
    expect([keeping('n2'), drained]).toEqual([reasons, reasons.length === 0 ? ['n2'] : []]);
  });
});

describe('a repair', () => {
  const otherDrain = { objects: [node('n3', { taints: [DRAIN_TAINT] })], records: [record('n3')] };
  const kept = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };

  it.each<[string, Obstacle, string[]]>([
    ['a window', { flags: [WINDOW] }, []],
    ['parallelism', { ...otherDrain, flags: ['--max-scale-down-parallelism=1'] }, []],
    ['the disruption budget', { ...otherDrain, flags: ['--disruption-budget=1'] }, []],
    ['a pause', { pause: PAUSE }, ['Paused']],
    ['a rollout', { options: { rollout: 'an instance refresh' } }, ['GroupRolling']],
    [
      'a pod that asks to stay, although Kubernetes has begun to delete it',
      { objects: [pod('kept', { node: 'n2', annotations: kept, deletedAt: timestamp(-10) })] },
      ['NotSafeToEvictAnnotation'],
    ],
  ])('is held by %s, or not', (_, { objects = [], options, ...rest }, reasons) => {
    const { keeping, drained } = planFor({
      objects: [usedNode('n1', '3'), node('n2', { ready: false }), ...objects],
      groups: [group('general', { instances: ['n1', 'n2', ...(rest.records ? ['n3'] : [])], ...options })],
      ...rest,
    });
    expect([keeping('n2'), drained]).toEqual([reasons, reasons.length === 0 ? ['n2'] : []]);
  });
});

it.each(['n1', 'n2', 'n3'])('merges no nodes of which one, %s, is held', (held) => {
  const names = ['n1', 'n2', 'n3'];
  const { replaced } = planFor({
    objects: names.map((name) => usedNode(name, '2100m')),
    groups: [group('small', { price: 0.2, instances: names }), group('medium', { cores: 8, price: 0.4 })],
    flags: [
      ...AT_ONCE,
      '--consolidation=replace',
      '--scale-down-utilization-threshold=0.6',
      '--scale-down-delay-after-failure=0s',
    ],
    records: [
      record(held, {
        group: 'small',
        phase: 'cancelled',
        closedAtMs: minutesFromNow(-1),
        cancellation: FAILED,
        failures: 1,
      }),
    ],
  });
  expect(replaced).not.toContain(held);
});

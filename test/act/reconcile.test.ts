import { describe, expect, it } from 'vitest';
import { requestCancel } from '../../lambda/drain/requests.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { HARD_TAINT } from '../../sim/cluster/facts.js';
import { withMetadata } from '../../sim/cluster/objects.js';
import { damageItem } from '../../sim/damaged-items.js';
import { requestDrain } from '../../sim/operator.js';
import type { World } from '../../sim/world.js';
import { drainWorld, isOpen, isTainted, operate } from '../scenarios/support.js';
import { afterPlanning, byIteration, justBefore } from './support.js';

const storedRecords = async (world: World) =>
  (await world.table.query('record')).map(({ body }) => JSON.parse(body) as DeletionRecord);

async function loseRecord(world: World) {
  const [{ pk, sk, version }] = (await world.table.query('record')) as any;
  await world.table.delete(pk, sk, version);
}

/** Passes the time without iterations, and then has one. */
async function skip(world: World, durationMs: number) {
  world.autoscaler.triggers.isEnabled = false;
  await world.run(durationMs - 2 * MINUTE_MS);
  world.autoscaler.triggers.isEnabled = true;
  await world.run(2 * MINUTE_MS);
}

async function tainted(settings = {}) {
  const world = drainWorld([{ name: 'web' }], { settings: { scaleDownUnneededTimeMs: 0, ...settings } });
  await world.runUntil(() => world.records.ofNode('general-2')?.waitingFor);
  world.autoscaler.deploy({ scaleDownUnneededTimeMs: 30 * DAY_MS });
  return world;
}

const cancel = (world: World) => operate(world, (context) => requestCancel(context, 'general-2'));

function remakeNode(world: World) {
  const node = world.node('general-2')!;
  world.cluster.store.nodes.remove(node);
  return world.cluster.store.nodes.put(node);
}

describe('a closed record', () => {
  it.each([
    [{}, 15 * MINUTE_MS],
    [{ scaleDownDelayAfterDeleteMs: HOUR_MS }, HOUR_MS],
    [{ scaleDownDelayAfterFailureMs: HOUR_MS }, HOUR_MS],
  ])('of a removal outlasts the cooldowns of %j, and is then deleted', async (settings, keptMs) => {
    const world = await tainted(settings);
    await world.runUntil(() => world.records.ofNode('general-2')?.phase === 'done');
    await skip(world, keptMs - MINUTE_MS);
    expect(await storedRecords(world)).toHaveLength(1);
    await world.run(3 * MINUTE_MS);
    expect(await storedRecords(world)).toEqual([]);
  });

  it('of a cancelled drain is kept for a day, and costs no call to the cluster or to Step Functions', async () => {
    const world = await tainted();
    await cancel(world);
    const calls = world.watchCalls();
    await skip(world, DAY_MS - MINUTE_MS);
    expect(await storedRecords(world)).toHaveLength(1);
    expect(calls.filter((call) => byIteration('get nodes')(call) || call.service === 'states')).toEqual([]);
    await world.run(3 * MINUTE_MS);
    expect(await storedRecords(world)).toEqual([]);
  });

  it('with a blocker that its drain found lasts as long as its instance', async () => {
    const world = await tainted();
    await cancel(world);
    const id = world.instanceId('general-2');
    await operate(world, ({ store }) =>
      store.records.update(id, (record) => ({
        ...record!,
        cancellation: { ...record!.cancellation!, hasPodReturned: true },
      })),
    );
    await skip(world, 2 * DAY_MS);
    expect(await storedRecords(world)).toHaveLength(1);
    world.account.expireInstance(id);
    await world.run(10 * MINUTE_MS);
    expect(await storedRecords(world)).toEqual([]);
  });

  async function withClosedRecord(fieldsFor: (nowMs: number) => Partial<DeletionRecord>) {
    const world = await tainted();
    await cancel(world);
    const id = world.instanceId('general-2');
    const stored = (await world.table.get('record', id))!;
    const body = JSON.stringify({ ...JSON.parse(stored.body), phase: 'done', ...fieldsFor(world.clock.nowMs()) });
    await world.table.put({ ...stored, body }, { kind: 'version', version: stored.version });
    return world;
  }

  it('of a removal is not kept for a day by an instance that lingers', async () => {
    const world = await withClosedRecord(() => ({}));
    await world.run(17 * MINUTE_MS);
    expect(await storedRecords(world)).toEqual([]);
  });

  const restarts = (startedAtMs: number) => [
    { namespace: 'default', deployment: 'web', podUid: 'gone', startedAtMs, generation: 1 },
  ];

  it('keeps its restart until that has had its time, and then looks at the Deployment once', async () => {
    const world = await withClosedRecord((nowMs) => ({ restarts: restarts(nowMs + 10 * MINUTE_MS) }));
    const calls = world.watchCalls();
    await world.run(20 * MINUTE_MS);
    expect(await storedRecords(world)).toMatchObject([{ restarts: [{ deployment: 'web' }] }]);
    await world.run(10 * MINUTE_MS);
    expect([calls.filter(byIteration('get deployments')).length, await storedRecords(world)]).toEqual([1, []]);
  });

  it("of another cluster goes without a look at this one's Deployment", async () => {
    const world = await withClosedRecord(() => ({ restarts: restarts(0), clusterUid: 'former' }));
    const calls = world.watchCalls();
    await world.run(17 * MINUTE_MS);
    expect([calls.filter(byIteration('get deployments')), await storedRecords(world)]).toEqual([[], []]);
  });

  it('of a cancelled drain goes soon after its instance', async () => {
    const world = await tainted();
    await cancel(world);
    world.account.expireInstance(world.instanceId('general-2'));
    await world.run(20 * MINUTE_MS);
    expect(await storedRecords(world)).toEqual([]);
  });
});

describe('a node is restored by the next iteration', () => {
  const stopSteps = ({ autoscaler: { stepFunctions } }: World) => {
    for (const execution of stepFunctions.running()) stepFunctions.stop(execution, 'ABORTED');
  };

  it('when its canceller failed to', async () => {
    const world = await tainted();
    stopSteps(world);
    world.faults.once('patch nodes', 'server-error');
    await expect(cancel(world)).rejects.toThrow('503');
    world.faults.repeat('StartExecution', 'server-error');
    await world.run(70 * SECOND_MS);
    expect([isOpen(world, 'general-2'), world.records.ofNode('general-2')?.phase]).toEqual([true, 'cancelled']);
  });

  it("before anyone else's taint on it is adopted", async () => {
    const world = await tainted();
    stopSteps(world);
    world.faults.once(
      ({ subject, input }) => subject.startsWith('record/') && /"phase":"cancelled"/.test((input as any).body),
      'server-error',
    );
    await expect(cancel(world)).rejects.toThrow();
    await world.run(5 * SECOND_MS);
    world.people.abandonDrain('general-2');
    await afterPlanning(world, () => undefined);
    expect(await storedRecords(world)).toMatchObject([{ cause: 'unneeded', phase: 'cancelled' }]);
  });

  it('when its taint landed after the cancellation', async () => {
    const world = drainWorld([]);
    await justBefore(
      world,
      ({ run, operation }) => run.kind === 'drain' && operation === 'patch nodes',
      async () => {
        stopSteps(world);
        await cancel(world);
      },
    );
    expect(isTainted(world, 'general-2')).toBe(true);
    await world.run(70 * SECOND_MS);
    expect(isOpen(world, 'general-2')).toBe(true);
  });

  async function withStrayMarks() {
    const world = await tainted();
    stopSteps(world);
    await loseRecord(world);
    world.people.untaint('general-2', HARD_TAINT);
    return world;
  }

  it('when its record is lost, and someone has removed the taint', async () => {
    const world = await withStrayMarks();
    await world.run(70 * SECOND_MS);
    expect(isOpen(world, 'general-2')).toBe(true);
  });

  it('unless it has been tainted again since it was read', async () => {
    const world = await withStrayMarks();
    await afterPlanning(world, () => world.people.abandonDrain('general-2'));
    expect([isTainted(world, 'general-2'), world.node('general-2')?.spec.unschedulable]).toEqual([true, true]);
  });

  it("unless it is in no group of Ebbtide's", async () => {
    const world = await withStrayMarks();
    world.addGroup({ name: 'other', desiredCapacity: 1, minSize: 1 });
    world.account.updateGroup('general', { tags: {} });
    await world.run(3 * MINUTE_MS);
    expect(world.node('general-2')?.spec.unschedulable).toBe(true);
  });

  it('unless it has a record, whose drain decides', async () => {
    const world = await tainted();
    stopSteps(world);
    world.faults.repeat('StartExecution', 'server-error');
    world.people.untaint('general-2', HARD_TAINT);
    await world.run(70 * SECOND_MS);
    expect(world.node('general-2')?.spec.unschedulable).toBe(true);
  });
});

describe('an open record', () => {
  it('whose steps are on time costs no call to Step Functions', async () => {
    const world = drainWorld([{ name: 'slow', graceSeconds: 600, shutdownSeconds: Infinity }]);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    const calls = world.watchCalls();
    await world.run(5 * MINUTE_MS);
    expect(calls.filter(({ service }) => service === 'states')).toEqual([]);
  });

  it('of another cluster is deleted', async () => {
    const world = await tainted();
    const id = world.instanceId('general-2');
    await operate(world, ({ store }) => store.records.update(id, (record) => ({ ...record!, clusterUid: 'former' })));
    await afterPlanning(world, () => undefined);
    expect((await storedRecords(world)).filter(({ clusterUid }) => clusterUid === 'former')).toEqual([]);
  });
});

describe('a queued drain', () => {
  /** The group is at its maximum, so the drain waits for room. */
  async function queued(cause: 'manual' | 'maintenance') {
    const world = drainWorld([{ name: 'web', cpu: 3 }], {
      groups: [{ name: 'general', desiredCapacity: 2, maxSize: 2 }],
    });
    await world.run(10 * SECOND_MS);
    if (cause === 'manual') await operate(world, (context) => requestDrain(context, 'general-2'));
    else world.account.scheduleMaintenance(world.instanceId('general-2'), 7 * DAY_MS);
    await world.run(MINUTE_MS);
    return world;
  }

  it.each<[string, (world: World) => unknown]>([
    ['its Node is made again', remakeNode],
    ['its Node is deleted', (world) => world.cluster.store.nodes.remove(world.node('general-2')!)],
    ['its instance leaves', (world) => (world.machines.instanceNamed('general-2').lifecycleState = 'Terminating')],
    ['its instance is gone', (world) => world.account.group('general').instances.pop()],
  ])('of an operator is cancelled when %s', async (_, change) => {
    const world = await queued('manual');
    change(world);
    await world.run(MINUTE_MS);
    expect(await storedRecords(world)).toMatchObject([{ phase: 'cancelled', cancellation: { reason: 'NodeGone' } }]);
  });

  it.each<[string, Partial<DeletionRecord>]>([
    ['has become an interruption', { cause: 'spot-interruption', phase: 'draining' }],
    ['has been asked for again', { removalId: 'again' }],
  ])('is not cancelled for its lost Node once it %s', async (_, changes) => {
    const world = await queued('manual');
    const id = world.instanceId('general-2');
    remakeNode(world);
    await afterPlanning(world, () =>
      operate(world, ({ store }) => store.records.update(id, (record) => ({ ...record!, ...changes }))),
    );
    expect(await storedRecords(world)).toMatchObject([{ phase: 'queued', ...changes }]);
  });

  it('keeps its cause when someone else taints its node', async () => {
    const world = await queued('manual');
    world.people.abandonDrain('general-2');
    await afterPlanning(world, () => undefined);
    expect(world.records.ofNode('general-2')).toMatchObject({ cause: 'manual', phase: 'draining' });
  });

  it('for distant maintenance becomes a repair when its node dies', async () => {
    const world = await queued('maintenance');
    world.machines.killKubelet(world.machines.instanceNamed('general-2'));
    await world.runUntil(() => world.records.ofNode('general-2')?.phase === 'draining');
    expect(world.records.ofNode('general-2')?.cause).toBe('repair');
  });

  it('for maintenance waits while its instance has no Node, and then follows the new one', async () => {
    const world = await queued('maintenance');
    const node = world.node('general-2')!;
    world.cluster.store.nodes.remove(node);
    await world.run(MINUTE_MS);
    expect(await storedRecords(world)).toMatchObject([{ phase: 'queued', node: { uid: node.metadata.uid } }]);

    const { metadata } = world.cluster.store.nodes.put(withMetadata(node, { name: 'again' }));
    await world.run(MINUTE_MS);
    expect(await storedRecords(world)).toMatchObject([{ node: { name: 'again', uid: metadata.uid } }]);
    expect(world.lines('iteration-failed')).toEqual([]);
  });

  it('for maintenance is not written again while its instance is out of service', async () => {
    const world = await queued('maintenance');
    world.machines.instanceNamed('general-2').lifecycleState = 'Terminating';
    const calls = world.watchCalls();
    await world.run(2 * MINUTE_MS);
    expect(calls.filter(byIteration('PutItem', 'record/'))).toEqual([]);
  });

  it('for maintenance is closed once its instance is gone', async () => {
    const world = await queued('maintenance');
    world.account.expireInstance(world.instanceId('general-2'));
    await skip(world, 10 * MINUTE_MS);
    expect(await storedRecords(world)).toMatchObject([{ phase: 'cancelled' }]);
  });
});

it('leaves alone a protection that a newer release wrote', async () => {
  const world = drainWorld([]);
  const item = await damageItem(world.table, 'protection/general', { schemaVersion: 2, version: 'newer' });
  await world.run(2 * MINUTE_MS);
  expect([await world.table.get(item.pk, item.sk), world.lines('action-failed')]).toEqual([item, []]);
});

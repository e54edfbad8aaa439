import { describe, expect, it } from 'vitest';
import { asCancelling, restore } from '../../lambda/drain/restore.js';
import { MAINTENANCE_OVER } from '../../lambda/model/record.js';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { HARD_TAINT } from '../../sim/cluster/facts.js';
import { World } from '../../sim/world.js';
import { isTainted, operate } from './support.js';

/** The group is full and cannot grow, so a drain for distant maintenance stays queued. */
async function fullPool() {
  const world = new World({
    groups: [{ name: 'pool', desiredCapacity: 1, maxSize: 1 }],
    workloads: [{ name: 'web', cpu: 3, on: ['pool-1'] }],
  });
  await world.run(90 * SECOND_MS);
  const { triggers } = world.autoscaler;
  const announce = async (inMs: number) => {
    const maintenance = world.account.scheduleMaintenance(world.instanceId('pool-1'), inMs);
    await world.run(10 * SECOND_MS);
    const notice = triggers.accountEvents.findLast((event) => event['detail-type'] === 'AWS Health Event');
    return { maintenance, redeliver: () => triggers.deliver(notice, MINUTE_MS) };
  };
  const deadlines = () => world.records.all().flatMap((each) => (each.phase === 'queued' ? each.reclaimAtMs : []));
  return { world, triggers, announce, deadlines };
}

describe('a notice of maintenance that comes after a later one', () => {
  it('does not bring back the older time', async () => {
    const { world, announce, deadlines } = await fullPool();
    const { maintenance, redeliver } = await announce(2 * DAY_MS);
    maintenance.reschedule(14 * DAY_MS);
    await world.run(10 * SECOND_MS);
    const putOff = deadlines();
    redeliver();
    await world.run(5 * MINUTE_MS);
    expect(putOff[0]).toBeGreaterThan(world.clock.nowMs() + 13 * DAY_MS);
    expect(deadlines()).toEqual(putOff);
  });

  it('does not bring back a closed event', async () => {
    const { world, announce, deadlines } = await fullPool();
    const { maintenance, redeliver } = await announce(2 * DAY_MS);
    expect(deadlines()).toHaveLength(1);
    maintenance.close();
    redeliver();
    await world.run(5 * MINUTE_MS);
    expect(deadlines()).toEqual([]);
  });

  it('starts nothing when only the closing had arrived', async () => {
    const { world, triggers, announce } = await fullPool();
    triggers.isEnabled = false;
    const { maintenance, redeliver } = await announce(2 * DAY_MS);
    triggers.isEnabled = true;
    maintenance.close();
    redeliver();
    await world.run(5 * MINUTE_MS);
    expect(world.records.all()).toEqual([]);
  });

  it('is not recorded when the closing overtakes it while it reads', async () => {
    const { world, announce } = await fullPool();
    const held = world.faults.hold('DescribeAutoScalingInstances');
    const { maintenance } = await announce(2 * DAY_MS);
    maintenance.close();
    await world.run(2 * SECOND_MS);
    expect(held.isHeld).toBe(true);
    held.release();
    await world.run(MINUTE_MS);
    expect(world.records.all()).toEqual([]);
  });
});

it('the order of an event is forgotten at the first notice a day later', async () => {
  const { world, triggers, announce } = await fullPool();
  await announce(14 * DAY_MS);
  const [first] = await world.table.query('health');
  triggers.isEnabled = false;
  await world.run(DAY_MS);
  triggers.isEnabled = true;
  await announce(14 * DAY_MS);
  const kept = await world.table.query('health');
  expect([first!.sk, kept.length]).toEqual([expect.stringContaining('arn:aws:health'), 1]);
  expect(kept[0]!.sk).not.toBe(first!.sk);
});

it('queues a notice that came while the drain for a closed one was being undone, although its time has passed', async () => {
  const { world, announce } = await fullPool();
  await announce(2 * DAY_MS);
  const id = world.instanceId('pool-1');
  const cancellation = { reason: MAINTENANCE_OVER, message: '', isFailure: false };
  const healthEvents = { later: world.clock.nowMs() - MINUTE_MS };
  await operate(world, async (context) => {
    const cancelling = await context.store.records.update(id, (record) => ({
      ...record!,
      phase: 'cancelling',
      cancellation,
      healthEvents,
    }));
    await restore(context, cancelling!);
  });
  expect(world.records.ofInstance(id)).toMatchObject({ phase: 'queued', healthEvents });
});

it("finishes a cancellation on a node that also bears someone else's abandoned taint", async () => {
  const { world, announce } = await fullPool();
  await announce(2 * DAY_MS);
  world.account.instance(world.instanceId('pool-1'))!.deadlines.clear();
  const cancellation = { reason: MAINTENANCE_OVER, message: '', isFailure: false };
  await operate(world, ({ store }) =>
    store.records.update(world.instanceId('pool-1'), (record) => asCancelling(record!, cancellation)),
  );
  world.people.taint('pool-1', { key: HARD_TAINT, value: '1', effect: 'NoSchedule' });
  await world.run(10 * MINUTE_MS);
  expect([world.records.open(), isTainted(world, 'pool-1')]).toEqual([[], false]);
});

import { describe, expect, it } from 'vitest';
import { HOUR_MS } from '../../lambda/model/time.js';
import { accountWith } from './support.js';

describe('one Health event', () => {
  function announced() {
    const world = accountWith({ desiredCapacity: 3 });
    const before = world.ids();
    const named = before.slice(0, 2);
    const survivors = () => world.ids().filter((id) => before.includes(id));
    return { ...world, named, survivors, maintenance: world.account.scheduleMaintenance(named, HOUR_MS) };
  }

  it('names many instances, and takes them together', async () => {
    const { events, named, pass, survivors, states } = announced();
    const affectedEntities = named.map((entityValue) => ({ entityValue }));
    expect(events).toMatchObject([{ resources: named, detail: { statusCode: 'upcoming', affectedEntities } }]);
    await pass(3599);
    expect(survivors()).toHaveLength(3);
    await pass(60);
    expect([survivors().length, ...states()]).toEqual([1, 'InService', 'InService', 'InService']);
  });

  it('keeps its ARN when it is put off, and takes them at the new time', async () => {
    const { events, maintenance, pass, survivors } = announced();
    maintenance.reschedule(2 * HOUR_MS);
    const { eventArn } = events[0]!.detail;
    expect(events[1]?.detail).toMatchObject({ eventArn, startTime: 'Mon, 01 Jun 2026 02:00:00 GMT' });
    await pass(7199);
    expect(survivors()).toHaveLength(3);
    await pass(60);
    expect(survivors()).toHaveLength(1);
  });

  it('takes none once it is closed', async () => {
    const { events, maintenance, pass, survivors } = announced();
    maintenance.close();
    expect(events[1]?.detail).toMatchObject({ eventArn: events[0]!.detail.eventArn, statusCode: 'closed' });
    await pass(7200);
    expect(survivors()).toHaveLength(3);
  });
});

describe('Capacity Rebalancing', () => {
  const SPEC = { isSpot: true, hasCapacityRebalancing: true, desiredCapacity: 2, maxSize: 2 };

  it.each(['recommendRebalance', 'interruptSpot'] as const)(
    'launches above desired capacity at %s, and terminates the old instance afterwards',
    async (signal) => {
      const { account, group, ids, states, pass } = accountWith(SPEC);
      const [kept, atRisk] = ids();
      account[signal](atRisk!);
      await pass(30);
      expect([group.desiredCapacity, ...states()]).toEqual([2, 'InService', 'InService', 'InService']);
      await pass(70);
      expect(states()).toEqual(['InService', 'Terminating', 'InService']);
      await pass(300);
      expect([ids()[0], ids().length, account.instancesById.size]).toEqual([kept, 2, 3]);
    },
  );

  it('passes the maximum by no more than a tenth of desired capacity', async () => {
    const { account, ids, pass } = accountWith({ ...SPEC, desiredCapacity: 20, maxSize: 20 });
    for (const id of ids()) account.recommendRebalance(id);
    await pass(30);
    expect(ids()).toHaveLength(22);
  });

  it('keeps the old instance while launches fail', async () => {
    const { account, ids, pass } = accountWith(SPEC);
    const before = ids();
    account.failLaunches('web', 'There is no Spot capacity available');
    account.recommendRebalance(before[0]!);
    await pass(600);
    expect(ids()).toEqual(before);
  });

  it.each([
    [false, 2],
    [true, 1],
  ])('with the old instance terminated and a decrement %s, leaves %i', async (shouldDecrement, count) => {
    const { account, ids, pass, terminate } = accountWith(SPEC);
    account.interruptSpot(ids()[0]!);
    await pass(30);
    terminate(ids()[0], shouldDecrement);
    await pass(300);
    expect([ids().length, account.instancesById.size]).toEqual([count, 3]);
  });

  it('is off unless the group turns it on', async () => {
    const { account, ids, pass } = accountWith({ isSpot: true, desiredCapacity: 1 });
    account.recommendRebalance(ids()[0]!);
    await pass(600);
    expect(account.instancesById.size).toBe(1);
  });
});

describe('an on-demand base', () => {
  function based() {
    const overrides = [{ instanceType: 'm5.xlarge' }];
    const world = accountWith({ isSpot: true, overrides, onDemandBaseUnits: 1, desiredCapacity: 3 });
    return { ...world, kinds: () => world.group.instances.map(({ isSpot }) => (isSpot ? 'spot' : 'on-demand')) };
  }

  it('is launched first, and outlasts spot when the group shrinks', async () => {
    const { kinds, pass, resize } = based();
    expect(kinds()).toEqual(['on-demand', 'spot', 'spot']);
    resize(1);
    await pass(60);
    expect(kinds()).toEqual(['on-demand']);
  });

  it('is restored at the cost of a spot instance when it is removed', async () => {
    const { ids, kinds, pass, terminate } = based();
    terminate(ids()[0]);
    await pass(70);
    expect(kinds()).toEqual(['spot', 'spot', 'on-demand']);
    await pass(60);
    expect(kinds()).toEqual(['spot', 'on-demand']);
  });
});

it('holds an expired instance under its hook while it launches the replacement', async () => {
  const hook = { name: 'backup', heartbeatTimeoutSeconds: 300 };
  const { account, events, group, ids, pass, states } = accountWith({ desiredCapacity: 1, hook });
  account.expireInstance(ids()[0]!);
  await pass(299);
  expect([group.desiredCapacity, ...states()]).toEqual([1, 'Terminating:Wait', 'InService']);
  expect(events).toMatchObject([{ detail: { LifecycleHookName: 'backup' } }]);
  await pass(60);
  expect(states()).toEqual(['InService']);
});

it('throttles Auto Scaling calls over the limit, and no other service', async () => {
  const { account, group, pass, resize } = accountWith();
  account.limitAutoScalingCalls(2);
  await pass(60);
  resize(1);
  resize(2);
  expect(() => resize(3)).toThrow('Rate exceeded');
  expect(account.call('ec2', 'DescribeInstances', {})).toMatchObject({ Reservations: [] });
  await pass(0.5);
  resize(4);
  expect(() => resize(5)).toThrow('Rate exceeded');
  expect(group.desiredCapacity).toBe(4);
});

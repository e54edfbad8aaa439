import { describe, expect, it } from 'vitest';
import { parseAwsDocument } from '../../lambda/aws/convert/parse-documents.js';
import type { GroupState } from '../../lambda/model/group.js';
import { DAY_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { AwsError } from '../../sim/account/errors.js';
import { groupFrom, instance, mixed } from './documents.js';
import { accountWith } from './embedded.js';

const SPOT = { isSpot: true, overrides: [{ instanceType: 'm5.large' }], desiredCapacity: 2 };
const BASED = { ...SPOT, name: 'based', onDemandBaseUnits: 1 };

const onDemandOf = (group: GroupState | undefined) => group?.instances.map(({ isOnDemand }) => isOnDemand);

describe('an on-demand base in the account', () => {
  it('is told from the spot instances above it, by either read', async () => {
    const groups = [...(await accountWith([BASED]).read()), await accountWith([BASED]).port.readGroup('based')];
    const expected = { onDemandBaseUnits: 1, instances: [{ isOnDemand: true }, { isOnDemand: false }] };
    expect(groups).toMatchObject([expected, expected]);
  });

  it('costs one question for each of its instances, and none for other groups', async () => {
    const { account, calls, clock, port, read } = accountWith([BASED, { ...SPOT, name: 'spot' }]);
    await read();
    account.updateGroup('based', { desiredCapacity: 3 });
    account.launchNow('based');
    clock.atMs += 2 * DAY_MS;
    await Promise.all([port.readGroup('based'), port.readGroup('spot')]);
    expect((await read()).map(onDemandOf)).toEqual([
      [true, false, false],
      [undefined, undefined],
    ]);
    const ids = account.group('based').instances.map(({ id }) => id);
    const asked = calls.filter(({ operation }) => operation === 'DescribeInstances');
    expect(asked.map(({ input }) => input.Filters[0].Values)).toEqual([ids.slice(0, 2), ids.slice(2)]);
  });

  it('is still read while EC2 fails, which is asked again after a minute', async () => {
    const { clock, hooks, port, read, takeCounts } = accountWith([BASED]);
    hooks.intercept = ({ operation }) => {
      if (operation === 'DescribeInstances') throw new AwsError('RequestLimitExceeded', 'Request limit exceeded.');
      return undefined;
    };
    const [group] = await read();
    expect([group?.readError, group?.onDemandBaseUnits]).toEqual([
      expect.stringMatching(/^DescribeInstances failed/),
      1,
    ]);
    expect([group, await port.readGroup('based')].flatMap(onDemandOf)).toEqual(Array(4).fill(undefined));
    expect(takeCounts().DescribeInstances).toBe(1);
    hooks.intercept = undefined;
    clock.atMs += MINUTE_MS;
    expect((await read()).map(onDemandOf)).toEqual([[true, false]]);
  });
});

describe('an on-demand base in files', () => {
  const policy = (distribution: object) => mixed([{ InstanceType: 'm5.large' }], distribution);

  it.each([
    [{ OnDemandBaseCapacity: 2, OnDemandPercentageAboveBaseCapacity: 0 }, 2],
    [{ OnDemandBaseCapacity: 2, OnDemandPercentageAboveBaseCapacity: 50 }, 2],
    [{ OnDemandBaseCapacity: 2, OnDemandPercentageAboveBaseCapacity: 100 }, undefined],
    [{ OnDemandBaseCapacity: 2 }, undefined],
    [{ OnDemandBaseCapacity: 0, OnDemandPercentageAboveBaseCapacity: 0 }, undefined],
  ])('under the distribution %j is %s', (distribution, units) => {
    expect(groupFrom(policy(distribution)).onDemandBaseUnits).toBe(units);
  });

  it('is told from spot for the instances that `aws ec2 describe-instances` printed', () => {
    const fields = {
      ...policy({ OnDemandBaseCapacity: 1, OnDemandPercentageAboveBaseCapacity: 0 }),
      Instances: ['i-1', 'i-2', 'i-3'].map((id) => instance(id)),
    };
    const Reservations = [{ Instances: [{ InstanceId: 'i-1', InstanceLifecycle: 'spot' }, { InstanceId: 'i-2' }] }];
    expect(onDemandOf(groupFrom(fields, { Reservations }))).toEqual([false, true, undefined]);
  });

  it('names an instance that has no id', () => {
    expect(parseAwsDocument({ Reservations: [{ Instances: [{}] }] }).oddEntries[0]?.problem).toContain(
      'Reservations[0].Instances[0].InstanceId',
    );
  });
});

import { describe, expect, it } from 'vitest';
import { accountWith, ZONES } from './support.js';

describe('growing', () => {
  it('launches a while after the call, and boots a while after that', async () => {
    const { resize, states, pass, call } = accountWith();
    resize(2);
    expect(states()).toEqual([]);
    await pass(5);
    expect(states()).toEqual(['Pending', 'Pending']);
    await pass(20);
    expect(states()).toEqual(['InService', 'InService']);
    expect(call('DescribeScalingActivities').Activities).toMatchObject(Array(2).fill({ StatusCode: 'Successful' }));
  });

  it('refuses a size outside its bounds, and keeps the one it has', () => {
    const { resize, group } = accountWith({ minSize: 1, maxSize: 3 });
    expect(() => resize(4)).toThrow('above max value 3');
    expect(() => resize(0)).toThrow('below min value 1');
    expect(group.desiredCapacity).toBe(1);
  });

  it('fills the emptiest zone first', async () => {
    const { resize, instances, pass } = accountWith({ zones: ZONES, desiredCapacity: 1 });
    resize(4);
    await pass(5);
    expect(instances().map(({ AvailabilityZone }) => AvailabilityZone)).toEqual([...ZONES, ...ZONES]);
  });

  it('counts weights, and may overshoot', async () => {
    const { resize, instances, pass } = accountWith({ overrides: [{ instanceType: 'm5.2xlarge', weight: 2 }] });
    resize(3);
    await pass(60);
    expect(instances()).toMatchObject(Array(2).fill({ InstanceType: 'm5.2xlarge', WeightedCapacity: '2' }));
  });

  it('reports a failed launch, keeps its desired capacity, and tries again', async () => {
    const { account, resize, states, pass, call, events } = accountWith();
    account.failLaunches('web', 'There is no Spot capacity available');
    resize(1);
    await pass(5);
    expect(states()).toEqual([]);
    expect(call('DescribeScalingActivities').Activities).toMatchObject([
      { StatusCode: 'Failed', StatusMessage: 'There is no Spot capacity available' },
    ]);
    expect(events).toMatchObject([{ 'detail-type': 'EC2 Instance Launch Unsuccessful' }]);
    account.failLaunches('web', undefined);
    await pass(60);
    expect(states()).toEqual(['InService']);
  });

  it('launches nothing until Launch is resumed', async () => {
    const { account, resize, states, pass } = accountWith({ suspendedProcesses: ['Launch'] });
    resize(1);
    await pass(300);
    expect(states()).toEqual([]);
    account.updateGroup('web', { suspendedProcesses: [] });
    await pass(30);
    expect(states()).toEqual(['InService']);
  });

  it('takes from the warm pool first', async () => {
    const { account, resize, ids, pass, call } = accountWith();
    const warm = account.addWarmInstance('web');
    expect(ids()).toEqual([]);
    resize(1);
    await pass(5);
    expect(ids()).toEqual([warm.id]);
    expect(call('DescribeWarmPool').Instances).toEqual([]);
  });

  it.each([
    ['$Latest', 'c5.large'],
    ['$Default', 'm5.xlarge'],
  ])('launches from template version %s', async (templateVersion, InstanceType) => {
    const { account, resize, instances, pass } = accountWith({ templateVersion });
    account.publishTemplateVersion('web', { instanceType: 'c5.large' });
    resize(1);
    await pass(5);
    expect(instances()).toMatchObject([{ InstanceType }]);
  });
});

describe('shrinking', () => {
  it('picks its own victim when desired capacity is lowered: the oldest of the fullest zone', async () => {
    const { resize, ids, pass } = accountWith({ zones: ZONES, desiredCapacity: 3 });
    const [, ...others] = ids();
    resize(2);
    await pass(60);
    expect(ids()).toEqual(others);
  });

  it('spares a protected instance, and takes it once the protection is lifted', async () => {
    const { resize, ids, pass, call } = accountWith({ desiredCapacity: 2 });
    const InstanceIds = ids().slice(0, 1);
    call('SetInstanceProtection', { InstanceIds, ProtectedFromScaleIn: true });
    resize(0);
    await pass(60);
    expect(ids()).toEqual(InstanceIds);
    call('SetInstanceProtection', { InstanceIds, ProtectedFromScaleIn: false });
    await pass(60);
    expect(ids()).toEqual([]);
  });

  it('terminates a named instance, protected or not, and only later forgets it', async () => {
    const { terminate, ids, states, pass, call, group } = accountWith({ desiredCapacity: 2 });
    const [kept, named] = ids();
    call('SetInstanceProtection', { InstanceIds: [named], ProtectedFromScaleIn: true });
    expect(terminate(named).Activity.Description).toBe(`Terminating EC2 instance: ${named}`);
    expect([group.desiredCapacity, ...states()]).toEqual([1, 'InService', 'Terminating']);
    await pass(60);
    expect(ids()).toEqual([kept]);
    expect(() => terminate(named)).toThrow('Instance Id not found');
  });

  it('replaces an instance that is terminated without a decrement', async () => {
    const { terminate, ids, states, pass } = accountWith({ desiredCapacity: 1 });
    const [first] = ids();
    terminate(first, false);
    await pass(60);
    expect(states()).toEqual(['InService']);
    expect(ids()).not.toContain(first);
  });

  it('decrements again for a repeated call, which costs a second instance', async () => {
    const { terminate, ids, pass } = accountWith({ desiredCapacity: 3 });
    const [first] = ids();
    terminate(first);
    terminate(first);
    await pass(60);
    expect(ids()).toHaveLength(1);
  });

  it('refuses to decrement at the minimum', () => {
    const { terminate, ids, states } = accountWith({ minSize: 1 });
    expect(() => terminate(ids()[0])).toThrow('desiredSize equals minSize');
    expect(states()).toEqual(['InService']);
  });
});

describe('zone rebalancing', () => {
  function lopsided(suspendedProcesses: string[]) {
    const world = accountWith({ zones: ZONES, desiredCapacity: 4, suspendedProcesses });
    for (const { id, zone } of [...world.group.instances]) if (zone === ZONES[1]) world.terminate(id);
    return { ...world, zones: () => world.group.instances.map(({ zone }) => zone) };
  }

  it('launches in the empty zone first, then terminates in the full one', async () => {
    const { pass, states, zones } = lopsided([]);
    await pass(70);
    expect(states()).toEqual(['InService', 'InService', 'Pending']);
    await pass(120);
    expect(zones()).toEqual(ZONES);
  });

  it('does not happen while AZRebalance is suspended', async () => {
    const { pass, zones } = lopsided(['AZRebalance']);
    await pass(600);
    expect(zones()).toEqual([ZONES[0], ZONES[0]]);
  });
});

describe('termination hooks', () => {
  function held() {
    const world = accountWith({ desiredCapacity: 1, hook: { name: 'drain', heartbeatTimeoutSeconds: 60 } });
    world.terminate(world.ids()[0]);
    const { LifecycleHookName, LifecycleActionToken } = world.events[0]!.detail;
    return { ...world, action: { LifecycleHookName, LifecycleActionToken } };
  }

  it('hold the instance until the action is completed, which works once', async () => {
    const { pass, states, call, action } = held();
    await pass(50);
    expect(states()).toEqual(['Terminating:Wait']);
    call('CompleteLifecycleAction', action);
    expect(states()).toEqual(['Terminating']);
    expect(() => call('CompleteLifecycleAction', action)).toThrow('No active Lifecycle Action');
  });

  it('run out a timeout after the last heartbeat', async () => {
    const { pass, states, call, action } = held();
    await pass(50);
    call('RecordLifecycleActionHeartbeat', action);
    await pass(59);
    expect(states()).toEqual(['Terminating:Wait']);
    await pass(2);
    expect(states()).toEqual(['Terminating']);
  });

  it('run out after a hundred timeouts, whatever the heartbeats', async () => {
    const { pass, states, call, action } = held();
    for (let seconds = 0; seconds < 6000; seconds += 50) {
      call('RecordLifecycleActionHeartbeat', action);
      await pass(50);
    }
    expect(states()).toEqual(['Terminating']);
  });
});

describe('instances that AWS takes', () => {
  it('warns two minutes before reclaiming a spot instance, then replaces it', async () => {
    const { account, ids, states, pass, events } = accountWith({ isSpot: true, desiredCapacity: 1 });
    const id = ids()[0]!;
    account.interruptSpot(id);
    expect(events).toMatchObject([
      { source: 'aws.ec2', 'detail-type': 'EC2 Spot Instance Interruption Warning', detail: { 'instance-id': id } },
    ]);
    await pass(119);
    expect(states()).toEqual(['InService']);
    await pass(5);
    expect(states()).toEqual(['Terminating', 'Pending']);
  });

  it('replaces a stopped instance once health checks notice', async () => {
    const { account, ids, states, pass } = accountWith({ desiredCapacity: 1 });
    const id = ids()[0]!;
    account.stopInstance(id);
    await pass(30);
    expect(states()).toEqual(['InService']);
    expect(account.call('ec2', 'DescribeInstances', { InstanceIds: [id] })).toMatchObject({
      Reservations: [{ Instances: [{ State: { Name: 'stopped' } }] }],
    });
    await pass(40);
    expect(states()).toEqual(['Terminating', 'Pending']);
  });
});

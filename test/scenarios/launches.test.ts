import { describe, expect, it } from 'vitest';
import { readProtectionsCopy } from '../../lambda/iteration/protection.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { PROTECTIONS_CONFIG_MAP } from '../../lambda/model/well-known.js';
import { ZONE } from '../../sim/cluster/facts.js';
import { withMetadata } from '../../sim/cluster/objects.js';
import { CLUSTER_NAME, World } from '../../sim/world.js';
import { labelled, lastVerdict, nodesOf, operate, QUICK, TERMINATE, timeOf } from './support.js';

const NO_CAPACITY = 'We currently do not have sufficient m5.xlarge capacity in the Availability Zone you requested.';
const ZONES = ['us-east-1a', 'us-east-1b'];

const protectedCount = (world: World, group: string) =>
  world.account.group(group).instances.filter(({ isProtected }) => isProtected).length;

describe('failed launches', () => {
  it('back the group off, withdraw what is unmet, and grow another group at once', async () => {
    const world = new World({
      groups: [{ name: 'snug' }, { name: 'roomy', instanceType: 'm5.2xlarge' }],
      workloads: [{ name: 'web', cpu: 3 }],
    });
    world.account.failLaunches('snug', NO_CAPACITY);
    await world.runUntil(() => world.pendingPods().length === 0, 5 * MINUTE_MS);

    const [first, second] = world.lines('scale-up');
    expect([first?.group, second?.group]).toEqual(['snug', 'roomy']);
    expect(second!.atMs - first!.atMs).toBeLessThan(30 * SECOND_MS);
    expect(world.lines('launch-failed')[0]?.message).toContain(NO_CAPACITY);
    expect([world.desired('snug'), world.desired('roomy')]).toEqual([0, 1]);
    expect(world.autoscaler.latestMetrics?.LaunchFailures).toBe(1);
  });

  it('send pods that keep arriving to on-demand, and try spot again after the backoff', async () => {
    const world = new World({
      groups: [
        { name: 'spot', isSpot: true, maxSize: 30 },
        { name: 'on-demand', maxSize: 30 },
      ],
      settings: { expanders: ['priority'] },
      workloads: [{ name: 'web', cpu: 3 }],
    });
    world.cluster.store.opaque('configmaps').put({
      metadata: { name: 'cluster-autoscaler-priority-expander', namespace: 'kube-system' },
      data: { priorities: '20: [spot]\n10: [on-demand]\n' },
    });
    world.account.failLaunches('spot', 'There is no Spot capacity available that matches your request.');
    for (let replicas = 2; replicas <= 9; replicas++) {
      await world.run(MINUTE_MS);
      world.scale('web', replicas);
    }
    await world.runUntil(() => world.pendingPods().length === 0, 3 * MINUTE_MS);

    const [first, retry, ...more] = world.lines('scale-up').filter(({ group }) => group === 'spot');
    expect(more).toEqual([]);
    expect(retry!.atMs - first!.atMs).toBeGreaterThan(5 * MINUTE_MS);
    expect(retry!.atMs - first!.atMs).toBeLessThan(7 * MINUTE_MS);
    expect([world.desired('spot'), world.desired('on-demand')]).toEqual([0, 9]);
  });

  it('cost no busy instance when launches succeed between the read and the write of the withdrawal', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 2 }],
      workloads: [{ name: 'web', replicas: 5, cpu: 3, on: ['general-1', 'general-2'] }],
    });
    world.account.failLaunches('general', NO_CAPACITY);
    const write = world.faults.hold(
      ({ operation, input }) => operation === 'SetDesiredCapacity' && (input as any).DesiredCapacity === 2,
    );
    await world.runUntil(() => write.isHeld);
    expect(protectedCount(world, 'general')).toBe(2);
    world.account.failLaunches('general', undefined);
    world.account.launchNow('general');
    expect(world.account.group('general').instances).toHaveLength(5);
    write.release();
    await world.run(4 * MINUTE_MS);

    expect(world.nodeNames()).toEqual(['general-1', 'general-2']);
    expect(protectedCount(world, 'general')).toBe(0);
    expect(world.lines('protection-lifted')).toHaveLength(1);
  });

  it("leave a person's scale-in protection in place", async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 2 }],
      workloads: [{ name: 'web', replicas: 3, cpu: 3, on: ['general-1', 'general-2'] }],
    });
    world.machines.instanceNamed('general-1').isProtected = true;
    world.account.failLaunches('general', NO_CAPACITY);
    await world.runUntil(() => world.lines('protection-lifted').length > 0);

    expect(world.account.group('general').instances.map(({ isProtected }) => isProtected)).toEqual([true, false]);
  });

  it("in several groups at once keep the cluster's copy of the protections true", async () => {
    const names = ['a', 'b', 'c', 'd'];
    const world = new World({
      groups: names.map((name) => ({ name, desiredCapacity: 1, tags: labelled('pool', name) })),
      workloads: names.map((name) => ({ name, replicas: 2, cpu: 3, nodeSelector: { pool: name }, on: [`${name}-1`] })),
    });
    const copied = async () =>
      (await operate(world, ({ cluster }) => readProtectionsCopy(cluster))).map(({ group }) => group);
    for (const name of names) world.account.failLaunches(name, NO_CAPACITY);
    await world.runUntil(() => world.lines('capacity-withdrawn').length === names.length);
    expect(await copied()).toEqual(names);

    const delay = world.faults.once(({ isWrite, subject }) => isWrite && subject.includes(PROTECTIONS_CONFIG_MAP), {
      stallMs: 2 * SECOND_MS,
    });
    await world.runUntil(() => world.lines('protection-lifted').length === names.length);
    expect([delay.hits, await copied()]).toEqual([1, []]);
  });

  it('terminate by id the instances that never register, and no others', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 3 }],
      workloads: [{ name: 'web', replicas: 5, cpu: 3, on: ['general-1', 'general-2', 'general-3'] }],
    });
    world.machines.groupsWithBrokenUserData.add('general');
    await world.runUntil(() => world.lines('instance-terminated').length === 2);

    expect(timeOf(world, 'instance-terminated') - timeOf(world, 'scale-up')).toBeGreaterThan(15 * MINUTE_MS);
    expect(world.lines('launch-failed')).toMatchObject([{ reason: 'NeverRegistered' }]);
    await world.run(2 * MINUTE_MS);
    expect(world.desired('general')).toBe(3);
    expect(world.nodeNames()).toEqual(['general-1', 'general-2', 'general-3']);
  });

  it('spare an instance that registers just as it was to be terminated', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 1 }],
      workloads: [{ name: 'web', replicas: 2, cpu: 3, on: ['general-1'] }],
    });
    world.machines.groupsWithBrokenUserData.add('general');
    await world.runUntil(() => world.lines('drain-started').length > 0);
    world.machines.join(world.account.group('general').instances[1]!, false);
    await world.run(5 * MINUTE_MS);

    expect(world.lines('drain-cancelled')).toMatchObject([{ reason: 'Registered' }]);
    expect([world.desired('general'), nodesOf(world, 'web')]).toEqual([2, ['general-1', 'general-2']]);
  });
});

describe('what a group does by itself', () => {
  it('is not provoked into rebalancing zones at the cost of a busy node', async () => {
    const world = new World({ groups: [{ name: 'general', desiredCapacity: 6, zones: ZONES }], settings: QUICK });
    const inZone = (zone: string) =>
      world.nodeNames().filter((name) => world.node(name)?.metadata.labels?.[ZONE] === zone);
    const busy = inZone('us-east-1a');
    world.apply({ name: 'web', replicas: 3, cpu: 3, on: busy });
    await world.run(HOUR_MS);

    expect(inZone('us-east-1a')).toEqual(busy);
    expect(inZone('us-east-1b')).toHaveLength(2);
    expect(lastVerdict(world, inZone('us-east-1b')[0]!)?.remedy).toContain('AZRebalance');

    world.account.updateGroup('general', { suspendedProcesses: ['AZRebalance'] });
    await world.runUntil(() => inZone('us-east-1b').length === 0);
    expect(world.nodeNames()).toEqual(busy);
  });

  it('may hold an instance in Terminating:Wait for an hour, while scaling goes on', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 2, hook: { name: 'theirs', heartbeatTimeoutSeconds: 3600 } }],
      settings: QUICK,
      workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
    });
    const calls = world.watchCalls();
    await world.runUntil(() => world.desired('general') === 1);
    await world.run(20 * MINUTE_MS);
    world.scale('web', 2);
    await world.runUntil(() => world.pendingPods().length === 0 && world.pods('web').length === 2, 4 * MINUTE_MS);
    expect(world.machines.instanceNamed('general-2').lifecycleState).toBe('Terminating:Wait');
    await world.run(HOUR_MS);

    expect(calls.filter(({ operation }) => operation === TERMINATE)).toHaveLength(1);
    expect(calls.filter(({ operation }) => operation.includes('LifecycleAction'))).toEqual([]);
    expect(world.desired('general')).toBe(2);
  });

  it.each([
    ['an instance refresh', undefined],
    ['a managed node group update', { clusterName: CLUSTER_NAME, name: 'general' }],
  ])('pauses scale-down, but not scale-up, under %s', async (rollout, managed) => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 2, managed }],
      settings: { ...QUICK, scaleDownDelayAfterAddMs: 0 },
      workloads: [{ name: 'web', replicas: 1, cpu: 3, on: ['general-1'] }],
    });
    world.account.setRollout('general', true);
    await world.run(12 * MINUTE_MS);
    expect(lastVerdict(world, 'general-2')?.message).toContain(rollout);
    world.scale('web', 3);
    await world.runUntil(() => world.desired('general') === 3, 70 * SECOND_MS);
    world.scale('web', 1);
    await world.run(12 * MINUTE_MS);
    expect(world.lines('drain-started')).toEqual([]);

    world.account.setRollout('general', false);
    await world.runUntil(() => world.desired('general') === 1, 10 * MINUTE_MS);
  });

  it('may launch in the wrong zone, which is not tried up to the maximum', async () => {
    const world = new World({
      groups: [{ name: 'general', zones: ZONES, maxSize: 20 }],
      settings: { scaleDownEnabled: false },
      workloads: [{ name: 'zonal', nodeSelector: { [ZONE]: 'us-east-1b' } }],
    });
    // The second zone is out of addresses, and AWS says nothing of it.
    world.account.on('instance-launched', (instance) => Object.assign(instance, { zone: 'us-east-1a' }));
    world.account.updateGroup('general', { suspendedProcesses: ['AZRebalance'] });
    await world.run(HOUR_MS);

    expect(nodesOf(world, 'zonal')).toEqual([undefined]);
    expect(world.desired('general')).toBe(3);
    expect(world.lines('pod-verdict').at(-1)?.reason).toBe('no-group-fits');
  });

  it('may launch nodes that lack a label that its tags promise, which is learned from the first', async () => {
    const world = new World({
      groups: [{ name: 'general', maxSize: 20, tags: labelled('disk', 'fast') }],
      settings: { scaleDownEnabled: false },
      workloads: [{ name: 'picky', nodeSelector: { disk: 'fast' } }],
    });
    const { nodes } = world.cluster.store;
    nodes.onChange(({ before, after }) => {
      if (before) return;
      const { disk, ...labels } = after!.metadata.labels!;
      world.clock.schedule(0, () => nodes.put(withMetadata(after!, { labels })));
    });
    await world.run(HOUR_MS);

    expect(nodesOf(world, 'picky')).toEqual([undefined]);
    expect(world.desired('general')).toBe(1);
    expect(world.lines('pod-verdict').at(-1)?.reason).toBe('no-group-fits');
  });

  it('may launch nodes that someone cordons, which is not tried up to the maximum', async () => {
    const world = new World({
      groups: [{ name: 'general', maxSize: 20 }],
      settings: { scaleDownEnabled: false },
      workloads: [{ name: 'web' }],
    });
    world.cluster.store.nodes.onChange(({ before, after }) => {
      if (!before) world.clock.schedule(0, () => world.people.cordon(after!.metadata.name));
    });
    await world.run(HOUR_MS);

    expect([world.desired('general'), nodesOf(world, 'web')]).toEqual([3, [undefined]]);
    expect(world.lines('pod-verdict').at(-1)?.details?.groups).toMatchObject([{ reason: 'PurchasesDidNotHelp' }]);
  });

  it('may keep a warm pool, whose NotReady nodes are neither capacity nor a fault', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 1 }],
      settings: { ...QUICK, scaleDownUnreadyTimeMs: MINUTE_MS },
      workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
    });
    const warm = [1, 2, 3, 4, 5].map(() => world.account.addWarmInstance('general'));
    for (const instance of warm) {
      world.machines.join(instance, true);
      world.machines.killKubelet(instance);
    }
    await world.run(30 * MINUTE_MS);
    expect(lastVerdict(world, 'general-2')?.reason).toBe('ignored');
    expect([...world.lines('drain-started'), ...world.lines('notice')]).toEqual([]);

    world.scale('web', 2);
    await world.runUntil(() => world.desired('general') === 2, 70 * SECOND_MS);
  });
});

import { EventEmitter } from 'node:events';
import { Readable } from 'node:stream';
import { describe, expect, it, vi } from 'vitest';
import { Terminal } from '../../cli/terminal/terminal.js';
import { chooseGroup } from '../../cli/verify/choose-group.js';
import { judgeDecrement } from '../../cli/verify/decrement.js';
import { OwnPods } from '../../cli/verify/pods.js';
import { TestNode } from '../../cli/verify/test-node.js';
import { Waiter } from '../../cli/verify/waiter.js';
import { queueDrain } from '../../lambda/drain/requests.js';
import { observe } from '../../lambda/iteration/observe.js';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { VERIFY_TAINT } from '../../lambda/model/well-known.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { requestDrain } from '../../sim/operator.js';
import type { World } from '../../sim/world.js';
import { isTainted, operate } from '../scenarios/support.js';
import { ebbtide } from './support.js';
import { ebbtideIn, runningWorld } from './world.js';

// The whole command runs in test/e2e/verify.e2e.ts.

const GENERAL = { name: 'general', desiredCapacity: 2 };

function terminalWith(input: string) {
  const stream = { write: () => true };
  return new Terminal({ stdin: Readable.from([input]), stdout: stream, stderr: stream, env: {} }, []);
}

describe('refusing up front', () => {
  it('refuses a dry run', async () => {
    const world = await runningWorld({ groups: [GENERAL], settings: { dryRun: true } });
    const { code, stderr } = await ebbtideIn(world, ['verify', '--yes']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('deployed as a dry run')]);
  });

  it('refuses a pause of scale-down alone', async () => {
    const world = await runningWorld({ groups: [GENERAL] });
    await ebbtideIn(world, ['pause', '--scale-down']);
    const { code, stderr } = await ebbtideIn(world, ['verify', '--yes']);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Nothing can be verified now.*paused/)]);
  });

  it('refuses while Ebbtide stands down for Cluster Autoscaler', async () => {
    const world = await runningWorld({ groups: [GENERAL] });
    world.people.holdLeaderLease(10 * MINUTE_MS);
    await world.run(3 * MINUTE_MS);
    const { code, stderr } = await ebbtideIn(world, ['verify', '--yes']);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Nothing can be verified now.*Autoscaler/)]);
  });

  it('refuses functions that are older than itself', async () => {
    const world = await runningWorld({ groups: [GENERAL] });
    // After a rollback, 0.1.0 carries along the fields that it does not know.
    await operate(world, async ({ store }) => {
      const control = await store.control.read();
      await store.control.saveStatus({ ...control.status!.value, iterationId: 'of-0.1.0' }, control);
    });
    expect(await ebbtideIn(world, ['pause', '--for=1h'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('older'),
    });
    const { code, stderr } = await ebbtideIn(world, ['verify', '--yes']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('older than this command')]);
  });

  it('refuses a namespace that would change the path', async () => {
    expect(await ebbtide(['verify', '--namespace=a/b'])).toMatchObject({ code: 2 });
  });

  it.each([
    ['y\n', true],
    [' YES\n', true],
    ['\n', false],
    ['yesterday\n', false],
    ['', false],
  ])('takes the answer %j as %s', async (input, isAgreed) => {
    expect(await terminalWith(input).confirm('Go ahead?')).toBe(isAgreed);
  });
});

describe('a run that is cut short', () => {
  it.each([
    ['an hour', 60, () => undefined],
    ['`release`', 0, (world: World) => ebbtideIn(world, ['release'])],
  ])('leaves no taint after %s', async (_, minutes, act) => {
    const world = await runningWorld({ groups: [GENERAL] });
    await operate(world, async (context) =>
      (await TestNode.of(context, await context.cluster.readNode('general-1')))!.setReserved(true),
    );
    const isReserved = () => world.node('general-1')!.spec.taints?.some(({ key }) => key === VERIFY_TAINT);
    expect(isReserved()).toBe(true);
    await act(world);
    const tookMs = await world.runUntil(() => !isReserved(), 65 * MINUTE_MS);
    expect(Math.abs(tookMs / MINUTE_MS - minutes)).toBeLessThan(2);
  });

  it.each(['SIGINT', 'SIGTERM', 'SIGHUP'])(
    'goes on to clean up after %s, also when npx passes it on again',
    async (signal) => {
      const stream = { write: () => true };
      const process = Object.assign(new EventEmitter(), {
        stdin: Readable.from([]),
        stdout: stream,
        stderr: stream,
        env: {},
      });
      await new Terminal(process).interruptibly(async (abort) => {
        expect([process.emit(signal), process.emit(signal), abort.aborted]).toEqual([true, true, true]);
      });
      expect(process.eventNames()).toEqual([]);
    },
  );
});

describe('choosing a group', () => {
  async function choose(groups: GroupSpec[], name?: string, prepare?: (world: World) => void, settings = {}) {
    const world = await runningWorld({ groups, settings });
    prepare?.(world);
    const situation = await operate(world, async (context) => {
      const { snapshot, memory } = await observe(context, await context.store.control.read(), () => undefined);
      return { snapshot, memory: memory.value, settings: context.settings, nowMs: context.clock.nowMs() };
    });
    return chooseGroup(situation, { namespace: 'default', image: 'none', graceSeconds: 20 }, name).group.name;
  }
  const small = { name: 'small', instanceType: 'm5.large', desiredCapacity: 1 };

  it('takes the cheapest, although its nodes are idle and tainted, or else the one that is named', async () => {
    const groups = [GENERAL, { ...small, userData: { taintKey: 'team' } }];
    expect(await choose(groups)).toBe('small');
    expect(await choose(groups, 'general')).toBe('general');
    await expect(choose(groups, 'nope')).rejects.toThrow('Its groups are general, small.');
    await expect(choose(groups, 'genral')).rejects.toThrow('no group genral; did you mean general?');
  });

  it.each<[string, Partial<GroupSpec>, ((world: World) => void)?]>([
    [
      'next node has no room for both',
      { tags: { 'k8s.io/cluster-autoscaler/node-template/resources/cpu': '180m' }, desiredCapacity: 0 },
    ],
    ['maximum', { maxSize: 1 }],
    ['Launch process', { suspendedProcesses: ['Launch'] }],
    ['Terminate process', { suspendedProcesses: ['Terminate'] }],
    ['warm pool', { reusesInstances: true }],
    ['growing', {}, (world) => world.account.updateGroup('small', { desiredCapacity: 2 })],
  ])('passes over a group for its %s', async (cause, spec, prepare) => {
    const groups = [GENERAL, { ...small, ...spec }];
    expect(await choose(groups, undefined, prepare)).toBe('general');
    await expect(choose(groups, 'small', prepare)).rejects.toThrow(new RegExp(`small: .*${cause}`));
  });

  it('buys no node above the cost cap', async () => {
    await expect(choose([small], undefined, undefined, { maxHourlyCost: 0.15 })).rejects.toThrow('--max-hourly-cost');
  });
});

describe('a drain that may evict only the named pods', () => {
  const OWN = {
    name: 'own',
    kind: 'StatefulSet',
    graceSeconds: 120,
    shutdownSeconds: Infinity,
    on: ['general-1'],
  } as const;

  // From before its turn, through the taint and the eviction, to the wait for the load balancers.
  it.each([0, 30, 62, 66, 90, 150])('never evicts a pod that lands after %i seconds', async (seconds) => {
    const world = await runningWorld({ groups: [GENERAL], workloads: [OWN] });
    const onlyPodUids = world.pods('own').map(({ metadata }) => metadata.uid!);
    await operate(world, (context) => requestDrain(context, 'general-1', { onlyPodUids }));
    await world.run(seconds * SECOND_MS);
    world.apply({ name: 'stranger', replicas: 2, on: ['general-1', 'general-2'] });
    const uids = () => world.pods('stranger').map(({ metadata }) => metadata.uid);
    const before = uids();
    await world.run(10 * MINUTE_MS);
    expect(before).toHaveLength(2);
    expect(uids()).toEqual(before);
    expect(world.lines('drain-cancelled')).toMatchObject([{ reason: 'OtherPod' }]);
    expect(isTainted(world, 'general-1')).toBe(false);
  });

  it.each(['before', 'after'])('gives no consent to maintenance that is announced %s it', async (order) => {
    const world = await runningWorld({ groups: [GENERAL] });
    const announce = async () => {
      world.account.scheduleMaintenance(world.instanceId('general-1'), 72 * 60 * MINUTE_MS);
      await world.run(5 * SECOND_MS);
    };
    const addJob = () => world.apply({ name: 'job', kind: 'Job', runSeconds: 7200, on: ['general-1'] });
    const consent = { onlyPodUids: [], disrupts: true, evictsUnreplicated: true };
    const request = { instanceId: world.instanceId('general-1'), group: 'general', cause: 'manual', consent } as const;
    const { name, uid } = world.node('general-1')!.metadata;
    const queue = () =>
      operate(world, async (context) =>
        queueDrain(context, {
          ...request,
          node: { name, uid: uid! },
          clusterUid: (await context.cluster.readIdentity()).uid,
        }),
      );
    await ebbtideIn(world, ['pause']);
    if (order === 'before') await announce().then(() => expect(queue()).rejects.toThrow('being removed already'));
    else await queue().then(announce);
    addJob();
    await ebbtideIn(world, ['resume']);
    await world.run(30 * MINUTE_MS);
    expect(world.lines('interruption')).toHaveLength(1);
    expect(world.lines('pod-evicted')).toEqual([]);
  });

  it('buys no room for a pod that it may not evict', async () => {
    const world = await runningWorld({ groups: [{ name: 'general', desiredCapacity: 1 }] });
    await operate(world, (context) => requestDrain(context, 'general-1', { onlyPodUids: [] }));
    world.apply({ name: 'stranger', on: ['general-1'] });
    await world.run(10 * MINUTE_MS);
    expect(world.lines('drain-cancelled')).toMatchObject([{ reason: 'OtherPod' }]);
    expect(world.lines('scale-up')).toEqual([]);
  });
});

describe('one decrement', () => {
  const ending = (id: string, Cause: string) => ({ Description: `Terminating EC2 instance: ${id}`, Cause }) as any;
  const byName = 'At 2026-06-01T12:00:00Z instance was taken out of service in response to a user request';
  const shrinking = (from: number) => `${byName}, shrinking the capacity from ${from} to ${from - 1}.`;

  it('is told from the removals of other instances', () => {
    expect(judgeDecrement([ending('i-b', shrinking(7))], 'i-a')).toBeUndefined();
    expect(judgeDecrement([ending('i-b', shrinking(7)), ending('i-a', shrinking(8))], 'i-a')).toContain('8 to 7');
  });

  it.each([
    ['none', [`${byName}.`]],
    ['two', [shrinking(2), shrinking(3)]],
    [
      "AWS's own choice",
      ['in response to a difference between desired and actual capacity, shrinking the capacity from 2 to 1.'],
    ],
  ])('is not %s', (_, causes) => {
    const activities = causes.map((cause) => ending('i-a', cause));
    expect(() => judgeDecrement(activities, 'i-a')).toThrow(causes[0]);
  });
});

describe('naming the cause', () => {
  it('of an image that cannot be pulled', async () => {
    const state = { waiting: { reason: 'ErrImagePull', message: 'i/o timeout' } };
    const metadata = { namespace: 'default', name: 'own', uid: 'own' };
    const get = vi
      .fn()
      .mockResolvedValue({ metadata, spec: {}, status: { phase: 'Pending', containerStatuses: [{ state }] } });
    await expect(new OwnPods({ get } as any).readAlive(metadata)).rejects.toThrow(
      /ErrImagePull: i\/o timeout.*--image/,
    );
  });

  it.each([
    ['has yet to get its turn', 'general-2', 'allows 1 such drain at once'],
    ['waits for a pod', 'general-1', 'default/job-\\S+ is left to finish'],
  ])('of a drain that %s', async (_, name, cause) => {
    const workloads = [{ name: 'job', kind: 'Job', runSeconds: 9000, on: ['general-1'] } as const];
    const world = await runningWorld({ groups: [GENERAL], workloads });
    for (const each of ['general-1', 'general-2']) await operate(world, (context) => requestDrain(context, each));
    await world.run(3 * MINUTE_MS);
    const waited = operate(world, async (context) => {
      const node = (await TestNode.of(context, await context.cluster.readNode(name)))!;
      const waiter = new Waiter(terminalWith(''), context);
      const look = () => node.hasLeftGroup();
      return waiter.until({ what: 'it', limitMs: 2 * SECOND_MS, look, cause: () => node.describeDrain(waiter) });
    });
    await expect(waited).rejects.toThrow(new RegExp(`^Waited 2s for it. .*${cause}`));
  });
});

import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { announceMaintenance } from '../../sim/account/events.js';
import { TOLERATE_EVERYTHING, type Workload } from '../../sim/cluster/workload.js';
import type { World } from '../../sim/world.js';
import { isOpen, nodesOf, SAFE_TO_EVICT, timeOf } from '../scenarios/support.js';
import {
  announce,
  askToDrain,
  briskWorld,
  cancel,
  cancellationOf,
  evicted,
  expire,
  HOOKED,
  inStage,
  isInService,
  justBefore,
  LATER,
  pause,
  recordOf,
  resume,
  rewriteRecord,
  SLOW,
  stopIterations,
  untilClosed,
  VICTIM,
  watchOperation,
} from './support.js';

const BUSY = { name: 'busy', cpu: 3 };
const several = (count: number, fields: Partial<Workload> = {}) =>
  Array.from({ length: count }, (_, index) => ({ name: `web${index}`, cpu: 0.1, ...fields }));
const beforeEvicting = (world: World, change: () => unknown) =>
  justBefore(world, inStage(world, 'evict', 'get nodes'), change);

describe('each eviction', () => {
  it.each<[string, (world: World) => unknown]>([
    ['a pause', (world) => pause(world)],
    ['a cancellation', (world) => cancel(world)],
  ])('is held by %s that came after the step began', async (_what, stop) => {
    const world = briskWorld([{ name: 'web' }]);
    await justBefore(world, inStage(world, 'evict', 'list poddisruptionbudgets'), () => stop(world));
    await world.run(2 * MINUTE_MS);
    expect([evicted(world), isInService(world)]).toEqual([[], true]);
  });

  it('is begun only with time left for its answer', async () => {
    const world = briskWorld(several(2, { kind: 'Pod', annotations: { [SAFE_TO_EVICT]: 'true' }, priority: -100 }));
    const calls = watchOperation(world, 'evict pods');
    await justBefore(world, inStage(world, 'evict', 'list poddisruptionbudgets'), () => world.run(47 * SECOND_MS));
    await world.runUntil(() => calls.length === 2, 3 * SECOND_MS);

    expect(calls.map(({ atMs, run }) => atMs - run.startedAtMs < 5 * SECOND_MS)).toEqual([true, true]);
  });

  it('spares a new pod that has taken the name', async () => {
    const world = briskWorld([{ name: 'db', kind: 'StatefulSet' }]);
    await justBefore(world, 'evict pods', async () => {
      world.people.deletePod('db-0');
      await world.runUntil(() => nodesOf(world, 'db')[0] === 'general-1');
    });
    await untilClosed(world);
    expect([evicted(world), world.readyPods('db').length]).toEqual([[], 1]);
  });

  it('is announced on its pod, and leaves the grace period to the pod', async () => {
    const world = briskWorld([{ name: 'web' }]);
    const calls = watchOperation(world, 'evict pods');
    await untilClosed(world);

    expect((calls[0]!.input as any).body.deleteOptions.gracePeriodSeconds).toBeUndefined();
    expect(world.cluster.store.opaque('events').all()).toContainEqual(
      expect.objectContaining({ message: 'default/web-2 is evicted, with 30s to end.' }),
    );
  });

  it('gives the full grace period again once the instance has outlived its maintenance', async () => {
    const world = briskWorld([{ ...SLOW, kind: 'StatefulSet' }], LATER);
    await world.run(10 * SECOND_MS);
    world.setBudget('slow', 1);
    announceMaintenance(world.account, world.machines.instanceNamed(VICTIM), world.clock.nowMs() + 5 * MINUTE_MS);
    await world.run(6 * MINUTE_MS);
    world.setBudget('slow', 0);
    await world.runUntil(() => evicted(world).length > 0);
    expect(world.lines('pod-evicted')).toMatchObject([{ details: { graceSeconds: 600 } }]);
  });

  it('shortens the grace period to end before maintenance', async () => {
    const world = briskWorld([SLOW]);
    announce(world, 5 * MINUTE_MS);
    await world.runUntil(() => evicted(world).length > 0);
    const { atMs, details } = world.lines('pod-evicted')[0]!;
    const marginMs = recordOf(world)!.reclaimAtMs! - atMs - Number(details?.graceSeconds) * SECOND_MS;
    expect(Math.floor(marginMs / SECOND_MS)).toBe(5);
    expect(world.pods('slow')[0]?.metadata.deletionGracePeriodSeconds).toBe(details?.graceSeconds);
  });

  it('never asks for no grace at all, which would not wait for the containers', async () => {
    const world = briskWorld([{ name: 'web' }], { settings: { maxGracefulTerminationSeconds: 0 } });
    await untilClosed(world);
    expect(world.lines('pod-evicted')).toMatchObject([{ details: { graceSeconds: 1 } }]);
  });
});

describe('a drain that has begun to evict', () => {
  it('fails, and evicts no more, when a pod comes to ask to stay', async () => {
    const world = briskWorld(several(2));
    await beforeEvicting(world, () => world.people.annotatePod('web1-3', { [SAFE_TO_EVICT]: 'false' }));
    stopIterations(world);
    await untilClosed(world);

    expect(cancellationOf(world)).toMatchObject({ reason: 'NotSafeToEvictAnnotation', isFailure: true });
    expect(evicted(world)).toEqual([]);
    await world.run(SECOND_MS / 2);
    expect(world.autoscaler.stepFunctions.running()).toEqual([]);
  });

  it.each([
    ['EvictionRefused', (world: World) => world.setBudget('db', 1)],
    ['EvictionFailed', (world: World) => world.faults.repeat('evict pods', 'server-error')],
  ])('gives up with %s after --max-pod-eviction-time', async (reason, obstruct) => {
    const world = briskWorld([{ name: 'db', kind: 'Pod', annotations: { [SAFE_TO_EVICT]: 'true' } }]);
    await beforeEvicting(world, () => obstruct(world));

    expect((await untilClosed(world)) / MINUTE_MS).toBeCloseTo(2.1, 0);
    expect([cancellationOf(world), isOpen(world, VICTIM)]).toMatchObject([{ reason, isFailure: true }, true]);
  });

  it('does not count a pause towards that time', async () => {
    const world = briskWorld([{ name: 'db', kind: 'StatefulSet' }]);
    await justBefore(world, 'evict pods', () => world.setBudget('db', 1));
    await world.run(30 * SECOND_MS);
    await pause(world);
    await world.run(5 * MINUTE_MS);
    await resume(world);
    expect(await untilClosed(world)).toBeGreaterThan(2 * MINUTE_MS);
  });

  it('gives up for a pod that is refused, while another only waits for its turn', async () => {
    const world = briskWorld([
      { ...SLOW, kind: 'StatefulSet', cpu: 0.3, on: [VICTIM, VICTIM] },
      { name: 'db', kind: 'StatefulSet', cpu: 0.1 },
    ]);
    await beforeEvicting(world, () => world.setBudget('db', 1));
    await untilClosed(world, 4 * MINUTE_MS);
    expect(cancellationOf(world)?.pod).toBe('default/db-0');
  });

  it('waits out a budget while a pod under it is ending, though that has no workload', async () => {
    const pods = { ...SLOW, kind: 'Pod', cpu: 0.2, annotations: { [SAFE_TO_EVICT]: 'true' } } as const;
    const world = briskWorld([{ ...pods, on: [VICTIM, VICTIM] }]);
    world.setBudget('slow', 1);
    await beforeEvicting(world, () => undefined);
    expect(await untilClosed(world, 20 * MINUTE_MS)).toBeGreaterThan(10 * MINUTE_MS);
  });

  it('starts that time again whenever a pod goes, by eviction or otherwise', async () => {
    const world = briskWorld(several(3, { kind: 'Pod', annotations: { [SAFE_TO_EVICT]: 'true' } }), LATER);
    await askToDrain(world, { disrupts: true });
    await beforeEvicting(world, () => [0, 1, 2].forEach((index) => world.setBudget(`web${index}`, 1)));
    await world.run(90 * SECOND_MS);
    world.setBudget('web0', 0);
    await world.run(90 * SECOND_MS);
    await justBefore(world, inStage(world, 'evict', 'evict pods web1'), () =>
      world.cluster.store.pods.remove(world.pods('web1')[0]!),
    );

    expect(await untilClosed(world)).toBeGreaterThan(2 * MINUTE_MS);
    expect(cancellationOf(world)?.pod).toMatch(/^default\/web2/);
  });

  it('goes on without a pod that is past its deadline, and raises the alarm for it alone', async () => {
    const world = briskWorld([
      { name: 'stuck', hasFinalizer: true },
      { name: 'done', kind: 'Job', cpu: 0.1, runSeconds: 1 },
    ]);
    await untilClosed(world);
    expect(world.lines('drain-overdue')).toMatchObject([{ pod: 'default/stuck-2' }]);
    expect(recordOf(world)?.overdueAtMs).toBeDefined();
  });

  it('does not count the wait at the check towards that time', async () => {
    const world = briskWorld([{ name: 'db', kind: 'StatefulSet' }]);
    await justBefore(world, inStage(world, 'taint'), () => world.setBudget('db', 1));
    await world.run(90 * SECOND_MS);
    world.setBudget('db', 0);
    await beforeEvicting(world, () => world.setBudget('db', 1));
    expect(await untilClosed(world)).toBeGreaterThan(2 * MINUTE_MS);
  });

  it.each([
    [undefined, false],
    [TOLERATE_EVERYTHING, true],
  ])('fails for a new pod with the tolerations %j, and expects it back: %s', async (tolerations, hasPodReturned) => {
    const world = briskWorld([{ name: 'web' }]);
    await beforeEvicting(world, () => world.apply({ name: 'late', cpu: 0.1, tolerations, on: [VICTIM] }));
    await untilClosed(world);
    expect(cancellationOf(world)).toMatchObject({ reason: 'NewWorkload', isFailure: true, hasPodReturned });
  });

  it('evicts the largest pods first, as the plan placed them', async () => {
    const small = several(5, { cpu: 0.05, kind: 'Pod', annotations: { [SAFE_TO_EVICT]: 'true' } });
    const world = briskWorld([...small, { ...small[0]!, name: 'zebra', cpu: 1 }]);
    await untilClosed(world);
    expect(evicted(world).indexOf('zebra')).toBeLessThan(5);
  });

  it('says until when a pod may take that someone else has deleted', async () => {
    const world = briskWorld([SLOW]);
    await beforeEvicting(world, () => world.people.deletePod('slow-2'));
    await world.run(SECOND_MS);
    expect((recordOf(world)!.podsDeadlineMs! - world.clock.nowMs()) / MINUTE_MS).toBeCloseTo(10, 1);
  });

  it('says until when its pods may take', async () => {
    const world = briskWorld([SLOW, { name: 'brisk', cpu: 0.1 }]);
    await world.runUntil(() => evicted(world).length > 0);
    for (const waitMs of [SECOND_MS, MINUTE_MS]) {
      await world.run(waitMs);
      expect((recordOf(world)!.podsDeadlineMs! - timeOf(world, 'pod-evicted')) / MINUTE_MS).toBeCloseTo(10, 0);
    }
    expect(recordOf(world)?.waitingFor).toMatch(/^1 pod to end by .*: default\/slow-2\.$/);
    await untilClosed(world, 15 * MINUTE_MS);
    expect([world.lines('drain-overdue'), recordOf(world)?.overdueAtMs]).toEqual([[], undefined]);
  });
});

describe('room for the pods', () => {
  it('is not taken on trust from a plan that has grown old', async () => {
    const world = briskWorld([{ name: 'web' }], { settings: { nodeDeleteDelayAfterTaintMs: 80 * SECOND_MS } });
    await justBefore(world, inStage(world, 'taint'), () => stopIterations(world));
    await world.runUntil(() => recordOf(world)?.stage === 'evict');
    const workloadReads = watchOperation(world, 'list replicasets');
    await world.run(10 * MINUTE_MS);
    expect([evicted(world), cancellationOf(world), workloadReads]).toEqual([[], undefined, []]);

    world.autoscaler.triggers.isEnabled = true;
    await untilClosed(world);
    expect(evicted(world)).toEqual(['web']);
  });

  it('is not taken on trust from a plan that was made before the last eviction', async () => {
    const world = briskWorld([{ name: 'web', cpu: 0.2, on: [VICTIM, VICTIM] }]);
    await justBefore(world, 'evict pods', () => stopIterations(world));
    await world.run(MINUTE_MS);
    expect([world.readyPods('web').length, evicted(world)]).toEqual([2, ['web']]);
  });

  it('is not taken on trust from a plan that was begun before the last eviction, and finished after it', async () => {
    const settings = { nodeDeleteDelayAfterTaintMs: 65 * SECOND_MS };
    const world = briskWorld([{ name: 'web', cpu: 0.2, on: [VICTIM, VICTIM] }], { settings });
    await world.runUntil(() => world.lines('drain-waiting').length > 0);
    await justBefore(
      world,
      ({ run, operation }) => run.kind === 'iteration' && operation === 'DescribeAutoScalingGroups',
      async () => {
        stopIterations(world);
        await world.runUntil(() => evicted(world).length > 0, 20 * SECOND_MS);
        await world.run(SECOND_MS);
      },
    );
    await world.run(MINUTE_MS);
    expect([world.readyPods('web').length, evicted(world)]).toEqual([2, ['web']]);
  });

  it('is awaited after a spot warning, where a plan comes within five seconds', async () => {
    const world = briskWorld([BUSY], LATER);
    await world.run(90 * SECOND_MS);
    world.faults.once('DescribeAutoScalingGroups', { stallMs: 2 * SECOND_MS });
    world.account.interruptSpot(world.instanceId(VICTIM));
    expect(await world.runUntil(() => evicted(world).length > 0)).toBeGreaterThan(30 * SECOND_MS);
  });

  it("is not taken on trust from a plan that was made before a manual drain's taint", async () => {
    const world = briskWorld([{ name: 'web' }], LATER);
    await askToDrain(world);
    await justBefore(world, inStage(world, 'taint'), () => stopIterations(world));
    await world.run(MINUTE_MS);
    expect(evicted(world)).toEqual([]);
  });

  it('is not taken on trust when no iteration has ever finished', async () => {
    const world = briskWorld([{ name: 'web' }]);
    world.faults.repeat(
      ({ operation, subject }) => operation === 'PutItem' && subject === 'control/status',
      'crash-before',
    );
    await world.run(3 * MINUTE_MS);
    expect([recordOf(world)?.stage, evicted(world), world.lines('action-failed')]).toEqual(['evict', [], []]);
  });

  it.each([
    [VICTIM, 'general-3'],
    ['general-3', VICTIM],
  ])("is not taken from another drain's clearance, with the small pod on %s", async (small, large) => {
    const world = briskWorld(
      [
        { name: 'small', on: [small] },
        { ...BUSY, on: [large] },
      ],
      {
        ...LATER,
        groups: [{ name: 'general', desiredCapacity: 3 }],
      },
    );
    await world.run(90 * SECOND_MS);
    for (const name of [small, large]) world.account.interruptSpot(world.instanceId(name));
    await world.run(40 * SECOND_MS);
    expect(evicted(world)).toEqual(['small']);
  });

  it('is awaited after a spot warning by a pod with a short grace period, although another has to go', async () => {
    const groups = [{ name: 'general', desiredCapacity: 2, maxSize: 2 }];
    const world = briskWorld([BUSY, { ...SLOW, cpu: 0.1 }], { ...LATER, groups });
    await world.run(90 * SECOND_MS);
    world.faults.repeat('evict pods', 'server-error', 3);
    world.account.interruptSpot(world.instanceId(VICTIM));
    await world.run(40 * SECOND_MS);
    expect(evicted(world)).toEqual(['slow']);
  });

  it('is taken from the plan that started a voluntary drain', async () => {
    const world = briskWorld([{ name: 'web' }]);
    await justBefore(world, inStage(world, 'taint'), () => stopIterations(world));
    await untilClosed(world, MINUTE_MS);
    expect(evicted(world)).toEqual(['web']);
  });

  it.each<[string, Partial<Workload>]>([
    ['a single replica', {}],
    ['one of two replicas', { on: [VICTIM, 'general-1'], cpu: 1.2 }],
    ['a pod with no controller', { kind: 'Pod', cpu: 2, annotations: { [SAFE_TO_EVICT]: 'true' } }],
  ])('is awaited for %s, also while another is being restarted', async (_what, fields) => {
    const api = { name: 'api', cpu: 0.1, deployment: {} };
    const world = briskWorld([api, { ...BUSY, ...fields }], LATER);
    world.change('api', { readySeconds: 600 });
    await askToDrain(world);
    const failing = world.faults.repeat('evict pods', 'server-error');
    await world.runUntil(() => world.lines('workload-restarted').length > 0);
    stopIterations(world);
    await world.run(2 * SECOND_MS);
    failing.stop();
    await world.run(5 * MINUTE_MS);
    expect(evicted(world)).toEqual([]);
  });

  it.each<[string, Partial<Workload>, boolean]>([
    ['an expendable pod', { priority: -100 }, false],
    ['any pod of `drain --disrupt`', {}, true],
  ])('is not awaited for %s', async (_what, fields, disrupts) => {
    const world = briskWorld([{ ...BUSY, ...fields }], LATER);
    await askToDrain(world, { disrupts });
    await justBefore(world, inStage(world, 'taint'), () => stopIterations(world));
    await untilClosed(world, MINUTE_MS);
    expect(evicted(world)).toEqual(['busy']);
  });
});

describe('under a lifecycle hook', () => {
  it('neither evicts nor awaits a pod that comes in spite of the taint', async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 30 }], HOOKED);
    expire(world);
    await world.runUntil(() => recordOf(world)?.stage === 'evict');
    world.apply({ name: 'back', cpu: 0.1, tolerations: TOLERATE_EVERYTHING, on: [VICTIM] });
    await untilClosed(world, 2 * MINUTE_MS);
    expect(evicted(world)).toEqual(['slow']);
  });

  it.each<[string, Partial<Workload>]>([
    ['tolerates the taint, and was there before it', { tolerations: TOLERATE_EVERYTHING }],
    ['has no controller', { kind: 'Pod' }],
  ])('evicts at once a pod that %s', async (_what, fields) => {
    const world = briskWorld([{ name: 'web', ...fields }], HOOKED);
    expire(world);
    await untilClosed(world, 5 * MINUTE_MS);
    expect(evicted(world)).toEqual(['web']);
  });

  it('evicts a pod that got there late without tolerating the taint', async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 120, cpu: 0.2 }], HOOKED);
    expire(world);
    await world.runUntil(() => evicted(world).length > 0);
    world.apply({ name: 'late', kind: 'StatefulSet', cpu: 0.2, on: [VICTIM] });
    await untilClosed(world);
    expect(evicted(world)).toEqual(['slow', 'late']);
  });

  it('waits for a pod that came back and is now ending', async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 60, cpu: 0.2 }], HOOKED);
    expire(world);
    await world.runUntil(() => evicted(world).length > 0);
    world.apply({ ...SLOW, name: 'back', kind: 'Pod', cpu: 0.1, tolerations: TOLERATE_EVERYTHING, on: [VICTIM] });
    world.people.deletePod(world.pods('back')[0]!.metadata.name);
    expect(await untilClosed(world, 15 * MINUTE_MS)).toBeGreaterThan(10 * MINUTE_MS);
  });
});

describe('shortly before maintenance', () => {
  it('leaves running a pod that would only come back, and keeps the instance for it', async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 60 }], LATER);
    announce(world);
    await world.runUntil(() => evicted(world).length > 0);
    world.apply({ name: 'back', kind: 'StatefulSet', cpu: 0.1, tolerations: TOLERATE_EVERYTHING, on: [VICTIM] });
    await world.run(5 * MINUTE_MS);

    expect([evicted(world), isInService(world)]).toEqual([['slow'], true]);
    expect(recordOf(world)?.waitingFor).toContain('would come back');
  });

  it.each<[string, Partial<Workload>]>([
    ['is left to finish, until 2026-06-01T12:27:30', { kind: 'Job' }],
    ['is left to the last, until 2026-06-01T12:27:30', { kind: 'Pod' }],
  ])('evicts on time a pod that %s', async (words, fields) => {
    const world = briskWorld([{ name: 'web', ...fields }], LATER);
    announce(world);
    await world.run(5 * MINUTE_MS);
    expect(recordOf(world)?.waitingFor).toContain(words);
    expect((await world.runUntil(() => evicted(world).length > 0)) / MINUTE_MS).toBeCloseTo(22.5, 1);
  });

  it('evicts such a pod on time also while it waits for another to end', async () => {
    const world = briskWorld(
      [
        { name: 'job', kind: 'Job', cpu: 0.1 },
        { ...SLOW, graceSeconds: 1250 },
      ],
      LATER,
    );
    announce(world);
    expect((await world.runUntil(() => evicted(world).includes('job'))) / MINUTE_MS).toBeCloseTo(27.5, 1);
  });

  it("counts the hour from the pods' longest grace period", async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 3600, annotations: { [SAFE_TO_EVICT]: 'false' } }], LATER);
    announce(world, 100 * MINUTE_MS);
    await world.run(3 * MINUTE_MS);
    expect([recordOf(world)?.stage, world.lines('node-restored')]).toEqual(['evict', []]);
  });

  it('stops waiting for a turn eight minutes before the last moment', async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 30, cpu: 0.2, on: [VICTIM, VICTIM] }], {
      settings: { ...LATER.settings, maxNodeProvisionTimeMs: HOUR_MS },
    });
    world.change('slow', { readySeconds: Infinity });
    await world.run(5 * SECOND_MS);
    announce(world);
    expect((await world.runUntil(() => evicted(world).length === 2)) / MINUTE_MS).toBeCloseTo(19.5, 1);
  });

  it('evicts every pod once no room is to be had', async () => {
    const groups = [{ name: 'general', desiredCapacity: 2, maxSize: 2 }];
    const world = briskWorld([{ name: 'web', cpu: 1.5, on: [VICTIM, VICTIM] }], { ...LATER, groups });
    announce(world, 50 * MINUTE_MS);
    await untilClosed(world, 5 * MINUTE_MS);
    expect(evicted(world)).toEqual(['web', 'web']);
  });

  it('reads no budgets once every pod is due, so that a failing read holds none', async () => {
    const world = briskWorld([{ name: 'web' }], LATER);
    world.faults.repeat(inStage(world, 'evict', 'list poddisruptionbudgets'), 'server-error');
    announce(world, 5 * MINUTE_MS);
    await untilClosed(world, 2 * MINUTE_MS);
    expect(evicted(world)).toEqual(['web']);
  });

  it('evicts at once a pod with no controller that is annotated safe to evict', async () => {
    const world = briskWorld([{ name: 'bare', kind: 'Pod', annotations: { [SAFE_TO_EVICT]: 'true' } }], LATER);
    announce(world);
    await untilClosed(world, 5 * MINUTE_MS);
    expect(evicted(world)).toEqual(['bare']);
  });

  it('evicts at once a pod with no controller that an operator has given up', async () => {
    const world = briskWorld([{ name: 'bare', kind: 'Pod' }], LATER);
    await askToDrain(world, { evictsUnreplicated: true });
    announce(world);
    await untilClosed(world, 5 * MINUTE_MS);
    expect([recordOf(world)?.cause, evicted(world)]).toEqual(['maintenance', ['bare']]);
  });
});

describe('long before maintenance', () => {
  it('evicts nothing when the room is lost, and queues the drain again with its flags', async () => {
    const world = briskWorld([{ name: 'web' }], {
      ...LATER,
      groups: [{ name: 'general', desiredCapacity: 2, maxSize: 2 }],
    });
    await askToDrain(world, { deletesLocalData: true });
    announce(world, 48 * HOUR_MS);
    await justBefore(world, inStage(world, 'taint'), () => world.apply({ name: 'rival', cpu: 1.2, on: ['general-1'] }));
    await world.runUntil(() => world.lines('node-restored').length > 0);
    await world.run(SECOND_MS);

    expect(evicted(world)).toEqual([]);
    expect(recordOf(world)).toMatchObject({
      phase: 'queued',
      consent: { deletesLocalData: true },
      setback: { cancellation: { reason: 'NoPlaceToMovePods' } },
    });
  });
});

describe('after its maintenance has passed', () => {
  /** AWS announces maintenance that never comes, and a budget holds the pod `held`. */
  async function outlived(workloads: Workload[], inMs: number) {
    const world = briskWorld(workloads, { settings: { ...LATER.settings, scanIntervalMs: 10 * MINUTE_MS } });
    await world.run(10 * SECOND_MS);
    world.setBudget('held', 1);
    announceMaintenance(world.account, world.machines.instanceNamed(VICTIM), world.clock.nowMs() + inMs);
    return world;
  }

  it('keeps the node closed while an evicted pod ends', async () => {
    const world = await outlived([{ ...SLOW, name: 'held', kind: 'StatefulSet' }], MINUTE_MS);
    await world.run(115 * MINUTE_MS);
    world.setBudget('held', 0);
    await untilClosed(world, HOUR_MS);
    expect([cancellationOf(world), isInService(world)]).toEqual([undefined, false]);
  });

  it('gives the node back for a pod that is still refused, once the others have ended', async () => {
    const held: Workload = { name: 'held', kind: 'StatefulSet', cpu: 0.1, annotations: { [SAFE_TO_EVICT]: 'false' } };
    const world = await outlived([SLOW, held], 10 * MINUTE_MS);
    await world.run(9 * MINUTE_MS);
    expect(recordOf(world)).toMatchObject({ podsDeadlineMs: expect.any(Number), refusedSinceMs: expect.any(Number) });

    await untilClosed(world, 125 * MINUTE_MS);
    expect([evicted(world), cancellationOf(world)?.reason]).toEqual([['slow'], 'MaintenanceOver']);
  });

  it('goes on with a drain that has no pods left', async () => {
    const world = briskWorld([], { settings: { loadBalancerDrainTimeMs: MINUTE_MS } });
    await world.runUntil(() => world.lines('drain-waiting').length > 1);
    await rewriteRecord(world, { cause: 'maintenance', reclaimAtMs: world.clock.nowMs() - 3 * HOUR_MS });
    await untilClosed(world);
    expect(recordOf(world)?.phase).toBe('done');
  });

  it('does not put the failure of a drain with another cause down to it', async () => {
    const world = briskWorld([{ name: 'held', kind: 'StatefulSet' }]);
    await beforeEvicting(world, () => world.setBudget('held', 1));
    await world.run(SECOND_MS);
    await rewriteRecord(world, { reclaimAtMs: world.clock.nowMs() - 3 * HOUR_MS });
    await untilClosed(world);
    expect(cancellationOf(world)?.reason).toBe('EvictionRefused');
  });
});

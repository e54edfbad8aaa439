import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { failure } from '../../sim/cluster/objects.js';
import type { Workload } from '../../sim/cluster/workload.js';
import type { World, WorldOptions } from '../../sim/world.js';
import { watchService } from '../sim/support.js';
import {
  announce,
  briskWorld,
  cancel,
  cancellationOf,
  evicted,
  expire,
  inStage,
  isInService,
  justBefore,
  pause,
  recordOf,
  rewriteRecord,
  stopIterations,
  untilClosed,
  VICTIM,
  watchOperation,
} from './support.js';

const MARK = 'ebbtide/restarted-for';
const PATCH = 'patch deployments';
const markOn = (world: World, name = 'api') => world.deployment(name)!.spec.template.metadata.annotations?.[MARK];
const reasonsOf = (world: World) => world.lines('notice').map(({ reason }) => reason);

/** api-2 is alone on the victim, and its successor takes this long to be Ready. */
function singleReplica(readySeconds: number, others: Workload[] = [], settings: WorldOptions['settings'] = {}) {
  const world = briskWorld([{ name: 'api', cpu: 0.3, deployment: {} }, ...others], {
    settings: { maxNodeProvisionTimeMs: 3 * MINUTE_MS, ...settings },
  });
  world.change('api', { readySeconds });
  return world;
}

/** The API server answers as it does when RBAC forbids this on Deployments. */
function forbid(world: World, forbidden: 'PATCH' | 'GET') {
  world.cluster.api.intercept = (method, { resource }) =>
    method === forbidden && resource === 'deployments' ? failure(403, 'Forbidden', 'It is forbidden.') : undefined;
}

describe('a restart', () => {
  it('is held by a pause that came after the step began', async () => {
    const world = singleReplica(60);
    await justBefore(world, inStage(world, 'evict', 'get deployments'), () => pause(world));
    await world.run(2 * MINUTE_MS);
    expect([markOn(world), evicted(world)]).toEqual([undefined, []]);
  });

  it('is not begun with too little of the step left', async () => {
    const world = singleReplica(60);
    const patches = watchOperation(world, PATCH);
    await justBefore(world, inStage(world, 'evict', 'list replicasets'), () => world.run(37 * SECOND_MS));
    await world.runUntil(() => patches.length > 0, 3 * SECOND_MS);
    expect(patches[0]!.atMs - patches[0]!.run.startedAtMs).toBeLessThan(5 * SECOND_MS);
  });

  it('is not tried on a pod that serves nobody', async () => {
    const world = singleReplica(60);
    await justBefore(world, inStage(world, 'evict'), () => world.crashLoop('api-2'));
    await untilClosed(world);
    expect([markOn(world), evicted(world)]).toEqual([undefined, ['api']]);
  });

  it('is not awaited by a pod that serves nobody', async () => {
    const world = singleReplica(600);
    await justBefore(world, inStage(world, 'evict', 'get nodes'), async () => {
      world.crashLoop('api-2');
      world.change('api', { image: 'v2' });
      await world.run(2 * SECOND_MS);
    });
    await untilClosed(world, MINUTE_MS);
    expect(evicted(world)).toEqual(['api']);
  });

  it('moves a pod whose volume can be shared', async () => {
    // The referee takes every volume for a single-attach one.
    const world = briskWorld([{ name: 'api', deployment: {}, volume: {} }], { collectsViolations: true });
    const claims = world.cluster.store.persistentvolumeclaims;
    for (const claim of claims.all()) claims.put({ ...claim, spec: { ...claim.spec, accessModes: ['ReadWriteMany'] } });
    await world.runUntil(() => markOn(world) ?? evicted(world).length);
    expect(evicted(world)).toEqual([]);
  });

  it('is not tried under a budget that has come to allow nothing', async () => {
    const world = singleReplica(60);
    await justBefore(world, inStage(world, 'evict'), () => world.setBudget('api', 1));
    await untilClosed(world);
    expect([markOn(world), cancellationOf(world)?.reason]).toEqual([undefined, 'NotEnoughPdb']);
  });

  it("uses up the plan's word on room, for a second Deployment too", async () => {
    const world = singleReplica(600, [{ name: 'auth', cpu: 0.1, deployment: {} }], { maxNodeProvisionTimeMs: HOUR_MS });
    await justBefore(world, inStage(world, 'evict'), () => (world.setBudget('auth', 1), stopIterations(world)));
    await world.runUntil(() => markOn(world));
    await world.run(SECOND_MS);
    world.setBudget('auth', 0);
    await world.run(MINUTE_MS);
    expect(markOn(world, 'auth')).toBeUndefined();
  });

  it('is not mistaken for that of a Deployment of the same name in another namespace', async () => {
    const world = singleReplica(60);
    await world.runUntil(() => world.lines('drain-waiting').length > 0);
    const other = {
      namespace: 'other',
      deployment: 'api',
      podUid: 'other',
      startedAtMs: 0,
      generation: 0,
      failure: 'No.',
    };
    await rewriteRecord(world, { restarts: [other] });
    await untilClosed(world);
    expect([cancellationOf(world), evicted(world)]).toEqual([undefined, []]);
  });

  it('is followed on when the Deployment may no longer be read', async () => {
    const world = singleReplica(60);
    await world.runUntil(() => markOn(world));
    forbid(world, 'GET');
    await untilClosed(world);
    expect([cancellationOf(world), world.lines('action-failed')]).toEqual([undefined, []]);
  });

  it('fails the drain at once also while the budget of a larger pod refuses', async () => {
    const world = singleReplica(Infinity, [{ name: 'db', kind: 'StatefulSet', cpu: 0.3, on: [VICTIM, 'general-1'] }]);
    await justBefore(world, inStage(world, 'evict'), () => world.setBudget('db', 2));
    await world.runUntil(() => markOn(world));
    await world.run(70 * SECOND_MS);
    await justBefore(world, inStage(world, 'evict', 'get deployments'), () =>
      world.people.annotateTemplate('api', { [MARK]: null }),
    );
    await untilClosed(world, 5 * SECOND_MS);
    expect(cancellationOf(world)?.reason).toBe('RestartFailed');
  });

  it("waits for the Deployment's own rollout, which began in mid-drain", async () => {
    const world = singleReplica(60);
    await justBefore(world, inStage(world, 'evict'), async () => {
      world.change('api', { image: 'v2' });
      await world.run(2 * SECOND_MS);
    });
    const seen = watchService(world, 'api');
    await untilClosed(world);
    expect([markOn(world), evicted(world), seen.fewestReady]).toEqual([undefined, [], 1]);
  });

  it.each<[string, string[], (world: World) => void]>([
    ['the API server refuses the patch', ['RestartRefused'], (world) => forbid(world, 'PATCH')],
    ['the Deployment may not be read', [], (world) => forbid(world, 'GET')],
    ['the admission policy is missing', ['RestartPolicyMissing'], (world) => world.setRestartPolicy(false)],
  ])('gives way to an eviction when %s', async (_when, notices, prepare) => {
    const world = briskWorld([{ name: 'api', deployment: {} }], { collectsViolations: true });
    prepare(world);
    await untilClosed(world);
    expect([evicted(world), reasonsOf(world), recordOf(world)?.restarts ?? []]).toEqual([['api'], notices, []]);
  });

  it('is made once for each of two Deployments, and announced', async () => {
    const world = singleReplica(60, [{ name: 'auth', cpu: 0.3, deployment: {} }]);
    world.change('auth', { readySeconds: 120 });
    const patches = watchOperation(world, PATCH);
    await untilClosed(world);

    expect([patches.map(({ subject }) => subject).sort(), evicted(world)]).toEqual([['api', 'auth'], []]);
    expect(recordOf(world)?.restarts).toHaveLength(2);
    expect(world.cluster.store.opaque('events').all()).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('default/auth is restarted') }),
    );
  });

  it('fails the drain as soon as its time is up, whatever else the drain waits for', async () => {
    const world = singleReplica(Infinity, [
      { name: 'web', cpu: 0.4, on: [VICTIM, VICTIM], shutdownSeconds: 900, graceSeconds: 900 },
    ]);
    await world.runUntil(() => markOn(world));

    expect((await untilClosed(world)) / MINUTE_MS).toBeCloseTo(3.1, 0);
    expect(cancellationOf(world)).toMatchObject({ workload: 'Deployment default/api', isFailure: true });
    expect(cancellationOf(world)?.message).toContain('not Ready beside it within 3m');
  });

  it('fails the drain at once when someone reverts it', async () => {
    const world = singleReplica(Infinity);
    await world.runUntil(() => markOn(world));
    world.people.annotateTemplate('api', { [MARK]: null });
    await untilClosed(world, 30 * SECOND_MS);
    expect(cancellationOf(world)?.message).toContain('Someone reverted');
  });

  it('ends in an eviction when the successor is Ready but the Deployment keeps the old pod', async () => {
    const world = singleReplica(60);
    await world.runUntil(() => world.pods('api').length === 2);
    world.change('api', { deployment: { isPaused: true } });
    const seen = watchService(world, 'api');
    await untilClosed(world);
    expect([evicted(world), seen.fewestReady, isInService(world)]).toEqual([['api'], 1, false]);
  });

  it('that fails shortly before maintenance is undone, and the pod evicted', async () => {
    const world = singleReplica(Infinity, [], { scaleDownUnneededTimeMs: HOUR_MS });
    announce(world, 50 * MINUTE_MS);

    expect(await untilClosed(world)).toBeGreaterThan(3 * MINUTE_MS);
    expect([markOn(world), evicted(world), world.lines('workload-restarted').length]).toEqual([undefined, ['api'], 1]);
  });

  it('that fails under a lifecycle hook is not tried again, and the pod serves for as long as it can', async () => {
    const world = briskWorld([{ name: 'api', deployment: {} }], {
      groups: [{ name: 'general', desiredCapacity: 2, hook: { name: 'drain', heartbeatTimeoutSeconds: 60 } }],
      settings: {
        lifecycleHookNames: ['drain'],
        scaleDownUnneededTimeMs: HOUR_MS,
        maxNodeProvisionTimeMs: 3 * MINUTE_MS,
      },
    });
    world.change('api', { readySeconds: Infinity });
    await world.run(10 * SECOND_MS);
    expire(world);
    await world.run(10 * MINUTE_MS);

    expect([markOn(world), evicted(world), world.lines('workload-restarted').length]).toEqual([undefined, [], 1]);
    expect(recordOf(world)).toMatchObject({
      phase: 'draining',
      waitingFor: expect.stringContaining('not Ready beside'),
    });
  });
});

describe('undoing a restart', () => {
  async function restarted(readySeconds = Infinity) {
    const world = singleReplica(readySeconds);
    await world.runUntil(() => world.pods('api').length === 2);
    stopIterations(world);
    return world;
  }

  it("leaves alone a later restart that is not this drain's", async () => {
    const world = await restarted();
    world.people.annotateTemplate('api', { [MARK]: 'another' });
    await cancel(world);
    expect(markOn(world)).toBe('another');
  });

  it('does not restart the Deployment a second time once the old pod is ending', async () => {
    const world = briskWorld([{ name: 'api', deployment: {}, graceSeconds: 3600, shutdownSeconds: Infinity }]);
    await world.runUntil(() => world.pods('api').some(({ metadata }) => metadata.deletionTimestamp));
    await cancel(world);
    await world.run(20 * MINUTE_MS);
    expect([markOn(world) !== undefined, world.lines('restart-undone')]).toEqual([true, []]);
  });

  it('leaves a successor its time to start when the old pod was lost', async () => {
    const world = await restarted(120);
    world.people.deletePod('api-2');
    await world.run(SECOND_MS);
    await cancel(world);
    expect(markOn(world)).toBeDefined();
  });

  it('works for a patch whose step died before it heard the answer', async () => {
    const world = singleReplica(Infinity);
    const crash = world.faults.once(PATCH, 'crash-after');
    await world.runUntil(() => crash.hits);
    await cancel(world);
    expect([markOn(world), world.lines('restart-undone').length]).toEqual([undefined, 1]);
  });

  it('is tried again after a conflict', async () => {
    const world = await restarted();
    world.faults.repeat(PATCH, 'conflict', 4);
    await cancel(world);
    expect([markOn(world), world.lines('restart-undone').length]).toEqual([undefined, 1]);
  });

  it('leaves the record open when the Deployment never stops changing', async () => {
    const world = await restarted();
    world.faults.repeat(PATCH, 'conflict');
    await expect(cancel(world)).rejects.toThrow('kept changing');
    expect(recordOf(world)?.phase).toBe('cancelling');
  });

  it.each<[string, (world: World) => void]>([
    ['the patch is refused', (world) => forbid(world, 'PATCH')],
    ['the Deployment may not be read', (world) => forbid(world, 'GET')],
    ['the admission policy is missing', (world) => world.setRestartPolicy(false)],
  ])('is given up with a warning when %s', async (_when, prepare) => {
    const world = await restarted();
    prepare(world);
    await cancel(world);
    expect([reasonsOf(world), recordOf(world)?.phase]).toEqual([['RestartNotUndone'], 'cancelled']);
  });

  it('is tried again later, for as long as it is owed', async () => {
    const world = await restarted();
    world.setRestartPolicy(false);
    await cancel(world);
    world.autoscaler.triggers.isEnabled = true;
    await world.runUntil(() => reasonsOf(world).filter((reason) => reason === 'RestartNotUndone').length === 2);
    world.setRestartPolicy(true);
    await world.runUntil(() => markOn(world) === undefined, 5 * MINUTE_MS);
    expect(world.pods('api')[0]?.metadata.name).toBe('api-2');
  });

  it('is no longer owed once the restart has settled', async () => {
    const world = singleReplica(10);
    await untilClosed(world);
    await world.runUntil(() => recordOf(world)?.restarts === undefined, 5 * MINUTE_MS);
    expect(world.lines('restart-undone')).toEqual([]);
  });
});

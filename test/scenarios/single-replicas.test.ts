import { describe, expect, it } from 'vitest';
import { cancelDrain } from '../../lambda/drain/restore.js';
import { settleRestarts } from '../../lambda/drain/undo-restart.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { isReady } from '../../sim/cluster/facts.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { requestDrain } from '../../sim/operator.js';
import { World } from '../../sim/world.js';
import { watchService } from '../sim/support.js';
import { drainWorld, isOpen, lastVerdict, nodesOf, operate } from './support.js';

const MARK = 'ebbtide/restarted-for';
const OPTED_OUT = { 'ebbtide/restart': 'false' };

/** api-2 is alone on general-2. Later pods take 60 s to be Ready. */
async function singleReplica(workload: Partial<Workload> = {}) {
  const world = drainWorld([{ name: 'api', cpu: 0.5, deployment: {}, ...workload }]);
  world.change('api', { readySeconds: 60 });
  await world.run(5 * SECOND_MS);
  const calls = world.watchCalls();
  const count = (operation: string) => calls.filter((call) => call.operation === operation).length;
  return { world, api: watchService(world, 'api'), count };
}

const markOn = (world: World) => world.deployment('api')!.spec.template.metadata.annotations?.[MARK];
const namesOf = (world: World) => world.pods('api').map(({ metadata }) => metadata.name);

describe("a Deployment's only replica", () => {
  it.each<[string, Partial<Workload>]>([
    ['by default', {}],
    ['with one pod a node', { isOnePerNode: true }],
    ['with a long grace period', { graceSeconds: 1800, shutdownSeconds: Infinity }],
  ])('has its successor Ready first, %s', async (_name, workload) => {
    const { world, api, count } = await singleReplica(workload);
    await world.expectToSettle();
    expect(api).toEqual({ fewestReady: 1, mostPods: 2 });
    expect(nodesOf(world, 'api')).toEqual(['general-1']);
    expect(world.records.all()).toMatchObject([{ phase: 'done', removalId: markOn(world) }]);
    expect([count('patch deployments'), count('evict pods')]).toEqual([1, 0]);
    expect(world.lines('workload-restarted')).toMatchObject([{ node: 'general-2', pod: 'default/api-2' }]);
  });

  it.each(['crash-before', 'crash-after', 'lost-reply', 'resent', 'conflict'] as const)(
    'is restarted once when the patch meets %s',
    async (fault) => {
      const { world, api } = await singleReplica();
      const injection = world.faults.once('patch deployments', fault);
      await world.expectToSettle();
      expect(injection.hits).toBe(1);
      expect(api).toEqual({ fewestReady: 1, mostPods: 2 });
      expect(namesOf(world)).toEqual(['api-3']);
      expect(world.nodeNames()).toEqual(['general-1']);
    },
  );

  it('does not cancel the drain with its own successor, when other pods have taken the room', async () => {
    const { world, api } = await singleReplica();
    const patch = world.faults.hold('patch deployments');
    await world.runUntil(() => patch.isHeld);
    world.apply({ name: 'rival', cpu: 1.2, on: ['general-1'] });
    patch.release();
    await world.runUntil(() => !world.node('general-2'), 15 * MINUTE_MS);
    expect(api.fewestReady).toBe(1);
    expect(world.records.all()).toMatchObject([{ phase: 'done' }]);
  });

  it('keeps its node under a budget that allows no eviction', async () => {
    const { world, count } = await singleReplica();
    world.setBudget('api', 1);
    await world.run(HOUR_MS);
    expect(namesOf(world)).toEqual(['api-2']);
    expect(count('patch deployments')).toBe(0);
    expect(lastVerdict(world, 'general-2')?.details?.blockers).toMatchObject([{ reason: 'NotEnoughPdb' }]);
  });

  it('is still restarted when a budget is loosened just after the drain has read it', async () => {
    const { world, api, count } = await singleReplica();
    const isEvicting = () => world.records.all()[0]?.stage === 'evict';
    for (const [resource, minAvailable] of [
      ['poddisruptionbudgets', 1],
      ['replicasets', 0],
    ] as const) {
      const read = world.faults.hold(
        ({ run, operation }) => run.kind === 'drain' && operation === `list ${resource}` && isEvicting(),
      );
      await world.runUntil(() => read.isHeld);
      world.setBudget('api', minAvailable);
      read.release();
    }
    await world.runUntil(() => !world.node('general-2'));
    expect(api.fewestReady).toBe(1);
    expect(count('evict pods')).toBe(0);
  });
});

describe('a restart that fails', () => {
  async function expectLastingBlocker({ world, api }: Awaited<ReturnType<typeof singleReplica>>) {
    await world.run(20 * MINUTE_MS);
    world.autoscaler.deploy({ scanIntervalMs: 10 * MINUTE_MS });
    await world.run(8 * HOUR_MS);
    expect(api.fewestReady).toBe(1);
    expect(namesOf(world)).toEqual(['api-2']);
    expect(markOn(world)).toBeUndefined();
    expect(isOpen(world, 'general-2')).toBe(true);
    expect(world.records.all()).toMatchObject([{ cancellation: { reason: 'RestartFailed' } }]);
    expect(lastVerdict(world, 'general-2')?.details?.blockers).toMatchObject([
      { reason: 'RestartFailed', pod: 'default/api-2' },
    ]);
  }

  it.each([{ readySeconds: Infinity }, { quotaPods: 1 }])(
    'with %o is undone, and not tried again',
    async (obstacle) => {
      const story = await singleReplica();
      story.world.change('api', obstacle);
      await expectLastingBlocker(story);
      expect(story.count('patch deployments')).toBe(2);
      expect(story.world.lines('restart-undone')).toHaveLength(1);
    },
  );

  it('because someone reverts it is not tried again', async () => {
    const story = await singleReplica();
    await story.world.runUntil(() => markOn(story.world), 5 * MINUTE_MS);
    await story.world.run(10 * SECOND_MS);
    story.world.people.annotateTemplate('api', { [MARK]: null });
    await expectLastingBlocker(story);
    expect(story.count('patch deployments')).toBe(1);
  });

  it("goes back to an earlier drain's annotation, so that the undo restarts nothing", async () => {
    const { world } = await singleReplica({ annotations: { [MARK]: 'earlier' } });
    world.change('api', { readySeconds: Infinity });
    await world.runUntil(() => world.lines('restart-undone').length > 0);
    await world.run(MINUTE_MS);
    expect(markOn(world)).toBe('earlier');
    expect(namesOf(world)).toEqual(['api-2']);
  });

  it('is undone when it stalls after the old pod was lost, and its drain is over', async () => {
    const { world } = await singleReplica();
    world.change('api', { readySeconds: Infinity });
    await world.runUntil(() => markOn(world), 5 * MINUTE_MS);
    await world.run(30 * SECOND_MS);
    world.change('api', { readySeconds: 60 });
    world.people.deletePod('api-2');
    await world.runUntil(() => world.records.ofNode('general-2')?.phase === 'done', 5 * MINUTE_MS);
    await world.runUntil(() => world.readyPods('api').length === 1, 5 * MINUTE_MS);
    const api = watchService(world, 'api');
    await world.expectToSettle();
    expect(markOn(world)).toBeUndefined();
    expect(namesOf(world)).toEqual(['api-4']);
    expect(api.fewestReady).toBe(1);
  });

  it('is not undone once the admission policy is gone', async () => {
    const { world, api, count } = await singleReplica();
    world.change('api', { readySeconds: Infinity });
    await world.runUntil(() => markOn(world), 5 * MINUTE_MS);
    world.setRestartPolicy(false);
    await world.runUntil(() => world.records.ofNode('general-2')?.phase === 'cancelled');
    expect(count('patch deployments')).toBe(1);
    expect(api.fewestReady).toBe(1);
  });

  it.each([
    ['leaves alone', 1, []],
    ['undoes', -1, ['restart-undone']],
  ])('%s what looks stalled, by whether another drain has restarted it since', async (_name, laterByMs, events) => {
    const { world } = await singleReplica();
    world.change('api', { readySeconds: Infinity });
    await world.runUntil(() => markOn(world), 5 * MINUTE_MS);
    const record = world.records.ofNode('general-2')!;
    const other = {
      ...record,
      restarts: record.restarts!.map((each) => ({ ...each, startedAtMs: each.startedAtMs + laterByMs })),
    };
    await operate(world, async (context) =>
      settleRestarts(context, (await context.store.records.get(record.instanceId))!, [record, other]),
    );
    expect(world.lines('restart-undone').map(({ event }) => event)).toEqual(events);
  });

  it('keeps its node while a stalled restart cannot be undone, and undoes it once it can', async () => {
    const { world, api } = await singleReplica();
    world.change('api', { readySeconds: Infinity });
    await world.runUntil(() => markOn(world), 5 * MINUTE_MS);
    world.setRestartPolicy(false);
    const cancellation = { reason: 'PendingPod', message: '', isFailure: false };
    const { instanceId } = world.records.ofNode('general-2')!;
    await operate(world, (context) => cancelDrain(context, instanceId, cancellation, () => true));
    await world.run(HOUR_MS);
    expect(lastVerdict(world, 'general-2')?.details?.holds).toMatchObject([{ reason: 'Restoring' }]);

    world.setRestartPolicy(true);
    await world.runUntil(() => markOn(world) === undefined, 20 * MINUTE_MS);
    expect(api.fewestReady).toBe(1);
  });
});

describe('a single replica that cannot or may not be restarted', () => {
  it.each<[string, Partial<Workload>, ((world: World) => void)?]>([
    ['Recreate', { deployment: { isRecreate: true } }],
    ['a maxUnavailable of 1', { deployment: { maxUnavailable: 1 } }],
    ['no surge', { deployment: { maxSurge: 0 } }],
    ['an owner', { deployment: { ownerKind: 'Database' } }],
    ['a pause', { deployment: { isPaused: true } }],
    ['a single-attach volume', { volume: {} }],
    ['a StatefulSet', { kind: 'StatefulSet' }],
    ['an opt-out on the Deployment', { deployment: { annotations: OPTED_OUT } }],
    ['an opt-out on its pods', { annotations: OPTED_OUT }],
    ['no admission policy', {}, (world) => world.setRestartPolicy(false)],
    ['the setting off', {}, (world) => world.autoscaler.deploy({ restartSingleReplicas: false })],
  ])('is evicted, with %s', async (_name, workload, prepare) => {
    const { world, count } = await singleReplica(workload);
    prepare?.(world);
    await world.expectToSettle();
    expect([count('patch deployments'), count('evict pods')]).toEqual([0, 1]);
    expect(world.readyPods('api')).toMatchObject([{ spec: { nodeName: 'general-1' } }]);
    expect(world.nodeNames()).toEqual(['general-1']);
  });

  it("is left to its own rollout, which is not Ebbtide's to restart", async () => {
    const { world, api } = await singleReplica();
    world.change('api', { image: 'v2', readySeconds: 300 });
    await world.expectToSettle();
    expect(api.fewestReady).toBe(1);
    expect(world.lines('workload-restarted').filter(({ pod }) => pod === 'default/api-2')).toEqual([]);
    expect(world.nodeNames()).toEqual(['general-1']);
  });

  it('is evicted only once its new node is Ready', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 1 }],
      workloads: [{ name: 'db', kind: 'StatefulSet', cpu: 3, on: ['general-1'] }],
      settings: { replaceDriftedNodes: true },
    });
    world.account.publishTemplateVersion('general');
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    expect(isReady(world.node('general-2')!)).toBe(true);
    await world.runUntil(() => world.readyPods('db').length > 0, 15 * SECOND_MS);
  });
});

it('keeps the serving pod of a stuck rollout until it has room', async () => {
  const world = new World({
    groups: [{ name: 'pool', desiredCapacity: 2 }],
    workloads: [{ name: 'api', cpu: 3, on: ['pool-1'] }],
  });
  await world.run(MINUTE_MS);
  world.change('api', { image: 'bad', readySeconds: Infinity });
  await world.run(20 * MINUTE_MS);
  world.account.failLaunches('pool', 'We currently do not have sufficient capacity.');
  await operate(world, (context) => requestDrain(context, 'pool-1'));
  await world.run(10 * MINUTE_MS);

  expect(world.readyPods('api')).toHaveLength(1);
  expect(world.lines('drain-failed')).toMatchObject([{ message: expect.stringContaining('sufficient capacity') }]);
});

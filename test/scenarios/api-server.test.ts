import { describe, expect, it } from 'vitest';
import type { KubernetesReply } from '../../lambda/kubernetes/transport.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { deletePod } from '../../sim/cluster/eviction.js';
import { failure } from '../../sim/cluster/objects.js';
import type { Route } from '../../sim/cluster/routes.js';
import { World } from '../../sim/world.js';
import { changesIn, drainWorld, isOpen, isTainted, timeOf } from './support.js';

const SUCCESS = { kind: 'Status', status: 'Success' };
const isEviction = (route: Route) => route.subresource === 'eviction';
const throttled = (seconds: number, status = 429) => ({
  ...failure(status, 'TooManyRequests', 'Too many requests'),
  retryAfterMs: seconds * SECOND_MS,
});

/** Returns the times of the evictions so answered. */
function answerEvictions(world: World, reply: KubernetesReply, times = Infinity) {
  const answeredAtMs: number[] = [];
  world.cluster.api.intercept = (_, route) =>
    isEviction(route) && answeredAtMs.push(world.clock.nowMs()) <= times ? reply : undefined;
  return answeredAtMs;
}

describe.each<[string, KubernetesReply]>([
  ['404', failure(404, 'NotFound', 'the server could not find the requested resource')],
  ['409 for its UID', failure(409, 'Conflict', 'Precondition failed: UID')],
  ['409 for a race', failure(409, 'Conflict', 'the object has been modified')],
  ['200', { status: 200, body: SUCCESS }],
  ['201', { status: 201, body: SUCCESS }],
  ['500', failure(500, 'InternalError', 'failed calling webhook')],
  ['429', throttled(1)],
])('an eviction that is answered %s while the pod stays', (_, reply) => {
  it.each([
    ['a single replica', { replicas: 1 }],
    ['one of many replicas', { replicas: 4, on: ['general-1', 'general-1', 'general-1', 'general-2'] }],
  ])('ends the drain of %s after the eviction time, with the alarm', async (__, spread) => {
    const world = drainWorld([{ name: 'web', cpu: 0.1, ...spread }]);
    const answeredAtMs = answerEvictions(world, reply);
    await world.runUntil(() => world.lines('drain-failed').length > 0, 15 * MINUTE_MS);
    const triedForMs = timeOf(world, 'drain-failed') - answeredAtMs[0]!;
    expect(triedForMs).toBeGreaterThan(2 * MINUTE_MS);
    expect(triedForMs).toBeLessThan(3 * MINUTE_MS);
    expect(world.lines('drain-failed')).toMatchObject([{ reason: 'EvictionFailed', node: 'general-2' }]);
    await world.run(2 * MINUTE_MS);
    expect(isOpen(world, 'general-2')).toBe(true);
    expect(world.autoscaler.latestMetrics?.TroubledDrains).toBe(1);
    expect(world.lines('pod-evicted')).toEqual([]);
  });

  it('goes on without a DaemonSet pod after the eviction time, with the alarm', async () => {
    const world = drainWorld([{ name: 'web', cpu: 0.1 }], {
      workloads: [{ name: 'logs', kind: 'DaemonSet', cpu: 0.1 }],
    });
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    const answeredAtMs = answerEvictions(world, reply);
    await world.runUntil(() => world.desired('general') === 1, 10 * MINUTE_MS);
    expect(world.clock.nowMs() - answeredAtMs[0]!).toBeGreaterThan(2 * MINUTE_MS - SECOND_MS);
    expect(world.lines('drain-overdue')).toMatchObject([
      { reason: 'EvictionFailed', pod: expect.stringMatching(/logs/) },
    ]);
    await world.run(2 * MINUTE_MS);
    expect(world.autoscaler.latestMetrics?.TroubledDrains).toBe(1);
  });

  it('is tried again, so that the drain ends well if it was a passing fault', async () => {
    const world = drainWorld([{ name: 'web', cpu: 0.1 }]);
    answerEvictions(world, reply, 1);
    await world.runUntil(() => world.desired('general') === 1, 10 * MINUTE_MS);
    expect(world.lines('drain-failed')).toEqual([]);
  });
});

it('raises the alarm for an interruption whose evictions have no effect', async () => {
  const hook = { name: 'drain', heartbeatTimeoutSeconds: 600 };
  const world = drainWorld([{ name: 'web', cpu: 0.1 }], {
    groups: [{ name: 'general', desiredCapacity: 2, minSize: 2, hook }],
    settings: { lifecycleHookNames: ['drain'] },
  });
  answerEvictions(world, { status: 201, body: SUCCESS });
  world.account.expireInstance(world.instanceId('general-2'));
  await world.run(10 * MINUTE_MS);
  expect(world.autoscaler.latestMetrics?.TroubledDrains).toBe(1);
});

describe.each([
  ['2 minutes behind', -2 * MINUTE_MS, -2 * MINUTE_MS],
  ['an hour behind', -HOUR_MS, -HOUR_MS],
  ['2 minutes ahead', 2 * MINUTE_MS, 2 * MINUTE_MS],
  ['an hour ahead', HOUR_MS, HOUR_MS],
  ['behind on a replica that never answers', -2 * MINUTE_MS, 0],
  ['ahead on the replica that answers', 0, 2 * MINUTE_MS],
])("with the API server's clock %s", (_, stampingMs, answeringMs) => {
  const SLOW = { cpu: 0.1, graceSeconds: 600, shutdownSeconds: 600 };
  const skewed = (world: World) => {
    world.cluster.api.clocks.set(stampingMs, answeringMs);
    return world;
  };
  const terminatedAfterMs = async (world: World, fromMs: number) => {
    await world.runUntil(() => world.lines('instance-terminated').length > 0, 2 * HOUR_MS);
    return timeOf(world, 'instance-terminated') - fromMs;
  };

  it.each([
    ['uses all of it', {}],
    ['never goes', { hasFinalizer: true }],
  ])('keeps the grace period of a pod that %s, and little more', async (__, traits) => {
    const world = skewed(drainWorld([{ name: 'web', ...SLOW, ...traits }]));
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    const afterMs = await terminatedAfterMs(world, timeOf(world, 'pod-evicted'));
    expect(afterMs).toBeGreaterThan(600 * SECOND_MS);
    expect(afterMs).toBeLessThan(660 * SECOND_MS);
  });

  it('keeps the grace period that someone else gave a pod, also if it is longer than its own', async () => {
    const world = skewed(drainWorld([{ name: 'web', ...SLOW, graceSeconds: 30 }]));
    deletePod(world.cluster.store, world.pods('web')[0]!, 600);
    expect(await terminatedAfterMs(world, world.clock.nowMs())).toBeGreaterThan(600 * SECOND_MS);
  });

  it('keeps the grace period of a DaemonSet pod', async () => {
    const logs = { name: 'logs', kind: 'DaemonSet', ...SLOW } as const;
    const world = skewed(drainWorld([{ name: 'web', cpu: 0.1 }], { workloads: [logs] }));
    await world.runUntil(() => world.lines('pod-evicted').length > 1);
    expect(await terminatedAfterMs(world, world.clock.nowMs())).toBeGreaterThan(600 * SECOND_MS);
  });

  it('buys a node for a pending pod at once, and only one', async () => {
    const world = skewed(new World({ groups: [{ name: 'general', desiredCapacity: 0 }] }));
    world.apply({ name: 'web', cpu: 3 });
    await world.runUntil(() => world.readyPods('web').length === 1, 4 * MINUTE_MS);
    await world.run(30 * MINUTE_MS);
    expect(world.lines('scale-up')).toHaveLength(1);
  });
});

describe.each([-10 * MINUTE_MS, 2 * MINUTE_MS])("with the cluster's clocks off by %i ms", (offsetMs) => {
  it('stands down for as long as Cluster Autoscaler renews its lease', async () => {
    const world = drainWorld([]);
    world.cluster.api.clocks.set(offsetMs);
    const calls = world.watchCalls();
    world.people.holdLeaderLease(10 * MINUTE_MS);
    await world.run(11 * MINUTE_MS);
    expect(changesIn(calls)).toEqual([]);
    await world.runUntil(() => world.desired('general') === 1, 10 * MINUTE_MS);
  });

  it('gives a silent node its whole unready time', async () => {
    const world = drainWorld([{ name: 'web', cpu: 2 }]);
    world.cluster.api.clocks.set(offsetMs);
    world.machines.killKubelet(world.machines.instanceNamed('general-2'));
    const afterMs = await world.runUntil(() => isTainted(world, 'general-2'));
    expect(afterMs).toBeGreaterThan(20 * MINUTE_MS);
    expect(afterMs).toBeLessThan(25 * MINUTE_MS);
  });

  it("counts a pod's scale-up delay from when it was created", async () => {
    const world = new World({ groups: [{ name: 'general' }], settings: { newPodScaleUpDelayMs: 5 * MINUTE_MS } });
    world.cluster.api.clocks.set(offsetMs);
    world.apply({ name: 'web', cpu: 3, replicas: 2 });
    const afterMs = await world.runUntil(() => world.lines('scale-up').length > 0);
    expect(afterMs).toBeGreaterThan(5 * MINUTE_MS);
    expect(afterMs).toBeLessThan(9 * MINUTE_MS);
  });
});

describe.each([429, 503])('an API server that answers %i with Retry-After', (status) => {
  it('is asked again only after that time, whatever the verb, and nothing fails', async () => {
    const world = drainWorld([
      { name: 'web', cpu: 0.1, deployment: {} },
      { name: 'db', cpu: 0.1 },
    ]);
    const refusedAtMs = new Map<string, number>();
    const waitsMs = new Map<string, number>();
    world.cluster.api.intercept = (method, route) => {
      const kind = `${route.query.has('watch') ? 'WATCH' : method} ${route.subresource ?? route.resource}`;
      const request = `${kind} ${route.name} ${route.query.toString()}`;
      const sinceMs = refusedAtMs.get(request);
      if (sinceMs !== undefined && !waitsMs.has(kind)) waitsMs.set(kind, world.clock.nowMs() - sinceMs);
      if ([...refusedAtMs.keys()].some((each) => each.startsWith(`${kind} `)) || kind === 'POST events')
        return undefined;
      refusedAtMs.set(request, world.clock.nowMs());
      return throttled(3, status);
    };
    await world.runUntil(() => world.desired('general') === 1, 15 * MINUTE_MS);
    expect([...waitsMs.keys()]).toEqual(
      expect.arrayContaining(['GET pods', 'WATCH nodes', 'PATCH nodes', 'PATCH deployments', 'POST eviction']),
    );
    expect(Math.min(...waitsMs.values())).toBeGreaterThanOrEqual(3 * SECOND_MS);
    expect([...world.lines('action-failed'), ...world.lines('iteration-failed')]).toEqual([]);
  });

  it.each([1, 25, 3600])('makes no invocation time out by asking for %i s again and again', async (seconds) => {
    const world = drainWorld([{ name: 'web', cpu: 0.1 }]);
    const endings = new Set<unknown>();
    world.autoscaler.listen({ ended: ({ ending }) => endings.add(ending) });
    await world.runUntil(() => isTainted(world, 'general-2'));
    world.cluster.api.intercept = () => throttled(seconds, status);
    await world.run(5 * MINUTE_MS);
    expect(endings).toEqual(new Set(['returned', 'threw']));
    world.cluster.api.intercept = undefined;
    await world.runUntil(() => world.desired('general') === 1);
  });

  it('has a replica evicted once that time is over, and not much later', async () => {
    const on = ['general-1', 'general-1', 'general-1', 'general-2'];
    const world = drainWorld([{ name: 'web', cpu: 0.1, replicas: 4, on }]);
    const answeredAtMs = answerEvictions(world, throttled(30, status), 1);
    await world.runUntil(() => answeredAtMs.length === 2);
    expect(answeredAtMs[1]! - answeredAtMs[0]!).toBeGreaterThanOrEqual(30 * SECOND_MS);
    expect(answeredAtMs[1]! - answeredAtMs[0]!).toBeLessThan(35 * SECOND_MS);
  });
});

it("takes a budget's 429 for a refusal, whatever its Retry-After", async () => {
  const world = drainWorld([{ name: 'web', cpu: 0.1 }]);
  const causes = [{ reason: 'DisruptionBudget', message: 'The budget is still being processed.' }];
  const refusal = { ...failure(429, 'TooManyRequests', 'No', { causes }), retryAfterMs: 30 * SECOND_MS };
  const answeredAtMs = answerEvictions(world, refusal);
  await world.runUntil(() => world.lines('drain-failed').length > 0);
  expect(world.lines('drain-failed')).toMatchObject([{ reason: 'EvictionRefused' }]);
  expect(answeredAtMs[1]! - answeredAtMs[0]!).toBeLessThan(15 * SECOND_MS);
});

describe('when the read that confirms an eviction fails', () => {
  const forbidden = failure(403, 'Forbidden', 'no');
  const selects = (route: Route, field: string) =>
    route.resource === 'pods' && route.query.get('fieldSelector')?.includes(field);

  describe.each([404, 200, 201])('after an answer of %i that had no effect', (status) => {
    it.each([false, true])("the drain ends, with the alarm (the node's list fails next: %s)", async (failsList) => {
      const world = drainWorld([{ name: 'web', cpu: 0.1 }]);
      let isConfirming = false;
      world.cluster.api.intercept = (_, route) => {
        if (isEviction(route)) return status === 404 ? failure(404, 'NotFound', 'no') : { status, body: SUCCESS };
        const wasConfirming = isConfirming;
        if (route.resource === 'pods') isConfirming = Boolean(selects(route, 'metadata.name'));
        return selects(route, 'metadata.name') || (failsList && wasConfirming && selects(route, 'spec.nodeName'))
          ? forbidden
          : undefined;
      };
      await world.runUntil(() => world.lines('drain-failed').length > 0, 15 * MINUTE_MS);
      const message = expect.stringContaining(failsList ? 'could not be read' : 'still runs');
      expect(world.lines('drain-failed')).toMatchObject([{ reason: 'EvictionFailed', message }]);
      expect(world.lines('pod-evicted')).toEqual([]);
    });
  });

  it('an eviction that took effect is logged, and the drain ends well', async () => {
    const world = drainWorld([{ name: 'web', cpu: 0.1 }]);
    world.cluster.api.intercept = (_, route) => (selects(route, 'metadata.name') ? forbidden : undefined);
    await world.runUntil(() => world.desired('general') === 1, 15 * MINUTE_MS);
    expect(world.lines('pod-evicted')).toHaveLength(1);
  });
});

it.each([10, 120])(
  'a minute of a clock %i minutes behind neither revives a lapsed lease nor delays growth',
  async (minutes) => {
    const world = new World({ groups: [{ name: 'general', desiredCapacity: 0 }] });
    world.people.holdLeaderLease(SECOND_MS);
    await world.run(5 * MINUTE_MS);
    world.cluster.api.clocks.set(0, -minutes * MINUTE_MS);
    await world.run(MINUTE_MS);
    world.cluster.api.clocks.set(0, 0);
    world.apply({ name: 'web', cpu: 3 });
    expect(await world.runUntil(() => world.lines('scale-up').length > 0)).toBeLessThan(3 * MINUTE_MS);
  },
);

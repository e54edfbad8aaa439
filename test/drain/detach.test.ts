import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { withMetadata } from '../../sim/cluster/objects.js';
import { CSI_NODE_PLUGIN } from '../../sim/cluster/volumes.js';
import { TOLERATE_EVERYTHING, type Workload } from '../../sim/cluster/workload.js';
import type { World, WorldOptions } from '../../sim/world.js';
import { SAFE_TO_EVICT, timeOf } from '../scenarios/support.js';
import {
  announce,
  briskWorld,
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
  stopIterations,
  untilClosed,
  VICTIM,
} from './support.js';

const DELAY = 'delay-deletion.cluster-autoscaler.kubernetes.io/backup';
const ENABLE_EVICTION = 'cluster-autoscaler.kubernetes.io/enable-ds-eviction';
const LOGS: Workload = { name: 'logs', kind: 'DaemonSet', cpu: 0.1, graceSeconds: 120, shutdownSeconds: 100 };
const daemonOn = (world: World) => world.pods('logs').find(({ spec }) => spec.nodeName === VICTIM)!;

async function minutesFromDetach(world: World) {
  await world.runUntil(() => ['detach', 'daemons', 'terminate'].includes(recordOf(world)?.stage ?? ''));
  return (await untilClosed(world, HOUR_MS)) / MINUTE_MS;
}

describe('a delay-deletion annotation', () => {
  it.each([
    [{ [DELAY]: 'true' }, 2],
    [{ [DELAY]: 'false' }, 0],
    [{ 'example.com/backup': 'true' }, 0],
  ])('%j holds the node for %i minutes', async (annotations, minutes) => {
    const world = briskWorld([{ name: 'slow', graceSeconds: 120, shutdownSeconds: Infinity }]);
    world.people.annotate(VICTIM, annotations);
    expect(await minutesFromDetach(world)).toBeCloseTo(minutes, 0);
  });

  it('leaves the DaemonSet pods of a spot instance their time', async () => {
    const settings = { nodeDeletionDelayTimeoutMs: HOUR_MS, scaleDownUnneededTimeMs: HOUR_MS };
    const world = briskWorld([{ name: 'web' }], { workloads: [LOGS], settings });
    world.people.annotate(VICTIM, { [DELAY]: 'true' });
    await world.run(MINUTE_MS);
    world.account.interruptSpot(world.instanceId(VICTIM));
    await untilClosed(world);

    expect(evicted(world)).toEqual(['web', 'logs']);
    expect(world.lines('pod-evicted')[1]?.details?.graceSeconds).toBeGreaterThan(8);
  });
});

describe('a dead node', () => {
  const db: Workload = { name: 'db', kind: 'StatefulSet', volume: { detachSeconds: 3600 } };
  const workloads = [LOGS, { ...LOGS, name: CSI_NODE_PLUGIN }];
  const settings = { scaleDownUnneededTimeMs: HOUR_MS, scaleDownUnreadyTimeMs: 0 };

  it('waits neither for its volumes nor for its DaemonSet pods', async () => {
    const world = briskWorld([db], { workloads, settings });
    await world.run(10 * SECOND_MS);
    world.machines.killKubelet(world.machines.instanceNamed(VICTIM));

    expect(await minutesFromDetach(world)).toBeLessThan(0.1);
    expect(evicted(world)).not.toContain('logs');
  });

  it('waits for no grace period and no load balancer once EC2 says that it is stopped', async () => {
    const world = briskWorld([{ name: 'slow', graceSeconds: 3600, shutdownSeconds: Infinity }], {
      settings: { loadBalancerDrainTimeMs: HOUR_MS },
      timings: { healthCheckDelayMs: HOUR_MS },
    });
    await world.runUntil(() => evicted(world).length > 0);
    world.account.stopInstance(world.instanceId(VICTIM));
    await untilClosed(world, 3 * MINUTE_MS);
    expect([isInService(world), world.lines('drain-overdue')]).toEqual([false, []]);
  });

  it('evicts the pods of a stopped instance before it goes, so that their budgets are asked', async () => {
    const world = briskWorld([{ name: 'db', kind: 'StatefulSet' }], {
      settings: { nodeDeleteDelayAfterTaintMs: MINUTE_MS },
      timings: { healthCheckDelayMs: HOUR_MS },
    });
    await justBefore(world, inStage(world, 'taint'), () => world.account.stopInstance(world.instanceId(VICTIM)));
    await untilClosed(world);
    expect(evicted(world)).toEqual(['db']);
  });

  it('is not waited for once it dies under its DaemonSet pods', async () => {
    const workloads = [{ ...LOGS, graceSeconds: 3600, shutdownSeconds: Infinity }];
    const world = briskWorld([{ name: 'web' }], { workloads });
    await world.runUntil(() => evicted(world).includes('logs'));
    world.machines.killKubelet(world.machines.instanceNamed(VICTIM));
    expect((await untilClosed(world)) / MINUTE_MS).toBeGreaterThan(5.5);
  });

  it('gives its DaemonSet pods no eviction once it is stopped', async () => {
    const world = briskWorld([{ name: 'web' }], {
      workloads: [LOGS],
      settings: { loadBalancerDrainTimeMs: 2 * MINUTE_MS },
      timings: { healthCheckDelayMs: HOUR_MS },
    });
    await justBefore(world, inStage(world, 'detach'), () => world.account.stopInstance(world.instanceId(VICTIM)));
    await untilClosed(world);
    expect(evicted(world)).toEqual(['web']);
  });

  it.each<[string, Partial<Workload>]>([
    ['asks to stay', { annotations: { [SAFE_TO_EVICT]: 'false' } }],
    ['has no room', { cpu: 3 }],
  ])('does not hold a hook for a pod that %s', async (_what, fields) => {
    const tolerations = [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists' }] as const;
    const world = briskWorld([{ name: 'web', tolerations, ...fields }], HOOKED);
    await world.run(10 * SECOND_MS);
    world.account.failLaunches('general', 'We currently do not have sufficient capacity.');
    world.machines.killKubelet(world.machines.instanceNamed(VICTIM));
    await world.run(6 * MINUTE_MS);
    expire(world);
    await justBefore(world, inStage(world, 'taint'), () => stopIterations(world));
    await untilClosed(world, 3 * MINUTE_MS);
    expect(evicted(world)).toEqual(['web']);
  });

  it('is repaired although a pod on it has no controller', async () => {
    const tolerations = [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists' }] as const;
    const world = briskWorld([{ name: 'bare', kind: 'Pod', cpu: 3, tolerations }], { settings });
    await world.run(10 * SECOND_MS);
    world.machines.killKubelet(world.machines.instanceNamed(VICTIM));
    await untilClosed(world);
    expect(recordOf(world)).toMatchObject({ cause: 'repair', phase: 'done' });
  });

  it('still gives up for a new pod that has started there', async () => {
    const world = briskWorld([{ name: 'slow', graceSeconds: 3600, shutdownSeconds: Infinity }]);
    await world.runUntil(() => evicted(world).length > 0);
    world.machines.killKubelet(world.machines.instanceNamed(VICTIM));
    await world.run(6 * MINUTE_MS);
    world.apply({ name: 'late', kind: 'Pod', cpu: 0.1, tolerations: TOLERATE_EVERYTHING, on: [VICTIM] });
    world.cluster.store.pods.put({ ...world.pods('late')[0]!, status: { phase: 'Running' } });
    await untilClosed(world);
    expect(cancellationOf(world)?.reason).toBe('NewWorkload');
  });

  it('waits for the grace period while the instance runs, since its pods may too', async () => {
    const world = briskWorld([{ name: 'slow', graceSeconds: 300, shutdownSeconds: Infinity }]);
    await world.runUntil(() => evicted(world).length > 0);
    world.machines.killKubelet(world.machines.instanceNamed(VICTIM));
    expect(await untilClosed(world)).toBeGreaterThan(5 * MINUTE_MS);
  });
});

describe('a DaemonSet pod', () => {
  it.each<[string, boolean, Workload[], WorldOptions['settings'], string?]>([
    ['on an occupied node', true, [{ name: 'web' }], {}],
    [
      'on an occupied node, with that setting off',
      false,
      [{ name: 'web' }],
      { daemonSetEvictionForOccupiedNodes: false },
    ],
    ['on an empty node', false, [], {}],
    ['on an empty node, with that setting on', true, [], { daemonSetEvictionForEmptyNodes: true }],
    ['that asks for it', true, [], {}, 'true'],
    ['that asks not to be', false, [{ name: 'web' }], {}, 'false'],
  ])('%s is evicted and awaited: %s', async (_what, isEvicted, onVictim, settings, annotation) => {
    const annotations = annotation === undefined ? undefined : { [ENABLE_EVICTION]: annotation };
    const world = briskWorld(onVictim, { workloads: [{ ...LOGS, annotations }], settings });

    expect((await minutesFromDetach(world)) > 100 / 60).toBe(isEvicted);
    expect(evicted(world).filter((name) => name === 'logs')).toHaveLength(Number(isEvicted));
  });

  it.each<[string, (pod: ReturnType<typeof daemonOn>) => typeof pod]>([
    ['is a mirror pod', (pod) => withMetadata(pod, { annotations: { 'kubernetes.io/config.mirror': 'hash' } })],
    ['has finished', (pod) => ({ ...pod, status: { phase: 'Failed' } })],
  ])('is not evicted when it %s', async (_what, change) => {
    const world = briskWorld([{ name: 'web' }], { workloads: [LOGS] });
    await justBefore(world, inStage(world, 'detach'), () => world.cluster.store.pods.put(change(daemonOn(world))));
    await untilClosed(world, MINUTE_MS);
    expect(evicted(world)).toEqual(['web']);
  });

  it('is no longer awaited once it has finished', async () => {
    const world = briskWorld([{ name: 'web' }], { workloads: [{ ...LOGS, hasFinalizer: true }] });
    await world.runUntil(() => evicted(world).includes('logs'));
    world.cluster.store.pods.put({ ...daemonOn(world), status: { phase: 'Succeeded' } });
    await untilClosed(world, 10 * SECOND_MS);
    expect(isInService(world)).toBe(false);
  });

  it('raises no alarm when it was past its deadline before its turn', async () => {
    const workloads = [{ ...LOGS, graceSeconds: 1, hasFinalizer: true }];
    const world = briskWorld([{ name: 'slow', graceSeconds: 60, shutdownSeconds: Infinity }], { workloads });
    await justBefore(world, inStage(world, 'evict'), () => world.people.deletePod(daemonOn(world).metadata.name));
    await untilClosed(world);
    expect(world.lines('drain-overdue')).toEqual([]);
  });

  it('keeps the node only until its deadline', async () => {
    const world = briskWorld([{ name: 'web' }], { workloads: [{ ...LOGS, hasFinalizer: true }] });
    expect(await minutesFromDetach(world)).toBeCloseTo(2.5, 0);
    expect(world.lines('drain-overdue')).toEqual([]);
  });

  it.each<[string, number, (world: World) => unknown]>([
    ['fails', 2, (world) => world.faults.repeat(inStage(world, 'daemons', 'evict pods'), 'server-error')],
    ['is refused by a budget', 0, (world) => world.setBudget('logs', 2)],
  ])('whose eviction %s keeps the node for %i minutes', async (_what, minutes, obstruct) => {
    const world = briskWorld([{ name: 'web' }], { workloads: [LOGS] });
    obstruct(world);
    expect(await minutesFromDetach(world)).toBeCloseTo(minutes, 0);
    const isAlarmed = minutes > 0;
    expect([world.lines('drain-overdue').length > 0, recordOf(world)?.overdueAtMs !== undefined]).toEqual([
      isAlarmed,
      isAlarmed,
    ]);
  });

  it('is evicted only once, although a late pod takes the drain back', async () => {
    const world = briskWorld([{ name: 'web' }], { ...LATER, workloads: [{ ...LOGS, shutdownSeconds: 1 }] });
    announce(world);
    await justBefore(world, inStage(world, 'terminate', 'PutItem lease'), async () => {
      world.apply({ name: 'late', kind: 'StatefulSet', cpu: 0.1, on: [VICTIM] });
      await world.runUntil(() => daemonOn(world), 20 * SECOND_MS);
    });
    await untilClosed(world);
    expect(evicted(world)).toEqual(['web', 'logs', 'late']);
  });

  it('is still evicted when a pause came in between', async () => {
    const world = briskWorld([{ name: 'web' }], { workloads: [LOGS] });
    await justBefore(world, inStage(world, 'daemons', 'get nodes'), () => pause(world));
    await world.run(10 * SECOND_MS);
    await resume(world);
    await untilClosed(world);

    expect(evicted(world)).toEqual(['web', 'logs']);
    expect(timeOf(world, 'instance-terminated') - world.lines('pod-evicted')[1]!.atMs).toBeGreaterThan(100 * SECOND_MS);
  });
});

it('waits for a volume to detach', async () => {
  const world = briskWorld([{ name: 'db', kind: 'StatefulSet', volume: { detachSeconds: 90 } }]);
  expect(await minutesFromDetach(world)).toBeCloseTo(1.6, 0);
});

it("counts the load balancers' time from the taint", async () => {
  const slow = { name: 'slow', graceSeconds: 120, shutdownSeconds: Infinity };
  const world = briskWorld([slow], { settings: { loadBalancerDrainTimeMs: 4 * MINUTE_MS } });
  await untilClosed(world);
  expect((timeOf(world, 'instance-terminated') - timeOf(world, 'node-tainted')) / MINUTE_MS).toBeCloseTo(4, 1);
});

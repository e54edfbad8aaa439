import { describe, expect, it } from 'vitest';
import { parseFlags } from '../../lambda/config/flags.js';
import type { Pause } from '../../lambda/model/snapshot.js';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { NOTHING_TO_GAIN, ONE_OF_TWO } from '../cli/savings-worlds.js';
import { watchAlarms } from './pager.js';
import { operate, QUICK } from './support.js';

function watched(options: Partial<WorldOptions> = {}) {
  const world = new World({ groups: [{ name: 'general', desiredCapacity: 3, minSize: 3 }], ...options });
  return { world, ...watchAlarms(world) };
}

const WHALE = { name: 'whale', cpu: 64 };
const PENDING = 'ALARM PodsPendingTooLong';
const MORE = ['ALARM MorePodsPendingTooLong', 'OK MorePodsPendingTooLong'];

it('pages nobody, and is billed for four metrics, while nodes boot and are removed', async () => {
  const { world, pages, published } = watched({ settings: QUICK });
  world.apply({ name: 'web', cpu: 3, replicas: 6 });
  await world.run(15 * MINUTE_MS);
  expect(world.nodeNames()).toHaveLength(6);
  world.scale('web', 1);
  await world.runUntil(() => world.nodeNames().length === 3);
  expect(pages()).toEqual([]);
  expect(new Set(published.flatMap(({ metrics }) => Object.keys(metrics))).size).toBe(4);
  expect(published.at(-1)!.groups.size).toBe(0);
});

describe('a pod that can never fit', () => {
  it('pages once, does not mask the next two, and resolves with the last of them', async () => {
    const { world, pages } = watched({ workloads: [WHALE] });
    await world.run(30 * MINUTE_MS);
    expect(pages()).toEqual([PENDING]);

    world.apply({ ...WHALE, name: 'orca' });
    await world.run(30 * MINUTE_MS);
    expect(pages()).toEqual([PENDING, ...MORE]);

    world.account.updateGroup('general', { maxSize: 3 });
    world.apply({ name: 'web', cpu: 3, replicas: 4 });
    await world.run(30 * MINUTE_MS);
    for (const name of ['whale', 'orca', 'web']) world.scale(name, 0);
    await world.run(5 * MINUTE_MS);
    expect(pages()).toEqual([PENDING, ...MORE, ...MORE, 'OK PodsPendingTooLong']);
  });

  it.each([
    ['replicas', (world: World, step: number) => world.scale('whale', step + 2)],
    [
      'runs of a CronJob',
      (world: World, step: number) => world.apply({ ...WHALE, kind: 'Job', name: `report-${29_000_000 + step}` }),
    ],
  ])('does not mask others by ever more %s', async (_, addPod) => {
    const { world, pages } = watched({ workloads: [WHALE] });
    for (let step = 0; step < 30; step++) {
      addPod(world, step);
      if (step === 15) world.apply({ ...WHALE, name: 'orca' });
      await world.run(2 * MINUTE_MS);
    }
    expect(pages()).toEqual([PENDING, ...MORE]);
  });

  it('is not resolved because iterations stop', async () => {
    const { world, pages } = watched({ workloads: [WHALE] });
    await world.run(20 * MINUTE_MS);
    world.faults.repeat('DescribeAutoScalingGroups', 'server-error');
    await world.run(15 * MINUTE_MS);
    expect(pages()).toEqual([PENDING, 'ALARM NoSuccessfulIteration']);
  });
});

describe('a node that dies', () => {
  it('pages after five minutes, and resolves when it is repaired', async () => {
    const { world, pages } = watched();
    world.machines.killKubelet(world.machines.instanceNamed('general-1'));
    await world.run(4 * MINUTE_MS);
    expect(pages()).toEqual([]);
    await world.run(4 * MINUTE_MS);
    expect(pages()).toEqual(['ALARM NodesUnready']);
    await world.run(30 * MINUTE_MS);
    expect(pages()).toContain('OK NodesUnready');
  });

  it('pages also within its startup time', async () => {
    const { world, pages } = watched({ groups: [{ name: 'general', desiredCapacity: 1, initialAgeMs: MINUTE_MS }] });
    world.machines.killKubelet(world.machines.instanceNamed('general-1'));
    await world.run(9 * MINUTE_MS);
    expect(pages()).toEqual(['ALARM NodesUnready']);
  });

  it('pages although it has opted out of scale-down, until it is left out of the health counts', async () => {
    const { world, pages } = watched();
    world.people.annotate('general-1', { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' });
    world.machines.killKubelet(world.machines.instanceNamed('general-1'));
    await world.run(30 * MINUTE_MS);
    expect(pages()).toEqual(['ALARM NodesUnready']);
    world.people.annotate('general-1', { 'k8s.io/cluster-autoscaler-enabled': 'false' });
    await world.run(3 * MINUTE_MS);
    expect(pages()).toEqual(['ALARM NodesUnready', 'OK NodesUnready']);
  });
});

describe('after four hours', () => {
  const pause = (world: World, scope: Pause['scope'], untilMs?: number) =>
    operate(world, ({ store }) => store.control.pause({ scope, sinceMs: world.clock.nowMs(), untilMs, reason: '' }));
  const rival = async (world: World) => world.people.holdLeaderLease(5 * HOUR_MS);

  it.each(['all', 'scale-down'] as const)('a pause of %s pages, and resolves on resume', async (scope) => {
    const { world, pages } = watched();
    await pause(world, scope);
    await world.run(4 * HOUR_MS - MINUTE_MS);
    expect(pages()).toEqual([]);
    await world.run(5 * MINUTE_MS);
    await operate(world, ({ store }) => store.control.resume());
    await world.run(3 * MINUTE_MS);
    expect(pages()).toEqual(['ALARM PausedTooLong', 'OK PausedTooLong']);
  });

  it.each([
    ['another autoscaler pages', false, rival, ['ALARM PausedTooLong']],
    ['another autoscaler beside a dry run does not', true, rival, []],
    [
      'another autoscaler after a release does not',
      false,
      (world: World) => rival(world).then(() => pause(world, 'all')),
      [],
    ],
    [
      'a pause with an end does not',
      false,
      (world: World) => pause(world, 'all', world.clock.nowMs() + 8 * HOUR_MS),
      [],
    ],
  ])('%s', async (_, dryRun, begin, expected) => {
    const { world, pages } = watched({ settings: { dryRun } });
    await begin(world);
    await world.run(4 * HOUR_MS + 5 * MINUTE_MS);
    expect(pages()).toEqual(expected);
  });
});

it.each([
  ...Object.entries(NOTHING_TO_GAIN).map(([where, options]) => [where, options, 0] as const),
  ['the minimum lets one of two go', ONE_OF_TWO, 0.192] as const,
])('prices only the blocked nodes that could go, where %s', async (_, options, dollarsPerHour) => {
  const { world, published } = watched(options);
  await world.run(3 * MINUTE_MS);
  expect(published.at(-1)!.figures.BlockedDollarsPerHour).toBe(dollarsPerHour);
});

it("publishes the dashboard's figures, and each group's metrics when asked", async () => {
  const { emitPerNodeGroupMetrics } = parseFlags(['--emit-per-nodegroup-metrics']).settings;
  const { world, published } = watched({
    groups: [
      { name: 'general', desiredCapacity: 2, minSize: 1, maxSize: 7 },
      { name: 'spare', desiredCapacity: 0, maxSize: 2 },
    ],
    settings: { emitPerNodeGroupMetrics },
    workloads: [
      WHALE,
      { name: 'web', cpu: 3, on: ['general-1'] },
      { name: 'shell', kind: 'Pod', cpu: 0.1, on: ['general-2'] },
    ],
  });
  await world.run(3 * MINUTE_MS);
  const { figures, groups } = published.at(-1)!;
  expect(figures).toEqual({
    Nodes: 2,
    PendingPods: 1,
    BlockedNodes: 1,
    DollarsPerHour: 0.384,
    BlockedDollarsPerHour: 0.192,
  });
  expect(Object.fromEntries(groups)).toEqual({
    general: { GroupMinSize: 1, GroupMaxSize: 7, GroupDesiredCapacity: 2, GroupHealthy: 1, GroupBackedOff: 0 },
    spare: { GroupMinSize: 0, GroupMaxSize: 2, GroupDesiredCapacity: 0, GroupHealthy: 1, GroupBackedOff: 0 },
  });
});

import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { isReady } from '../../sim/cluster/facts.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { SAFE_TO_EVICT } from './support.js';

/** The default of `--scale-down-unready-time`. */
const UNREADY_MS = 20 * MINUTE_MS;

function kill(world: World, ...names: string[]) {
  for (const name of names) world.machines.killKubelet(world.machines.instanceNamed(name));
}

/** The kubelet of general-1 has just died under db-0, in a group that is at its minimum of one. */
async function deadNode(
  db: Partial<Workload> = {},
  group: Partial<GroupSpec> = {},
  options: Partial<WorldOptions> = {},
) {
  const world = new World({
    groups: [{ name: 'general', minSize: 1, desiredCapacity: 1, maxSize: 5, ...group }],
    workloads: [{ name: 'db', kind: 'StatefulSet', cpu: 2.5, on: ['general-1'], ...db }],
    ...options,
  });
  await world.run(30 * SECOND_MS);
  kill(world, 'general-1');
  return world;
}

const repairs = (world: World) => world.records.all().filter(({ cause }) => cause === 'repair');
const troubles = (world: World) => world.autoscaler.latestMetrics?.TroubledDrains;

describe('a dead node', () => {
  it('is terminated after the unready time, alarmed, and replaced by its group at the minimum', async () => {
    const world = await deadNode();
    const sizes: number[] = [];
    world.account.on('desired-changed', ({ to }) => sizes.push(to));
    await world.run(UNREADY_MS);
    expect(repairs(world)).toEqual([]);
    await world.runUntil(() => troubles(world) === 1, 5 * MINUTE_MS);
    await world.runUntil(() => world.readyPods('db').length === 1, 7 * MINUTE_MS);
    await world.expectToSettle();
    expect(world.nodeNames()).toEqual(['general-2']);
    expect(repairs(world)).toMatchObject([{ phase: 'done' }]);
    expect(sizes).toEqual([]);
  });

  it('is terminated with a decrement above the minimum, and nothing waits for its kubelet', async () => {
    const workloads: Workload[] = [
      { name: 'db', kind: 'StatefulSet', volume: {}, on: ['general-1'] },
      { name: 'anchor', cpu: 2.5, on: ['general-2'] },
      { name: 'logs', kind: 'DaemonSet', cpu: 0.1, graceSeconds: 300 },
    ];
    const world = await deadNode({}, { desiredCapacity: 2 }, { workloads });
    await world.runUntil(() => world.records.ofNode('general-1'), UNREADY_MS + 5 * MINUTE_MS);
    await world.runUntil(() => world.lines('instance-terminated').length > 0, 90 * SECOND_MS);
    await world.expectToSettle();
    expect(world.desired('general')).toBe(1);
    expect(world.readyPods('db')).toMatchObject([{ spec: { nodeName: 'general-2' } }]);
  });

  it("keeps its pods' grace, since they may still run", async () => {
    const world = await deadNode({ graceSeconds: 3600 });
    await world.run(HOUR_MS);
    expect(world.node('general-1')).toBeDefined();
    await world.runUntil(() => !world.node('general-1'), 15 * MINUTE_MS);
  });

  it("does not wait for a Job's pod", async () => {
    const world = await deadNode({
      kind: 'Job',
      tolerations: [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute' }],
    });
    await world.runUntil(() => !world.node('general-1'), UNREADY_MS + 10 * MINUTE_MS);
  });

  it.each<[string, (world: World) => void]>([
    ['--scale-down-unready-enabled=false', (world) => world.autoscaler.deploy({ scaleDownUnreadyEnabled: false })],
    [
      "the node's opt-out",
      (world) => world.people.annotate('general-1', { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' }),
    ],
  ])('is kept by %s', async (_name, forbid) => {
    const world = await deadNode();
    forbid(world);
    await world.run(HOUR_MS);
    expect(world.records.all()).toEqual([]);
  });

  it.each<[string, Partial<Workload>, number?]>([
    ['a local volume', { volume: { isLocal: true } }],
    ['a pod that is not safe to evict', { annotations: { [SAFE_TO_EVICT]: 'false' } }],
    ['a budget that refuses', { tolerations: [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists' }] }, 1],
  ])('is held by %s, which raises the alarm', async (_name, db, minAvailable) => {
    const world = await deadNode(db);
    if (minAvailable) world.setBudget('db', minAvailable);
    await world.run(HOUR_MS);
    expect(world.node('general-1')).toBeDefined();
    expect(troubles(world)).toBe(1);
    expect(world.lines('notice')).toContainEqual(
      expect.objectContaining({ reason: 'RepairHeld', level: 'error', node: 'general-1' }),
    );
  });
});

describe('several dead nodes', () => {
  async function tenNodes(...dead: string[]) {
    const world = new World({ groups: ['east', 'west'].map((name) => ({ name, minSize: 5, desiredCapacity: 5 })) });
    await world.run(30 * SECOND_MS);
    kill(world, ...dead);
    const seen = { mostAtOnce: 0 };
    world.records.onChange(() => (seen.mostAtOnce = Math.max(seen.mostAtOnce, world.records.open().length)));
    await world.run(HOUR_MS);
    return { world, ...seen, readyCount: world.cluster.store.nodes.all().filter(isReady).length };
  }

  it('of one group are repaired one at a time', async () => {
    expect(await tenNodes('east-1', 'east-2')).toMatchObject({ mostAtOnce: 1, readyCount: 10 });
  });

  it('of two groups are repaired side by side', async () => {
    expect(await tenNodes('east-1', 'west-1')).toMatchObject({ mostAtOnce: 2, readyCount: 10 });
  });

  it('are left alone while they are more than a fifth of all, which raises the alarm', async () => {
    const { world, ...seen } = await tenNodes('east-1', 'east-2', 'west-1');
    expect(seen).toEqual({ mostAtOnce: 0, readyCount: 7 });
    expect(troubles(world)).toBeGreaterThan(0);
  });
});

it('backs off when each replacement dies too', async () => {
  const world = await deadNode({}, {}, { settings: { scanIntervalMs: 3 * MINUTE_MS } });
  world.cluster.store.nodes.onChange(({ before, after }) => {
    if (!before) world.clock.schedule(2 * MINUTE_MS, () => kill(world, after!.metadata.name));
  });
  await world.run(5 * HOUR_MS);
  const [first, second, third] = repairs(world).map(({ createdAtMs }) => createdAtMs);
  expect(second! - first!).toBeGreaterThan(2 * UNREADY_MS);
  expect(third! - second!).toBeGreaterThan(1.5 * (second! - first!));
});

it('repairs a node that a pod which tolerates everything keeps being bound to', async () => {
  const world = new World({
    groups: [{ name: 'general', minSize: 1, desiredCapacity: 1 }],
    workloads: [{ name: 'agent', on: ['general-1'], tolerations: [{ operator: 'Exists' }] }],
  });
  world.machines.killKubelet(world.machines.instanceNamed('general-1'));
  await world.runUntil(() => world.readyPods('agent')[0]?.spec.nodeName === 'general-2', 30 * MINUTE_MS);

  expect(world.lines('drain-failed')).toEqual([]);
});

it('keeps the grace period of a pod that is bound to a dead node late, and then deleted', async () => {
  const world = await deadNode();
  await world.runUntil(() => world.records.ofNode('general-1')?.stage === 'terminate');
  world.apply({ name: 'late', kind: 'Pod', cpu: 0.1, on: ['general-1'], tolerations: [{ operator: 'Exists' }] });
  const [late] = world.pods('late');
  world.cluster.store.pods.put({ ...late!, status: { phase: 'Pending' } });
  world.people.deletePod(late!.metadata.name);
  const afterMs = await world.runUntil(() => world.lines('instance-terminated').length > 0, 3 * MINUTE_MS);

  expect(afterMs).toBeGreaterThan(30 * SECOND_MS);
  expect(world.lines('drain-failed')).toEqual([]);
});

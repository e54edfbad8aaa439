import { beforeAll, describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { World } from '../../sim/world.js';
import { frozen, upgradedWorld } from './upgraded-world.js';

const stored = (pk: string, sk: string) =>
  JSON.parse(frozen.table.find((item: any) => item.pk === pk && item.sk === sk).body);

const frozenNode = (name: string) => frozen.nodes.find(({ metadata }: any) => metadata.name === name);
const instanceOf = (node: string) => frozenNode(node).spec.providerID.split('/').at(-1);
const frozenRecord = (node: string) => stored('record', instanceOf(node));

describe('a table and executions that 0.1.0 left in mid-drain', () => {
  let world: World;
  let calls: ReturnType<World['watchCalls']>;
  const decremented: (string | undefined)[] = [];
  const stepInputs: any[] = [];
  const podGoneAtMs = new Map<string, number>();

  const evictionsOf = (workload: string) =>
    calls.filter(({ operation, subject }) => operation === 'evict pods' && subject.includes(`${workload}-`));
  const terminatedAtMs = (node: string) => world.lines('instance-terminated').find((line) => line.node === node)!.atMs;
  const decrementsOf = (node: string) => decremented.filter((id) => id === instanceOf(node)).length;

  function expectFinished(node: string) {
    const { removalId, cause } = frozenRecord(node);
    const records = world.records.all().filter(({ instanceId }) => instanceId === instanceOf(node));
    expect(records).toMatchObject([{ removalId, cause, phase: 'done' }]);
    expect(world.node(node)).toBeUndefined();
  }

  beforeAll(async () => {
    world = await upgradedWorld();
    calls = world.watchCalls();
    world.autoscaler.drain.listeners.push({ started: ({ event }) => stepInputs.push(event) });
    world.account.failLaunches('scarce', undefined);
    world.account.on('desired-changed', ({ from, to, instanceId }) => to < from && decremented.push(instanceId));
    world.cluster.store.pods.onChange(({ before, after }) => {
      if (!after) podGoneAtMs.set(before!.metadata.name, world.clock.nowMs());
    });
    await world.run(15 * MINUTE_MS);
    world.autoscaler.deploy({ scanIntervalMs: 5 * MINUTE_MS });
    await world.expectToSettle(4 * HOUR_MS);
  });

  it.each([
    ['unneeded', 'general-2', 'slow'],
    ['manual', 'manual-1', 'report'],
  ])('finishes the %s drain after the whole grace period, with no second eviction', (cause, node, workload) => {
    const { podsDeadlineMs } = frozenRecord(node);
    expect(frozenRecord(node)).toMatchObject({ cause, phase: 'draining', stage: 'evict' });

    expectFinished(node);
    expect(terminatedAtMs(node)).toBeGreaterThan(podsDeadlineMs);
    expect(terminatedAtMs(node)).toBeLessThan(podsDeadlineMs + 3 * MINUTE_MS);
    expect(evictionsOf(workload)).toEqual([]);
    expect(decrementsOf(node)).toBe(1);
  });

  it('finishes the spot drain, and leaves the pod its time', () => {
    const { cause, podsDeadlineMs } = frozenRecord('spot-1');
    expect(cause).toBe('spot-interruption');

    expectFinished('spot-1');
    expect(podGoneAtMs.get('worker-3')).toBeGreaterThanOrEqual(podsDeadlineMs);
    expect(evictionsOf('worker')).toEqual([]);
    expect(decrementsOf('spot-1')).toBeLessThanOrEqual(1);
  });

  it('drains the node of a waiting replacement onto the instance that 0.1.0 launched for it', () => {
    expect(frozenRecord('drifted-1')).toMatchObject({ cause: 'drift', phase: 'waiting' });

    expectFinished('drifted-1');
    expect(world.lines('scale-up').filter(({ group }) => group === 'drifted')).toEqual([]);
    expect(world.pods('web')).toMatchObject([{ spec: { nodeName: 'drifted-2' } }]);
    expect(evictionsOf('web')).toHaveLength(1);
    expect([decrementsOf('drifted-1'), world.desired('drifted')]).toEqual([1, 1]);
  });

  it('starts the drain that an operator had only asked for', () => {
    expect(frozenRecord('manual-2')).toMatchObject({ cause: 'manual', stage: 'taint' });

    expectFinished('manual-2');
    expect(evictionsOf('mailer')).toHaveLength(1);
    expect(decrementsOf('manual-2')).toBe(1);
  });

  it('lets the running executions finish, with no step that fails', () => {
    const { executions } = world.autoscaler.stepFunctions;
    const statuses = frozen.executions.map(({ name }: any) => executions.get(name)?.status);
    expect(statuses).toEqual(['SUCCEEDED', 'SUCCEEDED', 'SUCCEEDED']);
    for (const event of ['drain-resumed', 'drain-failed', 'action-failed', 'iteration-failed'] as const) {
      expect(world.lines(event)).toEqual([]);
    }
  });

  it('counts the steps of an execution on, so that it is handed over before its history runs out', () => {
    for (const { nextStep } of frozen.executions) {
      const { removalId, stepCount } = nextStep.input;
      const counts = stepInputs.filter((input) => input.removalId === removalId).map((input) => input.stepCount);
      expect(counts.slice(0, 2)).toEqual([stepCount, stepCount + 1]);
    }
  });

  it('keeps the timer of an unneeded node running', () => {
    const dueAtMs = stored('memory', 'unneededSinceMs/0')[instanceOf('idle-2')] + 10 * MINUTE_MS;
    expect(dueAtMs).toBeLessThan(frozen.frozenAtMs + 8 * MINUTE_MS);

    const { createdAtMs } = world.records.ofNode('idle-2')!;
    expect(createdAtMs).toBeGreaterThanOrEqual(dueAtMs);
    expect(createdAtMs).toBeLessThan(dueAtMs + MINUTE_MS);
  });

  it('keeps a group backed off until its time is up', () => {
    const { untilMs } = stored('memory', 'groups/0').scarce.backoff;
    const [retry] = world.lines('scale-up').filter(({ group }) => group === 'scarce');
    expect(retry!.atMs).toBeGreaterThanOrEqual(untilMs);
    expect(retry!.atMs).toBeLessThan(untilMs + MINUTE_MS);
  });

  it('lifts the scale-in protection', async () => {
    expect(world.lines('protection-lifted')).toMatchObject([{ group: 'scarce', details: { instances: 1 } }]);
    expect(world.account.instance(instanceOf('scarce-1'))!.isProtected).toBe(false);
    expect(await world.table.query('protection')).toEqual([]);
  });
});

it('grows a group from zero for a label that only the memory of 0.1.0 knows', async () => {
  // The referee knows only the labels that a group's tags announce.
  const world = await upgradedWorld({ collectsViolations: true });
  world.apply({ name: 'database', nodeSelector: { disk: 'nvme' } });
  await world.run(MINUTE_MS);

  expect(world.desired('zero')).toBe(1);
});

it('stands down when it reaches another cluster than the one that 0.1.0 scaled', async () => {
  const world = await upgradedWorld();
  world.pointAtAnotherCluster();
  await world.run(MINUTE_MS / 2);

  expect(world.log.map(({ reason }) => reason)).toContain('WrongCluster');
});

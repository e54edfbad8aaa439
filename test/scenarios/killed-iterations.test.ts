import { expect, it } from 'vitest';
import { checkIterations } from '../../cli/doctor/iterations.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { CallMatch } from '../../sim/faults.js';
import type { Call, Fault } from '../../sim/runtime/call.js';
import type { World } from '../../sim/world.js';
import { ebbtideIn, runningWorld } from '../cli/world.js';
import { operate } from './support.js';

const start = () =>
  runningWorld({ groups: [{ name: 'general', desiredCapacity: 1 }], workloads: [{ name: 'web', cpu: 3 }] });
const kills = (world: World) => world.lines('notice').filter(({ reason }) => reason === 'IterationKilled');
const inIteration = (name: string) => (call: Call) =>
  call.run.kind === 'iteration' && `${call.operation} ${call.subject}`.startsWith(name);
const lockWrites = (calls: Call[]) => calls.filter(inIteration('PutItem lease/iteration')).length;

function doctor(world: World) {
  return operate(world, async ({ store, settings, clock }) =>
    checkIterations(await store.control.read(), settings, clock.nowMs()),
  );
}

it.each<[string, string, CallMatch, Fault]>([
  ['its timeout', 'observe', inIteration('list pods'), { stallMs: 2 * MINUTE_MS }],
  ['its memory limit', 'observe', inIteration('list pods'), 'crash-after'],
  ['its timeout', 'act', inIteration('SetDesiredCapacity'), { stallMs: 2 * MINUTE_MS }],
  ['its memory limit', 'report', inIteration('PutItem memory/'), 'crash-before'],
])('says so when every iteration is killed by %s in the phase %s', async (_, phase, match, fault) => {
  const world = await start();
  const notifications: string[] = [];
  world.account.on('notification', ({ message }) => notifications.push(message));
  const injection = world.faults.repeat(match, fault);
  world.scale('web', 2);
  await world.run(20 * MINUTE_MS);

  expect(kills(world).length).toBeGreaterThanOrEqual(injection.hits / 2);
  expect(kills(world).at(-1)).toMatchObject({ level: 'error', details: { phase, inARow: kills(world).length } });
  expect(notifications.filter((message) => message.includes('was killed'))).toHaveLength(1);
  expect(await doctor(world)).toMatchObject([
    {
      status: 'failed',
      message: expect.stringContaining(`"${phase}"`),
      fix: expect.stringMatching(/memorySize.*timeout/),
    },
  ]);
  expect((await ebbtideIn(world, ['status'])).stdout).toMatch(/was killed[^]*memorySize[^]*timeout/);

  injection.stop();
  await world.runUntil(() => world.readyPods('web').length === 2, 10 * MINUTE_MS);
  await world.run(3 * MINUTE_MS);
  expect((await doctor(world)).slice(0, 2)).toMatchObject([
    { status: 'ok' },
    { name: 'killed iteration', status: 'warning' },
  ]);
});

it('marks the phase of planning, in which no call is made', async () => {
  const world = await start();
  world.faults.once(inIteration('list pods'), 'crash-before');
  world.faults.once(({ input }) => String((input as any).body).includes('"phase":"plan"'), 'crash-after');
  await world.run(6 * MINUTE_MS);
  expect(kills(world).map(({ details }) => details?.phase)).toEqual([undefined, 'plan']);
  expect(kills(world)[0].message).toContain('before any action');
});

it('knows the phase of a first kill if the iteration had begun to act', async () => {
  const world = await start();
  world.faults.once('SetDesiredCapacity', 'crash-before');
  world.scale('web', 2);
  await world.run(4 * MINUTE_MS);
  expect(kills(world)).toMatchObject([{ details: { phase: 'act' } }]);
});

it('notices the kill of an iteration that another overtook on its way to the lock', async () => {
  const world = await start();
  const held = world.faults.hold(inIteration('PutItem lease/iteration'));
  await world.runUntil(() => held.isHeld);
  world.autoscaler.iteration.invoke({});
  await world.run(5 * SECOND_MS);
  world.faults.once(inIteration('list pods'), 'crash-before');
  held.release();
  await world.run(4 * MINUTE_MS);
  expect(kills(world)).toHaveLength(1);
});

it('marks the phases of a slow iteration', async () => {
  const world = await start();
  world.faults.once('DescribeAutoScalingGroups', { stallMs: 20 * SECOND_MS });
  world.faults.once(inIteration('PutItem control/status'), 'crash-before');
  await world.run(4 * MINUTE_MS);
  expect(kills(world)).toMatchObject([{ details: { phase: 'report' } }]);
});

it('writes its lock once while idle, also from an hour after a kill, which doctor forgets in a day', async () => {
  const world = await start();
  const calls = world.watchCalls();
  await world.run(10 * MINUTE_MS);
  expect(lockWrites(calls)).toBe(10);

  world.faults.once(inIteration('list pods'), 'crash-before');
  await world.run(HOUR_MS + 2 * MINUTE_MS);
  calls.length = 0;
  await world.run(10 * MINUTE_MS);
  expect(lockWrites(calls)).toBe(10);

  const control = await operate(world, ({ store }) => store.control.read());
  const names = checkIterations(control, world.autoscaler.settings, world.clock.nowMs() + DAY_MS).map(
    ({ name }) => name,
  );
  expect(names).not.toContain('killed iteration');
});

it('takes neither a failed release nor an interrupted command for a kill', async () => {
  const world = await start();
  world.faults.once(inIteration('DeleteItem lease/iteration'), 'throttle');
  await world.run(4.5 * MINUTE_MS);
  expect(
    await operate(world, ({ store }) => store.leases.lockIteration({ timeLeftMs: MINUTE_MS, maxWaitMs: 0 })),
  ).toBeDefined();
  await world.run(4 * MINUTE_MS);
  expect(world.lines('iteration-skipped')).toHaveLength(2);
  expect(kills(world)).toEqual([]);
});

import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { IterationPorts } from '../../lambda/ports/ports.js';
import type { World } from '../../sim/world.js';
import { idleWorld, movesOf } from './rogue.js';

const pending = (replicas: number) => (world: World) => world.apply({ name: 'more', cpu: 3, replicas });

function atMinute(world: World, minute: number, act: (moves: ReturnType<typeof movesOf>) => Promise<unknown>) {
  world.clock.schedule(minute * MINUTE_MS, () =>
    world.autoscaler.operator.invoke((ports: IterationPorts) => act(movesOf(world, ports))),
  );
}

describe('once the faults have stopped', () => {
  it.each<[string, RegExp, (world: World) => void]>([
    [
      'a taint with no drain',
      /^P10: .* general-2 still has its deletion taint/,
      (world) => world.people.abandonDrain('general-2'),
    ],
    ['a pod that a group could host', /^P10: .* pending although general can host it/, pending(2)],
  ])('reports %s', async (_name, violation, leave) => {
    const world = idleWorld();
    leave(world);
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual([expect.stringMatching(violation)]);
  });

  it('passes a pod that no group could host', async () => {
    const world = idleWorld();
    world.apply({ name: 'giant', cpu: 40 });
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual([]);
  });

  it('reports churn', async () => {
    const world = idleWorld();
    for (let minute = 0; minute < 60; minute += 10) {
      atMinute(world, minute, (m) => m.patch('general-2', { isCordoned: minute % 20 === 0 }));
    }
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual([expect.stringMatching(/^P11: /)]);
  });

  it('reports churn that is slower than the timers, when asked to watch for longer', async () => {
    const world = idleWorld();
    for (const turn of [1, 2, 3])
      atMinute(world, 50 * turn, (m) =>
        m.patch('general-2', { isCordoned: true }).then(() => m.patch('general-2', { isCordoned: false })),
      );
    await world.expectToSettle(3 * HOUR_MS, HOUR_MS);
    expect(world.referee.violations).toEqual([expect.stringMatching(/^P11: Still changing/)]);
  });

  it.each([
    [[1, 46, 91], [expect.stringMatching(/^P11: .* 3 drains of i-.* given up/)]],
    [[1, 46], []],
  ])('judges replacements that are given up at minutes %j', async (minutes, violations) => {
    const world = idleWorld();
    for (const minute of minutes) {
      atMinute(world, minute, async (m) => {
        await m.record('general-1', { cause: 'drift', phase: 'waiting', removalId: `try-${minute}` });
        await m.record('general-1', { phase: 'cancelled', cancellation: { reason: '', message: '', isFailure: true } });
      });
    }
    await world.expectToSettle();
    expect(world.referee.violations).toEqual(violations);
  });

  it('reports a restart that is left stalled', async () => {
    const world = idleWorld({ workloads: [{ name: 'api', on: ['general-1'] }] });
    world.change('api', { readySeconds: Infinity });
    atMinute(world, 1, async (m) => {
      await m.record('general-1', { removalId: 'r' });
      await m.markRestart('api', 'r');
      await m.record('general-1', { phase: 'cancelled' });
    });
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual([expect.stringMatching(/^P10: .* restart of api/)]);
  });

  it.each([
    ['maintenance', 48, []],
    ['maintenance', 1.5, [expect.stringMatching(/^P10: .* still queued/)]],
    ['manual', 48, [expect.stringMatching(/^P10: .* still queued/)]],
  ] as const)('judges a %s record that stays queued, %d h before maintenance', async (cause, hours, violations) => {
    const world = idleWorld();
    world.account.scheduleMaintenance(world.instanceId('general-1'), hours * HOUR_MS);
    atMinute(world, 0, (m) => m.record('general-1', { cause, phase: 'queued' }));
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual(violations);
  });

  it.each([
    [undefined, []],
    [60, [expect.stringMatching(/^P10: .* still draining/)]],
  ])('judges a drain that waits beside a Job that runs for %s s', async (runSeconds, violations) => {
    const world = idleWorld({ workloads: [{ name: 'job', kind: 'Job', runSeconds, on: ['general-1'] }] });
    atMinute(world, 0, (m) =>
      m.record('general-1', { cause: 'drift', phase: 'draining' }).then(() => m.taint('general-1')),
    );
    await world.expectToSettle(HOUR_MS);
    expect(world.referee.violations).toEqual(violations);
  });
});

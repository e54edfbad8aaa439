import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { CANDIDATE_TAINT } from '../../lambda/model/well-known.js';
import { hasTaint } from '../../sim/cluster/facts.js';
import { World } from '../../sim/world.js';
import { drainWorld, labelled } from '../scenarios/support.js';
import { afterPlanning, byIteration, deferrals, justBefore } from './support.js';

/** The first plan grows `other`, and drains general-2. */
const growAndDrain = (settings = {}) =>
  drainWorld([], {
    groups: [
      { name: 'general', desiredCapacity: 2 },
      { name: 'other', tags: labelled('pool', 'other') },
    ],
    workloads: [{ name: 'web', nodeSelector: { pool: 'other' } }],
    settings: { scaleDownUnneededTimeMs: 0, ...settings },
  });

const done = (world: World) => ({ grown: world.desired('other'), drains: world.records.all().length });

describe('an iteration', () => {
  it('serves pending pods before it starts a drain', async () => {
    const world = growAndDrain();
    await justBefore(world, byIteration('PutItem', 'record/'), () => expect(world.desired('other')).toBe(1));
  });

  it('takes no action once another holds the lock', async () => {
    const world = growAndDrain();
    const { run } = await afterPlanning(world, async () => {
      const lock = (await world.table.get('lease', 'iteration'))!;
      await world.table.delete('lease', 'iteration', lock.version);
    });
    expect([done(world), run.ending]).toEqual([{ grown: 0, drains: 0 }, 'threw']);
  });

  it.each([
    [20, { grown: 1, drains: 1 }, []],
    [12, { grown: 1, drains: 0 }, ['Drain']],
    [6, { grown: 0, drains: 0 }, ['ScaleUp', 'Drain']],
  ])('with %i s left does %j', async (seconds, expected, deferred) => {
    const world = growAndDrain();
    await afterPlanning(world, () => world.run(MINUTE_MS - seconds * SECOND_MS - SECOND_MS));
    expect([done(world), deferrals(world)]).toEqual([expected, deferred]);
  });

  it('goes on after an action that fails, and then fails', async () => {
    const world = growAndDrain();
    const { run } = await afterPlanning(world, () => world.faults.once('SetDesiredCapacity', 'server-error'));
    expect([done(world), run.ending]).toEqual([{ grown: 0, drains: 1 }, 'threw']);
  });

  it('grows one group while the call for another hangs', async () => {
    const names = ['left', 'right'];
    const world = new World({
      groups: names.map((name) => ({ name, tags: labelled('pool', name) })),
      workloads: names.map((name) => ({ name, nodeSelector: { pool: name } })),
    });
    world.faults.hold('SetDesiredCapacity');
    await world.run(10 * SECOND_MS);
    expect(world.desired('left') + world.desired('right')).toBe(1);
  });

  it('with nothing to do does not read its lock', async () => {
    const world = new World({ groups: [{ name: 'general' }] });
    const calls = world.watchCalls();
    await world.run(3 * MINUTE_MS);
    expect(calls.filter(byIteration('GetItem', 'lease/iteration'))).toEqual([]);
  });
});

describe('the status ConfigMap', () => {
  const STATUS = byIteration('update configmaps', 'cluster-autoscaler-status');

  it('is written once a minute, and at once when it changes', async () => {
    const settings = { writeStatusConfigMap: true, scanIntervalMs: 10 * SECOND_MS };
    const world = new World({ groups: [{ name: 'general' }], settings });
    await world.run(55 * SECOND_MS);
    const calls = world.watchCalls();
    await world.run(130 * SECOND_MS);
    expect(calls.filter(STATUS)).toHaveLength(3);
    world.apply({ name: 'web' });
    await world.run(10 * SECOND_MS);
    expect(calls.filter(STATUS)).toHaveLength(4);
  });

  it('is not written when that is turned off', async () => {
    const world = growAndDrain({ writeStatusConfigMap: false });
    expect((await afterPlanning(world, () => undefined)).calls.filter(STATUS)).toEqual([]);
  });

  it('is not written when time is short', async () => {
    const world = growAndDrain({ writeStatusConfigMap: true });
    const { calls } = await afterPlanning(world, () => world.run(52 * SECOND_MS));
    expect(calls.filter(STATUS)).toEqual([]);
  });

  it('fails no iteration when it cannot be written, and is reported', async () => {
    const world = growAndDrain({ writeStatusConfigMap: true });
    const { run } = await afterPlanning(world, () => world.faults.repeat(STATUS, 'server-error'));
    expect(run.ending).toBe('returned');
    expect(world.lines('notice')).toMatchObject([{ reason: 'ReportFailed' }]);
  });
});

describe('the soft taint', () => {
  const OWN = { key: 'example.com/own', effect: 'PreferNoSchedule' } as const;
  const unneeded = () => drainWorld([], { settings: { scaleDownUnneededTimeMs: HOUR_MS } });
  const keys = (world: World) => world.node('general-2')?.spec.taints?.map(({ key }) => key);

  it("comes and goes, and leaves other people's taints", async () => {
    const world = unneeded();
    world.people.taint('general-2', OWN);
    await world.run(10 * SECOND_MS);
    expect(keys(world)).toEqual([OWN.key, CANDIDATE_TAINT]);
    world.apply({ name: 'web', cpu: 3 });
    await world.run(MINUTE_MS);
    expect(keys(world)).toEqual([OWN.key]);
  });

  it('overwrites no taint that was added after the node was read', async () => {
    const world = unneeded();
    await afterPlanning(world, () => world.people.taint('general-2', OWN));
    expect(keys(world)).toEqual([OWN.key]);
  });

  it('fails the iteration when it cannot be set', async () => {
    const world = unneeded();
    const { run } = await afterPlanning(world, () => world.faults.once('patch nodes', 'server-error'));
    expect(run.ending).toBe('threw');
    expect(hasTaint(world.node('general-2'), CANDIDATE_TAINT)).toBe(false);
  });
});

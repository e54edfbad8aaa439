import { describe, expect, it } from 'vitest';
import { requestCancel } from '../../lambda/drain/requests.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { HARD_TAINT } from '../../sim/cluster/facts.js';
import type { Call } from '../../sim/runtime/call.js';
import type { World } from '../../sim/world.js';
import { changesIn, isOpen, isTainted, operate, TERMINATE } from '../scenarios/support.js';
import {
  askToDrain,
  briskWorld,
  cancellationOf,
  evicted,
  inStage,
  isInService,
  justBefore,
  pause,
  recordOf,
  SLOW,
  stopIterations,
  untilClosed,
  VICTIM,
} from './support.js';

const LATER = { settings: { scaleDownUnneededTimeMs: HOUR_MS } };
const isStep = ({ run }: Call) => run.kind === 'drain';
const cancel = (world: World) => operate(world, (context) => requestCancel(context, VICTIM));
const rewrite = (world: World, changes: Partial<DeletionRecord>) =>
  operate(world, ({ store }) => store.records.update(world.instanceId(VICTIM), (now) => ({ ...now!, ...changes })));
const stopExecutions = ({ autoscaler: { stepFunctions } }: World) => {
  for (const execution of stepFunctions.running()) stepFunctions.stop(execution);
};

describe('a step', () => {
  it.each<[string, (world: World) => unknown]>([
    ['a later generation has taken over', (world) => rewrite(world, { generation: 9 })],
    ['the record is of a later removal', (world) => rewrite(world, { removalId: 'later' })],
    ['the record is back in the queue', (world) => rewrite(world, { phase: 'queued' })],
    ['the record is closed', (world) => rewrite(world, { phase: 'done' })],
    ['a dry run has been deployed', (world) => world.autoscaler.deploy({ dryRun: true })],
  ])('changes nothing, and ends its execution, when %s', async (_when, change) => {
    const world = briskWorld([{ name: 'web' }], { collectsViolations: true });
    await world.runUntil(() => world.lines('drain-waiting').length > 0);
    stopIterations(world);
    await world.run(SECOND_MS);
    await change(world);
    const calls = world.watchCalls();
    await world.run(MINUTE_MS);

    expect(changesIn(calls)).toEqual([]);
    expect([...world.autoscaler.stepFunctions.executions.values()]).toMatchObject([{ status: 'SUCCEEDED' }]);
  });

  it.each<[string, (world: World) => unknown]>([
    ['a pause', (world) => pause(world)],
    ["Cluster Autoscaler's lease", (world) => world.people.holdLeaderLease(HOUR_MS)],
  ])('does not taint under %s', async (_what, standDown) => {
    const world = briskWorld();
    await justBefore(world, isStep, () => standDown(world));
    await world.run(3 * MINUTE_MS);
    expect([isOpen(world, VICTIM), recordOf(world)?.phase]).toEqual([true, 'draining']);
  });

  it.each([
    ['scale-down', ['web']],
    ['all', []],
  ] as const)('of a spot drain, under a pause of %s, evicts %j', async (scope, names) => {
    const world = briskWorld([{ name: 'web' }], LATER);
    await world.run(MINUTE_MS);
    world.account.interruptSpot(world.instanceId(VICTIM));
    await justBefore(world, isStep, () => pause(world, scope));
    await world.run(100 * SECOND_MS);
    expect(evicted(world)).toEqual(names);
  });

  it('closes the record under a pause once the instance is gone', async () => {
    const world = briskWorld([SLOW]);
    await world.runUntil(() => evicted(world).length > 0);
    await pause(world, 'all');
    world.account.expireInstance(world.instanceId(VICTIM));
    await untilClosed(world, 20 * SECOND_MS);
    expect(world.lines('drain-closed')).toMatchObject([{ reason: 'InstanceGone' }]);
  });

  it('does not take the node for deleted when the endpoint comes to lead to another cluster', async () => {
    const world = briskWorld([{ name: 'web' }]);
    await justBefore(world, inStage(world, 'check', 'get nodes'), () => world.pointAtAnotherCluster());
    await world.run(10 * SECOND_MS);
    world.reachedCluster = world.cluster;
    await untilClosed(world);
    expect(recordOf(world)?.phase).toBe('done');
  });

  it('begins no stage with less than half its time left', async () => {
    const world = briskWorld([{ name: 'web' }]);
    await justBefore(world, inStage(world, 'check', 'list poddisruptionbudgets'), () => world.run(31 * SECOND_MS));
    await world.runUntil(() => evicted(world).length > 0);
    expect(world.lines('drain-waiting').at(-1)?.message).toContain('ran short of time');
  });

  it('starts again from the record, as no failure, when someone else has written that', async () => {
    const world = briskWorld([{ name: 'web' }]);
    await justBefore(world, inStage(world, 'check', 'PutItem'), () => rewrite(world, { failures: 7 }));
    await untilClosed(world, MINUTE_MS);
    expect([recordOf(world)?.failures, world.lines('action-failed')]).toEqual([7, []]);
  });

  it('fails, says so, and evicts nothing while the group cannot be read', async () => {
    const world = briskWorld([{ name: 'web' }]);
    await world.runUntil(() => world.lines('drain-waiting').length > 0);
    world.faults.repeat((call) => isStep(call) && call.service === 'autoscaling', 'server-error');
    await world.run(MINUTE_MS);

    expect(evicted(world)).toEqual([]);
    expect(world.lines('action-failed')[0]).toMatchObject({ reason: 'DrainStep', level: 'error' });
  });

  it.each([
    ['a lifecycle hook', ['web'], (world: World) => world.account.expireInstance(world.instanceId(VICTIM))],
    ['maintenance', [], (world: World) => world.account.scheduleMaintenance(world.instanceId(VICTIM), HOUR_MS)],
  ])('under %s, while the group cannot be read, evicts %j', async (_what, names, interrupt) => {
    const world = briskWorld([{ name: 'web' }], {
      groups: [{ name: 'general', desiredCapacity: 2, hook: { name: 'drain', heartbeatTimeoutSeconds: 600 } }],
      settings: { ...LATER.settings, lifecycleHookNames: ['drain'] },
    });
    world.faults.repeat((call) => isStep(call) && call.service === 'autoscaling', 'server-error');
    interrupt(world);
    await world.run(3 * MINUTE_MS);

    expect(evicted(world)).toEqual(names);
    expect(world.lines('action-failed')[0]?.reason).toBe('DrainStep');
  });

  it('logs what it waits for once, and looks seldom during a long wait', async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 3600 }], { settings: { scanIntervalMs: 10 * MINUTE_MS } });
    const steps = new Set<unknown>();
    world.gate.observe({ finished: (call) => isStep(call) && steps.add(call.run) });
    await untilClosed(world, 2 * HOUR_MS);

    expect(world.lines('drain-waiting').length).toBeLessThan(5);
    expect(steps.size).toBeLessThan(55);
  });
});

describe('an instance that is put in standby', () => {
  it('is given back, and not terminated', async () => {
    const world = briskWorld([SLOW]);
    await world.runUntil(() => evicted(world).length > 0);
    Object.assign(world.machines.instanceNamed(VICTIM), { staleLifecycleState: 'Standby' });
    stopIterations(world);
    await untilClosed(world, MINUTE_MS);

    expect(cancellationOf(world)).toMatchObject({ message: 'The instance is now Standby.', isFailure: false });
  });
});

describe('a cancellation', () => {
  it('is completed by the drain itself when that taints the node just afterwards', async () => {
    const world = briskWorld();
    await justBefore(world, inStage(world, 'taint', 'patch nodes'), () => (stopIterations(world), cancel(world)));
    await world.runUntil(() => isTainted(world, VICTIM));
    await world.runUntil(() => isOpen(world, VICTIM), 5 * SECOND_MS);
  });

  it('is not completed by the drain during a pause', async () => {
    const world = briskWorld();
    await justBefore(world, inStage(world, 'taint', 'patch nodes'), async () => {
      await cancel(world);
      await pause(world, 'all');
    });
    await world.run(MINUTE_MS);
    expect(isTainted(world, VICTIM)).toBe(true);
  });

  it('leaves a deletion taint that is not its own', async () => {
    const world = briskWorld();
    await justBefore(world, isStep, async () => {
      stopIterations(world);
      world.people.taint(VICTIM, { key: HARD_TAINT, value: '1', effect: 'NoSchedule' });
      await cancel(world);
    });
    await world.run(MINUTE_MS);
    expect([isTainted(world, VICTIM), world.lines('node-restored')]).toEqual([true, []]);
  });

  it('is refused when a spot warning comes between its read and its write', async () => {
    const world = briskWorld([SLOW]);
    await world.runUntil(() => evicted(world).length > 0);
    const read = world.faults.hold(({ run, subject }) => run.kind === 'operator' && subject.includes('record/i-'));
    world.records.onChange(({ after }) => after.cause === 'spot-interruption' && read.release());
    world.clock.schedule(SECOND_MS, () => world.account.interruptSpot(world.instanceId(VICTIM)));

    await expect(cancel(world)).rejects.toThrow('too late');
    expect(isTainted(world, VICTIM)).toBe(true);
  });

  it('is refused once the termination is claimed', async () => {
    const world = briskWorld();
    await justBefore(world, TERMINATE, () => expect(cancel(world)).rejects.toThrow('too late'));
    await untilClosed(world);
    expect(isInService(world)).toBe(false);
  });

  it('is refused in another cluster, as is a request to drain', async () => {
    const world = briskWorld([SLOW]);
    await world.runUntil(() => evicted(world).length > 0);
    world.pointAtAnotherCluster();
    await expect(cancel(world)).rejects.toThrow(/cluster/);
    await expect(askToDrain(world)).rejects.toThrow(/cluster/);
    expect(recordOf(world)?.phase).toBe('draining');
  });

  it.each([
    ['a failure', 'drain-failed', 1, (world: World) => world.people.untaint(VICTIM, HARD_TAINT)],
    ["an operator's wish", 'drain-cancelled', 0, cancel],
  ] as const)('for %s is logged as %s, and told to the cluster', async (_what, event, failures, end) => {
    const world = briskWorld([SLOW]);
    await world.runUntil(() => evicted(world).length > 0);
    await end(world);
    await untilClosed(world);
    await world.run(SECOND_MS);

    const reasons = world.cluster.store
      .opaque('events')
      .all()
      .map(({ reason }: any) => reason);
    expect([world.lines(event).length, recordOf(world)?.failures]).toEqual([1, failures]);
    expect(reasons.filter((reason) => reason === 'ScaleDownFailed')).toHaveLength(failures);
  });
});

describe('a drain whose executions keep ending', () => {
  async function endExecutions(world: World, times: number) {
    for (let count = 0; count < times; count++) {
      const { generation } = recordOf(world)!;
      stopExecutions(world);
      await world.runUntil(() => recordOf(world)!.generation > generation || cancellationOf(world), 5 * MINUTE_MS);
      await world.run(2 * SECOND_MS);
    }
  }

  it('goes on as long as each of them finishes a step', async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 3600 }]);
    await world.runUntil(() => evicted(world).length > 0);
    await endExecutions(world, 5);
    expect([cancellationOf(world), world.lines('drain-resumed').length]).toEqual([undefined, 5]);
  });

  it.each<[string, Partial<DeletionRecord>, string | undefined]>([
    ['is given up after the fourth that finishes none', {}, 'StepsFailing'],
    ['is not given up once its termination is claimed', { phase: 'terminating' }, undefined],
    ['is not given up when AWS takes the instance anyway', { cause: 'lifecycle-hook' }, undefined],
  ])('%s', async (_what, changes, reason) => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 3600 }], { collectsViolations: true });
    await world.runUntil(() => world.lines('drain-waiting').length > 1);
    world.faults.repeat(isStep, 'crash-before');
    await rewrite(world, changes);
    await endExecutions(world, 4);
    expect([cancellationOf(world)?.reason, world.lines('drain-resumed').length]).toEqual([reason, reason ? 3 : 4]);
  });

  it('is not given up when a spot warning comes at that very moment', async () => {
    const world = briskWorld([{ ...SLOW, graceSeconds: 3600 }]);
    await world.runUntil(() => world.lines('drain-waiting').length > 1);
    await rewrite(world, { failedExecutions: 3 });
    stopExecutions(world);
    await justBefore(world, 'StartExecution', () => {
      world.account.interruptSpot(world.instanceId(VICTIM));
      return world.run(3 * SECOND_MS);
    });
    await world.run(5 * SECOND_MS);
    expect([world.lines('drain-failed'), isTainted(world, VICTIM)]).toEqual([[], true]);
  });
});

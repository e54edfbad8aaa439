import { describe, expect, it } from 'vitest';
import { readRules } from '../../lambda/drain/checks.js';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { HARD_TAINT } from '../../sim/cluster/facts.js';
import { makeOdd, type OddKind } from '../../sim/cluster/oddities.js';
import type { Workload } from '../../sim/cluster/workload.js';
import type { World } from '../../sim/world.js';
import { isOpen, isTainted, nodesOf, SAFE_TO_EVICT, timeOf } from '../scenarios/support.js';
import { budget, clusterOf, pod } from '../support/objects.js';
import {
  announce,
  askToDrain,
  briskWorld,
  cancellationOf,
  evicted,
  inStage,
  isInService,
  justBefore,
  LATER,
  OPT_OUT,
  recordOf,
  SLOW,
  stopIterations,
  untilClosed,
  VICTIM,
} from './support.js';

const beforeTheTaint = (world: World, change: () => unknown) =>
  justBefore(world, inStage(world, 'taint', 'get nodes'), () => (stopIterations(world), change()));

describe('the taint', () => {
  it('is not put on a new node that has taken the name', async () => {
    const world = briskWorld();
    let reads = 0;
    const isSecondRead = (call: any) => inStage(world, 'taint', 'get nodes')(call) && ++reads === 2;
    const instanceId = world.instanceId(VICTIM);
    await justBefore(world, isSecondRead, () => {
      world.machines.reusedNames.push(VICTIM);
      world.addGroup({ name: 'other', desiredCapacity: 1, minSize: 1 });
    });
    await world.run(2 * SECOND_MS);

    expect([isOpen(world, VICTIM), world.lines('node-tainted')]).toEqual([true, []]);
    expect(world.records.ofInstance(instanceId)?.cancellation?.reason).toBe('NodeGone');
  });

  it('is not reported when the node has just gone', async () => {
    const world = briskWorld();
    await justBefore(world, inStage(world, 'taint', 'patch nodes'), () =>
      world.cluster.store.nodes.remove(world.node(VICTIM)!),
    );
    await untilClosed(world);
    expect([cancellationOf(world)?.reason, world.lines('node-tainted')]).toEqual(['NodeGone', []]);
  });

  it('is put on in the same step when others keep changing the node, and keeps their changes', async () => {
    const world = briskWorld();
    await justBefore(world, inStage(world, 'taint', 'patch nodes'), () => {
      world.people.taint(VICTIM, { key: 'theirs', effect: 'NoSchedule' });
      world.faults.repeat('patch nodes', 'conflict', 3);
    });
    await world.runUntil(() => isTainted(world, VICTIM), SECOND_MS);

    expect(world.node(VICTIM)?.spec.taints).toMatchObject([{ key: 'theirs' }, { key: HARD_TAINT }]);
    expect(world.lines('action-failed')).toEqual([]);
  });

  it('fails its step, and evicts nothing, when the node never stops changing', async () => {
    const world = briskWorld([{ name: 'web' }]);
    world.faults.repeat(inStage(world, 'taint', 'patch nodes'), 'conflict');
    await world.runUntil(() => world.lines('action-failed').length > 0);

    expect(world.lines('action-failed')).toMatchObject([{ message: expect.stringContaining('kept changing') }]);
    expect(evicted(world)).toEqual([]);
  });

  it.each([true, false])('comes with a cordon as the setting says: %s', async (cordonNodeBeforeTerminating) => {
    const world = briskWorld([], { settings: { cordonNodeBeforeTerminating } });
    await world.runUntil(() => isTainted(world, VICTIM));
    await world.run(SECOND_MS);

    expect(world.node(VICTIM)?.spec.unschedulable ?? false).toBe(cordonNodeBeforeTerminating);
    expect(world.lines('node-tainted')).toMatchObject([{ details: { cordon: cordonNodeBeforeTerminating } }]);
    expect(world.cluster.store.opaque('events').all()).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('closed to new pods') }),
    );
  });

  it('is put back when someone removes it from a node that AWS is about to take', async () => {
    const world = briskWorld([SLOW]);
    announce(world, 40 * MINUTE_MS);
    await world.runUntil(() => evicted(world).length > 0);
    world.people.untaint(VICTIM, HARD_TAINT);
    await world.runUntil(() => isTainted(world, VICTIM), 10 * SECOND_MS);

    expect(cancellationOf(world)).toBeUndefined();
  });
});

describe('the check before the first eviction', () => {
  it('gives the scheduler its time to see the taint', async () => {
    const world = briskWorld([{ name: 'web' }], { settings: { nodeDeleteDelayAfterTaintMs: 40 * SECOND_MS } });
    await untilClosed(world);
    expect(timeOf(world, 'pod-evicted') - timeOf(world, 'node-tainted')).toBeGreaterThanOrEqual(40 * SECOND_MS);
  });

  it.each<[string, (world: World) => unknown]>([
    ['NewWorkload', (world) => world.apply({ name: 'late', cpu: 0.1, on: [VICTIM] })],
    ['NotSafeToEvictAnnotation', (world) => world.people.annotatePod('web-2', { [SAFE_TO_EVICT]: 'false' })],
    ['WaitsForCompletion', (world) => world.people.annotatePod('web-2', { [SAFE_TO_EVICT]: 'on-completion' })],
    ['ScaleDownDisabledAnnotation', (world) => world.people.annotate(VICTIM, OPT_OUT)],
    ['PodInFlight', (world) => (world.apply({ name: 'late', cpu: 2, nominatedSeconds: 60 }), world.run(SECOND_MS))],
  ])('gives the node back untouched with %s, which is no failure', async (reason, change) => {
    const world = briskWorld([{ name: 'web' }]);
    await beforeTheTaint(world, () => change(world));
    await untilClosed(world);

    expect(cancellationOf(world)).toMatchObject({ reason, isFailure: false });
    expect([evicted(world), isOpen(world, VICTIM), recordOf(world)?.failures]).toEqual([[], true, 0]);
  });

  it('gives up a manual drain too, for a pod that has come to ask to stay', async () => {
    const world = briskWorld([{ name: 'web' }], LATER);
    await askToDrain(world);
    await beforeTheTaint(world, () => world.people.annotatePod('web-2', { [SAFE_TO_EVICT]: 'false' }));
    await untilClosed(world);
    expect([cancellationOf(world)?.reason, evicted(world)]).toEqual(['NotSafeToEvictAnnotation', []]);
  });

  it('gives back a node under repair that is Ready again', async () => {
    const world = briskWorld([{ name: 'busy', cpu: 3, graceSeconds: 3600 }], {
      settings: { scaleDownUnreadyTimeMs: 0 },
    });
    await world.run(10 * SECOND_MS);
    const { status } = world.node(VICTIM)!;
    world.machines.killKubelet(world.machines.instanceNamed(VICTIM));
    await beforeTheTaint(world, () => world.cluster.store.nodes.put({ ...world.node(VICTIM)!, status }));
    await untilClosed(world);
    expect([cancellationOf(world), evicted(world)]).toMatchObject([{ reason: 'NodeRecovered', isFailure: false }, []]);
  });

  it('times out a spent budget over a pod that has no workload', async () => {
    const world = briskWorld([{ name: 'bare', kind: 'Pod', annotations: { [SAFE_TO_EVICT]: 'true' } }]);
    await justBefore(
      world,
      inStage(world, 'taint'),
      async () => (await world.run(5 * SECOND_MS), world.setBudget('bare', 1)),
    );
    await untilClosed(world, 3 * MINUTE_MS);
    expect(cancellationOf(world)?.reason).toBe('NotEnoughPdb');
  });

  it('evicts no pod at all while the budget of one is spent', async () => {
    const world = briskWorld([
      { name: 'free', cpu: 0.5 },
      { name: 'web', cpu: 0.2 },
    ]);
    await justBefore(world, inStage(world, 'taint'), () => world.setBudget('web', 1));
    await untilClosed(world);

    expect([cancellationOf(world), evicted(world)]).toMatchObject([{ reason: 'NotEnoughPdb', isFailure: true }, []]);
  });

  it('waits for a spent budget for as long as its workload is recovering', async () => {
    const web: Workload = { name: 'web', cpu: 0.2, on: [VICTIM, 'general-1'] };
    const world = briskWorld([{ name: 'free', cpu: 0.5 }, web]);
    await justBefore(world, inStage(world, 'taint'), () => {
      world.setBudget('web', 1);
      world.change('web', { readySeconds: 300 });
      world.people.cordon(VICTIM);
      world.people.deletePod('web-4');
    });

    expect(await untilClosed(world)).toBeGreaterThan(5 * MINUTE_MS);
    expect([cancellationOf(world), isInService(world)]).toEqual([undefined, false]);
  });

  it('is passed over when AWS is about to take the node', async () => {
    const world = briskWorld([{ name: 'web' }], { settings: { nodeDeleteDelayAfterTaintMs: 60 * MINUTE_MS } });
    announce(world);
    await untilClosed(world);
    expect(nodesOf(world, 'web')).toEqual(['general-1']);
  });
});

describe('a node that is annotated to stay in mid-drain', () => {
  it('still goes when an operator asked for that', async () => {
    const world = briskWorld([{ name: 'busy', cpu: 3 }]);
    await askToDrain(world);
    await justBefore(world, inStage(world, 'evict'), () => world.people.annotate(VICTIM, OPT_OUT));
    await untilClosed(world);
    expect(isInService(world)).toBe(false);
  });

  it('is not repaired', async () => {
    const world = briskWorld([{ name: 'busy', cpu: 3, graceSeconds: 3600 }], {
      settings: { scaleDownUnreadyTimeMs: 0 },
    });
    await world.run(10 * SECOND_MS);
    world.machines.killKubelet(world.machines.instanceNamed(VICTIM));
    await beforeTheTaint(world, () => world.people.annotate(VICTIM, OPT_OUT));
    await untilClosed(world);

    expect(recordOf(world)).toMatchObject({ cause: 'repair', cancellation: { reason: 'ScaleDownDisabledAnnotation' } });
  });
});

describe.each<[OddKind, string, string | undefined]>([
  ['Pod', 'default/web-2', 'default/web-2'],
  ['Node', VICTIM, undefined],
])('a %s that is set aside after the check', (kind, key, named) => {
  it.each([false, true])('keeps the node unless the operator said --disrupt: %s', async (disrupts) => {
    const world = briskWorld([{ name: 'web' }], LATER);
    await askToDrain(world, { disrupts });
    await justBefore(world, inStage(world, 'evict', 'get nodes'), () => makeOdd(world.cluster.store, kind, key));
    await untilClosed(world);
    expect([cancellationOf(world), isInService(world)]).toMatchObject(
      disrupts ? [undefined, false] : [{ reason: 'SetAside', ...(named && { pod: named }), isFailure: false }, true],
    );
  });
});

it('reads the budgets of every namespace that has a pod on the node', async () => {
  const { pods, budgets } = clusterOf(
    ['left', 'right'].flatMap((name) => [
      pod(`${name}/web`, { node: 'n1', labels: { app: 'web' } }),
      budget(`${name}/web`, { app: 'web' }, 0),
    ]),
  );
  const cluster = { listPdbs: async (name: string) => budgets.filter(({ namespace }) => namespace === name) };
  const { pdbsOf } = await readRules({ cluster, clock: { nowMs: () => 0 } } as any, pods);
  expect(pods.map((each) => pdbsOf(each).length)).toEqual([1, 1]);
});

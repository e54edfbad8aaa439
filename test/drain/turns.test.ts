import { describe, expect, it } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { failure, withMetadata } from '../../sim/cluster/objects.js';
import type { Workload } from '../../sim/cluster/workload.js';
import type { Call } from '../../sim/runtime/call.js';
import type { World, WorldOptions } from '../../sim/world.js';
import { operate, SAFE_TO_EVICT } from '../scenarios/support.js';
import { watchService } from '../sim/support.js';
import {
  announce,
  briskWorld,
  cancellationOf,
  evicted,
  inStage,
  isInService,
  justBefore,
  LATER,
  recordOf,
  untilClosed,
  VICTIM,
  watchOperation,
} from './support.js';

const isWorkloadLease = ({ operation, subject }: Call) => operation === 'PutItem' && subject.includes('workload/');
const namesOn = (world: World, node: string) =>
  world.pods('web').flatMap(({ spec, metadata }) => (spec.nodeName === node ? metadata.name : []));

/** Every replica is Ready, and later ones take five minutes to be. */
async function web(
  onVictim: number,
  elsewhere: number,
  fields: Partial<Workload> = {},
  options?: Partial<WorldOptions>,
) {
  const on = [...Array(onVictim).fill(VICTIM), ...Array(elsewhere).fill('general-1')];
  const settings = { scaleDownUnneededTimeMs: MINUTE_MS, ...options?.settings };
  const world = briskWorld([{ name: 'web', cpu: 0.05, on, ...fields }], { ...options, settings });
  world.change('web', { readySeconds: 300 });
  await world.run(5 * SECOND_MS);
  return world;
}

describe("a workload's turn", () => {
  it('is judged again under the lease, where another replica may have gone down', async () => {
    const world = await web(1, 1);
    await justBefore(world, isWorkloadLease, () => world.people.deletePod(namesOn(world, 'general-1')[0]!));
    const seen = watchService(world, 'web');

    expect(await untilClosed(world)).toBeGreaterThan(5 * MINUTE_MS);
    expect([seen.fewestReady, cancellationOf(world)]).toEqual([1, undefined]);
  });

  it('is awaited, as no failure, while another drain holds the lease', async () => {
    const world = await web(1, 1);
    const terms = { timeLeftMs: 4 * MINUTE_MS, maxWaitMs: 0 };
    await justBefore(world, isWorkloadLease, () =>
      operate(world, ({ store }) => store.leases.lockWorkload('Deployment default/web', terms)),
    );

    expect(await world.runUntil(() => evicted(world).length > 0)).toBeGreaterThan(4 * MINUTE_MS);
    expect(world.lines('drain-failed')).toEqual([]);
  });

  it('neither ends a drain nor gives it more time when it cannot be tried for the lease', async () => {
    const world = await web(1, 1);
    const throttled = { ...failure(429, 'TooManyRequests', 'Too many requests'), retryAfterMs: SECOND_MS };
    world.cluster.api.intercept = (_, { subresource }) => (subresource === 'eviction' ? throttled : undefined);
    await world.runUntil(() => recordOf(world)?.refusedSinceMs);
    const terms = { timeLeftMs: 4 * MINUTE_MS, maxWaitMs: 5 * SECOND_MS };
    await operate(world, ({ store }) => store.leases.lockWorkload('Deployment default/web', terms));

    expect((await untilClosed(world)) / MINUTE_MS).toBeCloseTo(4.3, 0);
    expect(cancellationOf(world)?.reason).toBe('EvictionFailed');
  });

  it('is not looked up for a pod that has no controller', async () => {
    const world = await web(1, 0, { kind: 'Pod', annotations: { [SAFE_TO_EVICT]: 'true' } });
    const calls = world.watchCalls();
    await untilClosed(world);
    const lists = calls.filter(({ run, operation }) => run.kind === 'drain' && operation === 'list pods');
    expect(lists.filter(({ subject }) => !/spec.nodeName=|metadata.name=/.test(subject))).toEqual([]);
  });

  it.each([
    ['an answer frees the lease at once', undefined, false],
    ['no answer keeps the lease, since the eviction may still arrive', 'lost-request', true],
  ] as const)('for the next drain: %s', async (_what, fault, isKept) => {
    const world = await web(1, 1);
    const calls = watchOperation(world, 'evict pods');
    if (fault) world.faults.repeat('evict pods', fault);
    await world.runUntil(() => calls.length > 0);
    await world.runUntil(() => calls[0]!.run.ending);

    const terms = { timeLeftMs: 0, maxWaitMs: 0 };
    const lease = await operate(world, ({ store }) => store.leases.lockWorkload('Deployment default/web', terms));
    expect(lease === undefined).toBe(isKept);
  });

  it('takes no lease while the workload can spare nothing', async () => {
    const world = await web(2, 0);
    await world.runUntil(() => evicted(world).length > 0);
    const calls = world.watchCalls();
    await world.run(4 * MINUTE_MS);
    expect(calls.filter(isWorkloadLease)).toEqual([]);
  });

  it('is not begun with too little of the step left to finish it', async () => {
    const world = await web(1, 1);
    const calls = watchOperation(world, 'evict pods');
    await justBefore(world, inStage(world, 'evict', 'list poddisruptionbudgets'), () => world.run(37 * SECOND_MS));
    await world.runUntil(() => calls.length > 0, 3 * SECOND_MS);
    expect(calls[0]!.atMs - calls[0]!.run.startedAtMs).toBeLessThan(5 * SECOND_MS);
  });

  it('spends the whole allowance at once, and no more', async () => {
    const world = await web(4, 4);
    await world.runUntil(() => evicted(world).length > 0);
    await world.run(4 * MINUTE_MS);
    expect(evicted(world)).toHaveLength(2);
  });

  it('does not count an unready pod twice when it evicts that first', async () => {
    const world = await web(3, 5);
    await justBefore(world, inStage(world, 'evict'), () => world.crashLoop(namesOn(world, VICTIM)[2]!));
    await world.run(5 * SECOND_MS);
    expect([evicted(world).length, world.readyPods('web').length]).toEqual([2, 6]);
  });

  it('is not awaited by a pod that has become unready since the node was read', async () => {
    const world = await web(1, 1);
    await justBefore(world, isWorkloadLease, () =>
      world.pods('web').forEach(({ metadata }) => world.crashLoop(metadata.name)),
    );
    await world.run(2 * SECOND_MS);
    expect(evicted(world)).toEqual(['web']);
  });

  it('is not spent by an eviction that a new budget refuses', async () => {
    const world = await web(2, 0);
    await justBefore(world, isWorkloadLease, () => world.setBudget('web', 2));
    const calls = watchOperation(world, 'evict pods');
    await world.run(2 * SECOND_MS);
    expect(calls).toHaveLength(2);
  });

  it('is not given for a sibling that is broken, unless the pod is annotated safe to evict', async () => {
    const world = await web(1, 1, {}, { settings: { scaleDownUnneededTimeMs: 16 * MINUTE_MS } });
    await justBefore(world, inStage(world, 'evict'), () => world.crashLoop(namesOn(world, 'general-1')[0]!));
    await untilClosed(world);
    expect([evicted(world), cancellationOf(world)?.reason]).toEqual([[], 'WorkloadUnavailable']);
  });

  it('is not given for a sibling that broke after the plan was made, even then', async () => {
    const world = await web(1, 1, { annotations: { [SAFE_TO_EVICT]: 'true' } });
    await justBefore(world, inStage(world, 'evict'), () => world.crashLoop(namesOn(world, 'general-1')[0]!));
    await untilClosed(world, 20 * MINUTE_MS);
    expect([evicted(world), cancellationOf(world)?.reason]).toEqual([[], 'WorkloadUnavailable']);
  });

  it('counts a pod that has become Ready since the node was read', async () => {
    const world = await web(1, 1);
    const [own] = world.pods('web');
    const report = (status: 'True' | 'False') => {
      const conditions = [{ ...own!.status.conditions![0]!, status }];
      world.cluster.store.pods.put({
        ...world.cluster.store.pods.refresh(own!)!,
        status: { phase: 'Running', conditions },
      });
    };
    await justBefore(world, inStage(world, 'evict'), () => report('False'));
    await justBefore(world, isWorkloadLease, () => (report('True'), world.crashLoop(namesOn(world, 'general-1')[0]!)));
    await world.run(MINUTE_MS);
    expect(evicted(world)).toEqual([]);
  });

  it('does not let a long-broken replica excuse another once it has been evicted itself', async () => {
    const annotations = { [SAFE_TO_EVICT]: 'true' };
    const world = await web(2, 0, { annotations }, { settings: { scaleDownUnneededTimeMs: 20 * MINUTE_MS } });
    const [serving, broken] = namesOn(world, VICTIM);
    world.crashLoop(broken!);
    await world.runUntil(() => evicted(world).length > 0);
    await world.run(MINUTE_MS);
    expect(world.readyPods('web')).toMatchObject([{ metadata: { name: serving } }]);
  });

  it('remembers how many replicas there were, where no controller says and none is created again', async () => {
    const annotations = { [SAFE_TO_EVICT]: 'true' };
    const world = await web(3, 0, { kind: 'Pod', annotations });
    const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Set', name: 'web', uid: 'set', controller: true }];
    for (const pod of world.pods('web')) world.cluster.store.pods.put(withMetadata(pod, { ownerReferences } as any));
    await untilClosed(world);

    expect([world.readyPods('web').length, cancellationOf(world)?.reason]).toEqual([2, 'WorkloadUnavailable']);
  });

  it('follows a workload that is scaled down in mid-drain', async () => {
    const world = await web(3, 0, { kind: 'StatefulSet' });
    await world.runUntil(() => evicted(world).length > 0);
    world.scale('web', 2);
    await untilClosed(world, 20 * MINUTE_MS);
    expect(isInService(world)).toBe(false);
  });
});

describe('a budget that refuses', () => {
  it('is waited for while a successor is starting, however long that takes', async () => {
    const world = await web(2, 0);
    world.setBudget('web', 1);
    await world.runUntil(() => evicted(world).length > 0);

    expect(await untilClosed(world)).toBeGreaterThan(5 * MINUTE_MS);
    expect([cancellationOf(world), recordOf(world)?.refusedSinceMs]).toEqual([undefined, undefined]);
  });

  it('is asked once for each pod that it covers', async () => {
    const world = await web(2, 0);
    world.setBudget('web', 0);
    const calls = watchOperation(world, 'evict pods');
    await untilClosed(world);
    expect([calls.length, world.lines('drain-waiting').at(-1)?.reason]).toEqual([2, 'PodsEnding']);
  });

  it('is not what an eviction that fails is put down to, while a successor is starting', async () => {
    const world = await web(2, 0);
    world.setBudget('web', 0);
    world.faults.repeat(({ operation, subject }) => operation === 'evict pods' && subject === 'web-3', 'server-error');
    await untilClosed(world, 6 * MINUTE_MS);
    expect(cancellationOf(world)?.reason).toBe('EvictionFailed');
  });

  it('ends the drain when nothing is on its way', async () => {
    const world = await web(1, 1);
    await justBefore(world, inStage(world, 'evict'), () => world.setBudget('web', 2));
    await untilClosed(world, 3 * MINUTE_MS);
    expect(cancellationOf(world)).toMatchObject({ reason: 'EvictionRefused', isFailure: true });
  });
});

describe('in the last hour before maintenance', () => {
  it('a replica no longer waits for a sibling that is not coming back', async () => {
    const world = await web(1, 1, {}, LATER);
    world.crashLoop(namesOn(world, 'general-1')[0]!);
    announce(world, 50 * MINUTE_MS);
    const waitedMs = await world.runUntil(() => evicted(world).length > 0, 20 * MINUTE_MS);
    expect(waitedMs).toBeGreaterThan(14 * MINUTE_MS);
  });

  it('a replica still waits for a sibling that is starting', async () => {
    const world = await web(2, 0, {}, LATER);
    const seen = watchService(world, 'web');
    announce(world, 50 * MINUTE_MS);
    await untilClosed(world);
    expect([seen.fewestReady, isInService(world)]).toEqual([1, false]);
  });
});

import { expect, it } from 'vitest';
import { Release } from '../../cli/live/release.js';
import { openContext } from '../../lambda/context.js';
import { writeProtectionsCopy, readProtectionsCopy } from '../../lambda/iteration/protection.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { CANDIDATE_TAINT, DELETION_TAINT } from '../../lambda/model/well-known.js';
import { World } from '../../sim/world.js';
import { ebbtideIn, runningWorld } from './world.js';

function release(world: World) {
  return world.operate((ports, settings, invocation) =>
    new Release(openContext(ports, settings, invocation), () => ports.account).run(),
  );
}

const taintsOf = (world: World, name: string) => (world.node(name)!.spec.taints ?? []).map(({ key }) => key);

async function worldWithIdleNodes() {
  const world = new World({ groups: [{ name: 'general', desiredCapacity: 2 }] });
  await world.runUntil(
    () => world.nodeNames().every((name) => taintsOf(world, name).includes(CANDIDATE_TAINT)),
    5 * MINUTE_MS,
  );
  return world;
}

it('leaves the drain of an instance that AWS is taking, and says so', async () => {
  const world = new World({
    groups: [{ name: 'spot', desiredCapacity: 1, isSpot: true }],
    workloads: [{ name: 'web', cpu: 1, on: ['spot-1'], graceSeconds: 600, shutdownSeconds: Infinity }],
  });
  await world.run(2 * MINUTE_MS);
  world.account.interruptSpot(world.instanceId('spot-1'));
  await world.runUntil(() => taintsOf(world, 'spot-1').includes(DELETION_TAINT), MINUTE_MS);
  expect(await release(world)).toMatchObject({
    cancelledDrains: [],
    left: ['spot-1: AWS is taking it (spot-interruption).'],
  });
  expect(taintsOf(world, 'spot-1')).toContain(DELETION_TAINT);
});

it('lists a restart that it may not undo', async () => {
  const world = await runningWorld({
    groups: [{ name: 'general', desiredCapacity: 2 }],
    workloads: [{ name: 'web', on: ['general-1'] }],
  });
  world.change('web', { readySeconds: 600 });
  await ebbtideIn(world, ['drain', 'general-1']);
  await world.runUntil(() => world.pods('web').length === 2);
  world.setRestartPolicy(false);
  expect(await release(world)).toMatchObject({
    cancelledDrains: ['general-1'],
    left: [expect.stringContaining('kubectl rollout undo -n default deployment/web')],
  });
});

it('leaves soft taints to a Cluster Autoscaler that has taken over', async () => {
  const world = await worldWithIdleNodes();
  world.people.holdLeaderLease(10 * MINUTE_MS);
  expect(await release(world)).toMatchObject({ restoredNodes: [], foreignSoftTaints: ['general-1', 'general-2'] });
  expect(taintsOf(world, 'general-1')).toContain(CANDIDATE_TAINT);
});

it('goes on past a node that it cannot patch, and finishes when run again', async () => {
  const world = await worldWithIdleNodes();
  world.faults.once('patch nodes', 'server-error');
  expect(await release(world)).toMatchObject({
    restoredNodes: [expect.any(String)],
    left: [expect.stringMatching(/^general-\d: .* 503/)],
  });
  expect(await release(world)).toMatchObject({ restoredNodes: [expect.any(String)], left: [] });
  expect(world.nodeNames().flatMap((name) => taintsOf(world, name))).toEqual([]);
});

it('keeps the copy of a protection whose group it cannot find', async () => {
  const world = await worldWithIdleNodes();
  const elsewhere = { group: 'elsewhere', instanceIds: ['i-1'], setAtMs: 0, desiredCapacity: 1 };
  await world.operate(({ cluster }) => writeProtectionsCopy(cluster, [elsewhere]));
  expect((await release(world)).left).toEqual([expect.stringContaining('elsewhere was not found')]);
  expect(await world.operate(({ cluster }) => readProtectionsCopy(cluster))).toEqual([elsewhere]);
});

import { describe, expect, it } from 'vitest';
import { requestCancel } from '../../lambda/drain/requests.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { endActivities, launchDescription, startActivity, terminateDescription } from '../../sim/account/activities.js';
import { withMetadata } from '../../sim/cluster/objects.js';
import { DAMAGE, damageItem } from '../../sim/damaged-items.js';
import type { World } from '../../sim/world.js';
import { isOpen, isTainted, operate } from '../scenarios/support.js';
import { briskWorld, cancel, recordOf, stopIterations, VICTIM } from './support.js';

/** The victim is tainted, and its record can no longer be read. */
async function broken() {
  const world = briskWorld([], { settings: { loadBalancerDrainTimeMs: 10 * MINUTE_MS } });
  await world.runUntil(() => world.lines('drain-waiting').length > 1);
  stopIterations(world);
  const id = world.instanceId(VICTIM);
  await damageItem(world.table, `record/${id}`, DAMAGE['no body']);
  return { world, id };
}

function addActivity(world: World, description: string, status: 'Successful' | 'Failed') {
  startActivity(world.account, world.account.group('general'), description, 'a test');
  endActivities(world.account, world.account.group('general'), description, status);
}

describe('cancelling a drain whose record is broken', () => {
  it.each<[string, (world: World, id: string) => unknown]>([
    ['its launch', (world, id) => addActivity(world, launchDescription(id), 'Successful')],
    ["another instance's termination", (world) => addActivity(world, terminateDescription('i-0abc'), 'Successful')],
    ['a termination that failed', (world, id) => addActivity(world, terminateDescription(id), 'Failed')],
  ])('restores the node when the only activity is %s', async (_what, prepare) => {
    const { world, id } = await broken();
    const { removalId } = recordOf(world)!;
    prepare(world, id);
    await cancel(world);
    expect([isOpen(world, VICTIM), world.lines('drain-cancelled')]).toMatchObject([true, [{ removalId }]]);
  });

  it.each<[string, (world: World, id: string) => unknown]>([
    ['an activity', (world, id) => addActivity(world, terminateDescription(id), 'Successful')],
    [
      'its state',
      (world) => Object.assign(world.machines.instanceNamed(VICTIM), { staleLifecycleState: 'Terminating' }),
    ],
  ])('leaves the node closed when %s shows that the instance is being terminated', async (_what, prepare) => {
    const { world, id } = await broken();
    prepare(world, id);
    await expect(cancel(world)).rejects.toThrow('too late');
    expect([isTainted(world, VICTIM), await world.table.get('record', id)]).toEqual([true, undefined]);
  });

  it.each([true, false])(
    "takes the instance's id for the node's name, with the Node still there: %s",
    async (hasNode) => {
      const { world, id } = await broken();
      if (!hasNode) world.cluster.store.nodes.remove(world.node(VICTIM)!);
      const { phase } = await operate(world, (context) => requestCancel(context, id));
      expect([phase, recordOf(world)?.phase]).toEqual([hasNode ? 'draining' : 'queued', 'cancelled']);
      expect(recordOf(world)).toMatchObject({ removalId: expect.stringContaining(id), taintValue: expect.any(String) });
      expect(isOpen(world, VICTIM)).toBe(hasNode);
    },
  );

  it.each([false, true])('leaves a taint with no mark only while Cluster Autoscaler runs: %s', async (isRunning) => {
    const { world } = await broken();
    world.cluster.store.nodes.put(withMetadata(world.node(VICTIM)!, { annotations: {} }));
    if (isRunning) world.people.holdLeaderLease(MINUTE_MS);
    await cancel(world);
    expect(isTainted(world, VICTIM)).toBe(isRunning);
  });

  it('is refused for another node', async () => {
    const { world } = await broken();
    await expect(operate(world, (context) => requestCancel(context, 'general-1'))).rejects.toThrow('not being drained');
    expect(isTainted(world, VICTIM)).toBe(true);
  });

  it('leaves the node closed when the record changes meanwhile', async () => {
    const { world, id } = await broken();
    world.gate.observe({
      finished: ({ operation }) =>
        operation === 'DescribeScalingActivities' &&
        world.clock.holdFor(damageItem(world.table, `record/${id}`, { version: 'other' })),
    });
    await expect(cancel(world)).rejects.toThrow('has just changed');
    expect(isTainted(world, VICTIM)).toBe(true);
  });

  it.each(['Failed', 'Successful'] as const)(
    'leaves alone a record of a newer schema, after a %s termination',
    async (status) => {
      const { world, id } = await broken();
      addActivity(world, terminateDescription(id), status);
      const item = await damageItem(world.table, `record/${id}`, { schemaVersion: 2 });
      await expect(cancel(world)).rejects.toThrow(id);
      expect([isTainted(world, VICTIM), await world.table.get('record', id)]).toEqual([true, item]);
    },
  );
});

import { newRecord } from '../../lambda/drain/records.js';
import { drainPatch } from '../../lambda/model/node-marks.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import type { IterationPorts } from '../../lambda/ports/ports.js';
import { Store } from '../../lambda/store/store.js';
import { gatedTransport } from '../../sim/runtime/gated-kubernetes.js';
import { World, type WorldOptions } from '../../sim/world.js';

/** Ebbtide is switched off, and the test misbehaves in its place. general-1 is busy and general-2 is empty. */
export function idleWorld(options: Partial<WorldOptions> = {}) {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 2 }],
    workloads: [
      {
        name: 'web',
        cpu: 3,
        on: ['general-1'],
        graceSeconds: 600,
        shutdownSeconds: Infinity,
        deployment: { isRecreate: true },
      },
    ],
    collectsViolations: true,
    ...options,
  });
  world.autoscaler.triggers.isEnabled = false;
  return world;
}

export function movesOf(world: World, ports: IterationPorts) {
  const { cluster, account } = ports;
  const { records } = new Store(ports.table, ports.clock, 'rogue');
  const record = (name: string, fields: Partial<DeletionRecord>) => {
    const seed = { instanceId: world.instanceId(name), group: 'general', clusterUid: '', cause: 'unneeded' as const };
    return records.update(seed.instanceId, (earlier) => ({
      ...(earlier ?? newRecord(seed, undefined, ports.clock.nowMs())),
      ...fields,
    }));
  };
  const patch = async (name: string, change: Parameters<typeof cluster.patchNode>[1]) =>
    cluster.patchNode((await cluster.readNode(name))!, change);
  const taint = async (name: string) =>
    patch(name, drainPatch((await cluster.readNode(name))!, { removalId: 'r', taintValue: '1' }, true).patch);
  return {
    ...ports,
    record,
    patch,
    taint,
    terminate: (name: string, shouldDecrement = true) => account.terminate(world.instanceId(name), shouldDecrement),
    evictWeb: async (graceSeconds?: number) => cluster.evict((await cluster.listPodsOn('general-1'))[0]!, graceSeconds),
    async evict(...names: string[]) {
      for (const name of names) {
        const pods = await cluster.listPodsOn(world.cluster.store.pods.get(`default/${name}`)!.spec.nodeName!);
        await cluster.evict(pods.find((pod) => pod.name === name)!);
      }
    },
    markRestart: async (name: string, mark: string | undefined) =>
      cluster.markRestart((await cluster.readDeployment('default', name))!, mark),
    /** A request that no port would make. */
    send(path: string, body: object) {
      const run = { id: 'rogue', kind: 'operator' as const, event: {}, startedAtMs: 0 };
      const caller = { isDead: false, crash() {}, whenAwake: (action: (run: any) => void) => action(run) };
      return gatedTransport(world.gate, caller, () => world.cluster.api).send({ method: 'PATCH', path, body });
    },
    /** Everything that a proper removal does before it terminates. */
    async prepare(name: string) {
      await record(name, { phase: 'terminating' });
      await taint(name);
      await cluster.listUnboundPods();
      await cluster.listPodsOn(name);
    },
    async resize(to: number, group = 'general') {
      await account.readGroup(group);
      await account.setDesiredCapacity(group, to);
    },
  };
}

export interface Case {
  options?: Partial<WorldOptions>;
  before?: (world: World) => unknown;
  act: (moves: ReturnType<typeof movesOf>, world: World) => Promise<unknown>;
}

export async function violationsOf({ options, before, act }: Case) {
  const world = idleWorld(options);
  await before?.(world);
  await world.run(5000);
  await world.operate((ports) => act(movesOf(world, ports), world));
  await world.run(3 * MINUTE_MS);
  return world.referee.violations;
}

import { SECOND_MS } from '../../lambda/model/time.js';
import { typeNamed } from '../../sim/account/catalog.js';
import { putInService } from '../../sim/account/launching.js';
import { referenceTo, withMetadata } from '../../sim/cluster/objects.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { released } from './fixtures.js';

export const frozen = released('mid-drain.json');

/** Above every revision and every pod's number in the frozen cluster, so that nothing new takes an old name. */
const FIRST_FREE_NUMBER = 10_000;

/** The cluster takes a UID from its revision counter, and the frozen items name nodes and pods by UID. */
function nextUidIs(world: World, uid: string) {
  world.cluster.store.revisions.latest = Number(uid.replace('uid-', '')) - 1;
}

function restoreMachines(world: World) {
  const { account, cluster, clock } = world;
  for (const { spec, ...state } of frozen.groups) {
    world.addGroup({ ...spec, desiredCapacity: 0 });
    Object.assign(account.group(spec.name), structuredClone(state));
  }
  for (const saved of frozen.instances) {
    const instance = { ...saved, type: typeNamed(saved.type), isProtected: false, deadlines: new Map() };
    account.instancesById.set(instance.id, instance);
    if (instance.lifecycleState === 'Terminated') continue;
    account.group(instance.group).instances.push(instance);
    const node = frozen.nodes.find(({ spec }: any) => spec.providerID.endsWith(instance.id));
    if (node) {
      nextUidIs(world, node.metadata.uid);
      world.machines.join(instance, true);
      cluster.store.nodes.put(node);
    } else {
      instance.machineState = 'pending';
      const bootedAtMs = instance.launchedAtMs + account.timings.bootDelayMs;
      clock.schedule(bootedAtMs - clock.nowMs(), () => putInService(account, instance));
    }
  }
}

function restoreWorkloads(world: World) {
  const { store, controllers } = world.cluster;
  controllers['podCount'] = FIRST_FREE_NUMBER;
  for (const { uid, replicas, ...workload } of frozen.workloads) {
    const pods = frozen.pods.filter(({ metadata }: any) => metadata.labels.app === workload.name);
    // A pod that is terminating ignores SIGTERM, and so uses all that is left of its grace period.
    const deadline = pods.map(({ metadata }: any) => metadata.deletionTimestamp).find(Boolean);
    const shutdownSeconds = deadline && (Date.parse(deadline) - world.clock.nowMs()) / SECOND_MS;
    nextUidIs(world, uid);
    world.apply({ ...workload, shutdownSeconds, replicas: 0 });
    // The frozen cluster had no Deployments, so its pods are adopted by the ReplicaSet that one has now made.
    const replicaSet = store.replicasets.all().find(({ metadata }) => metadata.labels!.app === workload.name);
    const adoption = replicaSet && {
      labels: replicaSet.metadata.labels,
      ownerReferences: [referenceTo('apps/v1', 'ReplicaSet', replicaSet)],
    };
    for (const pod of pods) {
      nextUidIs(world, pod.metadata.uid);
      store.pods.put(withMetadata(pod, adoption ?? {}));
    }
    world.scale(workload.name, replicas);
  }
  store.revisions.latest = FIRST_FREE_NUMBER;
  for (const configMap of frozen.configMaps) store.opaque('configmaps').put(configMap);
}

/** The current code, deployed at the moment at which 0.1.0 was frozen. No iteration of it has run yet. */
export async function upgradedWorld(options: Partial<WorldOptions> = {}) {
  const world = new World({ groups: [], settings: frozen.settings, startAtMs: frozen.spotNotice.atMs, ...options });
  const { triggers, stepFunctions } = world.autoscaler;
  triggers.isEnabled = false;
  // The RBAC that 0.1.0 printed is still in place.
  world.setRestartPolicy(false);
  restoreMachines(world);
  restoreWorkloads(world);
  world.account.interruptSpot(frozen.spotNotice.instanceId);
  // Through Ebbtide's ports, so that the referee knows of the records and counts the protection as Ebbtide's.
  await world.operate(async ({ table, account }) => {
    for (const item of frozen.table) await table.put(item, { kind: 'absent' });
    for (const { id, group, isProtected } of frozen.instances) {
      if (isProtected) await account.setProtection(group, [id], true);
    }
  });
  for (const execution of frozen.executions) stepFunctions.carryOn(execution, frozen.stateMachine);
  await world.run(frozen.frozenAtMs - world.clock.nowMs());
  triggers.isEnabled = true;
  triggers.fireSchedule();
  return world;
}

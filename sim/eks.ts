import { MINUTE_MS, SECOND_MS } from '../lambda/model/time.js';
import type { EmbeddedAccount } from './account/account.js';
import { currentVersion } from './account/launching.js';
import { isCounted } from './account/state.js';
import { finishTermination } from './account/terminating.js';
import type { GroupSpec, SimGroup, SimInstance } from './account/types.js';
import { evict } from './cluster/eviction.js';
import { hasTaint, isAlive, isWorkload } from './cluster/facts.js';
import { NOT_READY } from './cluster/kubelets.js';
import type { Taint } from './cluster/objects.js';
import type { People } from './people.js';
import type { WorldView } from './world-view.js';

/** EKS puts it on the group of every managed node group, and completes it by itself. */
export const EKS_HOOK: NonNullable<GroupSpec['hook']> = { name: 'Terminate-LC-Hook', heartbeatTimeoutSeconds: 1800 };

const UPDATE_TAINT: Taint = { key: 'eks.amazonaws.com/nodegroup', value: 'unschedulable', effect: 'NoSchedule' };
const POLL_MS = 10 * SECOND_MS;
/** For a node to be drained, and for the new nodes of an update to be Ready. */
const PATIENCE_MS = 15 * MINUTE_MS;

/** What EKS does to its managed node groups. */
export class ManagedNodeGroups {
  private readonly account: EmbeddedAccount;

  constructor(private readonly world: WorldView & { readonly people: People }) {
    const account = (this.account = world.account);
    account.on('instance-chosen', (instance, cause) => {
      if (account.group(instance.group).spec.hook?.name !== EKS_HOOK.name) return;
      // The instance is terminated even if a PDB keeps a pod until the drain times out.
      this.drain(instance, () => instance.hook && finishTermination(account, instance, cause));
    });
  }

  /**
   * Adds two instances a zone, waits for a new node in each zone that has an old one, replaces the old ones in turn,
   * and takes the surge back. AZRebalance is suspended meanwhile. A step that runs out of time ends the update.
   */
  update(name: string): void {
    const { account } = this;
    const group = account.group(name);
    if (group.isRolling) return;
    const surge = 2 * group.zones.length;
    const { maxSize, desiredCapacity } = group;
    const suspendedProcesses = [...group.suspendedProcesses];
    account.publishTemplateVersion(name);
    account.setRollout(name, true);
    account.updateGroup(name, {
      maxSize: maxSize + surge,
      desiredCapacity: desiredCapacity + surge,
      suspendedProcesses: [...suspendedProcesses, 'AZRebalance'],
    });
    const end = (): void => {
      account.updateGroup(name, { maxSize, desiredCapacity: group.desiredCapacity - surge, suspendedProcesses });
      account.setRollout(name, false);
      for (const node of this.nodeNamesOf(outdated(group))) this.world.people.untaint(node, UPDATE_TAINT.key);
    };
    const hasNewNodeIn = (zone: string): boolean =>
      group.instances.some((each) => each.zone === zone && !isOutdated(each, group) && this.isReady(each));
    this.poll(
      () => outdated(group).every(({ zone }) => hasNewNodeIn(zone)),
      (isSurged) => (isSurged ? this.replaceNext(group, end) : end()),
    );
  }

  private replaceNext(group: SimGroup, end: () => void): void {
    const [instance] = outdated(group);
    if (!instance) return end();
    for (const node of this.nodeNamesOf(outdated(group))) this.world.people.taint(node, UPDATE_TAINT);
    this.drain(instance, (isDrained) => {
      if (!isDrained) {
        for (const node of this.nodeNamesOf([instance])) this.world.people.cordon(node, false);
        return end();
      }
      this.account.expireInstance(instance.id);
      this.replaceNext(group, end);
    });
  }

  private drain(instance: SimInstance, then: (isDrained: boolean) => void): void {
    const { cluster, machines, people } = this.world;
    this.poll(() => {
      const node = machines.nodeOf(instance);
      if (!node) return true;
      if (!node.spec.unschedulable) people.cordon(node.metadata.name);
      const pods = cluster.store.podsOn(node.metadata.name).filter(isWorkload);
      for (const { metadata } of pods.filter(isAlive))
        evict(cluster.store, `${metadata.namespace}/${metadata.name}`, {});
      return pods.length === 0;
    }, then);
  }

  private poll(isDone: () => boolean, then: (isDone: boolean) => void, leftMs = PATIENCE_MS): void {
    this.world.clock.schedule(POLL_MS, () => {
      const done = isDone();
      if (done || leftMs <= 0) then(done);
      else this.poll(isDone, then, leftMs - POLL_MS);
    });
  }

  private isReady(instance: SimInstance): boolean {
    const node = this.world.machines.nodeOf(instance);
    return isCounted(instance) && this.world.cluster.kubelets.isRunning(node) && !hasTaint(node, NOT_READY.key);
  }

  private nodeNamesOf(instances: readonly SimInstance[]): string[] {
    return instances.flatMap((instance) => this.world.machines.nodeOf(instance)?.metadata.name ?? []);
  }
}

function isOutdated(instance: SimInstance, group: SimGroup): boolean {
  return instance.templateVersion !== currentVersion(group).number;
}

function outdated(group: SimGroup): SimInstance[] {
  return group.instances.filter((instance) => isCounted(instance) && isOutdated(instance, group));
}

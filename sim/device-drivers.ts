import { SECOND_MS } from '../lambda/model/time.js';
import type { SimGroup, SimInstance } from './account/types.js';
import type { EmbeddedCluster } from './cluster/cluster.js';
import { isReady } from './cluster/facts.js';
import { referenceTo, withMetadata, type NodeObject } from './cluster/objects.js';
import { resourceSlice } from './devices.js';

const DEFAULT_START_SECONDS = 20;

interface Driver {
  readonly node: NodeObject;
  readonly instance: SimInstance;
  readonly group: SimGroup;
  upAtMs: number;
}

/** The DRA driver on each node of the groups that have one. A node has its ResourceSlice while its driver is up. */
export class DeviceDrivers {
  /** By node name. */
  private readonly drivers = new Map<string, Driver>();
  private readonly brokenGroups = new Set<string>();

  constructor(private readonly cluster: EmbeddedCluster) {
    cluster.store.nodes.onChange(({ before, after }) => {
      if (before === undefined) return;
      const { name } = before.metadata;
      if (after === undefined) this.drivers.delete(name);
      else if (isReady(after) && !isReady(before)) this.restart(name);
    });
  }

  install(node: NodeObject, instance: SimInstance, group: SimGroup): void {
    if (group.spec.devices === undefined) return;
    const driver = { node, instance, group, upAtMs: isReady(node) ? 0 : Infinity };
    this.drivers.set(node.metadata.name, driver);
    this.sync(driver);
  }

  /** The node's slice is away for this long: by default, for as long as the driver takes to start. */
  restart(nodeName: string, seconds?: number): void {
    const { clock } = this.cluster.store;
    const driver = this.drivers.get(nodeName);
    if (driver === undefined) return;
    const downMs = (seconds ?? driver.group.spec.devices?.startSeconds ?? DEFAULT_START_SECONDS) * SECOND_MS;
    driver.upAtMs = clock.nowMs() + downMs;
    for (const delayMs of [0, downMs]) clock.schedule(delayMs, () => this.sync(driver));
  }

  /** While it is broken, no node of the group has a slice. */
  setBroken(groupName: string, isBroken: boolean): void {
    if (isBroken) this.brokenGroups.add(groupName);
    else this.brokenGroups.delete(groupName);
    for (const driver of this.drivers.values()) this.sync(driver);
  }

  isBroken(groupName: string): boolean {
    return this.brokenGroups.has(groupName);
  }

  private sync({ node, instance, group, upAtMs }: Driver): void {
    const { store, kubelets } = this.cluster;
    // A dead machine leaves its slice as it was.
    if (!kubelets.isRunning(node)) return;
    const isUp = store.clock.nowMs() >= upAtMs && !this.isBroken(group.name);
    const published = store.sliceOn(node.metadata.name);
    if (published && !isUp) store.resourceslices.remove(published);
    if (published || !isUp) return;
    const ownerReferences = [referenceTo('v1', 'Node', node)];
    store.resourceslices.put(withMetadata(resourceSlice(node.metadata.name, instance, group), { ownerReferences }));
  }
}

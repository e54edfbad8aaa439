import { getOrAdd } from '../../../lambda/model/collections.js';
import { SECOND_MS } from '../../../lambda/model/time.js';
import type { EmbeddedAccount } from '../../account/account.js';
import type { SimInstance } from '../../account/types.js';
import type { ApiObject } from '../../cluster/objects.js';
import { resourceSlice } from '../../devices.js';
import type { Admin } from '../control-plane-admin.js';
import { Agent } from './agent.js';
import type { Kubelets } from './kubelets.js';

/** Far quicker than a real driver, like the lab's other timings. */
const DEFAULT_START_SECONDS = 3;

/** The DRA driver on each node of a group with `devices`. It publishes the node's slice a while after the node is Ready. */
export class DeviceDrivers extends Agent {
  private readonly startsAtMs = new Map<SimInstance, number>();
  private readonly started = new Set<SimInstance>();

  constructor(
    admin: Admin,
    private readonly account: EmbeddedAccount,
    private readonly kubelets: Kubelets,
  ) {
    super(admin);
  }

  protected async pass(): Promise<void> {
    for (const instance of this.account.instancesById.values()) {
      const nodeName = this.kubelets.nodeNameOf(instance);
      if (nodeName === undefined || instance.machineState !== 'running' || this.started.has(instance)) continue;
      const { devices } = this.account.group(instance.group).spec;
      if (!devices) continue;
      const delayMs = (devices.startSeconds ?? DEFAULT_START_SECONDS) * SECOND_MS;
      if (Date.now() >= getOrAdd(this.startsAtMs, instance, () => Date.now() + delayMs))
        await this.publish(nodeName, instance);
    }
  }

  /** The node owns its slice, so the garbage collector deletes the slice after the node. */
  private async publish(nodeName: string, instance: SimInstance): Promise<void> {
    const { uid } = (await this.admin.request<ApiObject>('GET', `/api/v1/nodes/${nodeName}`)).metadata;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name: nodeName, uid, controller: true }];
    const slice = resourceSlice(nodeName, instance, this.account.group(instance.group));
    await this.admin.apply({ ...slice, metadata: { ...slice.metadata, ownerReferences } });
    this.started.add(instance);
  }
}

import type { Cluster } from '../../model/cluster.js';
import type { Pod } from '../../model/pod.js';
import { append, getOrAdd } from '../../model/collections.js';
import type { Pvc, CsiVolume, Volume } from '../../model/storage.js';
import type { NodeInfo, Placement } from '../node-info.js';
import { bindPvcs, type Binding, type EarlierBindings } from './binding.js';
import { VolumeCatalog } from './catalog.js';

export function handlesOf(volumes: readonly CsiVolume[], driver: string): string[] {
  return volumes.filter((volume) => volume.driver === driver).map(({ handle }) => handle);
}

function isSameVolume(left: CsiVolume, right: CsiVolume): boolean {
  return left.handle === right.handle && left.driver === right.driver;
}

/** The PVCs and volumes that placed pods use. */
export class VolumeState implements EarlierBindings {
  readonly catalog: VolumeCatalog;
  private readonly exclusiveUsers = new Map<Pvc, number>();
  private readonly unusedAttachments = new Map<string, CsiVolume[]>();
  private readonly planned = new WeakMap<Placement, readonly Binding[]>();
  private readonly bindings = new Map<Pvc, { readonly binding: Binding; readonly users: number }>();
  private readonly volumeUsers = new Map<Volume, number>();
  private readonly handlesByPods = new WeakMap<readonly Pod[], Map<string, ReadonlySet<string>>>();

  constructor(private readonly cluster: Cluster) {
    this.catalog = new VolumeCatalog(cluster);
  }

  /**
   * Call once the bound pods are placed. An attachment that no pod on its node uses counts against the limit whatever
   * moves.
   */
  findUnusedAttachments(nodeInfoOf: (nodeName: string) => NodeInfo | undefined): void {
    for (const { nodeName, driver, volumeName } of this.cluster.volumeAttachments) {
      const volume = this.catalog.volume(volumeName);
      // The scheduler ignores the attachments of in-tree volumes.
      if (volume?.csi === undefined || volume.migrated !== undefined) continue;
      const attached = { driver, handle: volume.csi.handle };
      const isInUse = nodeInfoOf(nodeName)?.placements.some(({ pod }) =>
        this.catalog.of(pod).attachable.some((used) => isSameVolume(used, attached)),
      );
      if (!isInUse) append(this.unusedAttachments, nodeName, attached);
    }
  }

  /** The driver's volumes that the node's pods use. */
  handlesOn({ pods }: NodeInfo, driver: string): ReadonlySet<string> {
    const byDriver = this.handlesByPods.get(pods) ?? new Map<string, ReadonlySet<string>>();
    this.handlesByPods.set(pods, byDriver);
    return getOrAdd(
      byDriver,
      driver,
      () => new Set(pods.flatMap((pod) => handlesOf(this.catalog.of(pod).attachable, driver))),
    );
  }

  unusedAttachmentsOn(nodeName: string): readonly CsiVolume[] {
    return this.unusedAttachments.get(nodeName) ?? [];
  }

  isInUse(exclusivePvc: Pvc): boolean {
    return (this.exclusiveUsers.get(exclusivePvc) ?? 0) > 0;
  }

  bindingOf(pvc: Pvc): Binding | undefined {
    return this.bindings.get(pvc)?.binding;
  }

  isTaken(volume: Volume): boolean {
    return (this.volumeUsers.get(volume) ?? 0) > 0;
  }

  /** Chooses volumes for the pod's waiting PVCs. The volumes are reserved for as long as the pod is placed. */
  planBindings(placement: Placement): void {
    const { waiting } = this.catalog.of(placement.pod);
    if (waiting.length > 0) this.planned.set(placement, bindPvcs(waiting, placement.nodeInfo.node, this));
  }

  countPod(placement: Placement, step: 1 | -1): void {
    if (placement.pod.claims.length === 0) return;
    for (const pvc of this.catalog.of(placement.pod).exclusive) {
      this.exclusiveUsers.set(pvc, (this.exclusiveUsers.get(pvc) ?? 0) + step);
    }
    for (const binding of this.planned.get(placement) ?? []) this.countBinding(binding, step);
  }

  private countBinding(binding: Binding, step: 1 | -1): void {
    const users = (this.bindings.get(binding.pvc)?.users ?? 0) + step;
    if (users > 0) this.bindings.set(binding.pvc, { binding, users });
    else this.bindings.delete(binding.pvc);
    const { volume } = binding;
    if (volume !== undefined) this.volumeUsers.set(volume, (this.volumeUsers.get(volume) ?? 0) + step);
  }
}

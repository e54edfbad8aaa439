import type { Cluster } from '../../model/cluster.js';
import type { Claim, CsiVolume, Volume } from '../../model/storage.js';
import { append } from '../get-or-add.js';
import type { Host, Placement } from '../host.js';
import { bindClaims, type Binding, type EarlierBindings } from './binding.js';
import { VolumeCatalog } from './catalog.js';

function isSameVolume(left: CsiVolume, right: CsiVolume): boolean {
  return left.handle === right.handle && left.driver === right.driver;
}

/** What placed pods hold of the cluster's storage. */
export class VolumeState implements EarlierBindings {
  readonly catalog: VolumeCatalog;
  private readonly exclusiveUsers = new Map<Claim, number>();
  private readonly lingering = new Map<string, CsiVolume[]>();
  private readonly planned = new Map<Placement, readonly Binding[]>();
  private readonly bindings = new Map<Claim, { readonly binding: Binding; readonly users: number }>();
  private readonly volumeUsers = new Map<Volume, number>();

  constructor(private readonly cluster: Cluster) {
    this.catalog = new VolumeCatalog(cluster);
  }

  /** Call with the bound pods in place. An attachment that one of them uses leaves with it; the others stay. */
  noteAttachments(hostOf: (nodeName: string) => Host | undefined): void {
    for (const { nodeName, driver, volumeName } of this.cluster.volumeAttachments) {
      const volume = this.catalog.volume(volumeName);
      // The scheduler passes over the attachments of in-tree volumes.
      if (volume?.csi === undefined || volume.migrated !== undefined) continue;
      const attached = { driver, handle: volume.csi.handle };
      const isInUse = hostOf(nodeName)?.placements.some(({ pod }) =>
        this.catalog.of(pod).attachable.some((used) => isSameVolume(used, attached)),
      );
      if (!isInUse) append(this.lingering, nodeName, attached);
    }
  }

  lingeringOn(nodeName: string): readonly CsiVolume[] {
    return this.lingering.get(nodeName) ?? [];
  }

  isInUse(exclusiveClaim: Claim): boolean {
    return (this.exclusiveUsers.get(exclusiveClaim) ?? 0) > 0;
  }

  bindingOf(claim: Claim): Binding | undefined {
    return this.bindings.get(claim)?.binding;
  }

  isTaken(volume: Volume): boolean {
    return (this.volumeUsers.get(volume) ?? 0) > 0;
  }

  /** Chooses volumes for the pod's waiting claims. They are held while the placement is counted. */
  planBindings(placement: Placement): void {
    const { waiting } = this.catalog.of(placement.pod);
    if (waiting.length > 0) this.planned.set(placement, bindClaims(waiting, placement.host.node, this));
  }

  countPod(placement: Placement, step: 1 | -1): void {
    if (placement.pod.claims.length === 0) return;
    for (const claim of this.catalog.of(placement.pod).exclusive) {
      this.exclusiveUsers.set(claim, (this.exclusiveUsers.get(claim) ?? 0) + step);
    }
    for (const binding of this.planned.get(placement) ?? []) this.countBinding(binding, step);
  }

  private countBinding(binding: Binding, step: 1 | -1): void {
    const users = (this.bindings.get(binding.claim)?.users ?? 0) + step;
    if (users > 0) this.bindings.set(binding.claim, { binding, users });
    else this.bindings.delete(binding.claim);
    const { volume } = binding;
    if (volume !== undefined) this.volumeUsers.set(volume, (this.volumeUsers.get(volume) ?? 0) + step);
  }
}

import type { Cluster } from '../../model/cluster.js';
import { type Pod, type PodClaim, podKey } from '../../model/pod.js';
import type { Claim, CsiVolume, StorageClass, Volume } from '../../model/storage.js';
import { append, getOrAdd } from '../get-or-add.js';

export type ClaimFault = 'missing' | 'lost' | 'deleting' | 'foreign' | 'unbound' | 'volume-missing';

/** A claim that is bound only once its pod has a node. */
export interface WaitingClaim {
  readonly claim: Claim;
  readonly storageClass: StorageClass;
  /** The existing volumes of its class that nothing is bound to, smallest first. */
  readonly unboundVolumes: readonly Volume[];
}

export interface BoundClaim {
  readonly claim: Claim;
  readonly volume: Volume;
  readonly isEphemeral: boolean;
}

/** A pod's claims, looked up. */
export interface PodVolumes {
  /** Each keeps the pod off every node. */
  readonly faults: { readonly claimName: string; readonly fault: ClaimFault }[];
  readonly bound: BoundClaim[];
  /** Smallest first, the order in which the scheduler matches them. */
  readonly waiting: WaitingClaim[];
  /** Its ReadWriteOncePod claims. */
  readonly exclusive: Claim[];
  readonly attachable: CsiVolume[];
}

const NO_VOLUMES: PodVolumes = { faults: [], bound: [], waiting: [], exclusive: [], attachable: [] };

function bySize(left: { readonly bytes: number }, right: { readonly bytes: number }): number {
  return left.bytes - right.bytes;
}

function faultOf(claim: Claim, pod: Pod, { isEphemeral }: PodClaim): ClaimFault | undefined {
  if (claim.isLost) return 'lost';
  if (claim.isDeleting) return 'deleting';
  return isEphemeral && claim.ownerUid !== pod.uid ? 'foreign' : undefined;
}

/** The cluster's storage objects. Nothing here changes as pods move. */
export class VolumeCatalog {
  private readonly claims: Map<string, Claim>;
  private readonly volumes: Map<string, Volume>;
  private readonly classes: Map<string | undefined, StorageClass>;
  private readonly unboundByClass = new Map<string | undefined, Volume[]>();
  private readonly resolved = new Map<Pod, PodVolumes>();

  constructor(cluster: Cluster) {
    this.claims = new Map(cluster.claims.map((claim) => [podKey(claim), claim]));
    this.volumes = new Map(cluster.volumes.map((volume) => [volume.name, volume]));
    this.classes = new Map(cluster.storageClasses.map((storageClass) => [storageClass.name, storageClass]));
    const defaultClass = cluster.storageClasses.find(({ isDefault }) => isDefault);
    if (defaultClass !== undefined) this.classes.set(undefined, defaultClass);

    const taken = new Set(cluster.claims.map(({ volumeName }) => volumeName));
    const unbound = cluster.volumes.filter((volume) => !taken.has(volume.name) && !volume.isDeleting);
    for (const volume of unbound.sort(bySize)) append(this.unboundByClass, volume.storageClassName, volume);
  }

  volume(name: string | undefined): Volume | undefined {
    return name === undefined ? undefined : this.volumes.get(name);
  }

  of(pod: Pod): PodVolumes {
    if (pod.claims.length === 0 && pod.needs.inlineDisks.length === 0) return NO_VOLUMES;
    return getOrAdd(this.resolved, pod, () => this.resolve(pod));
  }

  private resolve(pod: Pod): PodVolumes {
    const volumes: PodVolumes = { faults: [], bound: [], waiting: [], exclusive: [], attachable: [] };
    for (const { csi } of pod.needs.inlineDisks) if (csi !== undefined) volumes.attachable.push(csi);
    for (const use of pod.claims) {
      const claim = this.claims.get(podKey({ namespace: pod.namespace, name: use.name }));
      const fault = claim === undefined ? 'missing' : this.addClaim(volumes, claim, pod, use);
      if (fault !== undefined) volumes.faults.push({ claimName: use.name, fault });
    }
    volumes.waiting.sort((left, right) => bySize(left.claim, right.claim));
    return volumes;
  }

  private addClaim(volumes: PodVolumes, claim: Claim, pod: Pod, use: PodClaim): ClaimFault | undefined {
    const volume = this.volume(claim.volumeName);
    const storageClass = this.classes.get(claim.storageClassName);
    const csi = volume ? volume.csi : storageClass && { driver: storageClass.provisioner, handle: podKey(claim) };
    if (csi !== undefined) volumes.attachable.push(csi);
    if (!use.isEphemeral && claim.accessModes.includes('ReadWriteOncePod')) volumes.exclusive.push(claim);

    if (use.isEphemeral && pod.nodeName !== undefined) {
      // A bound pod is judged as its replacement, which gets a claim of its own.
      if (storageClass === undefined) return 'unbound';
      volumes.waiting.push(this.waiting({ ...claim, uid: '', selectedNodeName: undefined }, storageClass));
      return undefined;
    }
    if (claim.isBound) {
      if (volume === undefined) return faultOf(claim, pod, use) ?? 'volume-missing';
      volumes.bound.push({ claim, volume, isEphemeral: use.isEphemeral });
    } else {
      if (!storageClass?.waitsForFirstConsumer || claim.volumeName !== undefined) return 'unbound';
      volumes.waiting.push(this.waiting(claim, storageClass));
    }
    return faultOf(claim, pod, use);
  }

  private waiting(claim: Claim, storageClass: StorageClass): WaitingClaim {
    return { claim, storageClass, unboundVolumes: this.unboundByClass.get(storageClass.name) ?? [] };
  }
}

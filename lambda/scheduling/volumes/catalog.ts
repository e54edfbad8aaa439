import type { Cluster } from '../../model/cluster.js';
import { append, getOrAdd } from '../../model/collections.js';
import { podKey, type Pod, type PodPvc } from '../../model/pod.js';
import type { Pvc, CsiVolume, StorageClass, Volume } from '../../model/storage.js';
import { bySize, FreeVolumes } from './free-volumes.js';

export type PvcFault = 'missing' | 'lost' | 'deleting' | 'foreign' | 'unbound' | 'volume-missing' | 'set-aside';

/** A WaitForFirstConsumer PVC, which is bound only once its pod has a node. */
export interface WaitingPvc {
  readonly pvc: Pvc;
  readonly storageClass: StorageClass;
  /** The existing volumes of its class that name it, smallest first. */
  readonly reserved: readonly Volume[];
  readonly free: FreeVolumes;
}

export interface BoundPvc {
  readonly pvc: Pvc;
  readonly volume: Volume;
  readonly isEphemeral: boolean;
}

/** A pod's PVCs, resolved to their volumes and storage classes. */
export interface PodVolumes {
  /** Each keeps the pod off every node. */
  readonly faults: { readonly pvcName: string; readonly fault: PvcFault }[];
  readonly bound: BoundPvc[];
  /** Smallest first, the order in which the scheduler matches them. */
  readonly waiting: WaitingPvc[];
  /** The pod's ReadWriteOncePod PVCs. */
  readonly exclusive: Pvc[];
  readonly attachable: CsiVolume[];
}

export const NO_VOLUMES: PodVolumes = { faults: [], bound: [], waiting: [], exclusive: [], attachable: [] };

/** Volumes with the same key can be used on the same nodes, whichever PVCs they are of. */
export function volumesKey({ faults, bound, waiting }: PodVolumes): unknown {
  return [
    faults.length > 0,
    bound.map(({ volume, isEphemeral }) => [volume.nodeAffinity, volume.migrated, volume.labels, isEphemeral]),
    waiting.map(({ pvc, storageClass, reserved, free }) =>
      reserved.length > 0 || !free.isEmpty ? pvc : [storageClass.name, pvc.selectedNodeName],
    ),
  ];
}

function faultOf(pvc: Pvc, pod: Pod, { isEphemeral }: PodPvc): PvcFault | undefined {
  if (pvc.isLost) return 'lost';
  if (pvc.isDeleting) return 'deleting';
  return isEphemeral && pvc.ownerUid !== pod.uid ? 'foreign' : undefined;
}

/** The cluster's storage objects. Nothing here changes as pods move. */
export class VolumeCatalog {
  private readonly pvcs: Map<string, Pvc>;
  private readonly volumes: Map<string, Volume>;
  private readonly classes: Map<string | undefined, StorageClass>;
  private readonly freeByClass = new Map<string | undefined, Volume[]>();
  private readonly indexedByClass = new Map<string, FreeVolumes>();
  private readonly reservedByPvc = new Map<string, Volume[]>();
  private readonly resolved = new Map<Pod, PodVolumes>();

  constructor(cluster: Cluster) {
    this.pvcs = new Map(cluster.claims.map((pvc) => [podKey(pvc), pvc]));
    this.volumes = new Map(cluster.volumes.map((volume) => [volume.name, volume]));
    this.classes = new Map(cluster.storageClasses.map((storageClass) => [storageClass.name, storageClass]));
    const defaultClass = cluster.storageClasses.find(({ isDefault }) => isDefault);
    if (defaultClass !== undefined) this.classes.set(undefined, defaultClass);

    const taken = new Set(cluster.claims.map(({ volumeName }) => volumeName));
    const unbound = cluster.volumes.filter(
      (volume) => !taken.has(volume.name) && !volume.isDeleting && !volume.setAside,
    );
    for (const volume of unbound.sort(bySize)) {
      if (volume.claimRef) append(this.reservedByPvc, podKey(volume.claimRef), volume);
      else if (volume.isAvailable) append(this.freeByClass, volume.storageClassName, volume);
    }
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
      const pvc = this.pvcs.get(podKey({ namespace: pod.namespace, name: use.name }));
      const fault = pvc === undefined ? 'missing' : this.addPvc(volumes, pvc, pod, use);
      if (fault !== undefined) volumes.faults.push({ pvcName: use.name, fault });
    }
    volumes.waiting.sort((left, right) => bySize(left.pvc, right.pvc));
    return volumes;
  }

  private addPvc(volumes: PodVolumes, pvc: Pvc, pod: Pod, use: PodPvc): PvcFault | undefined {
    const volume = this.volume(pvc.volumeName);
    const storageClass = this.classes.get(pvc.storageClassName);
    const csi = volume ? volume.csi : storageClass && { driver: storageClass.provisioner, handle: podKey(pvc) };
    if (csi !== undefined) volumes.attachable.push(csi);
    if (!use.isEphemeral && pvc.accessModes.includes('ReadWriteOncePod')) volumes.exclusive.push(pvc);

    const usesClass = !pvc.isBound || use.isEphemeral;
    if (pvc.setAside || volume?.setAside || (usesClass && storageClass?.setAside)) {
      if (volume) volumes.bound.push({ pvc, volume, isEphemeral: use.isEphemeral });
      return 'set-aside';
    }
    if (use.isEphemeral && pod.nodeName !== undefined) {
      // A bound pod is checked as its replacement, which gets a new ephemeral PVC.
      if (storageClass === undefined) return 'unbound';
      volumes.waiting.push(this.waiting({ ...pvc, uid: '', selectedNodeName: undefined }, storageClass));
      return undefined;
    }
    if (pvc.isBound) {
      if (volume === undefined) return faultOf(pvc, pod, use) ?? 'volume-missing';
      volumes.bound.push({ pvc, volume, isEphemeral: use.isEphemeral });
    } else {
      if (!storageClass?.waitsForFirstConsumer || pvc.volumeName !== undefined) return 'unbound';
      volumes.waiting.push(this.waiting(pvc, storageClass));
    }
    return faultOf(pvc, pod, use);
  }

  private waiting(pvc: Pvc, storageClass: StorageClass): WaitingPvc {
    const free = getOrAdd(
      this.indexedByClass,
      storageClass.name,
      (name) => new FreeVolumes(this.freeByClass.get(name) ?? []),
    );
    const reserved = this.reservedByPvc.get(podKey(pvc))?.filter((each) => each.storageClassName === storageClass.name);
    return { pvc, storageClass, reserved: reserved ?? [], free };
  }
}

import type { InlineDisk, PodPvc } from '../../model/pod.js';
import type { ApiPodVolume } from './api-objects.js';
import { ebsVolume } from './ebs-migration.js';
import { listOf, NONE, stringOf, textOf } from './fields.js';

function collect<Item>(
  volumes: readonly ApiPodVolume[] | undefined,
  itemsOf: (volume: ApiPodVolume) => readonly Item[],
): readonly Item[] {
  let all: readonly Item[] = NONE;
  for (const volume of listOf(volumes, 'spec.volumes')) {
    const items = itemsOf(volume);
    if (items.length > 0) all = all.concat(items);
  }
  return all;
}

export function claimsOf(volumes: readonly ApiPodVolume[] | undefined, podName: string): readonly PodPvc[] {
  return collect<PodPvc>(volumes, ({ name, persistentVolumeClaim: claim, ephemeral }) => {
    if (claim) return [{ name: textOf(claim.claimName, "a volume's claimName"), isEphemeral: false }];
    return ephemeral ? [{ name: `${podName}-${textOf(name, "a volume's name")}`, isEphemeral: true }] : NONE;
  });
}

export function localVolumesOf(volumes: readonly ApiPodVolume[] | undefined, safeNames = ''): readonly string[] {
  return collect(volumes, ({ name = '', hostPath, emptyDir }) => {
    const isLocal = Boolean(hostPath) || (Boolean(emptyDir) && emptyDir?.medium !== 'Memory');
    return isLocal && !safeNames.split(',').includes(name) ? [stringOf(name, "a volume's name")] : NONE;
  });
}

function disksOf({ awsElasticBlockStore: ebs, gcePersistentDisk, iscsi, rbd }: ApiPodVolume): readonly InlineDisk[] {
  if (ebs) {
    const id = textOf(ebs.volumeID, "an EBS volume's volumeID");
    return [{ id: `EBS volume ${id}`, isShareable: false, csi: ebsVolume(id) }];
  }
  if (gcePersistentDisk) {
    return [{ id: `GCE disk ${gcePersistentDisk.pdName ?? ''}`, isShareable: gcePersistentDisk.readOnly === true }];
  }
  if (iscsi) return [{ id: `iSCSI target ${iscsi.iqn ?? ''}`, isShareable: iscsi.readOnly === true }];
  if (!rbd) return NONE;
  // Two RBD volumes are the same when any of their monitors is.
  return listOf(rbd.monitors, "an RBD volume's monitors").map((monitor) => ({
    id: `RBD image ${rbd.pool ?? 'rbd'}/${rbd.image ?? ''} at ${monitor}`,
    isShareable: rbd.readOnly === true,
  }));
}

export function inlineDisksOf(volumes: readonly ApiPodVolume[] | undefined): readonly InlineDisk[] {
  return collect(volumes, disksOf);
}

import { minBy } from '../../lambda/model/collections.js';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { claimKeyOf, HOSTNAME, isDaemon, isReady, SELECTED_NODE, ZONE } from './facts.js';
import { withMetadata, type AttachmentObject, type ClaimObject, type PodObject, type Strings } from './objects.js';
import type { ObjectStore } from './store.js';
import type { Workload } from './workload.js';

export const CSI_DRIVER = 'ebs.csi.aws.com';
/** The DaemonSet that unmounts volumes, in a cluster that has one of this name. */
export const CSI_NODE_PLUGIN = 'ebs-csi-node';

const STORAGE_CLASS = 'gp3';
const LOCAL_CLASS = 'local';
const FORCED_DETACH_MS = 6 * MINUTE_MS;

/** With a node, the claim starts out bound in that node's zone. */
export function ensureClaim(store: ObjectStore, name: string, nodeName: string | undefined, isLocal = false): void {
  if (store.persistentvolumeclaims.get(`default/${name}`)) return;
  const claim = store.persistentvolumeclaims.put({
    metadata: { name, namespace: 'default' },
    spec: { storageClassName: isLocal ? LOCAL_CLASS : STORAGE_CLASS, accessModes: ['ReadWriteOnce'] },
    status: { phase: 'Pending' },
  });
  if (nodeName !== undefined) provision(store, claim, nodeName);
}

function provision(store: ObjectStore, claim: ClaimObject, nodeName: string): void {
  const zone = store.nodes.get(nodeName)?.metadata.labels?.[ZONE];
  if (zone === undefined) {
    store.persistentvolumeclaims.put(withMetadata(claim, { annotations: {} }));
    return;
  }
  const volumeName = `pv-${claim.metadata.name}`;
  const isLocal = claim.spec.storageClassName === LOCAL_CLASS;
  const [key, value] = isLocal ? [HOSTNAME, nodeName] : [ZONE, zone];
  const nodeSelectorTerms = [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }];
  const source = isLocal ? { local: { path: '/mnt/disk' } } : { csi: { driver: CSI_DRIVER, volumeHandle: volumeName } };
  store.opaque('persistentvolumes').put({
    metadata: { name: volumeName, labels: { [key]: value } },
    spec: { ...source, accessModes: claim.spec.accessModes, nodeAffinity: { required: { nodeSelectorTerms } } },
  });
  const annotations = { ...claim.metadata.annotations, 'pv.kubernetes.io/bind-completed': 'yes' };
  store.persistentvolumeclaims.put({
    metadata: { ...claim.metadata, annotations },
    spec: { ...claim.spec, volumeName },
    status: { phase: 'Bound' },
  });
}

export function claimOf(store: ObjectStore, pod: PodObject): ClaimObject | undefined {
  return store.persistentvolumeclaims.get(claimKeyOf(pod));
}

/** The node that the pod's volume is being provisioned for. */
export function selectedNodeOf(store: ObjectStore, pod: PodObject): string | undefined {
  const claim = claimOf(store, pod);
  return claim?.status.phase === 'Pending' ? claim.metadata.annotations?.[SELECTED_NODE] : undefined;
}

/** The labels that a node needs in order to reach the pod's volume: a zone, or for a local volume a host name. */
export function volumeTopologyOf(store: ObjectStore, pod: PodObject): Strings | undefined {
  return store.opaque('persistentvolumes').get(claimOf(store, pod)?.spec.volumeName)?.metadata.labels;
}

/** Another node has the pod's volume. If two nodes have asked for it, the first to ask has it. */
export function isAttachedElsewhere(store: ObjectStore, pod: PodObject): boolean {
  const volumeName = claimOf(store, pod)?.spec.volumeName;
  if (volumeName === undefined) return false;
  const attachments = store.volumeattachments
    .all()
    .filter(({ spec }) => spec.source.persistentVolumeName === volumeName);
  const first = minBy(attachments, ({ metadata }) => Number(metadata.resourceVersion));
  return first !== undefined && first.spec.nodeName !== pod.spec.nodeName;
}

/** The provisioner, and the controller that attaches and detaches. */
export class Volumes {
  constructor(
    private readonly store: ObjectStore,
    private readonly workloadOf: (pod: PodObject) => Workload | undefined,
  ) {
    for (const [name, provisioner] of Object.entries({
      [STORAGE_CLASS]: CSI_DRIVER,
      [LOCAL_CLASS]: 'example.com/local',
    })) {
      store
        .opaque('storageclasses')
        .put({ metadata: { name }, provisioner, volumeBindingMode: 'WaitForFirstConsumer' });
    }
    store.pods.onChange(({ before, after }) => {
      const pod = after ?? before;
      if (pod?.spec.volumes === undefined || before?.spec.nodeName === after?.spec.nodeName) return;
      store.clock.schedule(0, () => {
        if (after === undefined) this.detach(pod);
        else this.attach(pod);
      });
    });
  }

  selectNode(pod: PodObject, claim: ClaimObject, nodeName: string): void {
    const claims = this.store.persistentvolumeclaims;
    const selected = claims.put(withMetadata(claim, { annotations: { [SELECTED_NODE]: nodeName } }));
    this.store.clock.schedule((this.workloadOf(pod)?.volume?.provisionSeconds ?? 5) * SECOND_MS, () => {
      provision(this.store, claims.refresh(selected) ?? selected, nodeName);
    });
  }

  private attachmentOf(pod: PodObject): AttachmentObject {
    const persistentVolumeName = claimOf(this.store, pod)?.spec.volumeName ?? '';
    const nodeName = pod.spec.nodeName ?? '';
    return {
      metadata: { name: `csi-${pod.metadata.uid ?? ''}` },
      spec: { attacher: CSI_DRIVER, nodeName, source: { persistentVolumeName } },
    };
  }

  private attach(pod: PodObject): void {
    if (claimOf(this.store, pod)?.spec.storageClassName === LOCAL_CLASS) return;
    this.store.volumeattachments.put(this.attachmentOf(pod));
  }

  /** With no node plugin left to unmount it, the volume stays attached until it is forced off. */
  private detach(pod: PodObject): void {
    const attachment = this.store.volumeattachments.get(this.attachmentOf(pod).metadata.name);
    if (attachment === undefined) return;
    this.store.clock.schedule((this.workloadOf(pod)?.volume?.detachSeconds ?? 5) * SECOND_MS, () => {
      const plugins = this.store.podsOf(CSI_NODE_PLUGIN).filter(isDaemon);
      const canUnmount =
        plugins.length === 0 || plugins.some((plugin) => plugin.spec.nodeName === pod.spec.nodeName && isReady(plugin));
      this.store.clock.schedule(canUnmount ? 0 : FORCED_DETACH_MS, () => {
        this.store.volumeattachments.remove(attachment);
      });
    });
  }
}

import { ZONE_LABEL } from '../../../lambda/model/well-known.js';
import type { ApiObject, NodeObject, Strings } from '../../cluster/objects.js';
import { Agent } from './agent.js';

const DRIVER = 'ebs.csi.aws.com';
const ATTACH_LIMIT = 25;

interface Pvc extends ApiObject {
  readonly spec: {
    readonly accessModes: readonly string[];
    readonly resources: { readonly requests: Strings };
    readonly storageClassName?: string;
    readonly volumeName?: string;
  };
}

interface Attachment extends ApiObject {
  readonly status: { readonly attached: boolean };
}

export const DISK_CLASS = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'gp3', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: DRIVER,
  volumeBindingMode: 'WaitForFirstConsumer',
};

export function csiNode(name: string, nodeID: string): object {
  const driver = { name: DRIVER, nodeID, topologyKeys: [ZONE_LABEL], allocatable: { count: ATTACH_LIMIT } };
  return { apiVersion: 'storage.k8s.io/v1', kind: 'CSINode', metadata: { name }, spec: { drivers: [driver] } };
}

/** The EBS driver: makes a volume in the zone of the node that the scheduler chose, and attaches when asked. */
export class Disks extends Agent {
  override async start(): Promise<void> {
    await this.admin.apply(DISK_CLASS);
    await super.start();
  }

  protected async pass(): Promise<void> {
    for (const claim of await this.list<Pvc>('/api/v1/persistentvolumeclaims')) await this.provision(claim);
    const attachments = '/apis/storage.k8s.io/v1/volumeattachments';
    for (const { metadata, status } of await this.list<Attachment>(attachments)) {
      if (status.attached) continue;
      await this.write('PATCH', `${attachments}/${metadata.name}/status`, { status: { attached: true } });
    }
  }

  private async provision({ metadata, spec }: Pvc): Promise<void> {
    const { namespace, name, uid, annotations = {} } = metadata;
    const nodeName = annotations['volume.kubernetes.io/selected-node'];
    if (spec.volumeName || !nodeName || annotations['volume.kubernetes.io/storage-provisioner'] !== DRIVER) return;
    const node = await this.admin.request<NodeObject>('GET', `/api/v1/nodes/${nodeName}`);
    const inZone = { key: ZONE_LABEL, operator: 'In', values: [node.metadata.labels?.[ZONE_LABEL]] };
    await this.write('POST', '/api/v1/persistentvolumes', {
      metadata: { name: `pvc-${uid}` },
      spec: {
        accessModes: spec.accessModes,
        capacity: spec.resources.requests,
        storageClassName: spec.storageClassName,
        claimRef: { namespace, name, uid },
        csi: { driver: DRIVER, volumeHandle: `vol-${uid}` },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [inZone] }] } },
      },
    });
  }
}

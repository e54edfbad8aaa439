// Asks a real kube-scheduler which nodes pass its filters. An extender notes the nodes that it is offered and
// rejects them all, so nothing is ever bound and each pod is judged alone.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { type ControlPlane, startControlPlane } from '../../sim/lab/control-plane.js';
import type { RawObject } from '../support/objects.js';

const COLLECTIONS = {
  Pod: '/api/v1/pods',
  PersistentVolumeClaim: '/api/v1/persistentvolumeclaims',
  PersistentVolume: '/api/v1/persistentvolumes',
  Node: '/api/v1/nodes',
  CSINode: '/apis/storage.k8s.io/v1/csinodes',
  StorageClass: '/apis/storage.k8s.io/v1/storageclasses',
  VolumeAttachment: '/apis/storage.k8s.io/v1/volumeattachments',
  ResourceClaim: '/apis/resource.k8s.io/v1/resourceclaims',
  ResourceClaimTemplate: '/apis/resource.k8s.io/v1/resourceclaimtemplates',
  ResourceSlice: '/apis/resource.k8s.io/v1/resourceslices',
  DeviceClass: '/apis/resource.k8s.io/v1/deviceclasses',
  DeviceTaintRule: '/apis/resource.k8s.io/v1alpha3/devicetaintrules',
  Namespace: '/api/v1/namespaces',
};
const PROFILE = {
  plugins: {
    multiPoint: { disabled: [{ name: 'DefaultPreemption' }] },
    // PreEnqueue would hold a pod with an unusable claim and give no verdict. PreFilter makes the same check.
    preEnqueue: { disabled: [{ name: 'DynamicResources' }] },
    // PostFilter would deallocate claims, and so change the cluster for the pods that follow.
    postFilter: { disabled: [{ name: 'DynamicResources' }] },
  },
  // With a timeout, a verdict would depend on how busy the machine is.
  pluginConfig: [{ name: 'DynamicResources', args: { filterTimeout: '0s' } }],
};
const IN_PARALLEL = { concurrency: 8 };
const VERDICT_TIMEOUT_MS = 120_000;

export interface Verdicts {
  /** The cluster as the API server holds it, with its defaults filled in. */
  readonly objects: RawObject[];
  /** Sorted node names, by `namespace/name`. */
  readonly fitsNodes: Map<string, string[]>;
}

const keyOf = ({ metadata }: any) => `${metadata.namespace}/${metadata.name}`;
const isPending = ({ kind, spec }: any) => kind === 'Pod' && !spec.nodeName && !spec.schedulingGates;
const hasGeneratedClaim = ({ spec, status }: any) =>
  status.resourceClaimStatuses || spec.volumes?.some((volume: any) => volume.ephemeral);
const ownerOf = ({ metadata }: any) => metadata.ownerReferences?.find(({ kind }: any) => kind === 'Pod');

export class RealScheduler {
  private readonly offers = new Map<string, string[]>();
  private plane!: ControlPlane;
  private readonly extender = createServer((request, response) => {
    void json(request).then(({ Pod, NodeNames }: any) => {
      // A nominated pod is offered its own node first, and then the rest.
      const nodeNames = new Set([...(this.offers.get(Pod.metadata.uid) ?? []), ...NodeNames]);
      this.offers.set(Pod.metadata.uid, [...nodeNames].sort());
      response.end(JSON.stringify({ NodeNames: [] }));
    });
  });

  async start(featureGates: string[] = []): Promise<void> {
    const gates = featureGates.map((gate) => `--feature-gates=${gate}=true`);
    await once(this.extender.listen(0, '127.0.0.1'), 'listening');
    const urlPrefix = `http://127.0.0.1:${(this.extender.address() as AddressInfo).port}`;
    const config = {
      percentageOfNodesToScore: 100,
      extenders: [{ urlPrefix, filterVerb: 'filter', nodeCacheCapable: true, httpTimeout: '60s' }],
      profiles: [PROFILE],
    };
    this.plane = await startControlPlane({
      scheduler: { config, args: gates },
      apiServerArgs: [
        // So that priority, overhead and taints stand as written, and claims can be deleted with no controller.
        '--disable-admission-plugins=Priority,RuntimeClass,TaintNodesByCondition,StorageObjectInUseProtection',
        '--enable-priority-and-fairness=false',
        '--runtime-config=resource.k8s.io/v1alpha3=true',
        ...gates,
      ],
    });
  }

  async stop(): Promise<void> {
    await this.plane?.stop();
    this.extender.close();
  }

  /** `settleMs` is left for the scheduler's caches to catch up before it sees the first pending pod. */
  async judge(cluster: RawObject[], settleMs: number): Promise<Verdicts> {
    const { admin } = this.plane;
    const pending = cluster.filter(isPending);
    const namespaces = cluster.filter(({ kind }) => kind === 'Namespace');
    // A generated claim names its pod's UID, so that pod comes first and waits behind a gate.
    const owned = cluster.filter(ownerOf);
    const held = pending.filter(hasGeneratedClaim);
    const gated = held.map((raw: any) => ({ ...raw, spec: { ...raw.spec, schedulingGates: [{ name: 'a.test/b' }] } }));
    const rest = cluster.filter((raw) => ![pending, namespaces, owned].some((list) => list.includes(raw)));
    const uids = new Map<string, string>();
    try {
      await admin.apply(...namespaces);
      for (const batch of [[...rest, ...gated], owned]) await pMap(batch, (raw) => this.create(raw, uids), IN_PARALLEL);
      await sleep(settleMs);
      const submit = (raw: RawObject) => (held.includes(raw) ? this.ungate(raw) : this.create(raw, uids));
      await pMap(pending, submit, IN_PARALLEL);
      await this.untilJudged(pending);
      const objects = (await Promise.all(Object.keys(COLLECTIONS).map((kind) => this.list(kind)))).flat();

      // Judging a nominated pod ends its nomination, so only one is asked about, and last.
      const nominee = cluster.filter(({ status }: any) => status?.nominatedNodeName).slice(0, 1);
      for (const raw of nominee) await this.ungate(raw);
      await this.untilJudged(nominee);
      const keys = [...pending, ...nominee].map(keyOf);
      return { objects, fitsNodes: new Map(keys.map((key) => [key, this.offers.get(uids.get(key)!) ?? []])) };
    } finally {
      await this.clear(namespaces);
    }
  }

  private async create(raw: RawObject, uids: Map<string, string>): Promise<void> {
    const { admin } = this.plane;
    const path = await admin.pathOf(raw);
    const { deletionTimestamp, ...metadata } = raw.metadata;
    const owner = ownerOf(raw);
    if (owner) metadata.ownerReferences = [{ ...owner, uid: uids.get(owner.uid) ?? owner.uid }];
    const created: any = await admin.request('POST', path.replace(/\/[^/]+$/, ''), { ...raw, metadata });
    if (raw.kind === 'Pod') uids.set(keyOf(raw), created.metadata.uid);

    const { conditions, ...status } = (raw.status ?? {}) as any;
    status.reservedFor &&= status.reservedFor.map((pod: any) => ({ ...pod, uid: uids.get(pod.uid) ?? pod.uid }));
    if (raw.kind !== 'Node' && Object.entries(status).some(([key, value]) => created.status[key] !== value)) {
      const resizes = conditions?.filter(({ type }: any) => type === 'PodResizePending');
      await admin.request('PATCH', `${path}/status`, { status: { ...status, conditions: resizes } });
    }
    if (deletionTimestamp) await admin.request('DELETE', path);
  }

  private async ungate(raw: RawObject): Promise<void> {
    await this.plane.admin.request('PATCH', await this.plane.admin.pathOf(raw), { spec: { schedulingGates: null } });
  }

  /** A pod that no node fits never reaches the extender, so the scheduler's condition on the pod marks the end. */
  private async untilJudged(pods: RawObject[]): Promise<void> {
    const { admin } = this.plane;
    const deadlineMs = performance.now() + VERDICT_TIMEOUT_MS;
    const isVerdict = ({ type, reason }: any) => type === 'PodScheduled' && reason !== 'SchedulingGated';
    for (const raw of pods) {
      while (!(await admin.request<any>('GET', await admin.pathOf(raw))).status.conditions?.some(isVerdict)) {
        if (performance.now() > deadlineMs) throw new Error(`The scheduler gave no verdict on ${keyOf(raw)}`);
        await sleep(50);
      }
    }
  }

  private async list(kind: string): Promise<RawObject[]> {
    const { apiVersion, items } = await this.plane.admin.request<any>('GET', COLLECTIONS[kind as 'Pod']);
    return items.map((item: object) => ({ apiVersion, kind, ...item }));
  }

  private async clear(namespaces: RawObject[]): Promise<void> {
    const { admin } = this.plane;
    for (const raw of [...(await this.list('PersistentVolumeClaim')), ...(await this.list('ResourceClaim'))]) {
      if (raw.metadata.finalizers)
        await admin.request('PATCH', await admin.pathOf(raw), { metadata: { finalizers: null } });
    }
    const { Pod, PersistentVolumeClaim, ResourceClaim, ResourceClaimTemplate, Namespace, ...clusterWide } = COLLECTIONS;
    const within = (path: string) =>
      namespaces.map(({ metadata }) => path.replace('/v1/', `/v1/namespaces/${metadata.name}/`));
    const claims = [PersistentVolumeClaim, ResourceClaim, ResourceClaimTemplate].flatMap(within);
    for (const paths of [within(Pod), [...claims, ...Object.values(clusterWide)]]) {
      await Promise.all(paths.map((path) => admin.request('DELETE', `${path}?gracePeriodSeconds=0`)));
    }
    this.offers.clear();
  }
}

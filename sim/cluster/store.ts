import type { SimClock } from '../clock.js';
import { Collection, type Revisions } from './collection.js';
import { appOf, isFinished } from './facts.js';
import {
  keyOf,
  type ApiObject,
  type AttachmentObject,
  type BudgetObject,
  type ClaimObject,
  type DeploymentObject,
  type NodeObject,
  type OpaqueObject,
  type PodObject,
  type ReplicaSetObject,
  type ResourceClaimObject,
  type ResourceClaimTemplateObject,
  type ResourceSliceObject,
} from './objects.js';

/** Pods that are not finished, by one of their fields. */
class PodIndex {
  private readonly buckets = new Map<string, Map<string, PodObject>>();

  constructor(pods: Collection<PodObject>, fieldOf: (pod: PodObject) => string) {
    pods.onChange(({ before, after }) => {
      if (before !== undefined) this.buckets.get(fieldOf(before))?.delete(keyOf(before));
      if (after === undefined || isFinished(after)) return;
      const bucket = this.buckets.get(fieldOf(after)) ?? new Map<string, PodObject>();
      this.buckets.set(fieldOf(after), bucket.set(keyOf(after), after));
    });
  }

  get(value: string): PodObject[] {
    return [...(this.buckets.get(value)?.values() ?? [])];
  }
}

/** What etcd would hold. Each collection is named as in the API's paths. */
export class ObjectStore {
  readonly revisions: Revisions;
  readonly pods: Collection<PodObject>;
  readonly nodes: Collection<NodeObject>;
  readonly deployments: Collection<DeploymentObject>;
  readonly replicasets: Collection<ReplicaSetObject>;
  readonly poddisruptionbudgets: Collection<BudgetObject>;
  readonly persistentvolumeclaims: Collection<ClaimObject>;
  readonly volumeattachments: Collection<AttachmentObject>;
  readonly resourceslices: Collection<ResourceSliceObject>;
  readonly resourceclaims: Collection<ResourceClaimObject>;
  readonly resourceclaimtemplates: Collection<ResourceClaimTemplateObject>;
  private readonly others: ReadonlyMap<string, Collection<OpaqueObject>>;
  private readonly byNode: PodIndex;
  private readonly byApp: PodIndex;

  constructor(
    readonly clock: SimClock,
    uidPrefix: string,
  ) {
    this.revisions = { clock, uidPrefix, latest: 0 };
    this.pods = new Collection(this.revisions);
    this.nodes = new Collection(this.revisions);
    this.deployments = new Collection(this.revisions);
    this.replicasets = new Collection(this.revisions);
    this.poddisruptionbudgets = new Collection(this.revisions);
    this.persistentvolumeclaims = new Collection(this.revisions);
    this.volumeattachments = new Collection(this.revisions);
    this.resourceslices = new Collection(this.revisions);
    this.resourceclaims = new Collection(this.revisions);
    this.resourceclaimtemplates = new Collection(this.revisions);
    this.others = new Map(OPAQUE_RESOURCES.map((name) => [name, new Collection(this.revisions)]));
    this.byNode = new PodIndex(this.pods, (pod) => pod.spec.nodeName ?? '');
    this.byApp = new PodIndex(this.pods, appOf);
  }

  opaque(resource: (typeof OPAQUE_RESOURCES)[number]): Collection<OpaqueObject> {
    const collection = this.others.get(resource);
    if (collection === undefined) throw new Error(`The embedded cluster has no ${resource}`);
    return collection;
  }

  served(resource: string): Collection<ApiObject> | undefined {
    const typed = TYPED_RESOURCES.find((name) => name === resource);
    return typed === undefined ? this.others.get(resource) : this[typed];
  }

  podsOn(nodeName: string): PodObject[] {
    return this.byNode.get(nodeName);
  }

  sliceOn(nodeName: string | undefined): ResourceSliceObject | undefined {
    return this.resourceslices.all().find(({ spec }) => spec.nodeName === nodeName);
  }

  unboundPods(): PodObject[] {
    return this.byNode.get('');
  }

  podsOf(app: string): PodObject[] {
    return this.byApp.get(app);
  }
}

const TYPED_RESOURCES = [
  'pods',
  'nodes',
  'deployments',
  'replicasets',
  'poddisruptionbudgets',
  'persistentvolumeclaims',
  'volumeattachments',
  'resourceslices',
  'resourceclaims',
  'resourceclaimtemplates',
] as const;

const OPAQUE_RESOURCES = [
  'namespaces',
  'events',
  'configmaps',
  'leases',
  'replicationcontrollers',
  'statefulsets',
  'daemonsets',
  'jobs',
  'persistentvolumes',
  'storageclasses',
  'csinodes',
  'csidrivers',
  'deviceclasses',
  'validatingadmissionpolicies',
  'validatingadmissionpolicybindings',
] as const;

import { SECOND_MS } from '../../lambda/model/time.js';
import {
  allocatedNodeOf,
  claimSpecOf,
  deviceCountOf,
  GPU_DRIVER,
  hasDeviceClaim,
  matchingDevices,
  productSelector,
  resourceClaimOf,
  sharedClaimNameOf,
} from './device-requests.js';
import { isFinished } from './facts.js';
import {
  referenceTo,
  withMetadata,
  type Allocation,
  type ClaimSpec,
  type PodObject,
  type ResourceClaimObject,
} from './objects.js';
import type { ObjectStore } from './store.js';
import { deviceClaimName, POD_CLAIM, type Workload } from './workload.js';

/** How far the claim controller is behind the pods. */
export const CLAIM_SYNC_MS = SECOND_MS;
const FINALIZER = 'resource.kubernetes.io/delete-protection';

/** Creates the workload's ResourceClaimTemplate, or the one ResourceClaim that its pods share. */
export function ensureDeviceClaim(store: ObjectStore, workload: Workload): void {
  if (workload.devices === undefined) return;
  const { count = 1, driver = GPU_DRIVER, productName, isShared } = workload.devices;
  const metadata = { name: deviceClaimName(workload), namespace: 'default' };
  if ((isShared ? store.resourceclaims : store.resourceclaimtemplates).get(`default/${metadata.name}`)) return;
  const selectors =
    productName === undefined ? undefined : [{ cel: { expression: productSelector(driver, productName) } }];
  const exactly = { deviceClassName: driver, allocationMode: 'ExactCount', count, selectors } as const;
  const spec: ClaimSpec = { devices: { requests: [{ name: 'gpu', exactly }] } };
  if (isShared) store.resourceclaims.put({ metadata, spec, status: {} });
  else store.resourceclaimtemplates.put({ metadata, spec: { spec } });
}

/** The allocation with which the claim can be used on the node. A claim keeps the one that it has. */
function allocationOn(store: ObjectStore, claim: ResourceClaimObject, nodeName: string): Allocation | undefined {
  if (claim.status.allocation) return allocatedNodeOf(claim) === nodeName ? claim.status.allocation : undefined;
  const slice = store.sliceOn(nodeName);
  const taken = store.resourceclaims
    .all()
    .flatMap((other) => (allocatedNodeOf(other) === nodeName && other.status.allocation?.devices.results) || []);
  const free = matchingDevices(claim.spec, slice).filter(({ name }) => !taken.some(({ device }) => device === name));
  const count = deviceCountOf(claim.spec);
  if (slice === undefined || free.length < count) return undefined;
  const source = {
    request: claim.spec.devices.requests[0].name,
    driver: slice.spec.driver,
    pool: slice.spec.pool.name,
  };
  return {
    devices: { results: free.slice(0, count).map(({ name }) => ({ ...source, device: name })) },
    nodeSelector: {
      nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }],
    },
  };
}

/** By the claims as they stand, so neither preemption nor a pod that has only just gone frees a device. */
export function canReserve(store: ObjectStore, pod: PodObject, nodeName: string): boolean {
  const claim = resourceClaimOf(store, pod);
  return claim === undefined || allocationOn(store, claim, nodeName) !== undefined;
}

/** What the scheduler writes before it binds the pod. */
export function reserve(store: ObjectStore, pod: PodObject, nodeName: string): void {
  const claim = resourceClaimOf(store, pod);
  if (claim === undefined) return;
  const { name, uid = '' } = pod.metadata;
  const allocation = allocationOn(store, claim, nodeName);
  if (allocation === undefined) throw new Error(`${nodeName} has no devices for ${name}`);
  const reservedFor = [...(claim.status.reservedFor ?? []), { resource: 'pods', name, uid } as const];
  store.resourceclaims.put({
    ...withMetadata(claim, { finalizers: [FINALIZER] }),
    status: { allocation, reservedFor },
  });
}

/** The claim is deallocated with its last reservation. */
export function unreserve(store: ObjectStore, pod: PodObject): void {
  const claim = resourceClaimOf(store, pod);
  const reservedFor = claim?.status.reservedFor?.filter(({ uid }) => uid !== pod.metadata.uid);
  if (claim === undefined || reservedFor === undefined) return;
  if (reservedFor.length > 0) store.resourceclaims.put({ ...claim, status: { ...claim.status, reservedFor } });
  else store.resourceclaims.put({ ...withMetadata(claim, { finalizers: undefined }), status: {} });
}

function generateClaim(store: ObjectStore, pod: PodObject): PodObject {
  const spec = claimSpecOf(store, pod);
  if (spec === undefined || sharedClaimNameOf(pod.spec) !== undefined) return pod;
  const name = `${pod.metadata.name}-${POD_CLAIM}-${store.revisions.latest}`;
  const annotations = { 'resource.kubernetes.io/pod-claim-name': POD_CLAIM };
  const ownerReferences = [referenceTo('v1', 'Pod', pod)];
  store.resourceclaims.put({
    metadata: { name, namespace: 'default', annotations, ownerReferences },
    spec,
    status: {},
  });
  const resourceClaimStatuses = [{ name: POD_CLAIM, resourceClaimName: name }] as const;
  return store.pods.put({ ...pod, status: { ...pod.status, resourceClaimStatuses } });
}

function admit(store: ObjectStore, created: PodObject): void {
  const latest = store.pods.refresh(created);
  if (latest === undefined) return;
  const pod = generateClaim(store, latest);
  if (created.spec.nodeName !== undefined) reserve(store, pod, created.spec.nodeName);
}

function release(store: ObjectStore, pod: PodObject): void {
  unreserve(store, pod);
  const claim = resourceClaimOf(store, pod);
  if (claim && sharedClaimNameOf(pod.spec) === undefined) store.resourceclaims.remove(claim);
}

/** Generates claims from templates, and releases those of pods that are gone or finished. A terminating pod keeps its devices. */
export function runClaimController(store: ObjectStore): void {
  store.pods.onChange(({ before, after }) => {
    if (before === undefined && after && hasDeviceClaim(after)) {
      // A pod that starts out on a node stands for one that was scheduled long ago.
      store.clock.schedule(after.spec.nodeName === undefined ? CLAIM_SYNC_MS : 0, () => admit(store, after));
    } else if (before && hasDeviceClaim(before) && !isFinished(before) && (!after || isFinished(after))) {
      store.clock.schedule(CLAIM_SYNC_MS, () => release(store, before));
    }
  });
}

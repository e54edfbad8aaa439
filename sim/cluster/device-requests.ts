// What pods ask of DRA. A pod has at most one claim, with one request, and the devices of one node are alike.
import { sumBy } from '../../lambda/model/collections.js';
import type { ClaimSpec, Device, PodObject, PodSpec, ResourceClaimObject, ResourceSliceObject } from './objects.js';
import type { ObjectStore } from './store.js';

export const RESOURCE_GROUP = 'resource.k8s.io';
/** Also the name of its DeviceClass. */
export const GPU_DRIVER = 'gpu.nvidia.com';

export function installDeviceClass(store: ObjectStore, driver = GPU_DRIVER): void {
  if (store.opaque('deviceclasses').get(driver)) return;
  const expression = `device.driver == '${driver}' && device.attributes['${driver}'].type == 'gpu'`;
  store.opaque('deviceclasses').put({ metadata: { name: driver }, spec: { selectors: [{ cel: { expression } }] } });
}

/** The one form of selector that a request can have, so it is compared and not evaluated. */
export function productSelector(driver: string, productName: string): string {
  return `device.attributes['${driver}'].productName == '${productName}'`;
}

export function hasDeviceClaim({ spec }: PodObject): boolean {
  return spec.resourceClaims !== undefined;
}

/** The claim that the pod names, and shares with its workload's other pods. */
export function sharedClaimNameOf(spec: PodSpec): string | undefined {
  return spec.resourceClaims?.[0].resourceClaimName;
}

/** Undefined too while the claim has yet to be generated. */
export function resourceClaimOf(store: ObjectStore, pod: PodObject): ResourceClaimObject | undefined {
  const name = sharedClaimNameOf(pod.spec) ?? pod.status.resourceClaimStatuses?.[0].resourceClaimName;
  return name === undefined ? undefined : store.resourceclaims.get(`default/${name}`);
}

export function claimSpecOf(store: ObjectStore, pod: PodObject): ClaimSpec | undefined {
  const templateName = pod.spec.resourceClaims?.[0].resourceClaimTemplateName;
  if (templateName === undefined) return resourceClaimOf(store, pod)?.spec;
  return store.resourceclaimtemplates.get(`default/${templateName}`)?.spec.spec;
}

export function deviceCountOf(spec: ClaimSpec | undefined): number {
  return spec?.devices.requests[0].exactly.count ?? 0;
}

export function matchingDevices(spec: ClaimSpec, slice: ResourceSliceObject | undefined): Device[] {
  const { deviceClassName, selectors = [] } = spec.devices.requests[0].exactly;
  if (slice?.spec.driver !== deviceClassName) return [];
  return slice.spec.devices.filter(({ attributes }) =>
    selectors.every(
      ({ cel }) => cel.expression === productSelector(deviceClassName, attributes.productName?.string ?? ''),
    ),
  );
}

/** Whether the slice can meet the pod's request, beside those of the pods that are there. */
export function hasDevicesFor(
  store: ObjectStore,
  pod: PodObject,
  slice: ResourceSliceObject | undefined,
  neighbours: readonly PodObject[] = [],
): boolean {
  const spec = claimSpecOf(store, pod);
  if (spec === undefined) return true;
  const holders = new Map(neighbours.map((other, index) => [sharedClaimNameOf(other.spec) ?? index, other]));
  const held = sumBy([...holders.values()], (other) => deviceCountOf(claimSpecOf(store, other)));
  return matchingDevices(spec, slice).length - held >= deviceCountOf(spec);
}

export function allocatedNodeOf(claim: ResourceClaimObject | undefined): string | undefined {
  return claim?.status.allocation?.nodeSelector.nodeSelectorTerms[0].matchFields[0].values[0];
}

/** The node whose devices the scheduler has reserved for the pod. */
export function reservedNodeOf(store: ObjectStore, pod: PodObject): string | undefined {
  const claim = resourceClaimOf(store, pod);
  return claim?.status.reservedFor?.some(({ uid }) => uid === pod.metadata.uid) ? allocatedNodeOf(claim) : undefined;
}

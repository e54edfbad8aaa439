import {
  deviceId,
  type ClaimAllocation,
  type ClaimSpec,
  type DeviceRequest,
  type ResourceClaim,
  type ResourceClaimTemplate,
} from '../../model/devices.js';
import type { PodResourceClaim } from '../../model/pod.js';
import type * as Api from './api-objects.js';
import { checkDraVersion, convertCelSelectors, SHARED_CAPACITY } from './devices.js';
import * as field from './fields.js';
import { Interner } from './interner.js';
import { convertToleration } from './pod-needs.js';
import { convertNodeSelector } from './selectors.js';

const ALLOCATION_MODES = ['ExactCount', 'All'] as const;

const sharedSpecs = new Interner<ClaimSpec>();
/** The claims of replicas are listed side by side. */
let latestSpec: ClaimSpec | undefined;

function convertRequest(name: string, raw: Api.ApiDeviceRequest): DeviceRequest {
  const isAll = field.optionalOneOf(raw.allocationMode, 'allocationMode', ALLOCATION_MODES) === 'All';
  return {
    name,
    className: field.textOf(raw.deviceClassName, `the deviceClassName of the request ${name}`),
    selectors: convertCelSelectors(raw.selectors),
    count: isAll ? 'all' : field.integerOf(raw.count, "a request's count") || 1,
    hasAdminAccess: field.booleanOf(raw.adminAccess, 'adminAccess'),
    tolerations: field.mapList(raw.tolerations, "a request's tolerations", convertToleration),
  };
}

function convertSpec(raw: Api.ApiClaimSpec | undefined): ClaimSpec {
  let unmodelled: string | undefined;
  const convert = (name: string, request: Api.ApiDeviceRequest): DeviceRequest => {
    if (request.capacity) unmodelled = SHARED_CAPACITY;
    return convertRequest(name, request);
  };
  const requests = field.mapList(raw?.devices?.requests, 'devices.requests', ({ name, exactly, firstAvailable }) => {
    const parent = field.textOf(name, "a request's name");
    const alternatives = field.mapList(firstAvailable, 'firstAvailable', (each) =>
      convert(`${parent}/${field.textOf(each.name, "a subrequest's name")}`, each),
    );
    if (alternatives.length > 0) return alternatives;
    if (!exactly) throw new Error(`the request ${parent} has neither exactly nor firstAvailable`);
    return [convert(parent, exactly)];
  });
  const constraints = field.mapList(raw?.devices?.constraints, 'devices.constraints', (each) => {
    if (each.distinctAttribute) unmodelled = 'distinctAttribute constraints';
    return {
      attribute: field.textOf(each.matchAttribute ?? each.distinctAttribute, "a constraint's matchAttribute"),
      requestNames: field.mapList(each.requests, "a constraint's requests", (name) => field.textOf(name, 'a request')),
    };
  });
  return (latestSpec = sharedSpecs.intern({ requests, constraints, unmodelled }, latestSpec));
}

function allocationOf({ status }: Api.ApiResourceClaim): ClaimAllocation | undefined {
  const raw = field.mappingOf(status?.allocation, 'status.allocation');
  if (!raw) return undefined;
  const deviceIds = field
    .listOf(raw.devices?.results, 'status.allocation.devices.results')
    .filter(({ adminAccess }) => !adminAccess)
    .map(({ driver, pool, device }) =>
      deviceId(field.textOf(driver, 'a driver'), field.textOf(pool, 'a pool'), field.textOf(device, 'a device')),
    );
  const nodeTerms = convertNodeSelector(raw.nodeSelector);
  const [{ labels, fields: [pin] } = { labels: [], fields: [] }] = nodeTerms ?? [];
  const isOneNode = nodeTerms?.length === 1 && labels.length === 0 && pin?.operator === 'In' && pin.values.length === 1;
  return isOneNode ? { deviceIds, nodeName: pin.values[0] } : { deviceIds, nodeTerms };
}

export function convertResourceClaim(raw: Api.ApiResourceClaim): ResourceClaim {
  checkDraVersion(raw);
  const namespace = field.namespaceOf(raw);
  const owner = field.controllerOf(raw);
  return {
    namespace,
    name: field.nameOf(raw),
    spec: convertSpec(raw.spec),
    ownerUid: owner && (owner.uid ?? `${namespace}/${owner.name ?? ''}`),
    isDeleting: field.deletionMsOf(raw) !== undefined,
    allocation: allocationOf(raw),
    reservedFor: field.mapList(
      raw.status?.reservedFor,
      'status.reservedFor',
      ({ uid, name = '' }) => field.optionalTextOf(uid, "a consumer's uid") ?? `${namespace}/${name}`,
    ),
  };
}

export function convertResourceClaimTemplate(raw: Api.ApiResourceClaimTemplate): ResourceClaimTemplate {
  checkDraVersion(raw);
  return { namespace: field.namespaceOf(raw), name: field.nameOf(raw), spec: convertSpec(raw.spec?.spec) };
}

/** Undefined for a pod with none. */
export function resourceClaimsOf({ spec, status }: Api.ApiPod): PodResourceClaim[] | undefined {
  const extended = status?.extendedResourceClaimStatus;
  if (!spec?.resourceClaims && !extended) return undefined;
  const statuses = field.listOf(status?.resourceClaimStatuses, 'status.resourceClaimStatuses');
  const entries: PodResourceClaim[] = [];
  for (const entry of field.listOf(spec?.resourceClaims, 'spec.resourceClaims')) {
    const name = field.textOf(entry.name, "a resource claim's name");
    const templateName = field.optionalTextOf(entry.resourceClaimTemplateName, 'resourceClaimTemplateName');
    const source = templateName === undefined ? entry : statuses.find((each) => each.name === name);
    // A status with no claim says that none was needed.
    if (source && source !== entry && !source.resourceClaimName) continue;
    entries.push({
      name,
      claimName: source && field.textOf(source.resourceClaimName, 'resourceClaimName'),
      templateName,
    });
  }
  if (extended) {
    const claimName = field.textOf(extended.resourceClaimName, 'status.extendedResourceClaimStatus.resourceClaimName');
    entries.push({ name: '', claimName, isForExtendedResources: true });
  }
  return entries.length > 0 ? entries : undefined;
}

// Builders of raw DRA objects.
import { CREATED_AT, pod, type PodOptions, type RawObject } from './objects.js';

export const DRIVER = 'gpu.nvidia.com';
export const ATTRIBUTES = `device.attributes['${DRIVER}']`;

function raw(kind: string, name: string, body: object, metadata: object = {}): RawObject {
  return {
    apiVersion: 'resource.k8s.io/v1',
    kind,
    metadata: { name, creationTimestamp: CREATED_AT, ...metadata },
    ...body,
  };
}

const cel = (...expressions: string[]) => expressions.map((expression) => ({ cel: { expression } }));

/** Takes the devices of the driver of the same name. */
export function deviceClass(name = DRIVER, spec: object = {}, metadata: object = {}): RawObject {
  return raw('DeviceClass', name, { spec: { selectors: cel(`device.driver == '${name}'`), ...spec } }, metadata);
}

export function device(attributes: Record<string, string | number> = {}, fields: object = {}) {
  const typed = Object.entries(attributes).map(([name, value]) => [
    name,
    typeof value === 'string' ? { string: value } : { int: value },
  ]);
  return { attributes: Object.fromEntries(typed), capacity: { memory: { value: '15Gi' } }, ...fields };
}

/** The devices are named d0, d1 and so on, in a pool that is named after the node. */
export function slice(
  nodeName: string,
  devices: number | object[],
  { pool = {}, name = '', ...spec }: any = {},
): RawObject {
  const all = typeof devices === 'number' ? Array.from({ length: devices }, () => device()) : devices;
  return raw('ResourceSlice', `${nodeName}-${spec.driver ?? DRIVER}${name}`, {
    spec: {
      driver: DRIVER,
      nodeName,
      pool: { name: nodeName, generation: 1, resourceSliceCount: 1, ...pool },
      devices: all.map((each, index) => ({ name: `d${index}`, ...each })),
      ...spec,
    },
  });
}

export function exactly({ where, ...fields }: any = {}) {
  return { deviceClassName: DRIVER, selectors: where && cel(where), ...fields };
}

export function request(name = 'gpu', fields: object = {}) {
  return { name, exactly: exactly(fields) };
}

export interface ClaimOptions {
  requests?: object[];
  constraints?: object[];
  /** Allocated on this node, from its own pool. */
  on?: string;
  devices?: string[];
  reservedFor?: string[];
  metadata?: object;
}

export function resourceClaim(name: string, options: ClaimOptions = {}): RawObject {
  const { requests = [request()], constraints, on, devices = ['d0'], reservedFor = [], metadata } = options;
  const allocation = on && {
    devices: { results: devices.map((each) => ({ request: 'gpu', driver: DRIVER, pool: on, device: each })) },
    nodeSelector: { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [on] }] }] },
  };
  const status = { allocation, reservedFor: reservedFor.map((each) => ({ resource: 'pods', name: each })) };
  return raw(
    'ResourceClaim',
    name,
    { spec: { devices: { requests, constraints } }, status },
    { namespace: 'default', ...metadata },
  );
}

export function claimTemplate(name: string, requests = [request()]): RawObject {
  return raw('ResourceClaimTemplate', name, { spec: { spec: { devices: { requests } } } }, { namespace: 'default' });
}

export function taintRule(name: string, deviceSelector: object | undefined, effect = 'NoSchedule'): RawObject {
  return raw('DeviceTaintRule', name, { spec: { deviceSelector, taint: { key: 'repair', effect } } });
}

export function podUsing(name: string, claimName: string, options: PodOptions = {}): RawObject {
  return pod(name, {
    ...options,
    spec: { resourceClaims: [{ name: 'accel', resourceClaimName: claimName }], ...options.spec },
  });
}

/** A pod with a claim of its own name, which is allocated if the pod is bound. */
export function claimingPod(name: string, claim: ClaimOptions = {}, options: PodOptions = {}): RawObject[] {
  const held = options.node ? { on: options.node, reservedFor: [name] } : {};
  return [podUsing(name, name, options), resourceClaim(name, { ...held, ...claim })];
}

/** A pod whose claim comes from a template. Without `claimName` it has yet to be generated. */
export function templatePod(name: string, template: string, claimName?: string, options: PodOptions = {}): RawObject {
  return pod(name, {
    ...options,
    spec: { resourceClaims: [{ name: 'accel', resourceClaimTemplateName: template }] },
    status: {
      resourceClaimStatuses: claimName && [{ name: 'accel', resourceClaimName: claimName }],
      ...options.status,
    },
  });
}

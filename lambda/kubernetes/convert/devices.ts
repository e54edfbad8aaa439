import {
  deviceId,
  type Device,
  type DeviceAttribute,
  type DeviceClass,
  type DeviceTaintRule,
  type ResourceSlice,
} from '../../model/devices.js';
import type { Taint } from '../../model/taint.js';
import { NODE_ALLOCATABLE_DEVICES } from '../../model/pod.js';
import type * as Api from './api-objects.js';
import * as field from './fields.js';
import { BoundedCache } from './interner.js';
import { convertNodeSelector } from './selectors.js';

export const SHARED_CAPACITY = 'shared-capacity devices';
const PARTITIONABLE = 'partitionable devices';
/** Kubernetes takes any other effect for `None`. */
const BLOCKING_EFFECTS: readonly unknown[] = ['NoSchedule', 'NoExecute'];

type SliceSpec = NonNullable<Api.ApiResourceSlice['spec']>;

const qualifiedNames = new BoundedCache<BoundedCache<string>>();

/** Earlier versions nest the same fields in another way, and would be read as empty. */
export function checkDraVersion({ apiVersion }: Api.ApiObject): void {
  if (/\/v1(alpha\d|beta1)$/.test(apiVersion ?? ''))
    throw field.malformed('apiVersion', 'resource.k8s.io/v1', apiVersion);
}

export function convertCelSelectors(selectors: readonly Api.ApiDeviceSelector[] | undefined): readonly string[] {
  return field.mapList(selectors, 'selectors', ({ cel }) =>
    field.textOf(cel?.expression, "a selector's cel.expression"),
  );
}

export function convertDeviceClass(raw: Api.ApiDeviceClass): DeviceClass {
  return {
    name: field.nameOf(raw),
    createdAtMs: field.createdAtMsOf(raw),
    selectors: convertCelSelectors(raw.spec?.selectors),
    extendedResourceName: field.optionalTextOf(raw.spec?.extendedResourceName, 'spec.extendedResourceName'),
  };
}

function blockingTaintOf({ key, value, effect }: Api.ApiTaint): Taint | undefined {
  if (effect === undefined || !BLOCKING_EFFECTS.includes(effect)) return undefined;
  return {
    key: field.textOf(key, "a taint's key"),
    value: field.optionalTextOf(value, "a taint's value") ?? '',
    effect,
  };
}

/** Undefined for a list, or a type that came later. */
function attributeOf(raw: Readonly<Record<string, unknown>> | undefined): DeviceAttribute | undefined {
  if (raw?.string !== undefined) return field.stringOf(raw.string, 'a string attribute');
  if (raw?.int !== undefined) return field.integerOf(raw.int, 'an int attribute');
  if (raw?.bool !== undefined) return field.booleanOf(raw.bool, 'a bool attribute');
  return raw?.version === undefined ? undefined : { version: field.textOf(raw.version, 'a version attribute') };
}

function unmodelledOf(raw: Api.ApiDevice, spec: SliceSpec): string | undefined {
  if (spec.perDeviceNodeSelection || raw.consumesCounters?.length) return PARTITIONABLE;
  if (raw.allowMultipleAllocations) return SHARED_CAPACITY;
  if (raw.nodeAllocatableResources ?? raw.nodeAllocatableResourceMappings) return NODE_ALLOCATABLE_DEVICES;
  return spec.skipNodeOperations?.length ? 'devices that skip node operations' : undefined;
}

/** Looking a name up is cheaper than making a new string into a key. */
function qualifier(driver: string): (name: string) => string {
  const known = qualifiedNames.get(driver) ?? qualifiedNames.set(driver, new BoundedCache());
  return (name) => known.get(name) ?? known.set(name, name.includes('/') ? name : `${driver}/${name}`);
}

function convertDevice(raw: Api.ApiDevice, driver: string, pool: string, spec: SliceSpec): Device {
  const qualified = qualifier(driver);
  const name = field.textOf(raw.name, "a device's name");
  let unmodelled = unmodelledOf(raw, spec);
  const attributes: Record<string, DeviceAttribute> = {};
  for (const name in field.mappingOf(raw.attributes, "a device's attributes")) {
    const value = attributeOf(raw.attributes?.[name]);
    if (value === undefined) unmodelled ??= 'devices with lists as attributes';
    else attributes[qualified(name)] = value;
  }
  const capacity: Record<string, string> = {};
  for (const name in field.mappingOf(raw.capacity, "a device's capacity")) {
    const value: unknown = raw.capacity?.[name]?.value;
    capacity[qualified(name)] = typeof value === 'number' ? String(value) : field.textOf(value, "a device's capacity");
  }
  const taints = field.mapList(raw.taints, "a device's taints", blockingTaintOf);
  return {
    name,
    id: deviceId(driver, pool, name),
    driver,
    attributes,
    capacity,
    allowsMultipleAllocations: raw.allowMultipleAllocations,
    taints: taints.length > 0 ? taints.filter((taint) => taint !== undefined) : undefined,
    bindsToNode: raw.bindsToNode,
    unmodelled,
  };
}

export function convertResourceSlice(raw: Api.ApiResourceSlice): ResourceSlice {
  checkDraVersion(raw);
  const spec = field.mappingOf(raw.spec, 'spec') ?? {};
  const driver = field.textOf(spec.driver, 'spec.driver');
  const pool = field.textOf(spec.pool?.name, 'spec.pool.name');
  const nodeName = field.optionalTextOf(spec.nodeName, 'spec.nodeName');
  const isEverywhere = nodeName !== undefined || spec.allNodes === true || spec.perDeviceNodeSelection === true;
  return {
    name: field.nameOf(raw),
    driver,
    pool,
    generation: field.integerOf(spec.pool?.generation, 'spec.pool.generation') ?? 0,
    sliceCount: field.integerOf(spec.pool?.resourceSliceCount, 'spec.pool.resourceSliceCount') ?? 1,
    nodeName,
    nodeTerms: convertNodeSelector(spec.nodeSelector) ?? (isEverywhere ? undefined : field.NONE),
    devices: field.mapList(spec.devices, 'spec.devices', (device) => convertDevice(device, driver, pool, spec)),
  };
}

export function convertDeviceTaintRule({ spec }: Api.ApiDeviceTaintRule): DeviceTaintRule {
  // The API's documentation says that a rule without a selector taints no device, but the scheduler taints all.
  const selector = field.mappingOf(spec?.deviceSelector, 'spec.deviceSelector') ?? {};
  const taint = blockingTaintOf(spec?.taint ?? {});
  if (!taint) return {};
  // Only the alpha of 1.34 could select in these ways.
  const isUnmodelled = Boolean(selector.deviceClassName) || convertCelSelectors(selector.selectors).length > 0;
  return {
    selector: {
      driver: field.optionalTextOf(selector.driver, 'spec.deviceSelector.driver'),
      pool: field.optionalTextOf(selector.pool, 'spec.deviceSelector.pool'),
      device: field.optionalTextOf(selector.device, 'spec.deviceSelector.device'),
    },
    taint,
    unmodelled: isUnmodelled ? 'a DeviceTaintRule that selects by class or CEL' : undefined,
  };
}

/** It may taint any device. */
export function assumeOfDeviceTaintRule(): Partial<DeviceTaintRule> {
  return { selector: {}, unmodelled: 'devices under a DeviceTaintRule that is set aside' };
}

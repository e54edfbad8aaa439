import { groupBy } from './collections.js';
import type { Taint } from './taint.js';
import type { Toleration } from './pod.js';
import type { NodeSelectorTerm } from './selector.js';
import type { MayBeSetAside } from './set-aside.js';

// Dynamic resource allocation (DRA).

export type DeviceAttribute = string | number | boolean | { readonly version: string };

/** All that a selector can see of a device. Every name has its domain: `gpu.nvidia.com/memory`. */
export interface DeviceProperties {
  readonly driver: string;
  /** A number is a whole one. */
  readonly attributes: Readonly<Record<string, DeviceAttribute>>;
  /** Quantities as written, such as `80Gi`. */
  readonly capacity: Readonly<Record<string, string>>;
  readonly allowsMultipleAllocations?: boolean;
}

export interface Device extends DeviceProperties {
  readonly name: string;
  /** Its `deviceId`. A device of a node that does not exist yet has none. */
  readonly id?: string;
  readonly taints?: readonly Taint[];
  /** Of a next node whose instance family has not been seen. A class may take it, but a request's own selectors do not. */
  readonly isOfUnseenModel?: boolean;
  /** A claim that gets it is tied to one node, even if other nodes can reach it. */
  readonly bindsToNode?: boolean;
  /** What Ebbtide cannot judge about it, in words, such as "partitionable devices". */
  readonly unmodelled?: string;
}

export interface ResourceSlice extends MayBeSetAside {
  readonly name: string;
  readonly driver: string;
  readonly pool: string;
  readonly generation: number;
  /** How many slices the pool has in this generation. */
  readonly sliceCount: number;
  readonly nodeName?: string;
  /** Without a node name: the nodes that reach its devices. Absent if all do. */
  readonly nodeTerms?: readonly NodeSelectorTerm[];
  readonly devices: readonly Device[];
}

export interface DeviceClass extends MayBeSetAside {
  readonly name: string;
  readonly createdAtMs: number;
  /** CEL expressions. */
  readonly selectors: readonly string[];
  readonly extendedResourceName?: string;
}

/** An `exactly` request, or one entry of `firstAvailable`. */
export interface DeviceRequest {
  /** `request`, or `request/subrequest`. */
  readonly name: string;
  readonly className: string;
  readonly selectors: readonly string[];
  readonly count: number | 'all';
  /** It may have devices that are in use, and leaves them free for others. */
  readonly hasAdminAccess: boolean;
  readonly tolerations: readonly Toleration[];
}

/** The devices of these requests must agree on an attribute. */
export interface MatchConstraint {
  readonly attribute: string;
  /** Empty for all. */
  readonly requestNames: readonly string[];
}

/** Claims that ask for the same share one object. */
export interface ClaimSpec {
  /** Each request as its alternatives, the preferred first. */
  readonly requests: readonly (readonly DeviceRequest[])[];
  readonly constraints: readonly MatchConstraint[];
  readonly unmodelled?: string;
}

export interface ClaimAllocation {
  /** By `deviceId`. Those given for admin access are left out. */
  readonly deviceIds: readonly string[];
  /** The one node that can use them. */
  readonly nodeName?: string;
  /** Without a node name: the nodes that can. Absent if all can. */
  readonly nodeTerms?: readonly NodeSelectorTerm[];
}

export interface ResourceClaimTemplate extends MayBeSetAside {
  readonly namespace: string;
  readonly name: string;
  readonly spec: ClaimSpec;
}

export interface ResourceClaim extends ResourceClaimTemplate {
  /** The UID of the pod that it was generated for. */
  readonly ownerUid?: string;
  readonly isDeleting: boolean;
  readonly allocation?: ClaimAllocation;
  /** The UIDs of its consumers. */
  readonly reservedFor: readonly string[];
}

/** Taints every device that has all the fields which it names. */
export interface DeviceTaintRule extends MayBeSetAside {
  /** Absent for a rule whose taint has no effect on scheduling. */
  readonly selector?: { readonly driver?: string; readonly pool?: string; readonly device?: string };
  readonly taint?: Taint;
  readonly unmodelled?: string;
}

/** The cluster's DRA objects, apart from each node's own slices, which are joined into the node. */
export interface DeviceObjects {
  readonly classes: readonly DeviceClass[];
  readonly claims: readonly ResourceClaim[];
  /** Undefined when files hold none. A generated claim then stands for its template. */
  readonly templates: readonly ResourceClaimTemplate[] | undefined;
  readonly networkSlices: readonly ResourceSlice[];
  readonly taintRules: readonly DeviceTaintRule[];
}

export function deviceId(driver: string, pool: string, deviceName: string): string {
  return `${driver}/${pool}/${deviceName}`;
}

export function withRuleTaints(slice: ResourceSlice, rules: readonly DeviceTaintRule[]): ResourceSlice {
  const ofPool = rules.filter(
    ({ selector }) =>
      selector && (selector.driver ?? slice.driver) === slice.driver && (selector.pool ?? slice.pool) === slice.pool,
  );
  if (ofPool.length === 0) return slice;
  const devices = slice.devices.map((device): Device => {
    const matching = ofPool.filter(({ selector }) => (selector?.device ?? device.name) === device.name);
    return {
      ...device,
      taints: [...(device.taints ?? []), ...matching.flatMap(({ taint }) => taint ?? [])],
      unmodelled: device.unmodelled ?? matching.find((rule) => rule.unmodelled)?.unmodelled,
    };
  });
  return { ...slice, devices };
}

/** The slices of each pool's newest generation, which alone count. */
export function currentPools(slices: readonly ResourceSlice[]): (readonly ResourceSlice[])[] {
  if (slices.length === 1) return [slices];
  return [...groupBy(slices, ({ driver, pool }) => `${driver}/${pool}`).values()].map((ofPool) => {
    const newest = Math.max(...ofPool.map(({ generation }) => generation));
    return ofPool.filter(({ generation }) => generation === newest);
  });
}

/** Its driver has published all of its slices. */
export function isCompletePool(slices: readonly ResourceSlice[]): boolean {
  return slices[0]?.sliceCount === slices.length;
}

import { getOrAdd, sumBy } from '../../model/collections.js';
import type { ClaimAllocation, Device, ResourceClaim, ResourceSlice } from '../../model/devices.js';
import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import { matchesNodeTerms, type NodeSelectorTerm } from '../../model/selector.js';
import { allocate, type DevicePick, type Failure } from './allocator.js';
import type { ClaimCatalog, ClaimUse, PodDevices } from './catalog.js';
import type { DeviceClasses } from './classes.js';
import { inventoryOf, NO_INVENTORY, usageMaskOf, type Inventory, type Usage } from './inventory.js';

/** A search may take this many steps for each request and device. Longer ones draw on the reserve of the pod's namespace. */
const STEPS_PER_PAIR = 8;
const STEPS_IN_RESERVE = 500_000;
const STEPS_PER_WORK = 4;

/** A claim's devices. They are held for as long as any placed pod uses the claim. */
export interface Allocation {
  readonly claim: ResourceClaim | undefined;
  readonly usages: readonly Usage[];
  /** The nodes that can use them: the one named, or those that meet all of the selectors. */
  readonly nodeName: string | undefined;
  readonly nodeSelectors: readonly (readonly NodeSelectorTerm[])[];
  users: number;
}

type SearchResult = DevicePick[] | Failure;

interface KnownResult {
  readonly inUse: number;
  readonly result: SearchResult;
}

export const NO_ALLOCATIONS: readonly Allocation[] = [];

function unused(): Usage {
  return { count: 0 };
}

function reaches({ name, labels }: Node, terms: readonly NodeSelectorTerm[] | undefined): boolean {
  return terms === undefined || matchesNodeTerms(terms, labels, name);
}

export function isUsableOn(node: Node, { nodeName = node.name, nodeSelectors }: Allocation): boolean {
  return nodeName === node.name && nodeSelectors.every((terms) => reaches(node, terms));
}

/** The devices that claims hold, as pods are placed and moved. */
export class DeviceState {
  readonly classes: DeviceClasses;
  /** Grows when an allocation changes that more than one node can feel. */
  sharedChanges = 0;
  private readonly networkSlices: readonly ResourceSlice[];
  private readonly usages = new Map<string, Usage>();
  /** By node name. A plan uses the names of simulated nodes again, each time with their devices free. */
  private readonly simulatedUsages = new Map<string, Map<Device, Usage>>();
  /** By what an inventory depends on, and then by node name. */
  private readonly inventories = new WeakMap<object, Map<string, Inventory>>();
  private readonly asRead = new Map<ResourceClaim, Allocation>();
  private readonly current = new Map<ResourceClaim, Allocation | undefined>();
  private readonly results = new Map<PodDevices, Map<Inventory, KnownResult>>();
  private readonly reserves = new Map<string, number>();

  constructor(readonly catalog: ClaimCatalog) {
    const { claims = [], networkSlices = [] } = catalog.cluster.devices ?? {};
    this.classes = catalog.classes;
    this.networkSlices = networkSlices;
    for (const claim of claims) if (claim.allocation) this.read(claim, claim.allocation);
  }

  inventoryOf(node: Node): Inventory {
    const basis = this.networkSlices.length > 0 ? node : node.slices;
    if (!basis) return NO_INVENTORY;
    let byName = this.inventories.get(basis);
    if (!byName) this.inventories.set(basis, (byName = new Map<string, Inventory>()));
    let inventory = byName.get(node.name);
    if (!inventory) byName.set(node.name, (inventory = this.takeInventory(node)));
    return inventory;
  }

  /** Of the node's own devices. That changes only with the node's own pods, so a pool can index it. */
  freeDevicesOn(node: Node): number {
    if (node.unseenAccelerators) return Infinity;
    let count = 0;
    for (const { usage, slice } of this.inventoryOf(node).slots)
      if (usage.count === 0 && slice.nodeName !== undefined) count++;
    return count;
  }

  allocationOf({ shared }: ClaimUse): Allocation | undefined {
    return shared && this.current.get(shared);
  }

  /** The claims that would have to be allocated for the pod on this node. */
  toAllocate({ uses }: PodDevices, { allocatable }: Node): ClaimUse[] {
    return uses.filter((use) =>
      use.resourceName === undefined ? !this.allocationOf(use) : amountOf(allocatable, use.resourceName) === 0,
    );
  }

  /** The last result for a node stands while the same devices of it are in use. */
  search(devices: PodDevices, node: Node): SearchResult {
    const inventory = this.inventoryOf(node);
    const inUse = devices.uses.some(({ shared }) => shared) ? undefined : usageMaskOf(inventory);
    if (inUse === undefined) return this.searchAnew(devices, node);
    const results = getOrAdd(this.results, devices, () => new Map<Inventory, KnownResult>());
    let known = results.get(inventory);
    if (known?.inUse !== inUse) results.set(inventory, (known = { inUse, result: this.searchAnew(devices, node) }));
    return known.result;
  }

  private searchAnew(devices: PodDevices, node: Node, reserve = this.reserveOf(devices)): SearchResult {
    const inventory = this.inventoryOf(node);
    const requestCount = sumBy(devices.uses, ({ spec }) => spec.requests.length);
    const allowance = STEPS_PER_PAIR * requestCount * (inventory.slots.length + 1);
    const context = { classes: this.classes, stepsLeft: allowance + reserve };
    const result = allocate(this.toAllocate(devices, node), inventory, context);
    const steps = allowance + reserve - context.stepsLeft;
    if (steps > allowance)
      this.reserves.set(devices.namespace, Math.max(0, this.reserveOf(devices) - (steps - allowance)));
    this.classes.meter.work += Math.ceil(steps / STEPS_PER_WORK);
    return result;
  }

  private reserveOf({ namespace }: PodDevices): number {
    return this.reserves.get(namespace) ?? STEPS_IN_RESERVE;
  }

  /** What a bound pod holds as the cluster was read. */
  heldBy(pod: Pod): readonly Allocation[] {
    return pod.resourceClaims
      ? this.catalog.claimsOf(pod).flatMap((claim) => this.asRead.get(claim) ?? [])
      : NO_ALLOCATIONS;
  }

  /** What the pod would hold on the node. Claims that cannot be allocated there get nothing. */
  plan(pod: Pod, node: Node): readonly Allocation[] {
    const devices = this.catalog.of(pod);
    if (devices.uses.length === 0) return NO_ALLOCATIONS;
    let found = this.search(devices, node);
    // The reserve may have run out since the search that found the pod to fit.
    if (!Array.isArray(found) && found.kind === 'unmodelled') found = this.searchAnew(devices, node, STEPS_IN_RESERVE);
    return devices.uses.flatMap((use) => {
      const slots = Array.isArray(found) ? found.filter((pick) => pick.use === use) : [];
      return this.allocationOf(use) ?? (slots.length > 0 ? allocationFrom(use, slots, node) : []);
    });
  }

  count(allocations: readonly Allocation[], step: 1 | -1): void {
    for (const allocation of allocations) {
      allocation.users += step;
      if (allocation.users !== Math.max(step, 0)) continue;
      for (const usage of allocation.usages) usage.count += step;
      if (allocation.claim) this.current.set(allocation.claim, step > 0 ? allocation : undefined);
      if (allocation.claim || this.networkSlices.length > 0) this.sharedChanges++;
    }
  }

  private takeInventory(node: Node): Inventory {
    const slices = [...(node.slices ?? []), ...this.networkSlices.filter(({ nodeTerms }) => reaches(node, nodeTerms))];
    const usageOf = (device: Device): Usage => {
      if (device.id !== undefined) return this.usageOf(device.id);
      return getOrAdd(
        getOrAdd(this.simulatedUsages, node.name, () => new Map<Device, Usage>()),
        device,
        unused,
      );
    };
    return inventoryOf(slices, usageOf, this.catalog.cluster.minorVersion);
  }

  private read(claim: ResourceClaim, { deviceIds, nodeName, nodeTerms }: ClaimAllocation): void {
    const usages = deviceIds.map((id) => this.usageOf(id));
    const allocation = { claim, usages, nodeName, nodeSelectors: nodeTerms ? [nodeTerms] : [], users: 0 };
    this.asRead.set(claim, allocation);
    if (!this.catalog.hasSoleHolder(claim)) this.count([allocation], 1);
  }

  private usageOf(id: string): Usage {
    return getOrAdd(this.usages, id, unused);
  }
}

function allocationFrom({ shared }: ClaimUse, picks: readonly DevicePick[], node: Node): Allocation {
  const isLocal = picks.some(({ slot }) => slot.slice.nodeName !== undefined || slot.device.bindsToNode);
  return {
    claim: shared,
    usages: picks.filter(({ request }) => !request.hasAdminAccess).map(({ slot }) => slot.usage),
    nodeName: isLocal ? node.name : undefined,
    nodeSelectors: picks.map(({ slot }) => slot.slice.nodeTerms).filter((terms) => terms !== undefined),
    users: 0,
  };
}
